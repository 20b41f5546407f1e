//! Running the programs that chores are made of.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::{env, fs, io};

pub(crate) type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(crate) trait Run {
    /// Runs it to its end. Anything but success is an error.
    fn run(&mut self) -> Result<()>;

    /// The same, and gives its standard output.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let status = self.status();
        check(self, status)
    }

    fn read(&mut self) -> Result<String> {
        let output = self.stdin(Stdio::inherit()).stderr(Stdio::inherit()).output();
        let text = output.as_ref().map(|it| String::from_utf8_lossy(&it.stdout).into_owned());
        let text = text.unwrap_or_default();
        check(self, output.map(|it| it.status)).map(|()| text)
    }
}

fn check(command: &Command, status: io::Result<ExitStatus>) -> Result<()> {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    let line = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
    match status.map_err(|cause| format!("cannot run `{line}`: {cause}"))? {
        status if status.success() => Ok(()),
        status => Err(format!("`{line}` ended with {status}").into()),
    }
}

pub(crate) fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the repository")
}

/// The target folder that this program was built in.
pub(crate) fn target_dir() -> PathBuf {
    let program = env::current_exe().expect("a program knows its path");
    program.ancestors().nth(2).expect("xtask is in TARGET/PROFILE").to_owned()
}

/// `program` in the repository's root, with `args` split at white space.
pub(crate) fn command(program: impl AsRef<Path>, args: &str) -> Command {
    let mut command = Command::new(program.as_ref());
    command.args(args.split_whitespace()).current_dir(repository());
    // Some build scripts watch the variables in which Cargo describes this package to it, and would
    // run again for every change between `cargo xtask` and plain `cargo`.
    for (name, _) in env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|it| name.to_string_lossy().starts_with(it))
        {
            command.env_remove(name);
        }
    }
    command
}

pub(crate) fn cargo(args: &str) -> Command {
    command(env!("CARGO"), args)
}

/// Cargo for a crate that uses ours.
pub(crate) fn downstream(args: &str, folder: &Path) -> Command {
    let mut cargo = cargo(args);
    share_builds(&mut cargo).current_dir(folder);
    cargo
}

/// All crates that use ours, the tests' too, share one target folder.
pub(crate) fn share_builds(command: &mut Command) -> &mut Command {
    command
        .env("CARGO_TARGET_DIR", repository().join("target/nested"))
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .env("CARGO_INCREMENTAL", "0")
}

/// Cargo in the workspace of examples.
pub(crate) fn examples(args: &str, compiler: &Path) -> Command {
    let mut cargo = downstream(args, &repository().join("examples"));
    cargo.env("GPUKERNEL_COMPILER", compiler);
    cargo
}

/// A program of the LLVM that the compiler is built with.
pub(crate) fn llvm_tool(name: &str) -> PathBuf {
    llvm_prefix().join("bin").join(name)
}

pub(crate) fn llvm_prefix() -> &'static Path {
    Path::new(env!("LLVM_SYS_221_PREFIX"))
}

/// Makes `folder` an empty folder.
pub(crate) fn clear(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    Ok(fs::create_dir_all(folder)?)
}
