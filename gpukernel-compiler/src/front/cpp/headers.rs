//! The headers that we give a source, and the list of those that it read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io};

use regex::Regex;

use super::Platform;
use crate::{Header, Job, Language};

macro_rules! embedded {
    ($($name:literal),*) => { &[$((concat!("gpukernel/", $name), include_str!(concat!("include/", $name)))),*] };
}

const CORE: &[(&str, &str)] = embedded!(
    "atomics.h",
    "base.h",
    "block.h",
    "core.h",
    "floats.h",
    "halves.h",
    "host.h",
    "integers.h",
    "vectors.h",
    "warp.h"
);

const NVIDIA: &[(&str, &str)] = embedded!("nvidia.h");

/// What stands in for a vendor's header. The rest of the core is there before the source starts.
const HALVES: &str = "#include <gpukernel/halves.h>\n";

const CUDA_STAND_INS: &[(&str, &str)] = &[
    ("cuda.h", ""),
    ("cuda_bf16.h", HALVES),
    ("cuda_fp16.h", HALVES),
    ("cuda_runtime.h", ""),
    ("cuda_runtime_api.h", ""),
    ("device_functions.h", ""),
    ("device_launch_parameters.h", ""),
    ("vector_types.h", ""),
];

const HIP_STAND_INS: &[(&str, &str)] = &[
    ("hip/hip_bf16.h", HALVES),
    ("hip/hip_fp16.h", HALVES),
    ("hip/hip_runtime.h", ""),
    ("hip/hip_runtime_api.h", ""),
    ("hip/hip_vector_types.h", ""),
];

/// Writes our headers for `platform` below `scratch`, and gives the arguments that bring them in.
pub(super) fn provide(
    language: Language,
    platform: Platform,
    scratch: &Path,
) -> io::Result<Vec<String>> {
    let (files, first) = match (platform, language) {
        (Platform::Core, Language::Hip) => ([CORE, HIP_STAND_INS].concat(), "gpukernel/core.h"),
        (Platform::Core, _) => ([CORE, CUDA_STAND_INS].concat(), "gpukernel/core.h"),
        (Platform::Cuda, _) => (NVIDIA.to_vec(), "gpukernel/nvidia.h"),
        (Platform::Hip, _) => return Ok(vec!["-include__clang_hip_runtime_wrapper.h".to_owned()]),
    };
    let folder = scratch.join("include");
    for (name, text) in files {
        let path = folder.join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, text)?;
    }
    let folder = folder.display();
    Ok(vec![format!("-isystem{folder}"), format!("-include{first}")])
}

/// The headers in clang's list of `dependencies`, which is a rule for Make.
pub(super) fn read(
    dependencies: &str,
    job: &Job,
    platform: Platform,
    source: &Path,
    scratch: &Path,
) -> BTreeSet<Header> {
    let source = plain(source);
    let vendor = platform.tool().and_then(|tool| Some((tool, job.toolkit.header_folder(tool)?)));
    let mut paths = words(dependencies);
    paths.retain(|path| path != source && !path.starts_with(scratch) && !path.starts_with("/dev"));

    let name = |path: &Path| path.to_string_lossy().into_owned();
    let header = |path: &PathBuf| {
        let of_vendor = vendor.and_then(|(tool, folder)| {
            Some(Header::Vendor(tool, name(path.strip_prefix(folder).ok()?)))
        });
        of_vendor.unwrap_or_else(|| {
            if path.is_relative() { Header::Own(name(path)) } else { Header::System(name(path)) }
        })
    };
    let rivals = rivals(&paths, source, &job.target.options().include_dirs);
    let absent = rivals.iter().filter(|path| !job.root.join(path).is_file());
    paths.iter().map(header).chain(absent.map(|path| Header::Absent(name(path)))).collect()
}

/// The other places where clang may have looked for the package's own headers first.
fn rivals(headers: &[PathBuf], source: &Path, include_dirs: &[String]) -> BTreeSet<PathBuf> {
    let own = || headers.iter().map(PathBuf::as_path).filter(|path| path.is_relative());
    let named = || include_dirs.iter().map(Path::new);
    let beside = own().chain([source]).filter_map(Path::parent).filter(|path| path.is_relative());
    let folders: BTreeSet<_> = beside.chain(named()).collect();
    let spellings =
        own().flat_map(|header| named().filter_map(|folder| header.strip_prefix(folder).ok()));
    spellings.flat_map(|spelling| folders.iter().map(move |folder| folder.join(spelling))).collect()
}

/// `path` without the `./` that keeps clang from taking it for an option.
pub(super) fn plain(path: &Path) -> &Path {
    path.strip_prefix(".").unwrap_or(path)
}

/// The prerequisites of a rule.
fn words(rule: &str) -> Vec<PathBuf> {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:\\.|[^ \n\\])+").expect("the pattern is valid"));
    let unescaped = |word: &str| word.replace("\\ ", " ").replace("\\#", "#").replace("$$", "$");
    let words = WORD.find_iter(rule).skip(1).map(|word| unescaped(word.as_str()));
    words.map(|word| plain(word.as_ref()).to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_lose_their_escapes() {
        let words = words("output: ./k/a\\ b.cu \\\n  /usr/c\\#$$.h\n");
        assert_eq!(words, ["k/a b.cu", "/usr/c#$.h"].map(PathBuf::from));
    }
}
