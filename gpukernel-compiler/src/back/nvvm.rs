//! The back end for NVIDIA: PTX from LLVM, and cubins and fatbins from NVIDIA's tools.

mod instructions;
mod ptx;
mod ptxas;

use gpukernel_model::{Format, Kernel, NvidiaChip};
use inkwell::llvm_sys::{LLVMCallConv, LLVMLinkage};

pub use ptxas::measure_ptx;

use super::floats::Liberties;
use super::math::Wanted;
use super::printf::Reads;
use super::{Build, blame, kernels, libraries, math, printf, symbols};
use crate::llvm::{Place, Unit, Value};
use crate::{Image, Outcome, Stage, Tool};

/// The functions that the driver links in.
const DRIVER_FUNCTIONS: [&str; 4] = ["vprintf", "__assertfail", "malloc", "free"];

/// The parts of the device interface that read one special register, with its name.
const REGISTERS: [(&str, &str); 4] =
    [("thread_id", "tid"), ("block_id", "ctaid"), ("block_dim", "ntid"), ("grid_dim", "nctaid")];

/// The most static shared memory that a kernel can have; more has to be dynamic.
const MAX_STATIC_SHARED: u32 = 48 * 1024;

pub(super) fn compile(build: &mut Build<'_>, mut unit: Unit<'_>, chip: NvidiaChip) -> Outcome<()> {
    blame::refuse_intrinsics(build, &unit, &[blame::AMDGCN])?;
    math::lower(build, &mut unit, libdevice_function)?;
    printf::lower(build, &mut unit, "declare i32 @vprintf(ptr, ptr)", vprintf)?;
    unit.define_needed(&prelude())?;
    libraries::link_vendors(build, &mut unit, Tool::Libdevice, "__nv_")?;
    answer_reflection(build, &unit, chip);
    name_variables(&unit);
    check_limits(build, chip)?;
    build.kernels().iter().for_each(|kernel| mark_kernel(&unit, kernel));
    build.optimize(&mut unit, &build.exports(), |name| DRIVER_FUNCTIONS.contains(&name))?;

    let (version, text) = ptx::generate(build, unit, chip)?;
    build.result.ptx_version = Some(version);
    build.keep_stage(Stage::Asm, "s", || Ok(text.clone()))?;

    let formats = build.job.target.formats();
    let cubin = match formats.iter().any(|&format| format != Format::Ptx) {
        true => ptxas::assemble(build, &text, chip)?,
        false => Vec::new(),
    };
    for &format in formats {
        let bytes = match format {
            Format::Cubin => cubin.clone(),
            Format::Fatbin => ptxas::pack(build, &text, &cubin, chip)?,
            _ => text.clone().into_bytes(),
        };
        build.result.images.push(Image { format, bytes });
    }
    Ok(())
}

fn prelude() -> String {
    let axes = REGISTERS.iter().flat_map(|(ours, register)| {
        ["x", "y", "z"].map(|axis| (format!("{ours}_{axis}"), format!("{register}.{axis}")))
    });
    let others = [("lane_id", "laneid"), ("dynamic_shared_bytes", "dynamic_smem_size")];
    let readers = axes
        .chain(others.map(|(ours, register)| (ours.to_owned(), register.to_owned())))
        .map(|(ours, register)| {
            format!(
                "define i32 @__gpukernel_{ours}() alwaysinline {{
               %result = call i32 @llvm.nvvm.read.ptx.sreg.{register}()
               ret i32 %result
             }}\n"
            )
        });
    readers.fold(include_str!("nvvm/prelude.ll").to_owned(), |text, reader| text + &reader)
}

fn libdevice_function(wanted: &Wanted<'_>) -> String {
    const FAST: [&str; 9] = ["cos", "exp", "exp10", "log", "log10", "log2", "pow", "sin", "tan"];
    let name = wanted.name;
    match wanted.is_double {
        true => format!("__nv_{name}"),
        false if wanted.approximate && FAST.contains(&name) => format!("__nv_fast_{name}f"),
        false => format!("__nv_{name}f"),
    }
}

/// `vprintf` takes the values as the fields of a struct.
fn vprintf(values: &[Reads]) -> String {
    let fields: Vec<_> = values.iter().map(|reads| reads.ty()).collect();
    let packed = format!("{{ {} }}", fields.join(", "));
    let stores = fields.iter().enumerate().map(|(at, ty)| {
        format!("%field{at} = getelementptr {packed}, ptr %values, i32 0, i32 {at}\nstore {ty} %v{at}, ptr %field{at}\n")
    });
    let (stores, buffer) =
        (stores.collect::<String>(), if values.is_empty() { "null" } else { "%values" });
    format!(
        "%values = alloca {packed}, align 8\n{stores}call i32 @vprintf(ptr %format, ptr {buffer})"
    )
}

/// Answers libdevice's questions. LLVM would answer 0 to the one about square roots, and so make
/// them approximate.
fn answer_reflection(build: &Build<'_>, unit: &Unit<'_>, chip: NvidiaChip) {
    let liberties = Liberties::of(build.target());
    unit.add_flag("nvvm-reflect-ftz", liberties.flush_denormals.into());
    let editor = unit.editor();
    for call in ["__nvvm_reflect", "llvm.nvvm.reflect"]
        .into_iter()
        .filter_map(|name| unit.function(name))
        .flat_map(Value::calls)
    {
        let answer =
            match call.arguments().first().and_then(|question| question.as_c_string()).as_deref() {
                Some("__CUDA_FTZ") => liberties.flush_denormals.into(),
                Some("__CUDA_PREC_SQRT") => (!liberties.approximate_sqrt).into(),
                Some("__CUDA_PREC_DIV") => (!liberties.unsafe_math).into(),
                Some("__CUDA_ARCH") => u32::from(chip.number()) * 10,
                _ => continue,
            };
        editor.replace(call, editor.i32(answer));
    }
}

/// LLVM makes only its internal names valid PTX.
fn name_variables(unit: &Unit<'_>) {
    let editor = unit.editor();
    for variable in unit.variables() {
        let name = variable.name();
        if !name.starts_with("llvm.")
            && !variable.is_declaration()
            && symbols::portable(&name) != name
        {
            editor.set_linkage(variable, LLVMLinkage::LLVMInternalLinkage);
        }
    }
}

fn check_limits(build: &Build<'_>, chip: NvidiaChip) -> Outcome<()> {
    let max_param_bytes = if chip.number() >= 70 { 32764 } else { 4096 };
    if chip.number() < 90 {
        // LLVM would drop the attributes without a word.
        kernels::refuse_clusters(build)?;
    }
    kernels::limit_shared_bytes(
        build,
        MAX_STATIC_SHARED,
        "a launch can ask for more as dynamic shared memory",
    )?;
    kernels::check_each(build, "pass the large ones in a buffer", |kernel| {
        let bytes = kernel.param_bytes();
        (bytes > max_param_bytes).then(|| {
            format!("has {bytes} bytes of parameters, but {chip} allows {max_param_bytes}")
        })
    })
}

fn mark_kernel(unit: &Unit<'_>, kernel: &Kernel) {
    let bounds = &kernel.bounds;
    let Some(function) = unit.function(&kernel.symbol) else { return };
    let editor = unit.editor();
    let list = |[x, y, z]: [u32; 3]| format!("{x},{y},{z}");
    editor.set_calling_convention(function, LLVMCallConv::LLVMPTXKernelCallConv as u32);
    // ptxas refuses an exact size beside a limit, and the exact size says more.
    if let Some(block) = bounds.block {
        editor.set_attribute(function, "nvvm.reqntid", &list(block));
        editor.remove_attribute(function, Place::Function, "nvvm.maxntid");
    } else if let Some(most) =
        bounds.max_threads.filter(|_| !function.has_attribute(Place::Function, "nvvm.maxntid"))
    {
        editor.set_attribute(function, "nvvm.maxntid", &most.to_string());
    }
    if let Some(cluster) = bounds.cluster {
        editor.set_attribute(function, "nvvm.cluster_dim", &list(cluster));
        editor.remove_attribute(function, Place::Function, "nvvm.maxclusterrank");
    }
}
