//! What a build script asks of `cargo-gpukernel`: one JSON object on its standard input, and one
//! back on its standard output. Errors come rendered, on its standard error.
//!
//! The two are installed apart, so any release meets any other. Fields are only added, with
//! defaults; a request that an older command would get wrong raises [`VERSION`].

use std::collections::BTreeSet;
use std::path::PathBuf;

use gpukernel_model::manifest::Wanted;
use serde::{Deserialize, Serialize};

/// The hidden subcommand that takes a request.
pub const SUBCOMMAND: &str = "build-script";

/// The newest version that this release answers. It sends the lowest that has all of a request.
pub const VERSION: u32 = 2;

/// A request to compile one package.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    /// The version of this protocol.
    pub protocol: u32,
    /// The release of `gpukernel-build` that asks.
    pub release: String,
    /// The newest manifest format that it reads.
    pub format: u32,
    /// The package's folder.
    pub root: PathBuf,
    /// The sources that the script added.
    pub generated: Vec<Generated>,
    /// The macros that it defined, from version 2 on.
    pub defines: Vec<String>,
    /// The folders of headers that it added, from the package's; from version 2 on.
    pub include_dirs: Vec<String>,
    /// The chips, features and host.
    pub wanted: Wanted,
    /// The most jobs at a time.
    pub jobs: Option<usize>,
    /// Where the artifact set goes.
    pub out_dir: PathBuf,
    /// Whether the script heeds [`Response::absent`].
    pub watches_absent: bool,
    /// The latest cpu interface that the run time of its release takes, if that is above 1.
    pub cpu_interface: Option<u32>,
    /// Whether someone is working on the package in the dev profile, and has named no chips.
    pub is_dev: bool,
}

/// A source that a build script added.
#[derive(Debug, Serialize, Deserialize)]
pub struct Generated {
    /// What manifests and line tables call it.
    pub name: String,
    /// Where it is.
    pub path: PathBuf,
}

/// What comes back, whether or not the package compiled.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Response {
    /// The files and folders that the result depends on.
    pub paths: BTreeSet<PathBuf>,
    /// The paths that have nothing, and at which a new file would change the result.
    pub absent: BTreeSet<PathBuf>,
    /// The environment variables that it depends on.
    pub variables: BTreeSet<String>,
}
