//! The kinds of image.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What the bytes of an image are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// NVIDIA's assembly text, which the driver compiles when it loads it.
    Ptx,
    /// NVIDIA machine code.
    Cubin,
    /// A cubin and its PTX in NVIDIA's container.
    Fatbin,
    /// A linked AMD code object.
    Hsaco,
    /// An object file for the host's linker.
    Object,
}

impl Format {
    /// The name in settings and manifests.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ptx => "ptx",
            Self::Cubin => "cubin",
            Self::Fatbin => "fatbin",
            Self::Hsaco => "hsaco",
            Self::Object => "object",
        }
    }

    /// The extension of a file in this format.
    #[doc(hidden)]
    pub fn extension(self) -> &'static str {
        if self == Self::Object { "o" } else { self.name() }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
