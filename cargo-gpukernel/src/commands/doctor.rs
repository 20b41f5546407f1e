//! `cargo gpukernel doctor`. A missing vendor file is no failure: many builds need none.

use std::env;
use std::path::PathBuf;

use crate::cache::Local;
use crate::failure::Result;
use crate::shell::{Message, Shell};
use crate::toolkit::Missing;
use crate::{environment, toolkit};

pub(super) fn run(shell: &Shell) -> Result<()> {
    let own = env::current_exe().unwrap_or_default();
    let (version, host) = (env!("CARGO_PKG_VERSION"), env!("HOST_TRIPLE"));
    shell.print(format_args!("{:<13} {} ({version}, {host})", "this command", own.display()));
    show(
        "compiler",
        "build scripts, unless their kernels are prebuilt",
        &compiler_of_build_scripts(),
        shell,
    );
    for tool in toolkit::TOOLS {
        show(
            &tool.to_string(),
            toolkit::describe(tool).needed_for,
            &toolkit::find_one(tool),
            shell,
        );
    }
    Local::open()?.map_or(Ok(()), |local| super::cache::info(&local, shell))
}

fn compiler_of_build_scripts() -> Result<PathBuf, Missing> {
    let name =
        environment::variable("GPUKERNEL_COMPILER").unwrap_or_else(|| "cargo-gpukernel".into());
    let on_path = env::split_paths(&environment::variable("PATH").unwrap_or_default()).collect();
    which::which(&name).map_err(|_| Missing {
        searched: if name.as_encoded_bytes().contains(&b'/') { vec![name.into()] } else { on_path },
        help: "put this command's folder on `PATH`, or set `GPUKERNEL_COMPILER` to its path".into(),
    })
}

fn show(name: &str, needed_for: &str, found: &Result<PathBuf, Missing>, shell: &Shell) {
    let text = |path: &PathBuf| path.display().to_string();
    let missing = found.as_ref().err();
    let searched: Vec<_> = missing.iter().flat_map(|missing| &missing.searched).map(text).collect();
    match found {
        Ok(path) => shell.print(format_args!("{name:<13} {}", path.display())),
        Err(Missing { help, .. }) => {
            shell.print(format_args!("{name:<13} missing; needed for {needed_for}"));
            shell.print(format_args!("{:<13} looked in {}", "", searched.join(", ")));
            shell.print(format_args!("{:<13} {help}", ""));
        }
    }
    let (path, help) = (found.as_ref().ok().map(text), missing.map(|missing| &*missing.help));
    shell.message(&Message::Tool { name: name.to_owned(), path, searched, help });
}
