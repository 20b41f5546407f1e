//! Has Cargo and the pinned rustc compile a package's Rust kernels to bitcode.
//!
//! The kernels become a package of their own (`package`), which a Cargo of our own builds (`cargo`)
//! with this program between it and rustc (`wrapper`).

mod cargo;
mod origin;
mod package;
mod units;
mod wrapper;

use std::path::Path;

use gpukernel_compiler::rust::Rustc;

pub(crate) use self::cargo::{Build, Built, Jobs};
pub(crate) use self::origin::Inputs;
pub(crate) use self::units::{Kernels, Place, Unit};
pub(crate) use self::wrapper::wrap_rustc;
use crate::advice::{Medium, advised};
use crate::failure::Result;
use crate::shell::Shell;

/// The crate that kernels are written with.
const DEVICE: &str = "gpukernel-device";

/// The rustc at `path`, with its standard library built.
pub(crate) fn prepared(path: &Path, shell: &Shell) -> Result<Rustc> {
    let rustc = Rustc::at(path);
    if !rustc.is_ready() {
        shell.status("Compiling", "Rust's `core` for kernels, once");
        let errors = rustc.prepare().err().unwrap_or_default().into_iter();
        shell.check(&errors.map(|it| advised(it, Medium::CargoToml, None)).collect::<Vec<_>>())?;
    }
    Ok(rustc)
}
