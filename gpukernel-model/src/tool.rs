//! The vendors' files that some jobs need.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A vendor's program or library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tool {
    /// NVIDIA's assembler.
    Ptxas,
    /// NVIDIA's packer of fatbins.
    Fatbinary,
    /// NVIDIA's math library, `libdevice.10.bc`.
    Libdevice,
    /// AMD's math library, `ocml.bc`.
    Ocml,
    /// AMD's kernel library, `ockl.bc`.
    Ockl,
    /// The compiler of CUDA and HIP sources.
    Clang,
    /// CUDA's headers. The file is their `cuda.h`.
    CudaHeaders,
    /// HIP's headers. The file is their `hip/hip_version.h`.
    HipHeaders,
    /// The compiler of Rust kernels.
    Rustc,
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ptxas => "ptxas",
            Self::Fatbinary => "fatbinary",
            Self::Libdevice => "libdevice",
            Self::Ocml => "ocml",
            Self::Ockl => "ockl",
            Self::Clang => "clang",
            Self::CudaHeaders => "cuda-headers",
            Self::HipHeaders => "hip-headers",
            Self::Rustc => "rustc",
        })
    }
}
