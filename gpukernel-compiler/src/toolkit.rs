//! The vendor files that a job may need. The caller looks for them; only a job that needs a missing
//! one fails.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gpukernel_model::{Diagnostic, Location, Obstacle};
use serde::{Deserialize, Serialize};

use crate::{Outcome, Tool};

/// The file that marks a folder of tools as one of our own making. It lists their packages.
pub const RECEIPT: &str = "packages.txt";

/// The file of each tool that was found.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Toolkit(pub BTreeMap<Tool, PathBuf>);

impl Toolkit {
    /// The file of a tool, if it was found.
    pub fn get(&self, tool: Tool) -> Option<&Path> {
        self.0.get(&tool).map(PathBuf::as_path)
    }

    /// The folder that `#include` finds a vendor's headers in.
    pub(crate) fn header_folder(&self, tool: Tool) -> Option<&Path> {
        self.get(tool)?.ancestors().nth(if tool == Tool::CudaHeaders { 1 } else { 2 })
    }

    /// The folder that clang is installed in, if it is the one that brings its own standard headers.
    pub(crate) fn clang_root(&self) -> Option<&Path> {
        self.header_folder(Tool::Clang).filter(|root| root.join(RECEIPT).is_file())
    }

    /// The file of a tool that is needed for `purpose`, by the code at `location`.
    pub(crate) fn require(
        &self,
        tool: Tool,
        purpose: &str,
        location: Option<Location>,
    ) -> Outcome<&Path> {
        self.get(tool).ok_or_else(|| {
            Diagnostic::error(format!("cannot find {tool}, which is needed for {purpose}"))
                .at(location)
                .because(Obstacle::MissingTool(tool))
                .into()
        })
    }
}
