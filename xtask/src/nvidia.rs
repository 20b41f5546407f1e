//! nvcc and published CUDA crates, for the tasks that compare with them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::bench::write_package;
use crate::conda;
use crate::process::{Result, Run, cargo, command};

/// The nvcc of the toolkit that `sdk install` takes its files from.
const NVCC_PACKAGES: &str = "cuda-version=12.9 cuda-nvcc-impl cuda-cudart-dev cuda-cccl";

/// The nvcc that `NVCC` names, or else conda-forge's.
pub(crate) fn nvcc() -> Result<PathBuf> {
    if let Some(path) = env::var_os("NVCC") {
        return Ok(path.into());
    }
    let prefix = conda::prefix("nvcc", NVCC_PACKAGES);
    Ok(prefix.map_err(|error| format!("{error}, unless NVCC names an nvcc"))?.join("bin/nvcc"))
}

/// Has Cargo download a crate, through a package in `folder`, and gives where it is.
pub(crate) fn fetch(folder: &Path, name: &str, version: &str) -> Result<PathBuf> {
    let dependency = format!("{name} = {{ version = \"={version}\", default-features = false }}");
    write_package(folder, &format!("[dependencies]\n{dependency}\n[workspace]"), "")?;
    let metadata = cargo("metadata --quiet --format-version=1").current_dir(folder).read()?;
    let end = format!("{name}-{version}/Cargo.toml");
    let manifest = metadata.split('"').find(|text| text.ends_with(&end));
    Ok(Path::new(manifest.ok_or(format!("Cargo did not fetch {name}"))?).with_file_name(""))
}

/// The symbols of the kernels in a PTX file.
pub(crate) fn kernels(ptx: &Path) -> Result<BTreeSet<String>> {
    let text = fs::read_to_string(ptx)?;
    let entries = text.lines().filter_map(|line| line.split_once(".entry ")?.1.split('(').next());
    Ok(entries.map(str::to_owned).collect())
}

pub(crate) fn assemble(ptxas: &Path, ptx: &Path) -> Command {
    let mut ptxas = command(ptxas, "--gpu-name=sm_80 --output-file");
    ptxas.arg(ptx.with_extension("cubin")).arg(ptx);
    ptxas
}
