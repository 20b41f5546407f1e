//! One module for one target: what goes in, and what comes out.

use std::collections::BTreeSet;
use std::path::PathBuf;

use gpukernel_model::manifest::HostNeeds;
use gpukernel_model::{CpuEntry, Diagnostic, Format, Global, Kernel, Location, PtxVersion, Target};
use serde::{Deserialize, Serialize};

use crate::declarations::Declarations;
use crate::{Header, Source, Tool, Toolkit};

/// What to compile from a source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Job {
    /// The module's [`index`](crate::ModuleInfo::index).
    pub module: usize,
    /// The further sources that are joined to it, each with its module's index.
    pub joined: Option<Vec<(Source, usize)>>,
    /// The chip and options. For host code, the chip only says whose headers it gets.
    pub target: Target,
    /// The folder that paths in the options start from. This reaches no output.
    pub root: PathBuf,
    /// The Rust triple of the host that a cpu object is for. GPU images do not depend on it.
    pub host: String,
    /// The latest version of the interface that a cpu object may have.
    pub cpu_interface: u32,
    /// The stages to keep.
    pub emit: BTreeSet<Stage>,
    /// Whether to stop once the kernels are known, and give no image.
    pub signatures_only: bool,
    /// Whether it is for the host side of the sources, and not for a device.
    pub host_side: Option<HostSide>,
    /// The vendor files.
    pub toolkit: Toolkit,
    /// A folder in which jobs keep precompiled headers for each other. This reaches no output.
    pub keep: PathBuf,
}

/// What a source's host side must know of the devices that it will launch on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostSide {
    /// The sizes of their subgroups.
    pub subgroup_sizes: BTreeSet<u32>,
}

/// A form that code passes through on its way to an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    /// MLIR, lowered to the LLVM dialect.
    Mlir,
    /// LLVM IR, as the front end gives it and after optimisation.
    LlvmIr,
    /// The chip's assembly.
    Asm,
}

/// The code at a [`Stage`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StageText {
    /// The extension for its file, without the first dot. No image has the same.
    pub extension: String,
    /// The code.
    pub text: String,
}

/// Compiled code in one format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    /// The format.
    pub format: Format,
    /// The file's contents. PTX holds no NUL.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

/// The result of a job.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Compiled {
    /// One image for each of the target's formats.
    pub images: Vec<Image>,
    /// The kernels in each image, in the order of the source.
    pub kernels: Vec<Kernel>,
    /// The variables in each that the host can reach.
    pub globals: Vec<Global>,
    /// What else the source declares.
    pub declarations: Declarations,
    /// The PTX version, for NVIDIA.
    pub ptx_version: Option<PtxVersion>,
    /// The way into the object, for the cpu.
    pub cpu: Option<CpuEntry>,
    /// For a part on the cpu, the three numbers of each entry in its table.
    pub entries: Vec<[u64; 3]>,
    /// What the object needs, for host code.
    pub host_needs: Option<HostNeeds>,
    /// The stages that the job asked for.
    pub stages: Vec<StageText>,
    /// The tools that the result depends on. It is the same whatever the others are.
    pub tools: BTreeSet<Tool>,
    /// The headers that it depends on.
    pub headers: BTreeSet<Header>,
    /// What deserves a word, though it compiled.
    pub warnings: Vec<Diagnostic>,
}

impl Compiled {
    /// Moves every position in the module's own source down by `lines`.
    pub fn shift_lines(&mut self, lines: i32) {
        for location in self.locations_mut().filter(|location| location.file.is_none()) {
            location.line = location.line.saturating_add_signed(lines);
        }
    }

    pub(crate) fn locations_mut(&mut self) -> impl Iterator<Item = &mut Location> {
        let sites = self.cpu.iter_mut().flat_map(|cpu| &mut cpu.sites);
        let of_sites = sites.filter_map(|site| site.location.as_mut());
        of_sites.chain(self.warnings.iter_mut().flat_map(Diagnostic::locations_mut))
    }
}

/// A result, or at least one error.
pub type Outcome<T> = Result<T, Vec<Diagnostic>>;
