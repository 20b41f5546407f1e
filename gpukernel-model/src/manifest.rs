//! `gpukernel.json`: what an artifact set holds, and what it was made from.
//!
//! Sets are stored in published crates, so every later release must read what this one writes.
//! New fields need a default; anything that an older reader must not ignore raises [`FORMAT`].

mod coverage;
mod origin;

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Chip, CpuEntry, Format, Global, Kernel, Options, PtxVersion};

pub use coverage::{Absent, ChipFilter, Coverage, ModuleCoverage, Wanted};
pub use origin::{LockedPackage, Origin, RustOrigin};

/// The manifest's name in its set.
pub const FILE_NAME: &str = "gpukernel.json";

/// The newest format that this release reads. A set has the lowest that says all of it: 2 if a module
/// has host code, and 1 otherwise.
pub const FORMAT: u32 = 2;

/// The description of an artifact set. It holds no absolute path and no time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// The version of this format.
    pub format: u32,
    /// The release of `cargo-gpukernel` that made the set.
    pub compiler: String,
    /// The package's name. Loose files have none.
    pub package: Option<String>,
    /// A digest of the origin and the files together. A merge of two manifests cannot match it.
    #[serde(default)]
    pub seal: String,
    /// A digest of all the other fields but `compiler`. Some stored sets have only `seal`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub digest: String,
    /// The modules, by name and then source. Two may share a name, if they share no chip.
    pub modules: Vec<Module>,
    /// The Rust bindings: one file for each module name.
    pub bindings: Vec<Bindings>,
    /// The types that the bindings of several modules share.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shared_bindings: Option<File>,
    /// What the set was made from.
    pub origin: Origin,
    /// Which images each build needs.
    pub coverage: Coverage,
}

/// A compiled module.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Module {
    /// The name in the source.
    pub name: String,
    /// The source's path from the package, with forward slashes.
    pub source: String,
    /// The images, in the order of the targets. A filter can leave none.
    pub images: Vec<Image>,
    /// The source's host side, for each host.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub host_objects: Vec<HostObject>,
    /// The stages that `--emit` kept.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stages: Vec<File>,
}

/// A module's code for one chip, in one format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    /// The chip.
    pub chip: Chip,
    /// The format.
    pub format: Format,
    /// The file's path in the set.
    pub path: String,
    /// The file's digest, in hexadecimal.
    pub sha256: String,
    /// The options that it was compiled with, defaults included.
    pub options: Options,
    /// The PTX version, for NVIDIA.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ptx_version: Option<PtxVersion>,
    /// The host and the way into the object, for the cpu.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu: Option<CpuEntry>,
    /// The kernels, in the order of the source.
    pub kernels: Vec<Kernel>,
    /// The variables that the host can reach.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub globals: Vec<Global>,
}

/// The host side of a module's sources, compiled for one host.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostObject {
    /// The host's triple.
    pub host: String,
    /// The file's path in the set.
    pub path: String,
    /// The file's digest, in hexadecimal.
    pub sha256: String,
    /// What it needs of the program.
    #[serde(flatten)]
    pub needs: HostNeeds,
}

/// What a [`HostObject`] needs of the program that it is linked into.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostNeeds {
    /// The symbol under which it expects the run time's calls, and its module.
    pub link: String,
    /// The system's libraries beyond C's, such as `stdc++`.
    pub libraries: Vec<String>,
}

/// The Rust bindings of the modules that have one name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bindings {
    /// The modules' name.
    pub module: String,
    /// The file's path in the set.
    pub path: String,
    /// The file's digest, in hexadecimal.
    pub sha256: String,
}

/// A file and its digest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct File {
    /// The path, with forward slashes.
    pub path: String,
    /// The digest, in hexadecimal.
    pub sha256: String,
}

impl Manifest {
    /// Reads a manifest. Every path of a file in the set is known to stay inside its folder.
    pub fn from_json(json: &[u8]) -> Result<Self, ManifestError> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
            #[serde(default)]
            compiler: String,
        }

        let Header { format, compiler } = serde_json::from_slice(json)
            .map_err(|cause| ManifestError::Malformed { compiler: None, cause })?;
        if format > FORMAT {
            return Err(ManifestError::Newer { format, compiler });
        }
        let manifest: Self = serde_json::from_slice(json)
            .map_err(|cause| ManifestError::Malformed { compiler: Some(compiler), cause })?;
        if let Some((path, _)) = manifest.files().find(|(path, _)| !stays_inside(path)) {
            return Err(ManifestError::Escapes { path: path.to_owned() });
        }
        Ok(manifest)
    }

    /// The text of `gpukernel.json`.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every map in a manifest has text keys") + "\n"
    }

    /// The path and digest of each file in the set, but for the manifest itself.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        let of_modules = self.modules.iter().flat_map(|module| {
            let images = module.images.iter().map(|image| (&*image.path, &*image.sha256));
            let objects = module.host_objects.iter().map(|it| (&*it.path, &*it.sha256));
            images
                .chain(objects)
                .chain(module.stages.iter().map(|stage| (&*stage.path, &*stage.sha256)))
        });
        let shared = self.shared_bindings.iter().map(|file| (&*file.path, &*file.sha256));
        of_modules
            .chain(self.bindings.iter().map(|file| (&*file.path, &*file.sha256)))
            .chain(shared)
    }
}

/// Whether `path` names something below its folder on every operating system.
fn stays_inside(path: &str) -> bool {
    path.split('/').all(|part| {
        !part.trim_end_matches(['.', ' ']).is_empty() && !part.contains(['\\', ':', '\0'])
    })
}

/// Why a manifest cannot be used.
#[derive(Debug)]
#[non_exhaustive]
pub enum ManifestError {
    /// It is not a manifest, or names something that this release does not know.
    Malformed {
        /// The release that wrote it, if that much could be read.
        compiler: Option<String>,
        /// What is wrong.
        cause: serde_json::Error,
    },
    /// A later release wrote it, in a format of its own.
    Newer {
        /// The format.
        format: u32,
        /// The release.
        compiler: String,
    },
    /// It names a file outside the set.
    Escapes {
        /// The path as written.
        path: String,
    },
}

impl fmt::Display for ManifestError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ours = env!("CARGO_PKG_VERSION");
        match self {
            Self::Malformed { compiler: Some(theirs), cause } if theirs != ours => {
                write!(f, "gpukernel {ours} cannot read what {theirs} wrote: {cause}")
            }
            Self::Malformed { cause, .. } => write!(f, "it is damaged: {cause}"),
            Self::Newer { format, compiler } => write!(
                f,
                "cargo-gpukernel {compiler} wrote it in the newer format {format}, and gpukernel \
                 {ours} reads formats up to {FORMAT}"
            ),
            Self::Escapes { path } => write!(f, "the path {path:?} leaves its folder"),
        }
    }
}

impl std::error::Error for ManifestError {}

#[cfg(test)]
mod tests;
