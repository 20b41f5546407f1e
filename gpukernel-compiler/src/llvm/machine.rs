//! LLVM's optimiser and code generator, for one target.

use std::ffi::CString;
use std::ptr;
use std::sync::Once;

use gpukernel_model::{Chip, Diagnostic, PtxVersion, Target};
use inkwell::OptimizationLevel;
use inkwell::llvm_sys::target_machine::{LLVMCodeGenFileType, LLVMTargetMachineEmitToMemoryBuffer};
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{
    self, CodeModel, InitializationConfig, RelocMode, TargetMachine, TargetTriple,
};

use super::session::take_buffer;
use super::{Unit, shim, take_message};
use crate::Outcome;

/// What the code generator writes.
#[derive(Clone, Copy)]
pub(crate) enum Output {
    Assembly,
    Object,
}

/// LLVM's view of a target.
pub(crate) struct Machine {
    machine: TargetMachine,
    opt_level: u8,
    is_host: bool,
}

impl Machine {
    /// The machine for `target`. `host` is the Rust triple that the cpu stands for, and `ptx` the
    /// version to write for NVIDIA, if not the chip's lowest.
    pub(crate) fn new(target: &Target, host: &str, ptx: Option<PtxVersion>) -> Outcome<Self> {
        static INITIALIZE: Once = Once::new();
        INITIALIZE.call_once(|| {
            let config = InitializationConfig::default();
            targets::Target::initialize_nvptx(&config);
            targets::Target::initialize_amd_gpu(&config);
            targets::Target::initialize_x86(&config);
            targets::Target::initialize_aarch64(&config);
        });

        let mut triple = target.options().triple.clone().unwrap_or_default();
        let (processor, mut features) = match target.chip() {
            Chip::Nvidia(chip) => {
                let ptx = ptx.or(target.stated_ptx()).unwrap_or(chip.min_ptx());
                (chip.to_string(), vec![format!("+ptx{}", ptx.0)])
            }
            Chip::Amd(chip) => {
                let modes = [("sramecc", chip.sramecc()), ("xnack", chip.xnack())].into_iter();
                let modes = modes.filter_map(|(mode, on)| {
                    Some(format!("{}{mode}", if on? { '+' } else { '-' }))
                });
                let size = format!("+wavefrontsize{}", target.subgroup_size());
                (chip.processor().to_owned(), modes.chain([size]).collect())
            }
            Chip::Cpu => {
                let processor;
                (triple, processor) = host_machine(host)?;
                (processor.to_owned(), Vec::new())
            }
        };

        let opt_level = target.options().opt_level.unwrap_or_default();
        let level = match opt_level {
            // At level 0, AMD's code generator skips passes that it needs, as for `i16` division.
            0 if matches!(target.chip(), Chip::Amd(_)) => OptimizationLevel::Less,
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
                    it.create_target_machine(
                        &triple,
                        &processor,
                        &features,
                        level,
                        RelocMode::PIC,
                        CodeModel::Default,
                    )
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
        Ok(Self { machine, opt_level, is_host: target.chip() == Chip::Cpu })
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
        // A GPU's threads are its vector lanes already.
        options.set_loop_vectorization(self.is_host && self.opt_level > 1);
        options.set_loop_interleaving(self.is_host && self.opt_level > 1);
        options.set_loop_slp_vectorization(self.opt_level > 1);
        unit.module
            .run_passes(passes, &self.machine, options)
            .map_err(|error| error.to_string())?;
        unit.session.check()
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
            level @ 2.. if self.is_host => self
                .run(unit, &format!("thinlto-pre-link<O{level}>,function(irce),default<O{level}>")),
            level => self.run(unit, &format!("default<O{level}>")),
        }
    }

    /// Generates code. That rewrites the unit, so it is of no further use.
    pub(crate) fn emit(&self, unit: Unit<'_>, output: Output) -> Result<Vec<u8>, String> {
        let kind = match output {
            Output::Assembly => LLVMCodeGenFileType::LLVMAssemblyFile,
            Output::Object => LLVMCodeGenFileType::LLVMObjectFile,
        };
        let (mut message, mut buffer) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the machine and the module are alive. The call gives either a message or a
        // buffer, which is then ours. (`inkwell`'s buffers come with a byte too many.)
        let bytes = unsafe {
            let (machine, module) = (self.machine.as_mut_ptr(), unit.module.as_mut_ptr());
            if LLVMTargetMachineEmitToMemoryBuffer(machine, module, kind, &mut message, &mut buffer)
                != 0
            {
                return Err(take_message(message));
            }
            take_buffer(buffer)
        };
        unit.session.check().map(|()| bytes)
    }
}

/// The LLVM triple and the baseline processor of a Rust target, as rustc has them.
fn host_machine(host: &str) -> Outcome<(String, &'static str)> {
    let is_plain = CString::new(host).is_ok() && !host.ends_with("x32") && !host.ends_with("ilp32");
    match host.split_once('-').filter(|_| is_plain) {
        Some(("x86_64", "apple-darwin")) => Ok(("x86_64-apple-macosx10.12.0".into(), "penryn")),
        Some(("aarch64", "apple-darwin")) => Ok(("arm64-apple-macosx11.0.0".into(), "apple-m1")),
        Some(("x86_64", _)) => Ok((host.replace("gnullvm", "gnu"), "x86-64")),
        Some(("aarch64", _)) => Ok((host.replace("gnullvm", "gnu"), "generic")),
        _ => Err(Diagnostic::error(format!(
            "the cpu target cannot be compiled for the host `{host}`"
        ))
        .note("it needs a 64-bit x86_64 or aarch64 host")
        .help("leave it out of this build with `GPUKERNEL_ONLY=nvvm,rocdl`")
        .into()),
    }
}
