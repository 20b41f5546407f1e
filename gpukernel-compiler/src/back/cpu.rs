//! The back end for the host's processor: an object with the interface of `docs/cpu-abi.md`.

mod accesses;
mod bounds;
mod debugger;
mod effort;
mod entry;
mod flatten;
mod joining;
mod polls;
mod provenance;
mod races;
mod sites;
mod split;
mod storage;
mod thread;

use gpukernel_model::{CpuEntry, Diagnostic, Format, Obstacle, Target};
use inkwell::llvm_sys::{LLVMCallConv, LLVMLinkage};
use sha2::{Digest, Sha256};

#[cfg(test)]
pub(super) use self::sites::symbol_at_site;
use super::math::Wanted;
use super::{BackEnd, Build, Traits, blame, kernels, math, memory, printf, ranges, symbols};
use crate::interface::{Float, Function, Math};
use crate::llvm::{Blueprint, Output, Place, Type, TypeKind, Unit, Value};
use crate::program::Lines;
use crate::{Compiled, Image, Outcome};

/// What a C library has besides [`Math`], which the optimiser or the source may call.
const C_FUNCTIONS: [&str; 12] = [
    "malloc", "calloc", "free", "memcpy", "memmove", "memset", "memcmp", "bcmp", "sqrt", "ldexp",
    "fma", "sincos",
];

/// This means the same on the cpu, as AMD's positions do, so lowered code runs here too.
const AMD_BARRIER: &str = "llvm.amdgcn.s.barrier";

pub(super) const TRAITS: Traits = Traits {
    architecture: None,
    intrinsics: &["llvm.x86.", "llvm.aarch64."],
    exchanges: &[],
    barriers: &[AMD_BARRIER],
    solitary: &["malloc", "calloc", "free"],
    device_scope: "device",
    block_scope: "block",
    translates: true,
    register_classes: "",
    max_param_align: u64::MAX,
    stack_space: 0,
    max_variable_bytes: 1 << 30,
    printf: printf::Lacks::NOTHING,
    output: Output::Object,
    reuses_machine: true,
    lines: Lines::Variables,
    needs_lines: true,
    prints_assertions: false,
};

pub(super) struct Cpu;

impl BackEnd for Cpu {
    fn blueprint(&self, _target: &Target, host: &str) -> Outcome<Blueprint> {
        let (triple, processor) = host_machine(host)?;
        let (processor, features, switches) = (processor.to_owned(), Vec::new(), Vec::new());
        Ok(Blueprint {
            triple,
            processor,
            features,
            lowest_level: 0,
            loops_over_threads: true,
            switches,
        })
    }

    fn prelude(&self, target: &Target) -> String {
        thread::prelude(target) + &derived(target)
    }

    fn finish(&self, build: &mut Build<'_>, mut unit: Unit<'_>) -> Outcome<()> {
        kernels::refuse_clusters(build)?;
        // Each use of a wrapper around the device interface becomes a site of its own, with its line.
        let lane_id = format!("declare i32 @{}()\n", Function::LaneId.symbol());
        unit.define_needed(&(lane_id + &derived(build.target())))?;
        flatten::inline(build, &mut unit)?;
        symbols::prune(build, &mut unit)?;
        adopt_amd_code(build, &unit)?;
        let functions = hide_names(build, &unit);
        math::lower(build, &mut unit, c_function)?;
        printf::lower(build, &mut unit, "declare void @__gpukernel_print(ptr, ptr, i32)", print)?;

        let mut entry = check(build, &mut unit, &functions)?;
        if !build.keep_lines {
            unit.strip_debug_info();
        }
        let shapes = entry::shapes(build, &mut unit, &functions)?;
        let places = thread::place_shared_memory(build, &unit, &functions)?;
        let end = |places: &Vec<[u32; 2]>| places.last().map_or(0, |[start, bytes]| start + bytes);
        let shared_bytes: Vec<_> = places.iter().map(end).collect();
        if places.iter().any(|it| !it.is_empty()) {
            entry.shared_places = places;
        }
        if is_for_version_1(build) {
            build.result.globals.clear();
        } else {
            entry.storage = storage::move_variables(build, &mut unit)?;
        }
        unit.define_needed(&thread::prelude(build.target()))?;
        thread::pass_to_every_function(build, &unit)?;
        effort::limit(build, &mut unit)?;
        let entries = entry::define(build, &mut unit, &functions, &shapes, &shared_bytes)?;
        joining::settle_bases(build, &unit);
        // As on a GPU, the optimiser is to invent no call, such as `wcslen` for a loop.
        for function in unit.functions().into_iter().filter(|function| !function.is_declaration()) {
            unit.editor().set_attribute(function, "no-builtins", "");
            unit.editor().set_attribute(function, "probe-stack", "inline-asm");
        }
        let of_part = entries.iter().filter(|_| build.part.is_some());
        build.optimize(&mut unit, &Vec::from_iter(of_part.map(|it| it.function.clone())))?;
        if build.part.is_some() {
            joining::export(build, &unit, &entries);
        }
        build.conclude(&unit, |name| is_in_c_library(name) || joining::provides(name))?;
        support_bf16(&mut unit)?;

        if let Some(table) = unit.variable(entry::TABLE) {
            let module = format!("{:?}", (&build.program.name, build.target()));
            entry.symbol = symbol_of(Sha256::new_with_prefix(unit.bitcode()).chain_update(module));
            unit.editor().rename(table, &entry.symbol);
        }
        let bytes = build.emit_object(unit)?;
        build.result.cpu = Some(entry);
        build.result.images.push(Image { format: Format::Object, bytes });
        Ok(())
    }

    fn can_join(&self, build: &Build<'_>) -> bool {
        joining::is_possible(build)
    }

    fn join(&self, build: &mut Build<'_>, pieces: &[Compiled]) -> Outcome<()> {
        joining::join(build, pieces)
    }
}

/// An object is named after its code and its module, so that no two of a set have one name.
fn symbol_of(digest: Sha256) -> String {
    format!("gpukernel_{:.32x}", digest.finalize())
}

/// Defines the conversions that the code generator calls, and that older support libraries lack.
pub(super) fn support_bf16(unit: &mut Unit<'_>) -> Outcome<()> {
    let makes_bf16 = |it: Value<'_>| Float::of(it.ty().lanes().0) == Some(Float::Bf16);
    match unit.instructions().into_iter().any(makes_bf16) {
        true => entry::define_support(unit, include_str!("cpu/halves.ll")),
        false => Ok(()),
    }
}

/// Whether the run time may be one that has only the first version of the interface.
fn is_for_version_1(build: &Build<'_>) -> bool {
    build.job.cpu_interface < 2
}

/// Puts in the checks and the pauses, and gives what the run time must know of them.
fn check(build: &Build<'_>, unit: &mut Unit<'_>, kernels: &[String]) -> Outcome<CpuEntry> {
    let (options, mut sites) = (build.target().options(), sites::Sites::new(build));
    let checks_bounds = options.bounds_checks == Some(true) && !is_for_version_1(build);
    let checks_races = options.race_checks == Some(true);
    let waits_for_grid = build.kernels().iter().any(|it| it.bounds.is_cooperative);
    if (checks_races || waits_for_grid) && is_for_version_1(build) {
        let what = if checks_races { "`race-checks`" } else { "a barrier for the grid" };
        let error =
            Diagnostic::error(format!("{what} needs a later release of the gpukernel crates"));
        return Err(error.help("update `gpukernel` and `gpukernel-build`").into());
    }
    if checks_bounds {
        bounds::check_constant_indices(&mut sites, unit, kernels);
    }
    flatten::dissolve_locals(build, unit)?;
    accesses::limit_alignment(unit);
    memory::align_as_accessed(unit);
    if build.keep_lines {
        debugger::show_variables(build, unit, kernels);
    }
    let mut watched = Vec::new();
    if !is_for_version_1(build) {
        watched = polls::let_others_run(&mut sites, unit, checks_races);
        sites.check_stack(unit, kernels);
    }
    let accesses = accesses::all(unit, &watched);
    sites.name_indices(unit, kernels, &accesses);
    if checks_bounds {
        bounds::check(&mut sites, unit, kernels, &accesses);
    }
    let race_granule = checks_races.then(|| races::check(&mut sites, unit, &accesses));
    for function in unit.functions() {
        unit.editor().remove_attribute(function, Place::Function, flatten::NULL_IS_VALID);
    }
    // x86 would drop a fence that has a scope.
    for atomic in unit
        .instructions()
        .into_iter()
        .filter(|it| it.ordering().is_some() && !it.has_scope("singlethread"))
    {
        unit.editor().set_scope(atomic, "");
    }
    let (sites, variables) = sites.number_the_rest(unit)?;
    Ok(CpuEntry {
        host: build.job.host.clone(),
        subgroup_size: build.target().subgroup_size(),
        sites,
        variables,
        excuses_returned: build.program.excuses_returned,
        race_granule,
        ..CpuEntry::default()
    })
}

/// The functions of the device interface that only call others.
fn derived(target: &Target) -> String {
    concat!(include_str!("cpu/derived.ll"), include_str!("shuffles.ll"))
        .replace("SUBGROUP_SIZE", &target.subgroup_size().to_string())
}

/// The LLVM triple and the baseline processor of a Rust target, as rustc has them.
fn host_machine(host: &str) -> Outcome<(String, &'static str)> {
    let is_plain = !host.contains('\0') && !host.ends_with("x32") && !host.ends_with("ilp32");
    match host.split_once('-').filter(|_| is_plain) {
        Some(("x86_64", "apple-darwin")) => Ok(("x86_64-apple-macosx10.12.0".into(), "penryn")),
        Some(("aarch64", "apple-darwin")) => Ok(("arm64-apple-macosx11.0.0".into(), "apple-m1")),
        Some(("x86_64", _)) => Ok((host.replace("gnullvm", "gnu"), "x86-64")),
        Some(("aarch64", _)) => Ok((host.replace("gnullvm", "gnu"), "generic")),
        _ => Err(Diagnostic::error(format!(
            "the cpu target cannot be compiled for the host `{host}`"
        ))
        .note("it needs a 64-bit x86_64 or aarch64 host")
        .because(Obstacle::Host)
        .into()),
    }
}

/// Maps AMD's positions and barrier to the device interface, and refuses the rest.
fn adopt_amd_code(build: &Build<'_>, unit: &Unit<'_>) -> Outcome<()> {
    let editor = unit.editor();
    for instruction in unit.instructions() {
        let Some(callee) = instruction.callee() else { continue };
        let position = ranges::position(callee).map(|(of, axis)| Function::Position(of, axis));
        let is_barrier = callee.name() == AMD_BARRIER;
        if let Some(ours) = position.or(is_barrier.then_some(Function::Barrier)) {
            editor.replace_with_call(instruction, &ours.symbol(), &[]);
        }
    }
    blame::refuse_foreign_intrinsics(build, unit)
}

/// Keeps the source's names from meeting the host program's, or passing for the C library's.
/// Gives the new name of each kernel's function.
fn hide_names(build: &Build<'_>, unit: &Unit<'_>) -> Vec<String> {
    let editor = unit.editor();
    let kernels: Vec<_> =
        build.kernels().iter().filter_map(|kernel| unit.function(&kernel.symbol)).collect();
    for variable in unit
        .variables()
        .into_iter()
        .filter(|it| !it.is_declaration() && !it.name().starts_with("llvm."))
    {
        editor.set_linkage(variable, LLVMLinkage::LLVMInternalLinkage);
        editor.rename(variable, &format!("gpukernel.{}", variable.name()));
    }
    for function in unit.functions().into_iter().filter(|function| !function.is_declaration()) {
        editor.rename(
            function,
            &format!("gpukernel.{}", gpukernel_model::ident::portable(&function.name())),
        );
        // What was inferred of its accesses leaves out those to the thread.
        editor.remove_attribute(function, Place::Function, "memory");
        editor.set_attribute(function, "nounwind", "");
    }
    for &kernel in &kernels {
        editor.set_calling_convention(kernel, LLVMCallConv::LLVMCCallConv as u32);
    }
    kernels.into_iter().map(Value::name).collect()
}

fn c_function(wanted: &Wanted<'_>) -> String {
    format!("{}{}", wanted.name, if wanted.is_double { "" } else { "f" })
}

fn is_in_c_library(name: &str) -> bool {
    let mut known = Math::all().map(Math::name).chain(C_FUNCTIONS);
    known.any(|known| name.strip_prefix(known).is_some_and(|rest| matches!(rest, "" | "f")))
}

/// The run time takes the values as an array of 64-bit words.
fn print(values: &[Type<'_>]) -> String {
    let count = values.len();
    let stores = values.iter().enumerate().map(|(at, ty)| {
        let cast = match ty.kind() {
            TypeKind::Integer { bits: 32 } => "zext",
            TypeKind::Pointer { .. } => "ptrtoint",
            _ => "bitcast",
        };
        format!(
            "%bits{at} = {cast} {ty} %v{at} to i64
             %word{at} = getelementptr i64, ptr %values, i32 {at}
             store i64 %bits{at}, ptr %word{at}\n"
        )
    });
    let stores: String = stores.collect();
    format!(
        "%values = alloca [{count} x i64]\n{stores}call void @__gpukernel_print(ptr %format, ptr %values, i32 {count})"
    )
}
