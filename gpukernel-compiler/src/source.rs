//! Source files, and the modules that a scan finds in them.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use gpukernel_model::{Backend, Diagnostic, Location, Options, Target};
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

    /// Whether clang reads it.
    pub fn is_cpp(self) -> bool {
        matches!(self, Self::Cuda | Self::Hip)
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

    /// A position in `file`, which is this source if it has its name or none.
    pub(crate) fn location(&self, file: &str, line: u32, column: u32) -> Location {
        let file = file.trim_start_matches("./");
        let is_own = file.is_empty() || Path::new(file) == Path::new(&self.name);
        Location { file: (!is_own).then(|| file.to_owned()), line, column }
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
