//! Puts the cpu objects and the host code of a package in a static library.

use std::path::Path;
use std::{fs, io};

use gpukernel_model::manifest::Manifest;

use crate::cargo::{self, Cargo};
use crate::shared::digest;

/// Makes the library in `folder` and tells Cargo where it is. Gives its name, if there are objects.
pub(super) fn archive(
    cargo: &mut Cargo,
    set_dir: &Path,
    manifest: &Manifest,
    folder: &Path,
) -> io::Result<Option<String>> {
    let images = manifest.modules.iter().flat_map(|module| &module.images);
    let of_cpu = images.filter_map(|it| Some((&it.path, &it.sha256, &it.cpu.as_ref()?.symbol)));
    let host_objects = manifest.modules.iter().flat_map(|module| &module.host_objects);
    let objects: Vec<_> =
        of_cpu.chain(host_objects.map(|it| (&it.path, &it.sha256, &it.needs.link))).collect();
    if objects.is_empty() {
        return Ok(None);
    }

    // The linker searches the folders of every crate in the program for this name.
    let symbols: String = objects.iter().map(|it| symbol(it.0, it.1, it.2)).collect();
    let name = format!("gpukernel_{:.16}", digest::of_bytes(symbols.as_bytes()));

    let mut build = cc::Build::new();
    for (index, (path, sha256, stored)) in objects.into_iter().enumerate() {
        // An archive knows its members by file name, which in a set is the same for all.
        let member = folder.join(format!("cpu-{index}.o"));
        let object = fs::read(set_dir.join(path))?;
        fs::write(&member, renamed(object, stored, &symbol(path, sha256, stored)))?;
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

/// The symbol by which this package knows an object. Equal objects have equal symbols as they are
/// stored, and a linker would take one of them for both. In version 1 they would share their variables.
pub(super) fn symbol(path: &str, sha256: &str, stored: &str) -> String {
    let package = ["CARGO_PKG_NAME", "CARGO_PKG_VERSION"].map(cargo::unwatched);
    let identity = format!("{package:?} {path} {sha256}");
    let length = stored.len();
    format!("{:.length$}", format!("gpukernel_{}", digest::of_bytes(identity.as_bytes())))
}

/// `object` with `new` for `old`. They are as long as each other, so no offset moves.
fn renamed(mut object: Vec<u8>, old: &str, new: &str) -> Vec<u8> {
    let places: Vec<_> = memchr::memmem::find_iter(&object, old).collect();
    for place in places {
        object[place..place + new.len()].copy_from_slice(new.as_bytes());
    }
    object
}
