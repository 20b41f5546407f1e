//! Source files, and the modules that a scan finds in them.

use std::path::{Path, PathBuf};

use gpukernel_model::{Backend, Location, Options, Target};
use serde::{Deserialize, Serialize};

/// What a source is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Language {
    /// MLIR, as text or bytecode.
    Mlir,
    /// LLVM IR, as text or bitcode.
    LlvmIr,
}

impl Language {
    /// The extension of each kind of source.
    pub const EXTENSIONS: &[(&str, Self)] =
        &[("mlir", Self::Mlir), ("mlirbc", Self::Mlir), ("ll", Self::LlvmIr), ("bc", Self::LlvmIr)];

    /// The language that the extension of `path` stands for.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        let known =
            Self::EXTENSIONS.iter().find(|(known, _)| extension.eq_ignore_ascii_case(known));
        known.map(|&(_, language)| language)
    }
}

/// A source file with its contents, so that what is compiled is what was hashed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// What line tables call the file: its path from the package, with forward slashes. Its stem
    /// names a module that has no name of its own.
    pub name: String,
    /// Where the file is, for finding what it includes. This reaches no output.
    pub path: PathBuf,
    /// What it is written in.
    pub language: Language,
    /// The contents as saved, byte-order mark and line ends included.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

/// A module that a scan found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModuleInfo {
    /// The module's place among those of its source, which is how a [`Job`](crate::Job) names it.
    pub index: usize,
    /// The name.
    pub name: String,
    /// Where it starts, in a text file.
    pub location: Option<Location>,
    /// The targets written in the source.
    pub targets: Vec<WrittenTarget>,
    /// A digest of the module alone. It holds no path, and counts lines from `first_line`, so it
    /// outlives edits elsewhere in the file.
    pub fingerprint: String,
    /// The line that the fingerprint counts from. What was compiled at another one holds for this
    /// one after [`Compiled::shift_lines`](crate::Compiled::shift_lines).
    pub first_line: u32,
    /// Whether it has assertions, whose messages name their file and line.
    pub has_assertions: bool,
}

impl ModuleInfo {
    /// Whether images for `target` hold the source's name or line numbers, so that they depend on
    /// [`Source::name`] and `first_line` as well as on the fingerprint.
    pub fn embeds_position(&self, target: &Target) -> bool {
        target.options().debug == Some(true)
            || (self.has_assertions && target.chip().backend() == Backend::Nvvm)
    }
}

/// A target as a source states it, not yet checked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WrittenTarget {
    /// The back end whose attribute it is.
    pub backend: Backend,
    /// The chip's name.
    pub chip: String,
    /// The options that differ from MLIR's defaults. Paths in `link` are as written.
    pub options: Options,
}
