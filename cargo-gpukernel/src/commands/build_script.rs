//! The hidden subcommand that `gpukernel-build` runs.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::num::NonZero;
use std::path::PathBuf;

use gpukernel_build::shared::package::Package;
use gpukernel_build::shared::protocol::{self, Request, Response};
use gpukernel_model::{Diagnostic, manifest};
use serde::Deserialize;

use crate::cli::Jobs;
use crate::failure::Result;
use crate::out_dir::Owner;
use crate::session::{Goal, Session};
use crate::shell::Shell;
use crate::unit::Unit;
use crate::{environment, toolkit};

pub(super) fn run(
    input: impl Read,
    jobserver: Option<jobserver::Client>,
    shell: &mut Shell,
) -> Result<()> {
    shell.be_quiet();
    let mut paths = BTreeSet::new();
    let outcome = read(input).and_then(|request| answer(request, jobserver, &mut paths, shell));
    paths.retain(|path| path.to_str().is_some());
    let response = Response { paths, variables: toolkit::variables().map(Into::into).collect() };
    _ = writeln!(io::stdout(), "{}", serde_json::json!(response));
    outcome
}

/// Reads a request, or says which of the two releases is behind.
fn read(input: impl Read) -> Result<Request> {
    #[derive(Deserialize)]
    struct Header {
        protocol: u32,
        release: String,
        format: u32,
    }

    let ours = env!("CARGO_PKG_VERSION");
    let unreadable =
        |cause| Diagnostic::error(format!("cannot read the build script's request: {cause}"));
    let json: serde_json::Value = serde_json::from_reader(input).map_err(unreadable)?;
    let Header { protocol, release, format } = Header::deserialize(&json).map_err(unreadable)?;
    let update_us = format!("update cargo-gpukernel to {release} or later");
    if protocol > protocol::VERSION {
        let message = format!("cargo-gpukernel {ours} is too old for gpukernel-build {release}");
        return Err(Diagnostic::error(message).help(update_us).into());
    }
    if format < manifest::FORMAT {
        let message = format!("gpukernel-build {release} is too old for cargo-gpukernel {ours}");
        let help = format!("update gpukernel-build and gpukernel to {ours} or later");
        return Err(Diagnostic::error(message).help(help).into());
    }
    Ok(Request::deserialize(json).map_err(|cause| unreadable(cause).help(update_us))?)
}

fn answer(
    request: Request,
    jobserver: Option<jobserver::Client>,
    paths: &mut BTreeSet<PathBuf>,
    shell: &mut Shell,
) -> Result<()> {
    let package = Package::read(&request.root, environment::path("CARGO_HOME").as_deref())?;
    let unit = Unit::of_package(package, &request.generated, shell).inspect_err(|_| {
        // Where its sources are is not known, so a script that goes on must watch all of it.
        paths.insert(request.root.clone());
    })?;
    let jobs = Jobs { jobs: request.jobs.and_then(NonZero::new), ..Jobs::default() };
    Session::with(shell, &jobs, jobserver, |session| {
        let set = session.build(&unit, &Goal { wanted: request.wanted, ..Goal::default() });
        paths.append(&mut session.inputs);
        session.install(&set?, &request.out_dir, Owner::Us)
    })
}
