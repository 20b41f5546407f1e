//! The vendor files that a job may need. The caller looks for them; only a job that needs a missing
//! one fails.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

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
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ptxas => "ptxas",
            Self::Fatbinary => "fatbinary",
            Self::Libdevice => "libdevice",
            Self::Ocml => "ocml",
            Self::Ockl => "ockl",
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
