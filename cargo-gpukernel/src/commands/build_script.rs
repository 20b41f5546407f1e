//! The hidden subcommand that `gpukernel-build` runs.

use std::io::{self, Read, Write};
use std::num::NonZero;

use gpukernel_build::shared::package::Package;
use gpukernel_build::shared::protocol::{self, Request, Response};
use gpukernel_model::{Diagnostic, Options};
use serde::Deserialize;

use crate::failure::{Failure, Result};
use crate::out_dir::Owner;
use crate::project::Project;
use crate::session::{Effort, Goal, Session};
use crate::shell::Shell;
use crate::{environment, toolkit};

pub(super) fn run(
    input: impl Read,
    jobserver: Option<jobserver::Client>,
    shell: &mut Shell,
) -> Result<()> {
    shell.be_quiet();
    let variables = toolkit::variables().chain([environment::CHECKS]).map(Into::into).collect();
    let mut response = Response { variables, ..Response::default() };
    let outcome = read(input).and_then(|request| {
        let (root, set_dir) = (request.root.clone(), request.out_dir.clone());
        let outcome = answer(request, jobserver, &mut response, shell).map_err(|failure| {
            if let Failure::Error(error) | Failure::Usage(error) = failure {
                shell.diagnostic(&error);
            }
            Failure::Reported
        });
        super::check::leave(root, shell.take_shown(), outcome.is_ok().then_some(&set_dir));
        outcome
    });
    for paths in [&mut response.paths, &mut response.absent] {
        paths.retain(|path| path.to_str().is_some());
    }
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
    if format == 0 {
        let message = format!("gpukernel-build {release} is too old for cargo-gpukernel {ours}");
        let help = format!("update gpukernel-build and gpukernel to {ours} or later");
        return Err(Diagnostic::error(message).help(help).into());
    }
    Ok(Request::deserialize(json).map_err(|cause| unreadable(cause).help(update_us))?)
}

fn answer(
    request: Request,
    jobserver: Option<jobserver::Client>,
    response: &mut Response,
    shell: &mut Shell,
) -> Result<()> {
    let package = Package::read(&request.root, environment::path("CARGO_HOME").as_deref())?;
    let mut project =
        Project::of_package(package, &request.generated, shell).inspect_err(|_| {
            // Where its sources are is not known, so a script that goes on must watch all of it.
            response.paths.insert(request.root.clone());
        })?;
    project.settings.checks_all =
        environment::text(environment::CHECKS).is_some_and(|it| it == "all");
    let (defines, include_dirs) = (request.defines, request.include_dirs);
    project.settings.add(Options { defines, include_dirs, ..Options::default() });
    let effort = Effort { jobs: request.jobs.and_then(NonZero::new), ..Effort::default() };
    Session::with(shell, &effort, jobserver, |session| {
        let script_dir = Some(request.out_dir.clone());
        let set = session.build(
            &project,
            &Goal {
                wanted: request.wanted,
                script_dir,
                is_dev: request.is_dev,
                cpu_interface: request.cpu_interface.or(Some(1)),
                ..Goal::default()
            },
        );
        response.paths.append(&mut session.inputs);
        response.absent.append(&mut session.absent);
        if !request.watches_absent {
            let folders = response.absent.iter().filter_map(|path| path.parent());
            response
                .paths
                .extend(folders.filter(|it| it.is_dir() && *it != request.root).map(Into::into));
        }
        session.install(&set?, &request.out_dir, Owner::Us)
    })
}
