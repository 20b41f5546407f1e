//! The vendor files that a job may need. The caller looks for them; only a job that needs a missing
//! one fails.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use gpukernel_model::{Diagnostic, Location};
use serde::{Deserialize, Serialize};

use crate::Outcome;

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
}

impl Tool {
    /// What to tell someone who has no clang, or the wrong one.
    pub const HOW_TO_GET_CLANG: &str = "install clang 22, with `apt install clang-22` or \
        `conda install clangxx=22`, or set `GPUKERNEL_CLANG` to its path";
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
        })
    }
}

/// What to tell someone whose job needs a tool that was not found.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Missing {
    /// The places that were tried.
    pub searched: Vec<PathBuf>,
    /// How to get it.
    pub help: String,
}

/// The file of each tool, or why there is none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Toolkit(pub BTreeMap<Tool, Result<PathBuf, Missing>>);

impl Toolkit {
    /// The folder that `#include` finds a vendor's headers in.
    pub(crate) fn header_folder(&self, tool: Tool) -> Option<&Path> {
        let file = self.0.get(&tool)?.as_ref().ok()?;
        file.ancestors().nth(if tool == Tool::HipHeaders { 2 } else { 1 })
    }

    /// The file of a tool that is needed for `purpose`, by the code at `location`.
    pub(crate) fn require(
        &self,
        tool: Tool,
        purpose: &str,
        location: Option<Location>,
    ) -> Outcome<&Path> {
        let error = Diagnostic::error(format!("cannot find {tool}, which is needed for {purpose}"))
            .at(location);
        match self.0.get(&tool) {
            Some(Ok(path)) => Ok(path),
            Some(Err(Missing { searched, help })) => {
                let places = searched.iter().map(|place| format!("\n  {}", place.display()));
                Err(error
                    .note(format!("looked for:{}", places.collect::<String>()))
                    .help(help)
                    .into())
            }
            None => Err(error.into()),
        }
    }
}
