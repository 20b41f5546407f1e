//! What a set was made from: enough to tell, without the compiler, whether it is stale.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::File;

/// The settings and files that a set was made from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    /// `[package.metadata.gpukernel]`.
    pub settings: Value,
    /// `[workspace.metadata.gpukernel]`. Cargo drops it on publishing, and this copy stands in.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub workspace_settings: Value,
    /// The package's path from its workspace, unless both are in one folder.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub member: String,
    /// The extensions that made a file a source. A later release may know more, and must not take
    /// those files for new ones.
    pub extensions: Vec<String>,
    /// Every source, library and header that was read, by its path from the package. The digest of
    /// a text file leaves out its byte-order mark and the CR of each CRLF.
    pub inputs: Vec<File>,
    /// Those of `inputs` of which every byte counts, such as the files of `#embed`, with the
    /// digests of exactly those bytes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub data: Vec<File>,
    /// The paths that had no file, and where one could change what a source includes. At one that
    /// ends in `/` there was no folder either.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub absent: Vec<String>,
    /// What Rust kernels depend on beyond that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rust: Option<RustOrigin>,
}

impl Origin {
    /// Whether `cargo package` leaves out the file of this name.
    pub fn stays_behind(&self, name: &str) -> bool {
        name.split('/').next() == Some("..")
            || self
                .rust
                .as_ref()
                .is_some_and(|rust| rust.of_dependencies.iter().any(|it| it == name))
    }
}

/// The crates and features that Rust kernels were compiled with. gpukernel's own crates count as
/// the compiler, and are not here.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RustOrigin {
    /// How the package declares each of `rust-crates`.
    pub dependencies: BTreeMap<String, Value>,
    /// The package's features that bear on the kernels, and whether each was on.
    pub features: BTreeMap<String, bool>,
    /// What each of those turns on in `rust-crates`.
    pub forwarded: BTreeMap<String, Vec<String>>,
    /// Those crates and their dependencies, as `Cargo.lock` had them.
    pub packages: Vec<LockedPackage>,
    /// Those of [`Origin::inputs`] that belong to other packages, and so are not published with this
    /// one.
    pub of_dependencies: Vec<String>,
}

/// An entry of `Cargo.lock`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LockedPackage {
    /// Its name.
    pub name: String,
    /// Its version.
    pub version: String,
    /// Its registry or Git commit. One from a folder has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// Its dependencies, each as a name and as much of version and source as tells it apart.
    #[serde(skip_serializing)]
    pub dependencies: Vec<String>,
}
