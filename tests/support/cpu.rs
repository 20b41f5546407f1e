//! Runs the images of an artifact set in the test's own process, with no crate built for them.
//!
//! ```ignore
//! let kernels = cpu::load(&project.path("out"), "blas");
//! let mut y = kernels.device().upload(&[2.0f32; 8])?;
//! let arguments = [Argument::value(&3.0f32), Argument::value(&8_usize), Argument::memory(&mut y)];
//! let printed = cpu::launch(&kernels, "scale", Launch::linear(8, 4), &arguments)?;
//! ```

use std::fs;
use std::path::Path;
use std::process::Command;

use gpukernel::__private::{ModuleTable, capture_printf};
use gpukernel::{Argument, Device, Format, Image, Launch, LoadedModule, Module};
use gpukernel_model::manifest::{self, Manifest};

use crate::Run;

/// The cpu image of the module `name`, from the set in `set_dir`.
#[track_caller]
pub fn load(set_dir: &Path, name: &str) -> LoadedModule {
    module(set_dir, name).load(&Device::cpu().unwrap()).unwrap()
}

/// Launches a kernel that the test wrote, and gives what it printed.
pub fn launch(
    kernels: &LoadedModule,
    name: &str,
    launch: Launch,
    arguments: &[Argument],
) -> gpukernel::Result<String> {
    // SAFETY: a test's kernel is as safe as the test; its bugs are those that the CPU catches.
    let (outcome, printed) = capture_printf(|| unsafe { kernels.launch(name, launch, arguments) });
    outcome.map(|()| printed)
}

/// Every image of the module `name`, as `include_kernels!` would embed them.
#[track_caller]
pub fn module(set_dir: &Path, name: &str) -> &'static Module {
    let manifest = Manifest::from_json(&fs::read(set_dir.join(manifest::FILE_NAME)).unwrap());
    let mut images = Vec::new();
    for module in manifest.unwrap().modules.iter().filter(|module| module.name == name) {
        images.extend(module.images.iter().map(|image| embed(set_dir, &module.source, image)));
    }
    assert!(!images.is_empty(), "the set has no image of `{name}`");
    // SAFETY: the images are the compiler's.
    Box::leak(Box::new(unsafe { Module::new(name.to_owned().leak(), images.leak()) }))
}

fn embed(set_dir: &Path, source: &str, image: &manifest::Image) -> Image {
    let path = set_dir.join(&image.path);
    let mut bytes = fs::read(&path).unwrap();
    if image.format == Format::Ptx {
        bytes.push(0);
    }
    let (source, chip) = (source.to_owned().leak(), image.chip.to_string().leak());
    let kernels = serde_json::to_string(&image.kernels).unwrap().leak();
    let mut embedded = Image::new(source, chip, image.format, bytes.leak(), kernels);
    embedded = embedded.with_globals(serde_json::to_string(&image.globals).unwrap().leak());
    if let Some(version) = image.ptx_version {
        embedded = embedded.with_ptx_version(version.0);
    }
    if let Some(abi) = image.options.abi {
        embedded = embedded.with_abi(abi);
    }
    if let Some(entry) = &image.cpu {
        let json = serde_json::to_string(entry).unwrap().leak();
        embedded = embedded.with_table(json, link(&path, &entry.symbol));
    }
    embedded
}

/// Links an object into a shared library, which stays open.
fn link(object: &Path, symbol: &str) -> &'static ModuleTable {
    let folder = tempfile::tempdir().unwrap();
    let library = folder.path().join("kernels.so");
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-Wl,--no-undefined", "-o"]).args([&library, object]).arg("-lm").succeeds();
    // SAFETY: the object has no initialisers, and its symbol is a constant table.
    unsafe {
        let library = Box::leak(Box::new(libloading::Library::new(&library).unwrap()));
        &**library.get::<*const ModuleTable>(symbol).unwrap()
    }
}
