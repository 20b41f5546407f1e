//! LLVM's optimiser and code generator, for one target.

use std::ffi::CStr;
use std::ptr;
use std::sync::Once;

use gpukernel_model::{Diagnostic, Target};
use inkwell::OptimizationLevel;
use inkwell::llvm_sys::support::LLVMParseCommandLineOptions;
use inkwell::llvm_sys::target_machine::{LLVMCodeGenFileType, LLVMTargetMachineEmitToMemoryBuffer};
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{
    self, CodeModel, InitializationConfig, RelocMode, TargetMachine, TargetTriple,
};

use super::context::take_buffer;
use super::isolate::isolated;
use super::{Unit, shim, take_message};
use crate::Outcome;

/// What the code generator writes.
#[derive(Clone, Copy)]
pub(crate) enum Output {
    Assembly,
    Object,
}

/// What a back end asks of LLVM for a chip, before the target's own features and level.
pub(crate) struct Blueprint {
    pub(crate) triple: String,
    pub(crate) processor: String,
    pub(crate) features: Vec<String>,
    /// The lowest level at which the code generator works.
    pub(crate) lowest_level: u8,
    /// Whether threads are rounds of a loop, which is worth vectorising. A GPU's are lanes already.
    pub(crate) loops_over_threads: bool,
    /// The options of LLVM's command line that its code generator gets, against their defaults.
    pub(crate) switches: Vec<(&'static CStr, bool)>,
}

/// LLVM's view of a target.
pub(crate) struct Machine {
    machine: TargetMachine,
    opt_level: u8,
    loops_over_threads: bool,
    switches: Vec<(&'static CStr, bool)>,
}

/// Sets those options of LLVM's that only a command line can.
pub(super) fn set_options() {
    let options = [
        c"gpukernel",
        // It deletes the shuffle of a value that is undefined in all lanes but one.
        c"-amdgpu-enable-uniform-intrinsic-combine=0",
        // A 64-bit `(a & 0xffffff) * b + c` would lose its mask
        // (https://github.com/llvm/llvm-project/pull/198729).
        c"-amdgpu-codegenprepare-mul24=0",
    ]
    .map(CStr::as_ptr);
    // SAFETY: the strings are constants, and no pass is running.
    unsafe { LLVMParseCommandLineOptions(options.len() as i32, options.as_ptr(), ptr::null()) };
}

impl Machine {
    pub(crate) fn new(target: &Target, blueprint: Blueprint) -> Outcome<Self> {
        static INITIALIZE: Once = Once::new();
        INITIALIZE.call_once(|| {
            let config = InitializationConfig::default();
            targets::Target::initialize_nvptx(&config);
            targets::Target::initialize_amd_gpu(&config);
            targets::Target::initialize_x86(&config);
            targets::Target::initialize_aarch64(&config);
            set_options();
        });

        let Blueprint {
            triple,
            processor,
            mut features,
            lowest_level,
            loops_over_threads,
            switches,
        } = blueprint;
        let opt_level = target.options().opt_level.unwrap_or_default();
        let level = match opt_level.max(lowest_level) {
            0 => OptimizationLevel::None,
            1 => OptimizationLevel::Less,
            2 => OptimizationLevel::Default,
            _ => OptimizationLevel::Aggressive,
        };
        let triple = TargetMachine::normalize_triple(&TargetTriple::create(&triple));
        let create = |features: &[String]| {
            let architecture = targets::Target::from_triple(&triple).ok();
            let features = features.join(",");
            architecture
                .and_then(|it| {
                    let (reloc, model) = (RelocMode::PIC, CodeModel::Default);
                    shim::with_switches(&switches, || {
                        it.create_target_machine(
                            &triple, &processor, &features, level, reloc, model,
                        )
                    })
                })
                .ok_or_else(|| {
                    vec![Diagnostic::error(format!("LLVM cannot compile for {}", target.chip()))]
                })
        };

        let mut machine = create(&features)?;
        if target.features().next().is_some() {
            // LLVM would only print a warning, and go on without the feature.
            if let Some(unknown) =
                target.features().find(|feature| !shim::knows_feature(&machine, &feature[1..]))
            {
                return Err(Diagnostic::error(format!(
                    "{} has no target feature `{unknown}`",
                    target.chip()
                ))
                .help("correct `target-features`; `llc -mtriple=TRIPLE -mattr=help` lists LLVM's")
                .into());
            }
            features.extend(target.features().map(str::to_owned));
            machine = create(&features)?;
        }
        shim::use_init_array(&machine);
        Ok(Self { machine, opt_level, loops_over_threads, switches })
    }

    pub(crate) fn data_layout(&self) -> String {
        self.machine.get_target_data().get_data_layout().as_str().to_string_lossy().into_owned()
    }

    /// Makes `unit` one for this machine, with no trace of the file that it came from.
    pub(crate) fn claim(&self, unit: &mut Unit<'_>) {
        unit.module.set_triple(&self.machine.get_triple());
        unit.module.set_data_layout(&self.machine.get_target_data().get_data_layout());
        unit.module.set_name("gpukernel");
        unit.module.set_source_file_name("gpukernel");
    }

    /// Runs a pipeline of passes, written as for `opt -passes`.
    pub(crate) fn run(&self, unit: &mut Unit<'_>, passes: &str) -> Result<(), String> {
        let options = PassBuilderOptions::create();
        options.set_loop_vectorization(self.loops_over_threads && self.opt_level > 1);
        options.set_loop_interleaving(self.loops_over_threads && self.opt_level > 1);
        options.set_loop_slp_vectorization(self.opt_level > 1);
        unit.module
            .run_passes(passes, &self.machine, options)
            .map_err(|error| error.to_string())?;
        unit.llvm.check()
    }

    pub(crate) fn optimize(&self, unit: &mut Unit<'_>) -> Result<(), String> {
        // Vendor libraries keep code for every chip behind constant conditions. It has to go even
        // when nothing else is optimised, since this chip cannot select it.
        let unoptimized =
            "default<O0>,function(sroa),ipsccp,function(instsimplify,simplifycfg),globaldce";
        match self.opt_level {
            0 => self.run(unit, unoptimized),
            // The loop over a block's threads is vectorised only without its `if i < n` and its
            // bounds checks. IRCE splits off the rounds where they can fail, once they are in view.
            level @ 2.. if self.loops_over_threads => self
                .run(unit, &format!("thinlto-pre-link<O{level}>,function(irce),default<O{level}>")),
            level => self.run(unit, &format!("default<O{level}>")),
        }
    }

    /// Generates code. That rewrites the unit, so it is of no further use.
    pub(crate) fn emit(&self, unit: Unit<'_>, output: Output) -> Result<Vec<u8>, String> {
        self.rewrite_and_emit(&unit, output)
    }

    /// The same in a copy of this process, so that it and the unit stay whole whatever happens.
    pub(crate) fn emit_apart(&self, unit: &Unit<'_>, output: Output) -> Result<Vec<u8>, String> {
        isolated(|| self.rewrite_and_emit(unit, output))
    }

    /// No value of `unit` may be used afterwards.
    fn rewrite_and_emit(&self, unit: &Unit<'_>, output: Output) -> Result<Vec<u8>, String> {
        let kind = match output {
            Output::Assembly => LLVMCodeGenFileType::LLVMAssemblyFile,
            Output::Object => LLVMCodeGenFileType::LLVMObjectFile,
        };
        let (mut message, mut buffer) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the machine and the module are alive. The call gives either a message or a
        // buffer, which is then ours. (`inkwell`'s buffers come with a byte too many.)
        let bytes = unsafe {
            let (machine, module) = (self.machine.as_mut_ptr(), unit.module.as_mut_ptr());
            let emit = || {
                LLVMTargetMachineEmitToMemoryBuffer(
                    machine,
                    module,
                    kind,
                    &mut message,
                    &mut buffer,
                )
            };
            if shim::with_switches(&self.switches, emit) != 0 {
                return Err(take_message(message));
            }
            take_buffer(buffer)
        };
        unit.llvm.check().map(|()| bytes)
    }
}
