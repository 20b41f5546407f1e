//! `cargo gpukernel init`. It only adds: nothing that the user wrote is replaced.

mod crates;
mod moving;

use std::fs;
use std::io::Write;
use std::path::Path;

use gpukernel_build::shared::package::{CARGO_TOML, Package};
use gpukernel_build::shared::{Fallible, cannot, scan, set};
use gpukernel_model::{Diagnostic, Tool};
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike};

use self::crates::Crates;
use self::moving::Moving;
use crate::cli::Init;
use crate::failure::Result;
use crate::shell::Shell;
use crate::workspace::{Packages, Workspace};
use crate::{project, toolkit};

const TARGETS: [&str; 3] = ["sm_80", "gfx942", "cpu"];
const BUILD_SCRIPT: &str = "fn main() {\n    gpukernel_build::build();\n}\n";
const KERNEL: &str = include_str!("init/blas.mlir");
const PROGRAM: &str = include_str!("init/main.rs.in");
const RUST_KERNEL: &str = include_str!("init/blas.rs.in");
const RUST_PROGRAM: &str = include_str!("init/main_of_rust.rs.in");

/// The placeholder that `cargo new` writes into `src/main.rs`, which gives way to the sample.
const HELLO_WORLD: &str = "fn main() {\n    println!(\"Hello, world!\");\n}\n";

/// Where the sample's files go.
#[derive(Clone, Copy)]
struct Sample {
    kernel: &'static str,
    program: &'static str,
}

pub(super) fn run(args: &Init, shell: &Shell) -> Result<()> {
    let workspace = Workspace::find(args.manifest_path.as_deref())?;
    let selection =
        Packages { package: args.package.iter().cloned().collect(), ..Packages::default() };
    let [member] = *workspace.members(&selection)? else {
        let error = Diagnostic::error("`init` adds to one package, and there are several");
        return Err(error.help("choose one with `-p`").into());
    };
    let package = member.package()?;
    let is_set = |key| package.settings.get(key).is_some();
    let moving = if args.rust { None } else { Moving::find(&package)? };
    let has_sources = moving.is_some()
        || is_set("rust-sources")
        || is_set("rust-crates")
        || !args.rust && is_set("sources")
        || !args.rust
            && !scan::scan(&package.root, &package.settings, &project::extensions())?
                .sources
                .is_empty();
    let is_new =
        fs::read_to_string(package.root.join("src/main.rs")).is_ok_and(|text| text == HELLO_WORLD);
    let sample = (!has_sources).then_some(match (args.rust, is_new) {
        (false, true) => Sample { kernel: "kernels/blas.mlir", program: "src/main.rs" },
        (false, false) => Sample { kernel: "kernels/blas.mlir", program: "examples/saxpy.rs" },
        (true, true) => Sample { kernel: "src/blas.rs", program: "src/main.rs" },
        (true, false) => {
            Sample { kernel: "examples/saxpy/blas.rs", program: "examples/saxpy/main.rs" }
        }
    });
    let crates = Crates::choose(args, &package.root, workspace.root())?;
    edit_manifest(&package, &crates, sample, moving.as_ref(), args, shell)?;

    let script = member.0.targets.iter().find(|target| target.is_custom_build());
    let script =
        script.map_or_else(|| package.root.join("build.rs"), |it| it.src_path.clone().into());
    if !create(&script, BUILD_SCRIPT, shell)?
        && !fs::read_to_string(&script).is_ok_and(|text| text.contains("gpukernel_build"))
    {
        let warning =
            Diagnostic::warning(format!("`{}` exists, and was left alone", shell.shorten(&script)));
        shell.diagnostic(&match moving {
            Some(_) => moving::advise(warning, &fs::read_to_string(&script).unwrap_or_default()),
            None => warning.help("add `gpukernel_build::build();` to its `main`"),
        });
    }
    if moving.is_some() {
        shell.status("Next", "add `mod kernels { gpukernel::include_kernels!(); }` to the crate, and name its `targets`");
    }

    if let Some(sample) = sample {
        let (kernel, program) =
            if args.rust { (RUST_KERNEL, RUST_PROGRAM) } else { (KERNEL, PROGRAM) };
        create(&package.root.join(sample.kernel), kernel, shell)?;
        let main = package.root.join(sample.program);
        if is_new {
            replace(&main, program).map_err(cannot("write", &main))?;
            shell.status("Filled", format_args!("{}: try `cargo run`", shell.shorten(&main)));
        } else if create(&main, program, shell)? {
            shell.status("Next", "try `cargo run --example saxpy`");
        }
    }
    if args.rust
        && let Err(missing) = toolkit::find_one(Tool::Rustc)
    {
        shell.status("First", missing.help);
    }
    Ok(())
}

/// Writes a file unless something is there, and says whether it did.
fn create(path: &Path, text: &str, shell: &Shell) -> Fallible<bool> {
    let is_free = path.symlink_metadata().is_err();
    if is_free {
        set::write_file(path, text.as_bytes())?;
        shell.status("Created", shell.shorten(path));
    }
    Ok(is_free)
}

fn edit_manifest(
    package: &Package,
    crates: &Crates,
    sample: Option<Sample>,
    moving: Option<&Moving>,
    args: &Init,
    shell: &Shell,
) -> Fallible<()> {
    let path = &package.root.join(CARGO_TOML);
    let before = fs::read_to_string(path).map_err(cannot("read", path))?;
    let odd = |what: &str| Diagnostic::error(format!("cannot add to `{}`: {what}", path.display()));
    let mut manifest: DocumentMut = before.parse().map_err(|cause| odd(&format!("{cause}")))?;
    let mut added = Vec::new();
    let needed = [("dependencies", "gpukernel"), ("build-dependencies", "gpukernel-build")];
    for (table, name) in
        needed.into_iter().chain(args.rust.then_some(("dependencies", "gpukernel-device")))
    {
        let table = table_at(&mut manifest, &[table])
            .ok_or_else(|| odd("its dependencies are no table"))?;
        let is_asked_for = args.git.is_some() || args.path.is_some();
        if table.get(name).is_none_or(|it| is_asked_for && crates::is_default(name, it)) {
            table.insert(name, Item::Value(crates.dependency(name)));
            added.push(name);
        } else if is_asked_for {
            let message = format!("`{name}` is a dependency already, and keeps its source");
            shell.diagnostic(&Diagnostic::warning(message));
        }
    }
    if !added.is_empty() {
        crates.warning().iter().for_each(|warning| shell.diagnostic(warning));
    }
    if manifest["package"].get("build").and_then(Item::as_bool) == Some(false) {
        let warning = Diagnostic::warning("`build = false` keeps Cargo from running `build.rs`");
        shell.diagnostic(&warning.help("remove it from `[package]`"));
    }
    // Sources that have settings may get their targets from rules, but the sample does not.
    let has_targets =
        [&package.settings, &package.workspace_settings].iter().any(|it| !it["targets"].is_null());
    let targets = (!has_targets && (package.settings.is_null() || sample.is_some()))
        .then_some(("targets", Array::from_iter(TARGETS)));
    let files =
        sample.filter(|_| args.rust).map(|it| ("rust-sources", Array::from_iter([it.kernel])));
    let own = targets.into_iter().chain(files).map(|(key, list)| (key, list.into()));
    for (key, value) in moving.map_or(own.collect(), |it| it.settings(has_targets)) {
        let table = table_at(&mut manifest, &["package", "metadata", "gpukernel"]);
        table.ok_or_else(|| odd("`package.metadata` is no table"))?.insert(key, Item::Value(value));
        added.push("[package.metadata.gpukernel]");
    }
    added.dedup();
    if added.is_empty() {
        return Ok(());
    }

    // The editor keeps comments and layout, but neither line ends nor a byte-order mark.
    let mut after = manifest.to_string();
    if before.contains("\r\n") {
        after = after.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    if before.starts_with('\u{feff}') && !after.starts_with('\u{feff}') {
        after.insert(0, '\u{feff}');
    }
    replace(path, &after).map_err(cannot("write", path))?;
    shell.status("Added", format_args!("{} to {}", added.join(", "), shell.shorten(path)));
    Ok(())
}

/// Replaces a file in one step, so that a full disk cannot cost the user their manifest.
fn replace(path: &Path, text: &str) -> std::io::Result<()> {
    let path = path.canonicalize()?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().set_permissions(path.metadata()?.permissions())?;
    file.persist(path)?;
    Ok(())
}

/// The table at `keys`, made if it is not there.
fn table_at<'a>(manifest: &'a mut DocumentMut, keys: &[&str]) -> Option<&'a mut dyn TableLike> {
    let item = keys.iter().try_fold(manifest.as_item_mut(), |item, key| {
        let mut new = Table::new();
        new.set_implicit(true);
        let new = if item.is_inline_table() {
            toml_edit::value(InlineTable::new())
        } else {
            Item::Table(new)
        };
        Some(item.as_table_like_mut()?.entry(key).or_insert(new))
    });
    item?.as_table_like_mut()
}
