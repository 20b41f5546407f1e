//! The headers that a result depends on.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Tool, Toolkit};

/// A header, by a name that still means it in another checkout, and with the SDK in another place.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Header {
    /// One that the package's sources and settings lead to, by its path from the package.
    Own(String),
    /// The same for a file that is not included, as for `#embed`. Its line ends count too.
    Data(String),
    /// A path from the package at which clang found no file; or, if it ends in `/`, nothing at all.
    Absent(String),
    /// A vendor's, by its path from the tool's folder.
    Vendor(Tool, String),
    /// Any other, by its absolute path.
    System(String),
}

impl Header {
    /// Where it is for the package at `root`, unless its tool is missing.
    pub fn path(&self, root: &Path, toolkit: &Toolkit) -> Option<PathBuf> {
        match self {
            Self::Own(name) | Self::Data(name) | Self::Absent(name) | Self::System(name) => {
                Some(root.join(name))
            }
            Self::Vendor(tool, name) => Some(toolkit.header_folder(*tool)?.join(name)),
        }
    }
}

impl fmt::Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Own(name) | Self::Data(name) | Self::Absent(name) | Self::System(name) => {
                write!(f, "`{name}`")
            }
            Self::Vendor(_, name) => write!(f, "`<{name}>`"),
        }
    }
}
