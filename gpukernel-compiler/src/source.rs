//! Source files, and the modules that a scan finds in them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use gpukernel_model::{Backend, Diagnostic, FastMath, Location, Options};
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use crate::Outcome;

/// What a source is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Language {
    /// MLIR, as text or bytecode.
    Mlir,
    /// LLVM IR, as text or bitcode.
    LlvmIr,
    /// CUDA C++.
    Cuda,
    /// HIP C++.
    Hip,
    /// Rust, as [`link`](crate::rust::link) gives a module of it. No file is a source
    /// of this kind by its extension.
    Rust,
}

impl Language {
    /// The extension of each kind of source.
    pub const EXTENSIONS: &[(&str, Self)] = &[
        ("mlir", Self::Mlir),
        ("mlirbc", Self::Mlir),
        ("ll", Self::LlvmIr),
        ("bc", Self::LlvmIr),
        ("cu", Self::Cuda),
        ("hip", Self::Hip),
    ];

    /// Whether a source can read the files beside it, so that its folder bears on its images.
    pub fn has_includes(self) -> bool {
        match self {
            Self::Mlir | Self::LlvmIr | Self::Rust => false,
            Self::Cuda | Self::Hip => true,
        }
    }

    /// Whether a source has code for the host, beside that for devices.
    pub fn has_host_side(self) -> bool {
        match self {
            Self::Mlir | Self::LlvmIr | Self::Rust => false,
            Self::Cuda | Self::Hip => true,
        }
    }

    /// Whether a kernel's name is longer on a chip where it has overloads than on the others. Its
    /// symbol is the same on all.
    pub fn has_overloads(self) -> bool {
        match self {
            Self::Mlir | Self::LlvmIr | Self::Rust => false,
            Self::Cuda | Self::Hip => true,
        }
    }

    /// What the option `fast-math` means in it.
    pub fn fast_math(self) -> FastMath {
        match self {
            Self::Mlir | Self::LlvmIr => FastMath::Llvm,
            Self::Cuda | Self::Hip | Self::Rust => FastMath::Nvcc,
        }
    }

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

impl Source {
    /// The name for a module that has none of its own.
    pub(crate) fn stem(&self) -> String {
        Path::new(&self.name).file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The contents as a parser wants them. A binary form starts with `magic`.
    pub(crate) fn contents(&self, magic: &[u8]) -> Outcome<Cow<'_, [u8]>> {
        Ok(if self.bytes.starts_with(magic) { (&self.bytes).into() } else { self.text()?.into() })
    }

    /// The contents of a text file, as a parser wants them.
    pub(crate) fn text(&self) -> Outcome<Vec<u8>> {
        match &*self.bytes {
            [0xFF, 0xFE, ..]
            | [0xFE, 0xFF, ..]
            | [1..=0x7F, 0, 1..=0x7F, 0, ..]
            | [0, 1..=0x7F, 0, 1..=0x7F, ..] => {
                Err(Diagnostic::error(format!("`{}` is saved as UTF-16", self.name))
                    .help("save it as UTF-8")
                    .into())
            }
            text => Ok(normalize(text)),
        }
    }
}

/// A position in `file`, which is the source called `own` if it has that name or none.
pub(crate) fn location(own: &str, file: &str, line: u32, column: u32) -> Location {
    let file = file.trim_start_matches("./");
    let is_own = file.is_empty() || Path::new(file) == Path::new(own);
    Location { file: (!is_own).then(|| file.to_owned()), line, column }
}

/// Text without a byte-order mark, and with `\n` at each line's end.
pub(crate) fn normalize(text: &[u8]) -> Vec<u8> {
    static NOISE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\A\u{FEFF}|\r+(\n)").expect("the pattern is valid"));
    NOISE.replace_all(text, b"$1").into_owned()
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
    /// The doc comments that the fingerprint leaves out, by the name of what they are about.
    pub docs: BTreeMap<String, String>,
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
