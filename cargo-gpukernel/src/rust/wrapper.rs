//! This program between Cargo and rustc. For a crate that is part of a kernel it replaces whatever
//! a profile asks for with our own options, and keeps this machine's paths out of the result.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use gpukernel_build::shared::paths;
use gpukernel_compiler::rust::{Rustc, TARGET};
use serde::{Deserialize, Serialize};

use super::DEVICE;
use super::package::CRATE;

/// The variable that holds a [`Setting`], as JSON.
pub(super) const VARIABLE: &str = "GPUKERNEL_WRAPS";

/// What the wrapper must know of the build.
#[derive(Serialize, Deserialize)]
pub(super) struct Setting {
    pub(super) rustc: PathBuf,
    /// The user's package, from which files are named.
    pub(super) root: PathBuf,
}

/// Runs rustc, if that is what this process was started for.
pub(crate) fn wrap_rustc() -> Option<ExitCode> {
    let json = env::var(VARIABLE).ok()?;
    let setting: Setting = serde_json::from_str(&json).ok()?;
    let mut arguments = env::args_os().skip(1);
    // A build script may start this program for its own ends.
    arguments.next().filter(|first| *first == setting.rustc)?;
    Some(match run(&setting, &json, &arguments.collect::<Vec<_>>()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(cause) => {
            _ = writeln!(io::stderr(), "cannot run `{}`: {cause}", setting.rustc.display());
            ExitCode::FAILURE
        }
    })
}

fn run(setting: &Setting, json: &str, given: &[OsString]) -> io::Result<bool> {
    let value =
        |flag: &str| given.iter().skip_while(|it| *it != flag).nth(1).and_then(|it| it.to_str());
    let mut rustc = Command::new(&setting.rustc);
    // Nothing may use the unstable features that our options need.
    rustc.arg("-Zallow-features=");
    let is_question = given.iter().any(|it| it.as_encoded_bytes().starts_with(b"--print"));
    let suffix = given.iter().find_map(|it| it.to_str()?.strip_prefix("extra-filename="));
    let emits = given.iter().any(|it| it.as_encoded_bytes().starts_with(b"--emit=dep-info"));
    let dep_info = (value("--out-dir").zip(value("--crate-name")).zip(suffix))
        .filter(|_| emits)
        .map(|((folder, name), suffix)| format!("{folder}/{name}{suffix}.d"));
    if is_question || value("--target") != Some(TARGET) {
        return compile(rustc.args(given), dep_info, "");
    }

    let mut rest = given.iter();
    while let Some(argument) = rest.next() {
        let next = rest.as_slice().first().and_then(|it| it.to_str()).unwrap_or_default();
        let is_dropped = argument == "-C" && !next.starts_with("extra-filename=")
            || argument == "--crate-type" && !["lib", "rlib"].contains(&next);
        if is_dropped { _ = rest.next() } else { _ = rustc.arg(argument) }
    }
    rustc.args(Rustc::at(&setting.rustc).arguments());

    let variable = |name| env::var(name).unwrap_or_default();
    let (name, folder) = (variable("CARGO_PKG_NAME"), variable("CARGO_MANIFEST_DIR"));
    let is_own = value("--crate-name") == Some(CRATE);
    // Cargo silences the lints of what it has downloaded.
    let is_users = value("--cap-lints").is_none() && name != DEVICE;
    let identity = match name == DEVICE || is_own {
        true => value("--crate-name").unwrap_or_default().to_owned(),
        false => format!("{name}-{}", variable("CARGO_PKG_VERSION")),
    };
    rustc.arg(format!("-Cmetadata={identity} {is_users}"));
    let mut remap = |from: &Path, to: &str| {
        _ = rustc.arg(format!("--remap-path-prefix={}={to}", from.display()))
    };
    // The last that fits counts.
    if is_users {
        let above: Vec<_> = setting.root.ancestors().collect();
        above.iter().rev().for_each(|it| remap(it, &paths::name_from(&setting.root, it)));
    } else {
        remap(folder.as_ref(), &format!("<{identity}>"));
    }
    let generated = if is_own { Some(folder.into()) } else { env::var_os("OUT_DIR") };
    generated.iter().for_each(|folder| remap(folder.as_ref(), "<generated>"));
    if is_own {
        // They would be those of the package that stands in for the user's.
        env::vars_os()
            .filter(|it| it.0.to_string_lossy().starts_with("CARGO_"))
            .for_each(|it| _ = rustc.env_remove(it.0));
        rustc.env("CARGO_MANIFEST_DIR", &setting.root);
    }

    // Its files have other names for another package, so Cargo must then compile it again.
    let on_setting = format!("\n# env-dep:{VARIABLE}={}\n", json.replace('\\', "\\\\"));
    compile(&mut rustc, dep_info, if is_users { &on_setting } else { "" })
}

/// Runs `rustc`, and adds `more` to the file in which it tells Cargo what it read.
fn compile(rustc: &mut Command, dep_info: Option<String>, more: &str) -> io::Result<bool> {
    let has_succeeded = rustc.status()?.success();
    if let Some(path) = dep_info.filter(|_| has_succeeded) {
        // rustc escapes the spaces in these paths. Cargo takes them as they are, finds no such
        // file, and would compile the crate every time.
        let text = fs::read_to_string(&path)?;
        let lines = text.split_inclusive('\n').map(|line| match line.starts_with("# checksum:") {
            true => line.replace("\\ ", " "),
            false => line.to_owned(),
        });
        fs::write(path, String::from_iter(lines) + more)?;
    }
    Ok(has_succeeded)
}
