//! Follows a page of the manual as its reader would.
//!
//! A block of `sh` is run, and one of `text` after it has lines that its output must hold, in which
//! `…` stands for anything. It must fail if one of them starts with `error` or has `FAILED`. A
//! block in another language is written to the file that its first line names.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::process::{Result, repository};

/// Follows `page` from the folder `start`. `shell` gives a command that takes a script.
pub(crate) fn follow(page: &str, start: &Path, shell: impl Fn() -> Command) -> Result<()> {
    let text = fs::read_to_string(repository().join(page))?;
    let blocks =
        Vec::from_iter(text.split("```").skip(1).step_by(2).filter_map(|it| it.split_once('\n')));
    let (mut folder, note) = (start.to_owned(), start.join("folder"));
    for (index, &(language, block)) in blocks.iter().enumerate() {
        match language {
            "text" => {}
            "sh" => {
                let expected =
                    blocks.get(index + 1).filter(|it| it.0 == "text").map_or("", |it| it.1);
                let script = format!("exec 2>&1; set -e\n{block}pwd >'{}'", note.display());
                let output = shell().arg(script).current_dir(&folder).output()?;
                let said = String::from_utf8_lossy(&output.stdout);
                let fails =
                    expected.lines().any(|it| it.starts_with("error") || it.contains("FAILED"));
                let lacking = expected.lines().find(|it| !holds(&said, it));
                if output.status.success() == fails || lacking.is_some() {
                    let lacking =
                        lacking.map(|it| format!(", and without `{it}`")).unwrap_or_default();
                    let status = output.status;
                    return Err(format!(
                        "this step of {page} ended with {status}{lacking}:\n{block}\n{said}"
                    )
                    .into());
                }
                folder = PathBuf::from(fs::read_to_string(&note)?.trim_end());
            }
            _ => write(block, &folder)
                .ok_or(format!("a block of {page} names no file:\n{block}"))??,
        }
    }
    Ok(())
}

fn holds(output: &str, expected: &str) -> bool {
    output.lines().any(|line| {
        let mut pieces = expected.split('…').map(str::trim);
        pieces.try_fold(line, |rest, piece| Some(rest.split_once(piece)?.1)).is_some()
    })
}

/// The first line is a comment such as `// src/main.rs`, or `// Add to src/main.rs`.
fn write(block: &str, folder: &Path) -> Option<std::io::Result<()>> {
    let (first, rest) = block.split_once('\n')?;
    let name = first.strip_prefix("// ").or(first.strip_prefix("# "))?;
    let (path, text) = match name.strip_prefix("Add to ") {
        Some(name) => {
            (folder.join(name), fs::read_to_string(folder.join(name)).ok()? + "\n" + rest)
        }
        None => (folder.join(name), block.to_owned()),
    };
    Some(fs::create_dir_all(path.parent()?).and_then(|()| fs::write(path, text)))
}
