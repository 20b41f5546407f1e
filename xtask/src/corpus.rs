//! Compiles MLIR's own GPU integration tests, which are whole programs as people write them.

use std::fs;
use std::path::{self, Path, PathBuf};

use crate::process::{Result, Run, clear, command, target_dir};

const NVIDIA: &[&str] = &["sm_90a.cubin"];
const AMD: &[&str] = &["gfx942.hsaco", "gfx1100.hsaco"];

/// The images that a file must give: both vendors', unless it uses one's own ops.
fn images(file: &Path) -> Vec<&'static str> {
    match file.to_string_lossy() {
        name if name.contains("/TensorCore/") || name.contains("/sm90/") => NVIDIA.to_vec(),
        name if name.ends_with("/vector-transferops.mlir") => AMD.to_vec(),
        _ => [NVIDIA, AMD].concat(),
    }
}

pub(crate) fn run(args: &[String]) -> Result<()> {
    let [folder] = args else { return Err("usage: cargo xtask corpus FOLDER".into()) };
    let (compiler, out) = (crate::prepare()?, target_dir().join("corpus"));

    let mut sources = files(&path::absolute(folder)?)?;
    sources.retain(|file| file.extension().is_some_and(|extension| extension == "mlir"));
    let mut counts = [0, 0];
    for source in &sources {
        let images = images(source);
        let chips: Vec<_> = images.iter().filter_map(|image| image.split('.').next()).collect();
        clear(&out)?;
        let mut compile =
            command(&compiler, "compile --quiet --no-cache --set formats=['cubin'] --chips");
        compile.arg(chips.join(",")).arg(source).arg("--out-dir").arg(&out).run()?;

        let made = files(&out)?;
        let has_kernels = fs::read_to_string(out.join("gpukernel.json"))?.contains("\"symbol\"");
        if !has_kernels || !images.iter().all(|image| made.iter().any(|file| file.ends_with(image)))
        {
            return Err(format!("{} gave no kernel, or too few images", source.display()).into());
        }
        for (count, vendor) in counts.iter_mut().zip([NVIDIA, AMD]) {
            *count += usize::from(images.contains(&vendor[0]));
        }
    }
    let [nvidia, amd] = counts;
    println!(
        "Of {} files, {nvidia} gave a cubin for sm_90a, and {amd} a hsaco for gfx942 and gfx1100",
        sources.len()
    );
    if sources.is_empty() { Err(format!("{folder} has no MLIR").into()) } else { Ok(()) }
}

fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter();
    entries.map(|entry| Ok(entry?.into_path())).collect()
}
