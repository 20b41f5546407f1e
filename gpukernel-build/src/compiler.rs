//! Runs `cargo-gpukernel` to make an artifact set.

use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use gpukernel_model::Diagnostic;

use crate::Error;
use crate::cargo::{self, Cargo};
use crate::shared::cannot;
use crate::shared::protocol::{self, Request, Response};

const VARIABLE: &str = "GPUKERNEL_COMPILER";

/// Finds the compiler, or says where it is not. A relative path starts from `base`.
pub(crate) fn find(cargo: &mut Cargo, base: &Path) -> Result<PathBuf, String> {
    let named = cargo.variable(VARIABLE).map(PathBuf::from);
    if let Some(path) = named.as_ref().filter(|path| path.components().count() > 1) {
        let path = base.join(path);
        let missing = format!("`{VARIABLE}` names `{}`, which is no file", path.display());
        return if path.is_file() { Ok(path) } else { Err(missing) };
    }
    // Editors and terminals differ in their `PATH`, so watching it would rebuild without end.
    let folders = cargo::unwatched("PATH").unwrap_or_default();
    let name =
        named.unwrap_or_else(|| format!("cargo-gpukernel{}", env::consts::EXE_SUFFIX).into());
    let mut candidates = env::split_paths(&folders).map(|folder| base.join(folder).join(&name));
    candidates.find(|path| path.is_file()).ok_or_else(|| {
        format!("`{}` is not on `PATH`, and `{VARIABLE}` names no other", name.display())
    })
}

/// Has `compiler` answer `request`, working in `base`. It inherits Cargo's jobserver.
pub(crate) fn run(
    cargo: &mut Cargo,
    compiler: &Path,
    base: &Path,
    request: &Request,
) -> Result<(), Error> {
    cargo.watch([compiler.to_owned()]);
    let output = exchange(compiler, base, request).map_err(cannot("run", compiler));
    let Output { status, stdout, stderr } = output.map_err(Error::own)?;
    let said = String::from_utf8_lossy(&stderr).into_owned();
    let Ok(response) = serde_json::from_slice::<Response>(&stdout) else {
        let message = format!("`{}` gave no answer ({status})", compiler.display());
        let mut error = Diagnostic::error(message)
            .help(format!("check that it is cargo-gpukernel {} or later", request.release));
        error.notes.extend(said.lines().filter(|line| !line.is_empty()).map(str::to_owned));
        return Err(Error::own(error));
    };
    cargo.watch(response.paths);
    cargo.watch_absent(response.absent);
    cargo.watch_variables(response.variables);
    if !status.success() {
        return Err(Error::rendered(said));
    }
    cargo.warn(&said);
    Ok(())
}

fn exchange(compiler: &Path, base: &Path, request: &Request) -> std::io::Result<Output> {
    let json = serde_json::to_vec(request)?;
    let mut child = Command::new(compiler)
        .arg(protocol::SUBCOMMAND)
        .current_dir(base)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    // A program that does not read the request is better explained by what it prints.
    _ = child.stdin.take().map(|mut stdin| stdin.write_all(&json));
    child.wait_with_output()
}
