//! The back end for AMD: an object from LLVM, linked into a code object by LLD.

mod metadata;
mod notes;
mod prelude;
mod traps;

use gpukernel_model::{AmdChip, Diagnostic, Format, Kernel, Obstacle, Target};
use inkwell::llvm_sys::{LLVMCallConv, LLVMLinkage};

use super::kernels::MAX_THREADS;
use super::math::Wanted;
use super::{
    BackEnd, Build, Traits, aliasing, blame, kernels, lanes, libraries, math, memory, printf,
    symbols,
};
use crate::interface::SHARED;
use crate::llvm::{Blueprint, Output, Unit, emit_amdgpu_printf};
use crate::program::Lines;
use crate::{Compiled, Image, Outcome, Tool};

/// The address space of a kernel's arguments.
const CONSTANT: u32 = 4;

const OCML: &str = "__ocml_";

pub(super) const TRAITS: Traits = Traits {
    architecture: Some("amdgcn"),
    intrinsics: &["llvm.amdgcn."],
    exchanges: &["llvm.amdgcn.ballot", "llvm.amdgcn.ds.bpermute"],
    barriers: &["llvm.amdgcn.s.barrier", "llvm.amdgcn.wave.barrier"],
    solitary: &[OCML, "__ockl_get_", "__ockl_printf_"],
    device_scope: "agent",
    block_scope: "workgroup",
    translates: true,
    register_classes: "vsarnimABCDIJVX{^*",
    max_param_align: u64::MAX,
    stack_space: 5,
    max_variable_bytes: 1 << 36,
    printf: printf::Lacks::NOTHING,
    output: Output::Object,
    reuses_machine: true,
    lines: Lines::Tables,
    needs_lines: false,
    prints_assertions: false,
};

pub(super) struct Rocdl(pub(super) AmdChip);

impl BackEnd for Rocdl {
    fn blueprint(&self, target: &Target, _host: &str) -> Outcome<Blueprint> {
        let modes = [("sramecc", self.0.sramecc()), ("xnack", self.0.xnack())].into_iter();
        let modes =
            modes.filter_map(|(mode, on)| Some(format!("{}{mode}", if on? { '+' } else { '-' })));
        Ok(Blueprint {
            triple: target.options().triple.clone().unwrap_or_default(),
            processor: self.0.processor().to_owned(),
            features: modes.chain([format!("+wavefrontsize{}", target.subgroup_size())]).collect(),
            // At level 0 it skips passes that it needs, as for `i16` division.
            lowest_level: 1,
            loops_over_threads: false,
            switches: Vec::new(),
        })
    }

    fn prelude(&self, target: &Target) -> String {
        prelude::interface(target, self.0)
    }

    fn finish(&self, build: &mut Build<'_>, mut unit: Unit<'_>) -> Outcome<()> {
        let chip = self.0;
        blame::refuse_foreign_intrinsics(build, &unit)?;
        kernels::refuse_clusters(build)?;
        set_abi(build, &unit)?;
        memory::copy_flat_arguments(&unit, TRAITS.stack_space);
        aliasing::fence_acquiring_loads(&unit);
        lanes::mark(build, &unit);
        build.kernels().iter().for_each(|kernel| mark_kernel(&unit, kernel));

        math::lower(build, &mut unit, ocml_function)?;
        printf::replace_each(build, &unit, |call| {
            emit_amdgpu_printf(call);
            unit.editor().remove(call);
        })?;
        let interface = self.prelude(build.target());
        unit.define_needed(&interface)?;
        libraries::link_vendors(build, &mut unit, Tool::Ocml, OCML)?;
        libraries::link_vendors(build, &mut unit, Tool::Ockl, "__ockl_")?;
        unit.define_needed(&prelude::library_switches(build, chip))?;
        if let Some(error) = kernels::count_shared_bytes(build, &unit, max_shared_bytes(chip)) {
            return Err(error.help("use less").because(Obstacle::Chip).into());
        }
        expose_variables(&unit);
        build.optimize_for_gpu(&mut unit, &interface)?;
        traps::keep_in_place(&unit, TRAITS.barriers);
        if chip.to_string().starts_with("gfx11") {
            traps::keep_from_ending_blocks(&unit);
        }
        build.conclude(&unit, |_| false)?;

        let object = build.emit_object(unit)?;
        if build.part.is_some() {
            build.result.images.push(Image { format: Format::Object, bytes: object });
            return Ok(());
        }
        link(build, &[&object])
    }

    fn join(&self, build: &mut Build<'_>, pieces: &[Compiled]) -> Outcome<()> {
        link(build, &Vec::from_iter(pieces.iter().map(|it| &*it.images[0].bytes)))
    }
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
        return Err(error.unless("abi", theirs).into());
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

/// Makes the code object, and notes what each kernel uses.
fn link(build: &mut Build<'_>, objects: &[&[u8]]) -> Outcome<()> {
    let mut bytes = build.link(&["-shared", "--no-undefined"], objects)?;
    if objects.len() > 1 {
        notes::merge(&mut bytes)
            .ok_or_else(|| build.failure("the metadata of its parts does not agree"))?;
    }
    let mut measured = metadata::read(&bytes).map_err(|error| build.failure(&error))?;
    for kernel in &mut build.result.kernels {
        kernel.resources = measured.remove(&kernel.symbol);
        kernel.shared_bytes = kernel.resources.map_or(kernel.shared_bytes, |it| it.shared_bytes);
    }
    build.result.images.push(Image { format: Format::Hsaco, bytes });
    Ok(())
}
