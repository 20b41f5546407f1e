//! Embeds each of the compiler's test files that runs on every target, once for each of its types.

#[expect(dead_code, reason = "the compiler's tests use the rest")]
#[path = "../compiler/directives.rs"]
mod directives;

use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

use directives::{DEFAULT_BUILDS, File};
use regex::{Captures, Regex};
use walkdir::WalkDir;

const FOLDER: &str = "../compiler/files";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={FOLDER}");
    let (out_dir, module) = (PathBuf::from(env::var("OUT_DIR")?), Regex::new(r"gpu\.module @\w+")?);
    let (mut build, mut list) = (gpukernel_build::Build::new(), String::new());
    for entry in WalkDir::new(FOLDER).sort_by_file_name() {
        let path = entry?.into_path();
        let Some(file) = path.is_file().then(|| File::read(&path)).filter(is_for_every_target)
        else {
            continue;
        };
        let title = path.strip_prefix(FOLDER)?.display().to_string();
        for (text, ty) in file.variants() {
            // Each module gets a name that no other file has.
            let stem = format!("{title}_{ty}").replace(['/', '.', '-'], "_").to_lowercase();
            let mut names = Vec::new();
            let renamed = module.replace_all(&text, |_: &Captures| {
                names.push(format!("{stem}_{}", names.len()));
                format!("gpu.module @{}", names[names.len() - 1])
            });
            let source = out_dir.join(&stem).with_extension(path.extension().unwrap_or_default());
            if fs::read_to_string(&source).ok().as_deref() != Some(&renamed) {
                fs::write(&source, &*renamed)?;
            }
            build.source(source);
            let names = if names.is_empty() { vec![stem] } else { names };
            let modules =
                String::from_iter(names.iter().map(|it| format!("&kernels::{it}::MODULE,")));
            let text = &file.text;
            writeln!(
                list,
                "Embedded {{ title: {title:?}, ty: {ty:?}, text: {text:?}, modules: &[{modules}] }},"
            )?;
        }
    }
    fs::write(out_dir.join("files.rs"), format!("&[{list}]"))?;
    Ok(build.try_build()?)
}

fn is_for_every_target(file: &File) -> bool {
    let is_plain = |it: &directives::Group| {
        it.words == DEFAULT_BUILDS[0] && it.texts("warns").count() == 0 && !it.must_fail()
    };
    !file.runs.is_empty() && file.builds.iter().any(is_plain) && !file.text.contains("gpu.launch")
}
