//! `cargo gpukernel compile-commands`: tells clangd how each CUDA and HIP source is read.

use std::fs;
use std::path::Path;

use gpukernel_build::shared::{cannot, set};
use gpukernel_model::Diagnostic;
use serde_json::{Value, json};

use super::{for_each, goal};
use crate::cli::CompileCommands;
use crate::failure::Result;
use crate::project::Project;
use crate::session::Session;
use crate::workspace::{self, Workspace};

const FILE: &str = "compile_commands.json";

pub(super) fn run(args: &CompileCommands, session: &mut Session<'_>) -> Result<()> {
    let workspace = Workspace::find(args.packages.manifest_path.as_deref())?;
    let members = workspace.select(&args.packages)?;
    workspace::check_asked_features(&members, &args.features)?;
    let headers = workspace.default_out_dir()?.with_file_name("gpukernel-clangd");
    for_each(session, members, |session, member| {
        let project =
            Project { rust: None, ..Project::of_package(member.package()?, &[], session.shell)? };
        let goal = goal(&args.targets, member.features(&args.features), &[]);
        let commands = session.clangd_commands(&project, &goal, &headers)?;
        if commands.is_empty() {
            let message = format!("`{}` has no CUDA or HIP source", project.title());
            session.shell.status("Skipped", message);
            return Ok(());
        }
        // Another tool may have written entries for the package's other C++ files.
        let path = project.root.join(FILE);
        let mut entries = existing(&path)?;
        entries.retain(|entry| {
            let [folder, file] =
                ["directory", "file"].map(|it| entry[it].as_str().unwrap_or_default());
            let file = Path::new(folder).join(file);
            !commands.contains_key(&file) && (file.exists() || !is_ours(entry, &headers))
        });
        entries.extend(commands.iter().map(|(file, arguments)| {
            let [directory, file] = [&project.root, file].map(|it| it.to_string_lossy());
            json!({ "directory": directory, "file": file, "arguments": arguments })
        }));
        set::write_file(&path, format!("{:#}\n", Value::Array(entries)).as_bytes())?;
        session.shell.status("Wrote", session.shell.shorten(&path));
        Ok(())
    })
}

/// Whether `entry` names our folder of `headers`.
fn is_ours(entry: &Value, headers: &Path) -> bool {
    let mut arguments = entry["arguments"].as_array().into_iter().flatten();
    arguments.any(|it| it.as_str().is_some_and(|it| it.contains(&*headers.to_string_lossy())))
}

fn existing(path: &Path) -> Result<Vec<Value>> {
    if !path.exists() {
        return Ok(Vec::new());
    }
    let text = fs::read_to_string(path).map_err(cannot("read", path))?;
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|cause| {
        let error = Diagnostic::error(format!("cannot add to `{}`: {cause}", path.display()));
        error.help("remove it, and it is written anew").into()
    })
}
