//! `cargo gpukernel check`: `cargo check` in JSON, with the kernels' diagnostics among rustc's.
//!
//! Cargo shows a build script's words as plain text. So the build script's compiler leaves its
//! diagnostics in a file, and this command prints each as a message of Cargo's.

mod messages;

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use gpukernel_build::shared::package::CARGO_TOML;
use gpukernel_build::shared::{cannot, set};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tempfile::TempDir;

use crate::cli::ForCargo;
use crate::environment;
use crate::failure::{Failure, Result};
use crate::shell::Shown;
use crate::workspace::Workspace;

/// The file among a build script's results. It stays for as long as Cargo takes those for fresh.
const FILE: &str = "diagnostics.json";

/// The variable that names a folder for those of scripts that fail, whose results Cargo keeps to itself.
const FAILURES: &str = "GPUKERNEL_INTERNAL_FAILURES";

/// What the compiler said to one build script.
#[derive(Serialize, Deserialize)]
struct Said {
    root: PathBuf,
    diagnostics: Vec<Shown>,
}

/// Leaves the `diagnostics` of the package in `root`, whose set is in `set_dir` if it has one.
pub(super) fn leave(root: PathBuf, diagnostics: Vec<Shown>, set_dir: Option<&Path>) {
    let of_failure = || Some(environment::path(FAILURES)?.join(std::process::id().to_string()));
    let path =
        set_dir.map(|it| it.join(FILE)).or_else(of_failure).filter(|_| !diagnostics.is_empty());
    if let (Some(path), Ok(json)) = (path, serde_json::to_vec(&Said { root, diagnostics })) {
        // The build has shown them anyway.
        _ = set::write_file(&path, &json);
    }
}

pub(super) fn run(args: &ForCargo) -> Result<()> {
    let failures =
        TempDir::with_prefix("gpukernel-").map_err(cannot("write in", &env::temp_dir()))?;
    let print_those_in = |path: &Path| {
        let said = fs::read(path).ok().and_then(|it| serde_json::from_slice(&it).ok());
        let Some(Said { root, diagnostics }) = said else { return };
        // A dependency may be in another workspace.
        let Ok(workspace) = Workspace::find(Some(&root.join(CARGO_TOML))) else { return };
        for package in workspace.at(&root) {
            for shown in &diagnostics {
                _ = writeln!(io::stdout(), "{}", messages::of(shown, package.0));
            }
        }
    };

    let cargo = environment::cargo();
    let has_format = args.own().any(|it| it.starts_with("--message-format"));
    let mut child = Command::new(&cargo)
        .arg("check")
        .args((!has_format).then_some("--message-format=json"))
        .args(&args.arguments)
        .env(FAILURES, failures.path())
        .stdout(Stdio::piped())
        .spawn()
        .map_err(cannot("run", &cargo))?;
    let lines = BufReader::new(child.stdout.take().expect("it is piped")).split(b'\n');
    for line in lines.map_while(io::Result::ok) {
        let message: Value = serde_json::from_slice(&line).unwrap_or_default();
        // Like Cargo, this keeps quiet about the warnings of what was downloaded.
        let is_local = message["package_id"].as_str().is_some_and(|it| it.starts_with("path+"));
        match (message["reason"].as_str(), message["out_dir"].as_str()) {
            (Some("build-script-executed"), Some(out_dir)) if is_local => {
                print_those_in(&Path::new(out_dir).join(set::IN_OUT_DIR).join(FILE));
            }
            (Some("build-finished"), _) => {
                let files = fs::read_dir(&failures).into_iter().flatten().flatten();
                files.for_each(|it| print_those_in(&it.path()));
            }
            _ => {}
        }
        _ = io::stdout().write_all(&[&line[..], b"\n"].concat());
    }
    match child.wait().map_err(cannot("run", &cargo))?.success() {
        true => Ok(()),
        false => Err(Failure::Reported),
    }
}
