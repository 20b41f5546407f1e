//! The back end for NVIDIA: PTX from LLVM, and cubins and fatbins from NVIDIA's tools.

mod atomics;
mod conversions;
mod joining;
mod ptx;
mod ptxas;

use gpukernel_model::{Format, Kernel, NvidiaChip, PtxVersion, Target};
use inkwell::llvm_sys::{LLVMCallConv, LLVMLinkage};

pub use joining::ptx_parts;
pub use ptxas::measure_ptx;

use super::floats::Liberties;
use super::math::Wanted;
use super::{BackEnd, Build, Traits, aliasing, blame, kernels, lanes, libraries, math, printf};
use crate::interface::{Function, Position};
use crate::llvm::{Blueprint, Output, Place, Type, Unit, Value};
use crate::program::Lines;
use crate::{Compiled, Image, Outcome, Stage, Tool};

/// The functions that the driver links in.
const DRIVER_FUNCTIONS: [&str; 4] = ["vprintf", "__assertfail", "malloc", "free"];

/// The most static shared memory that a kernel can have; more has to be dynamic.
const MAX_STATIC_SHARED: u32 = 48 * 1024;

pub(super) const LIBDEVICE: &str = "__nv_";

pub(super) const TRAITS: Traits = Traits {
    architecture: Some("nvptx"),
    intrinsics: &["llvm.nvvm."],
    exchanges: &["llvm.nvvm.shfl.", "llvm.nvvm.vote.", "llvm.nvvm.match."],
    barriers: &["llvm.nvvm.barrier.cta.sync.aligned.all", "llvm.nvvm.bar.warp.sync"],
    solitary: &[LIBDEVICE, "vprintf", "malloc", "free"],
    device_scope: "device",
    block_scope: "block",
    translates: false,
    register_classes: "bchrfldqniN",
    max_param_align: 128,
    stack_space: 0,
    max_variable_bytes: 1 << 36,
    printf: printf::Lacks { max_values: 32, parts: &[".*", "F"] },
    output: Output::Assembly,
    // It numbers the calls that it has seen, and the numbers reach the PTX
    // (https://github.com/llvm/llvm-project/pull/130212).
    reuses_machine: false,
    // ptxas will not optimise code that has more than directives.
    lines: Lines::Directives,
    needs_lines: false,
    prints_assertions: true,
};

pub(super) struct Nvvm(pub(super) NvidiaChip);

impl BackEnd for Nvvm {
    fn blueprint(&self, target: &Target, _host: &str) -> Outcome<Blueprint> {
        Ok(blueprint(target, target.stated_ptx().unwrap_or(self.0.min_ptx())))
    }

    fn prelude(&self, _target: &Target) -> String {
        let positions = Position::each_axis().map(|(position, axis)| {
            let register = match position {
                Position::ThreadId => "tid",
                Position::BlockId => "ctaid",
                Position::BlockDim => "ntid",
                Position::GridDim => "nctaid",
            };
            (Function::Position(position, axis), format!("{register}.{}", axis.name()))
        });
        let others =
            [(Function::LaneId, "laneid"), (Function::DynamicSharedBytes, "dynamic_smem_size")];
        let registers = positions.chain(others.map(|(function, name)| (function, name.to_owned())));
        let readers = registers.map(|(function, register)| {
            format!(
                "define i32 @{}() alwaysinline {{
                   %result = call i32 @llvm.nvvm.read.ptx.sreg.{register}()
                   ret i32 %result
                 }}\n",
                function.symbol()
            )
        });
        concat!(include_str!("nvvm/prelude.ll"), include_str!("unchecked.ll")).to_owned()
            + &readers.collect::<String>()
    }

    fn finish(&self, build: &mut Build<'_>, mut unit: Unit<'_>) -> Outcome<()> {
        let chip = self.0;
        blame::refuse_foreign_intrinsics(build, &unit)?;
        aliasing::fence_acquiring_loads(&unit);
        lanes::mark(build, &unit);
        atomics::keep_promises(&unit, chip);
        math::lower(build, &mut unit, libdevice_function)?;
        printf::mend_packed(build, &unit, "vprintf");
        printf::lower(build, &mut unit, "declare i32 @vprintf(ptr, ptr)", vprintf)?;
        let prelude = self.prelude(build.target());
        unit.define_needed(&prelude)?;
        libraries::link_vendors(build, &mut unit, Tool::Libdevice, LIBDEVICE)?;
        let liberties = Liberties::of(build);
        unit.add_flag("nvvm-reflect-ftz", liberties.flush_denormals.into());
        answer_reflection(&liberties, &unit, chip.number().into());
        name_variables(&unit);
        check_limits(build, &unit, chip)?;
        build.kernels().iter().for_each(|kernel| mark_kernel(&unit, kernel));
        build.optimize_for_gpu(&mut unit, &prelude)?;
        conversions::use_own_instructions(&unit);
        if build.target().options().opt_level > Some(0) {
            unit.recompute_addresses();
        }
        build.conclude(&unit, |name| DRIVER_FUNCTIONS.contains(&name))?;

        let (version, text) = ptx::generate(build, unit, chip)?;
        if build.part.is_some() {
            build.result.ptx_version = Some(version);
            build.result.images.push(Image { format: Format::Ptx, bytes: text.into_bytes() });
            return Ok(());
        }
        make_images(build, version, &text, chip)
    }

    /// ptxas gets all the parts at once. Cubins that are made apart and linked take more registers.
    fn join(&self, build: &mut Build<'_>, pieces: &[Compiled]) -> Outcome<()> {
        let (version, text) = joining::join(build, pieces, self.0)?;
        make_images(build, version, &text, self.0)
    }
}

fn make_images(
    build: &mut Build<'_>,
    version: PtxVersion,
    text: &str,
    chip: NvidiaChip,
) -> Outcome<()> {
    build.result.ptx_version = Some(version);
    build.keep_stage(Stage::Asm, "s", || Ok(text.to_owned()))?;
    let formats = build.job.target.formats();
    let cubin = match formats.iter().any(|&format| format != Format::Ptx) {
        true => ptxas::assemble(build, text, chip)?,
        false => Vec::new(),
    };
    for &format in formats {
        let bytes = match format {
            Format::Cubin => cubin.clone(),
            Format::Fatbin => ptxas::pack(build, text, &cubin, chip)?,
            _ => text.into(),
        };
        build.result.images.push(Image { format, bytes });
    }
    Ok(())
}

pub(super) fn blueprint(target: &Target, ptx: PtxVersion) -> Blueprint {
    Blueprint {
        triple: target.options().triple.clone().unwrap_or_default(),
        processor: target.chip().to_string(),
        features: vec![format!("+ptx{}", ptx.0)],
        lowest_level: 0,
        loops_over_threads: false,
        switches: vec![
            // PTX has registers without end, so these two would keep a pointer in one for each
            // access of a loop. ptxas does their work, and knows how many there are.
            (c"disable-lsr", true),
            (c"disable-machine-licm", true),
            // The optimiser has merged the loads already, and to look again takes a fifth of the time.
            (c"enable-gvn-memdep", false),
        ],
    }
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
fn vprintf(values: &[Type<'_>]) -> String {
    let fields: Vec<_> = values.iter().map(Type::to_string).collect();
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
/// them approximate. `chip` is 80 for sm_80.
pub(super) fn answer_reflection(liberties: &Liberties, unit: &Unit<'_>, chip: u32) {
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
                Some("__CUDA_PREC_DIV") => (!liberties.approximate).into(),
                Some("__CUDA_ARCH") => chip * 10,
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
            && gpukernel_model::ident::portable(&name) != name
        {
            editor.set_linkage(variable, LLVMLinkage::LLVMInternalLinkage);
        }
    }
}

fn check_limits(build: &mut Build<'_>, unit: &Unit<'_>, chip: NvidiaChip) -> Outcome<()> {
    let max_param_bytes = if chip.number() >= 70 { 32764 } else { 4096 };
    if chip.number() < 90 {
        // LLVM would drop the attributes without a word.
        kernels::refuse_clusters(build)?;
    }
    if let Some(error) = kernels::count_shared_bytes(build, unit, MAX_STATIC_SHARED) {
        return Err(error.help("a launch can ask for more as dynamic shared memory").into());
    }
    let error = kernels::first_problem(build, |kernel| {
        let bytes = kernel.param_bytes();
        (bytes > max_param_bytes).then(|| {
            format!("has {bytes} bytes of parameters, but {chip} allows {max_param_bytes}")
        })
    });
    error.map_or(Ok(()), |error| Err(error.help("pass the large ones in a buffer").into()))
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
