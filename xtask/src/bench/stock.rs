//! MLIR's own way from a GPU module to a binary: one `mlir-opt` for each file and chip.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::measure::{Scratch, vendor_file};
use crate::process::{Result, llvm_tool};

/// The stock commands, with the same vendor files as our compiler has.
pub(super) struct Stock {
    cuda: PathBuf,
    rocm: Scratch,
}

impl Stock {
    pub(super) fn new(compiler: &Path) -> Result<Self> {
        let libdevice = vendor_file(compiler, "libdevice")?;
        let cuda = libdevice.ancestors().nth(3).ok_or("libdevice is in no toolkit")?.to_owned();
        let rocm = Scratch::new("rocm")?;
        for folder in ["amdgcn", "llvm/bin"] {
            fs::create_dir_all(rocm.0.join(folder))?;
        }
        symlink(vendor_file(compiler, "ocml")?.with_file_name(""), rocm.0.join("amdgcn/bitcode"))?;
        symlink(llvm_tool("ld.lld"), rocm.0.join("llvm/bin/ld.lld"))?;
        Ok(Self { cuda, rocm })
    }

    /// The command that prints `source` with its modules as PTX or hsaco, at level 3.
    pub(super) fn command(&self, source: &Path, chip: &str) -> Command {
        let pipeline = if chip.starts_with("sm_") {
            format!(
                "--gpu-lower-to-nvvm-pipeline=cubin-chip={chip} cubin-features=+ptx78 \
                 cubin-format=isa opt-level=3"
            )
        } else {
            format!(
                "--pass-pipeline=builtin.module(rocdl-attach-target{{chip={chip} O=3}},\
                 gpu.module(convert-scf-to-cf,convert-gpu-to-rocdl{{chipset={chip} runtime=HIP}},\
                 canonicalize,cse,reconcile-unrealized-casts),gpu-module-to-binary)"
            )
        };
        let mut command = Command::new(llvm_tool("mlir-opt"));
        command.arg(source).arg(pipeline).arg("--mlir-diagnostic-verbosity-level=errors");
        command.env("CUDA_ROOT", &self.cuda).env("ROCM_PATH", &self.rocm.0);
        command
    }
}
