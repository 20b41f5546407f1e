//! The headers that we give a source, and the list of those that it read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io};

use regex::Regex;

use super::files::{Files, plain};
use super::{Platform, rivals};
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

/// What a precompiled header is made of, and read from.
const PSEUDO_FILES: [&str; 2] = ["/dev/null", "/dev/stdin"];

/// Writes our headers for `platform`, and gives the arguments that bring them in.
pub(super) fn provide(
    language: Language,
    platform: Platform,
    files: &Files,
) -> io::Result<Vec<String>> {
    let (texts, first) = match (platform, language) {
        (Platform::Core, Language::Hip) => ([CORE, HIP_STAND_INS].concat(), "gpukernel/core.h"),
        (Platform::Core, _) => ([CORE, CUDA_STAND_INS].concat(), "gpukernel/core.h"),
        (Platform::Cuda, _) => (NVIDIA.to_vec(), "gpukernel/nvidia.h"),
        (Platform::Hip, _) => return Ok(vec!["-include__clang_hip_runtime_wrapper.h".to_owned()]),
    };
    let folder = files.headers();
    for (name, text) in texts {
        let path = folder.join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, text)?;
    }
    let folder = folder.display();
    Ok(vec![format!("-isystem{folder}"), format!("-include{first}")])
}

/// The headers that clang read, and its files of arguments.
pub(super) fn read(files: &Files, job: &Job, platform: Platform) -> io::Result<BTreeSet<Header>> {
    let vendor = platform.tool().and_then(|tool| Some((tool, job.toolkit.header_folder(tool)?)));
    let mut paths = words(&String::from_utf8_lossy(&fs::read(files.dependencies())?));
    paths.retain(|path| {
        path != files.source()
            && !files.is_temporary(path)
            && !PSEUDO_FILES.iter().any(|it| path == Path::new(it))
    });
    let arguments = job.target.options().clang_args.iter();
    paths.extend(arguments.filter_map(|it| it.strip_prefix('@')).map(|it| plain(it).to_owned()));

    let name = |path: &Path| path.to_string_lossy().into_owned();
    let header = |path: &PathBuf| {
        let of_vendor = vendor.and_then(|(tool, folder)| {
            Some(Header::Vendor(tool, name(path.strip_prefix(folder).ok()?)))
        });
        of_vendor.unwrap_or_else(|| {
            if path.is_relative() { Header::Own(name(path)) } else { Header::System(name(path)) }
        })
    };
    let absent = rivals::absent(&paths, files, job)?;
    let absent = absent.iter().map(|path| Header::Absent(name(path)));
    Ok(paths.iter().map(header).chain(absent).collect())
}

/// The prerequisites of a rule.
fn words(rule: &str) -> Vec<PathBuf> {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:\\.|[^ \n\\])+").expect("the pattern is valid"));
    let unescaped = |word: &str| word.replace("\\ ", " ").replace("\\#", "#").replace("$$", "$");
    let words = WORD.find_iter(rule).skip(1).map(|word| unescaped(word.as_str()));
    words.map(|word| plain(&word).to_owned()).collect()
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
