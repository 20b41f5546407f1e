//! Puts the cpu objects of a package in a static library.

use std::io;
use std::path::Path;

use gpukernel_model::manifest::Manifest;
use sha2::{Digest, Sha256};

use crate::cargo::Cargo;

/// Makes the library in `folder` and tells Cargo where it is. Gives its name, if there are objects.
pub(super) fn archive(
    cargo: &mut Cargo,
    set_dir: &Path,
    manifest: &Manifest,
    folder: &Path,
) -> io::Result<Option<String>> {
    let images = manifest.modules.iter().flat_map(|module| &module.images);
    let objects: Vec<_> = images.filter(|image| image.cpu.is_some()).collect();
    if objects.is_empty() {
        return Ok(None);
    }

    // The linker searches the folders of every crate in the program for this name.
    let digest = objects.iter().fold(Sha256::new(), |all, object| all.chain_update(&object.sha256));
    let name = format!("gpukernel_{:.16x}", digest.finalize());

    let mut build = cc::Build::new();
    for (index, object) in objects.iter().enumerate() {
        // An archive knows its members by file name, which in a set is the same for all.
        let member = folder.join(format!("cpu-{index}.o"));
        std::fs::copy(set_dir.join(&object.path), &member)?;
        build.object(member);
    }
    // `cargo check` and `cargo doc` link nothing, and often run for a target whose tools are absent.
    if let Err(error) = build.out_dir(folder).cargo_metadata(false).try_compile(&name) {
        cargo.warn(&format!("the cpu kernels will not link, for want of an archiver: {error}"));
        cargo.run_again();
    }
    println!("cargo:rustc-link-search=native={}", folder.display());
    Ok(Some(name))
}
