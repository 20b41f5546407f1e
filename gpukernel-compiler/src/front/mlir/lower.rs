//! The pipeline from one module to LLVM IR.
//!
//! Up to its last step it is the same for every target: the `gpu` dialect becomes calls of the
//! device interface, not a vendor's operations. So what the cpu computes says something of the GPUs.

use std::collections::HashMap;

use gpukernel_model::{Backend, Diagnostic, Element};
use inkwell::llvm_sys::LLVMLinkage::LLVMInternalLinkage;

use super::extract::{Extracted, is_public};
use super::ir::{Context, MemRefType, Module, Op};
use super::lowering::{Lowering, Settings};
use super::{position, rewrite, signature, support, types};
use crate::front::Request;
use crate::llvm::{LlvmContext, Unit};
use crate::program::{DeclaredGlobal, Lines, Program};
use crate::{Outcome, StageText};

/// The `gpu.module`.
fn root<'m>(module: &'m Module<'_>) -> Op<'m> {
    module.root().children()[0]
}

pub(super) fn lower(
    context: &Context,
    request: &Request<'_>,
    extracted: &Extracted,
    settings: &Settings,
) -> Outcome<Program> {
    let (source, chip) = (request.source, request.job.target.chip());
    let mut module = Module::parse(context, &extracted.bytecode)?;
    let operations = position::operations(root(&module));
    let lowering = Lowering { source, settings, chip, name: &extracted.info.name, operations };

    let mut warnings = Vec::new();
    support::check_source(root(&module), &lowering)?;
    let kernels = signature::lower_all(root(&module), &lowering, &mut warnings)?;
    let written = root(&module).children().into_iter();
    let written: HashMap<_, _> =
        written.filter_map(|op| Some((op.symbol()?, element(op, settings.index_bits)))).collect();
    let public = root(&module).children().into_iter().filter(|&op| is_public(op));
    let public: Vec<_> =
        public.filter_map(Op::symbol).chain(kernels.iter().map(|it| it.function.clone())).collect();
    let imports = declarations(root(&module));
    let steps_through_nan = root(&module).walk().into_iter().any(steps_through_nan);
    simplify(&mut module, &lowering)?;
    let may_step_backwards = rewrite::has_negative_strides(root(&module));
    convert(&mut module, &lowering).map_err(|errors| lowering.blame(errors))?;
    support::check_lowered(root(&module), &lowering)?;

    let stages =
        settings.keep_mlir.then(|| StageText { extension: "mlir".to_owned(), text: module.text() });
    let llvm = LlvmContext::new();
    let mut unit = translate(&mut module, &lowering, &llvm)?;
    if settings.has_half_subgroups {
        super::warps::halve_subgroups(&mut unit)?;
    }
    undo_c_wrappers(&unit, &imports);
    // MLIR gives a private function no linkage of its own.
    let defined =
        unit.functions().into_iter().filter(|it| request.member.is_some() && !it.is_declaration());
    defined
        .filter(|it| !public.contains(&it.name()))
        .for_each(|it| unit.editor().set_linkage(it, LLVMInternalLinkage));
    if may_step_backwards {
        // MLIR marks every address computation as one that only adds, so LLVM would drop the access
        // (https://github.com/llvm/llvm-project/pull/204309).
        let editor = unit.editor();
        unit.instructions().into_iter().for_each(|it| editor.allow_unsigned_wrap(it));
    }

    let globals = unit.variables().into_iter().filter_map(DeclaredGlobal::plain);
    let globals = globals
        .filter_map(|it| Some(DeclaredGlobal { element: written.get(&it.name)?.clone(), ..it }));
    Ok(Program {
        bitcode: unit.bitcode(),
        kernels,
        globals: globals.collect(),
        operations: lowering.operations,
        stages: stages.into_iter().collect(),
        warnings,
        steps_through_nan,
        ..request.program(extracted.info.name.clone())
    })
}

/// What a `memref.global` holds, as a kernel's parameter would have it.
fn element(global: Op<'_>, index_bits: u32) -> Option<Element> {
    let ty = global.attribute("type")?.as_type()?;
    types::element(MemRefType::of(ty)?.element(), index_bits)
}

/// Whether an operation's expansion goes by way of a NaN or an infinity, even for finite numbers.
fn steps_through_nan(op: Op<'_>) -> bool {
    let is_plain_complex = || {
        matches!(
            &op.name()["complex.".len()..],
            "create" | "constant" | "re" | "im" | "add" | "sub" | "mul" | "neg" | "conj"
        )
    };
    (op.dialect() == "complex" && !is_plain_complex())
        || matches!(op.name(), "linalg.softmax" | "vector.mask" | "affine.parallel")
        || op.attribute("roundingmode").is_some()
}

/// Runs `passes` inside the `gpu.module`, if that has an operation whose name starts with one of
/// `triggers`. Most modules need few of them.
fn run_if(module: &mut Module<'_>, triggers: &[&str], passes: &str) -> Outcome<()> {
    if has(module, triggers) { module.run(&format!("gpu.module({passes})")) } else { Ok(()) }
}

fn has(module: &Module<'_>, prefixes: &[&str]) -> bool {
    root(module).walk().iter().any(|op| prefixes.iter().any(|prefix| op.name().starts_with(prefix)))
}

/// Brings the module down to scalars, flat vectors, plain memory accesses and the device interface.
fn simplify(module: &mut Module<'_>, lowering: &Lowering<'_>) -> Outcome<()> {
    let blame = |errors| lowering.blame(errors);
    run_if(module, &["memref.realloc"], "expand-realloc").map_err(blame)?;
    rewrite::poison(root(module))?;
    rewrite::memory(root(module), lowering)?;
    rewrite::lane_zero(root(module), lowering)?;
    rewrite::softmax(root(module))?;
    rewrite::complex_bits(root(module))?;
    run_if(module, &["linalg."], "convert-linalg-to-loops").map_err(blame)?;
    run_if(module, &["affine."], "affine-expand-index-ops,lower-affine").map_err(blame)?;
    run_if(module, &["scf.forall"], "scf-forall-to-for").map_err(blame)?;
    run_if(module, &["complex."], "convert-complex-to-standard").map_err(blame)?;

    // Which lanes run together is read from the nesting of `scf`, and which buffer a view is of from
    // the operations before it, so all of that has to be in one function.
    let needs_lanes = has(module, rewrite::NEED_LANES);
    if needs_lanes {
        run_if(module, &["cf.br", "cf.cond_br", "cf.switch"], "lift-cf-to-scf").map_err(blame)?;
    }
    if needs_lanes || (lowering.settings.bounds_checks && has(module, &rewrite::VIEWS)) {
        root(module).walk().into_iter().for_each(|op| op.remove_attribute("no_inline"));
        run_if(module, &["func.call"], "inline{default-pipeline=},symbol-dce").map_err(blame)?;
    }
    rewrite::subgroups(root(module), lowering)?;
    rewrite::positions(root(module), lowering)?;
    rewrite::printing(root(module), lowering)?;
    rewrite::matrices(root(module), lowering)?;

    if has(module, &["vector."]) {
        rewrite::vectors(module).map_err(blame)?;
    }
    if lowering.settings.bounds_checks {
        rewrite::bounds(root(module), lowering)?;
    }
    rewrite::type_casts(root(module), lowering)?;
    rewrite::dynamic_shared_memory(root(module), lowering)?;
    rewrite::atomics(root(module), lowering)?;
    rewrite::math(root(module), lowering)?;
    if has(module, &["math.fpowi", "math.ipowi"]) {
        // The pass puts its functions beside the `gpu.module`.
        module.run("convert-math-to-funcs").map_err(blame)?;
        let (ours, others): (Vec<_>, _) =
            module.root().children().into_iter().partition(|op| op.name() == "gpu.module");
        let body = ours[0].body().expect("a module has a body");
        others.into_iter().for_each(|function| function.move_to_end(body));
    }
    // After `math`, since this pass would get the zeros of `maximumf` wrong.
    if root(module).walk().into_iter().any(rewrite::is_microscaling) {
        module
            .run("gpu.module(arith-expand{include-f8e8m0=true include-f4e2m1=true})")
            .map_err(blame)?;
    }
    rewrite::conversions(root(module), lowering)
}

/// Converts what is left to the LLVM dialect and the vendor's.
fn convert(module: &mut Module<'_>, lowering: &Lowering<'_>) -> Outcome<()> {
    let Settings { backend, chipset, index_bits, form, .. } = lowering.settings;
    root(module).set_text("llvm.data_layout", &form.data_layout);

    run_if(module, &["nvgpu."], "convert-nvgpu-to-nvvm")?;
    if let Some(chipset) = chipset {
        module.run(&format!("gpu.module(amdgpu-emulate-atomics{{chipset={chipset}}})"))?;
    }
    run_if(module, &["memref.reshape"], "memref-expand")?;
    let views =
        ["memref.subview", "memref.expand_shape", "memref.collapse_shape", "memref.extract_"];
    run_if(
        module,
        &views,
        if chipset.is_some() {
            "amdgpu-resolve-strided-metadata,expand-strided-metadata"
        } else {
            "expand-strided-metadata"
        },
    )?;
    run_if(module, &["affine."], "affine-expand-index-ops,lower-affine")?;
    run_if(module, &["arith.ceildiv", "arith.floordiv"], "arith-expand")?;
    run_if(module, &["math."], "convert-math-to-llvm")?;
    rewrite::hide_intrinsics(root(module))?;
    run_if(module, &["scf."], "convert-scf-to-cf")?;
    keep_blocks_apart(root(module));
    rewrite::mark_written_atomics(root(module));

    // These two convert every dialect, and know the numbers of the `gpu` dialect's memory spaces.
    // With no `gpu` operation left, NVIDIA's adds nothing of NVIDIA's, and serves any chip.
    let has_nvidias = root(module).walk().iter().any(|op| support::is_nvidias(op.name()));
    let conversion = match backend {
        Backend::Rocdl if !has_nvidias => format!(
            "convert-gpu-to-rocdl{{chipset={} runtime=HIP index-bitwidth={index_bits}}}",
            chipset.unwrap_or("gfx900")
        ),
        Backend::Rocdl | Backend::Nvvm | Backend::Cpu => {
            format!("convert-gpu-to-nvvm{{index-bitwidth={index_bits}}}")
        }
    };
    module.run(&format!("gpu.module({conversion},reconcile-unrealized-casts)"))?;
    rewrite::relax_atomics(root(module), *backend);
    rewrite::saturate(root(module))?;
    run_if(module, &["nvvm."], "convert-nvvm-to-llvm,reconcile-unrealized-casts")
}

/// The conversion would merge blocks that look alike, and with them two barriers or two lines.
fn keep_blocks_apart(root: Op<'_>) {
    let context = root.module().context();
    let blocks =
        root.children().into_iter().flat_map(Op::regions).flat_map(|region| region.blocks());
    for (number, last) in blocks.filter_map(|block| block.ops().pop()).enumerate() {
        last.set_attribute("gpukernel.block", context.attribute(&number.to_string()));
    }
}

fn translate<'s>(
    module: &mut Module<'_>,
    lowering: &Lowering<'_>,
    llvm: &'s LlvmContext,
) -> Outcome<Unit<'s>> {
    // The pass for line tables takes a `builtin.module`, so the code moves up into it.
    let (outer, inner) = (module.root(), root(module));
    for op in inner.children() {
        // The conversion gives each function a twin for C to call, with the same debug scope.
        if op.body().is_some() && op.symbol().is_some_and(|name| name.starts_with("_mlir_ciface_"))
        {
            continue;
        }
        if op.attribute(signature::KERNEL).is_some() {
            // `nvvm.grid_constant` is valid only under this mark. The back end sets the convention.
            op.set_attribute("nvvm.kernel", module.context().attribute("unit"));
        }
        op.move_before(inner);
    }
    outer.set_location(inner.location());
    outer.set_text("llvm.data_layout", &lowering.settings.form.data_layout);
    inner.erase();

    if let Some(lines) = lowering.settings.form.lines {
        position::name_files(module.root(), &lowering.source.name);
        let kind = match lines {
            Lines::Directives => "DebugDirectivesOnly",
            Lines::Tables => "LineTablesOnly",
            Lines::Variables => "Full",
        };
        module.run(&format!("ensure-debug-info-scope-on-llvm-func{{emission-kind={kind}}}"))?;
    }
    let placed = |errors: Vec<Diagnostic>| {
        let own = |mut error: Diagnostic| {
            error
                .locations_mut()
                .for_each(|at| drop(at.file.take_if(|file| *file == lowering.source.name)));
            error
        };
        lowering.blame(errors.into_iter().map(own).collect())
    };
    module.verify().map_err(placed)?;
    module.translate(module.root(), llvm).map_err(placed)
}

/// The `func.func`s that the module leaves to a library.
fn declarations(root: Op<'_>) -> Vec<String> {
    let functions = root.find("func.func").into_iter();
    functions
        .filter(|op| op.body().is_none() && op.attribute("llvm.emit_c_interface").is_none())
        .filter_map(Op::symbol)
        .collect()
}

/// MLIR's GPU conversions define each declared function as a call of `_mlir_ciface_NAME`, which no
/// library has.
fn undo_c_wrappers(unit: &Unit<'_>, imports: &[String]) {
    let editor = unit.editor();
    for function in imports.iter().filter_map(|name| unit.function(name)) {
        editor.forget_body(function);
    }
}
