//! The back end for AMD: an object from LLVM, linked into a code object by LLD.

mod metadata;
mod prelude;

use std::fs;

use gpukernel_model::{AmdChip, Diagnostic, Format, Kernel};
use inkwell::llvm_sys::{LLVMCallConv, LLVMLinkage};

use super::kernels::MAX_THREADS;
use super::math::Wanted;
use super::{Build, blame, kernels, libraries, math, printf, symbols};
use crate::llvm::{Unit, lld};
use crate::program::SHARED;
use crate::{Image, Outcome, Tool};

/// The address space of a kernel's arguments.
const CONSTANT: u32 = 4;

pub(super) fn compile(build: &mut Build<'_>, mut unit: Unit<'_>, chip: AmdChip) -> Outcome<()> {
    blame::refuse_intrinsics(build, &unit, &[blame::NVVM])?;
    kernels::refuse_clusters(build)?;
    kernels::limit_shared_bytes(
        build,
        max_shared_bytes(chip),
        "use less, or leave this chip out with `exclude-targets`",
    )?;
    set_abi(build, &unit)?;
    build.kernels().iter().for_each(|kernel| mark_kernel(&unit, kernel));

    math::lower(build, &mut unit, ocml_function)?;
    printf::lower(build, &mut unit, prelude::PRINTF_DECLARATIONS, prelude::printf)?;
    unit.define_needed(&prelude::interface(build.target(), chip))?;
    libraries::link_vendors(build, &mut unit, Tool::Ocml, "__ocml_")?;
    libraries::link_vendors(build, &mut unit, Tool::Ockl, "__ockl_")?;
    unit.define_needed(&prelude::library_switches(build.target(), chip))?;
    expose_variables(&unit);
    build.optimize(&mut unit, &build.exports(), |_| false)?;

    let object = build.emit_object(unit)?;
    let bytes = link(&object).map_err(|error| build.failure(&error))?;
    let mut measured = metadata::read(&bytes).map_err(|error| build.failure(&error))?;
    for kernel in &mut build.result.kernels {
        kernel.resources = measured.remove(&kernel.symbol);
        kernel.shared_bytes = kernel.resources.map_or(kernel.shared_bytes, |it| it.shared_bytes);
    }
    build.result.images.push(Image { format: Format::Hsaco, bytes });
    Ok(())
}

fn max_shared_bytes(chip: AmdChip) -> u32 {
    1024 * match chip.version() {
        (9, 5, _) => 160,
        (12, 5, _) => 320,
        _ => 64,
    }
}

fn set_abi(build: &Build<'_>, unit: &Unit<'_>) -> Outcome<()> {
    const FLAG: &str = "amdhsa_code_object_version";
    let abi = build.target().options().abi.unwrap_or_default();
    // Version 5 moved the implicit arguments, whose offsets compiled IR has in it.
    if let Some(theirs) = unit.flag(FLAG).filter(|&theirs| theirs != u64::from(abi)) {
        let error = Diagnostic::error(format!(
            "the module `{}` was made for `abi` {theirs}, but its target has {abi}",
            build.program.name
        ));
        return Err(error.help(format!("set `abi = {theirs}` for it")).into());
    }
    unit.add_flag(FLAG, abi);
    Ok(())
}

fn mark_kernel(unit: &Unit<'_>, kernel: &Kernel) {
    let Some(function) = unit.function(&kernel.symbol) else { return };
    let editor = unit.editor();
    let bounds = &kernel.bounds;
    let (fewest, most) = match bounds.block {
        Some(block @ [x, y, z]) => {
            editor.set_number_metadata(function, "reqd_work_group_size", &block);
            (x * y * z, x * y * z)
        }
        None => (
            bounds.min_threads.unwrap_or(1),
            bounds.max_threads.unwrap_or(MAX_THREADS).min(MAX_THREADS),
        ),
    };
    editor.set_calling_convention(function, LLVMCallConv::LLVMAMDGPUKERNELCallConv as u32);
    editor.set_attribute(function, "amdgpu-flat-work-group-size", &format!("{fewest},{most}"));
    // A launch counts its grid in blocks, so none is partial.
    editor.set_attribute(function, "uniform-work-group-size", "true");
    editor.copy_byval_params(function, unit.layout(), CONSTANT);
}

fn ocml_function(wanted: &Wanted<'_>) -> String {
    const NATIVE: [&str; 7] = ["cos", "exp", "exp2", "log", "log10", "log2", "sin"];
    let name = wanted.name;
    match wanted.is_double {
        true => format!("__ocml_{name}_f64"),
        false if wanted.approximate && NATIVE.contains(&name) => {
            format!("__ocml_native_{name}_f32")
        }
        false => format!("__ocml_{name}_f32"),
    }
}

/// Keeps the libraries' switches to the unit, and lets the loader find the source's variables.
fn expose_variables(unit: &Unit<'_>) {
    let editor = unit.editor();
    for variable in unit.variables().into_iter().filter(|variable| !variable.is_declaration()) {
        let is_shared = variable.ty().address_space() == Some(SHARED);
        if variable.name().starts_with("__oclc_")
            || (is_shared && !symbols::is_dynamic_shared(unit, variable))
        {
            editor.set_linkage(variable, LLVMLinkage::LLVMInternalLinkage);
        } else if variable.linkage() == LLVMLinkage::LLVMExternalLinkage {
            editor.protect(variable);
        }
    }
}

fn link(object: &[u8]) -> Result<Vec<u8>, String> {
    let io = |error: std::io::Error| format!("cannot link through a temporary file: {error}");
    let folder = tempfile::tempdir().map_err(io)?;
    let (input, output) = (folder.path().join("input.o"), folder.path().join("output.hsaco"));
    fs::write(&input, object).map_err(io)?;
    let paths = [&input, &output].map(|path| path.as_os_str().as_encoded_bytes());
    lld(&[
        b"ld.lld",
        b"-shared",
        b"--no-undefined",
        b"--threads=1",
        b"--no-mmap-output-file",
        paths[0],
        b"-o",
        paths[1],
    ])?;
    fs::read(output).map_err(io)
}
