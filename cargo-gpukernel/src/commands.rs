//! The subcommands.

mod build;
mod build_script;
mod cache;
mod check;
mod compile;
mod compile_commands;
mod doctor;
mod init;
mod prebuild;
mod report;
mod test;

use std::collections::BTreeSet;
use std::io;

use gpukernel_model::Diagnostic;
use gpukernel_model::manifest::Wanted;

use crate::cli::{self, Command, Emit, SdkCommand, Targets};
use crate::failure::{Failure, Result};
use crate::sdk::Sdk;
use crate::session::{Effort, Goal, Session};
use crate::shell::Shell;
use crate::{environment, pool, rust};

pub(crate) fn run(command: Command, shell: &mut Shell) -> Result<()> {
    // SAFETY: nothing before this call opens a file.
    let jobserver = unsafe { pool::inherited_jobserver() };
    match command {
        Command::Init(args) => init::run(&args, shell),
        Command::Build(args) => {
            Session::with(shell, &args.effort, jobserver, |it| build::run(&args, it))
        }
        Command::Compile(args) => {
            Session::with(shell, &args.effort, jobserver, |it| compile::run(&args, it))
        }
        Command::Prebuild(args) if args.check => prebuild::check(&args.packages, shell),
        Command::Prebuild(args) => {
            Session::with(shell, &args.effort, jobserver, |it| prebuild::write(&args.packages, it))
        }
        Command::Report(args) => {
            Session::with(shell, &args.effort, jobserver, |it| report::run(&args, it))
        }
        Command::Test(args) => test::run(&args),
        Command::Check(args) => check::run(&args),
        Command::CompileCommands(args) => {
            Session::with(shell, &Effort::default(), jobserver, |it| {
                compile_commands::run(&args, it)
            })
        }
        Command::Doctor => doctor::run(shell),
        Command::Sdk(SdkCommand::Install { sdks }) => install_sdks(&sdks, shell),
        Command::Cache(command) => cache::run(&command, shell),
        Command::Completions { shell: kind } => {
            shell.print(cli::completions(kind));
            Ok(())
        }
        Command::BuildScript => build_script::run(io::stdin(), jobserver, shell),
        Command::Worker => {
            pool::serve().map_err(|cause| Diagnostic::error(cause.to_string()).into())
        }
    }
}

fn install_sdks(named: &[Sdk], shell: &mut Shell) -> Result<()> {
    let folder = environment::sdk_dir().ok_or_else(|| {
        let help = format!("set `{}` to the folder to install in", environment::SDK_DIR);
        Diagnostic::error("cannot find your home folder").help(help)
    })?;
    let named = if named.is_empty() { &Sdk::ALL } else { named };
    for sdk in Sdk::ALL.into_iter().filter(|sdk| named.contains(sdk)) {
        sdk.install(&folder, shell)?;
        if sdk == Sdk::Rust {
            rust::prepared(&sdk.root_in(&folder).join("bin/rustc"), shell)?;
        }
    }
    Ok(())
}

/// What the flags ask for.
fn goal(targets: &Targets, features: Option<BTreeSet<String>>, emit: &[Emit]) -> Goal {
    let triple =
        |name: &String| if name == "host-tuple" { env!("HOST_TRIPLE") } else { name }.into();
    let hosts: BTreeSet<_> = targets.target.iter().map(triple).collect();
    let (chips, only) = (targets.chips.concat(), targets.only.concat());
    Goal {
        wanted: Wanted { chips, only, features, hosts: hosts.into_iter().collect() },
        emit: emit.iter().map(|&stage| stage.into()).collect(),
        ..Goal::default()
    }
}

/// Does `action` for each of `items`, until one fails or, under `--keep-going`, to the end.
fn for_each<T>(
    session: &mut Session<'_>,
    items: impl IntoIterator<Item = T>,
    mut action: impl FnMut(&mut Session<'_>, T) -> Result<()>,
) -> Result<()> {
    let mut verdict = Ok(());
    for item in items {
        match action(session, item) {
            Ok(()) => continue,
            Err(Failure::Error(error)) if session.keep_going => session.shell.diagnostic(&error),
            Err(Failure::Reported) if session.keep_going => {}
            Err(failure) => return Err(failure),
        }
        verdict = Err(Failure::Reported);
    }
    verdict
}
