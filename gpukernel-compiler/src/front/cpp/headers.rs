//! The headers that we give a source, and the list of those that it read.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io};

use regex::Regex;

use super::run::{Run, plain};
use super::{Needs, Platform, Side};
use crate::{Header, Job, Language, Tool, Toolkit};

macro_rules! embedded {
    ($($name:literal),*) => { &[$((concat!("gpukernel/", $name), include_str!(concat!("include/", $name)))),*] };
}

const CORE: &[(&str, &str)] = embedded!(
    "atomics.h",
    "base.h",
    "block.h",
    "constants.h",
    "core.h",
    "floats.h",
    "fp8.h",
    "groups.h",
    "halves.h",
    "host.h",
    "integers.h",
    "interface.h",
    "intrinsics.h",
    "libraries.h",
    "matrices.h",
    "more_halves.h",
    "pipelines.h",
    "vectors.h",
    "warp.h"
);

const COMMON: &[(&str, &str)] = embedded!("dialect.h", "implicit.h", "names.h", "runtime.h");

const NVIDIA: &[(&str, &str)] = embedded!("nvidia.h");

/// What stands in for a vendor's header. The rest of the core is there before the source starts.
const HALVES: &str = "#include <gpukernel/more_halves.h>\n";

const PIPELINES: &str = "#include <gpukernel/pipelines.h>\n";

const GROUPS: &str = "#include <gpukernel/groups.h>\n";

const CUDA_STAND_INS: &[(&str, &str)] = &[
    ("builtin_types.h", ""),
    ("cooperative_groups.h", GROUPS),
    ("cooperative_groups/memcpy_async.h", GROUPS),
    ("cooperative_groups/reduce.h", GROUPS),
    ("cooperative_groups/scan.h", GROUPS),
    ("cuda.h", ""),
    ("cuda_bf16.h", HALVES),
    ("cuda_device_runtime_api.h", ""),
    ("cuda_fp16.h", HALVES),
    ("cuda_fp8.h", "#include <gpukernel/fp8.h>\n"),
    ("cuda_pipeline.h", PIPELINES),
    ("cuda_pipeline_primitives.h", PIPELINES),
    ("cuda_profiler_api.h", ""),
    ("cuda_runtime.h", ""),
    ("cuda_runtime_api.h", ""),
    ("device_atomic_functions.h", ""),
    ("device_functions.h", ""),
    ("device_launch_parameters.h", ""),
    ("driver_types.h", ""),
    ("math_constants.h", "#include <gpukernel/constants.h>\n"),
    ("math_functions.h", ""),
    ("mma.h", "#include <gpukernel/matrices.h>\n"),
    ("vector_functions.h", ""),
    ("vector_types.h", ""),
];

const HIP_STAND_INS: &[(&str, &str)] = &[
    ("hip/hip_bf16.h", HALVES),
    ("hip/hip_cooperative_groups.h", GROUPS),
    ("hip/hip_fp16.h", HALVES),
    ("hip/hip_runtime.h", ""),
    ("hip/hip_runtime_api.h", ""),
    ("hip/hip_vector_types.h", ""),
];

/// The folders of NVIDIA's open libraries. They are all of CUDA's headers that may go into an image
/// for another chip, so the common core gets a link to each, and never the folder that they are in.
const LIBRARIES: [&str; 4] = ["cub", "cuda", "nv", "thrust"];

/// Whether clang `said` that it cannot find a header of those.
pub(super) fn misses_library(said: &str) -> bool {
    let missed =
        said.lines().filter_map(|it| it.strip_suffix("' file not found")?.rsplit_once('\''));
    missed.filter_map(|it| it.1.split_once('/')).any(|it| LIBRARIES.contains(&it.0))
}

/// Where one of them is among CUDA's headers. CUDA 13 moved them down into `cccl`.
fn place_of_library(vendor: &Path, name: &Path) -> PathBuf {
    let moved = Path::new("cccl").join(name);
    if vendor.join(&moved).exists() { moved } else { name.to_owned() }
}

/// What a precompiled header is made of, and read from.
const PSEUDO_FILES: [&str; 3] = ["<stdin>", "-", "/dev/stdin"];

/// Which of our headers a source gets. `vendor` is the folder of the vendor's.
pub(super) struct Ours<'a> {
    pub(super) language: Language,
    pub(super) platform: Platform,
    pub(super) side: Side,
    pub(super) needs: Needs,
    pub(super) vendor: Option<&'a Path>,
}

impl Ours<'_> {
    /// Writes them to `folder`, and gives the arguments that bring in those that are not precompiled.
    pub(super) fn provide(&self, folder: &Path, is_precompiled: bool) -> io::Result<Vec<String>> {
        let Self { language, platform, side, needs, vendor } = *self;
        let ours = |name: &str| format!("{}/gpukernel/{name}", folder.display());
        let (texts, first) = match (platform, language) {
            (Platform::Core, Language::Hip) => ([CORE, HIP_STAND_INS].concat(), ours("core.h")),
            (Platform::Core, _) => ([CORE, CUDA_STAND_INS].concat(), ours("core.h")),
            (Platform::Cuda, _) => (NVIDIA.to_vec(), ours("nvidia.h")),
            (Platform::Hip, _) => (Vec::new(), "__clang_hip_runtime_wrapper.h".to_owned()),
        };
        for (name, text) in texts.iter().chain(COMMON) {
            let path = folder.join(name);
            fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(path, text))?;
        }
        if let Some(vendor) = vendor.filter(|_| needs.libraries) {
            for name in LIBRARIES.map(Path::new) {
                _ = fs::remove_file(folder.join(name));
                symlink(vendor.join(place_of_library(vendor, name)), folder.join(name))?;
            }
        }
        let more = [
            ("dialect.h", true),
            ("implicit.h", needs.implicit),
            ("libraries.h", needs.libraries),
            ("runtime.h", side != Side::Device),
        ];
        let more = more.into_iter().filter(|it| it.1).map(|it| ours(it.0));
        let all = (!is_precompiled).then_some(first).into_iter().chain(more);
        Ok(all
            .map(|it| format!("-include{it}"))
            .chain([format!("-isystem{}", folder.display())])
            .collect())
    }
}

/// The text to precompile for a source with CUDA's headers that starts with `header`.
pub(super) fn start_of_nvidias(header: Option<&str>) -> String {
    let (name, text) = NVIDIA[0];
    let more = header.map(|it| format!("#include <{it}>\n")).unwrap_or_default();
    format!("# 1 \"<system>/{name}\" 3\n{text}{more}")
}

/// A shared library that holds the compiler, as one more file that a result depends on.
pub(super) fn of_library(path: &Path, toolkit: &Toolkit) -> Header {
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let root = toolkit.clang_root().and_then(|it| it.canonicalize().ok());
    match root.and_then(|root| Some(real.strip_prefix(root).ok()?.to_owned())) {
        Some(name) => Header::Vendor(Tool::Clang, name.to_string_lossy().into_owned()),
        None => Header::System(path.to_string_lossy().into_owned()),
    }
}

/// The headers that clang read, its files of arguments, and the package's among the `absent`.
pub(super) fn read(
    run: &Run,
    job: &Job,
    tool: Option<Tool>,
    absent: &[(PathBuf, &str)],
) -> io::Result<BTreeSet<Header>> {
    let vendor = tool.and_then(|tool| Some((tool, job.toolkit.header_folder(tool)?)));
    let mut paths = words(&String::from_utf8_lossy(&fs::read(run.dependencies())?));
    for path in &mut paths {
        let linked = path.strip_prefix(run.headers()).ok();
        let linked = linked.filter(|it| LIBRARIES.iter().any(|name| it.starts_with(name)));
        if let Some((name, (_, folder))) = linked.zip(vendor) {
            *path = folder.join(place_of_library(folder, name));
        }
    }
    paths.retain(|path| {
        path != run.source()
            && !run.is_temporary(path)
            && !PSEUDO_FILES.iter().any(|it| path == Path::new(it))
    });
    let included = String::from_utf8_lossy(&fs::read(run.inclusions())?).into_owned();
    let arguments = job.target.options().clang_args.iter().filter_map(|it| it.strip_prefix('@'));
    paths.extend(arguments.clone().map(|it| plain(it).to_owned()));
    let texts: BTreeSet<_> = included.lines().chain(arguments).map(plain).collect();

    // clang looks for the file of an `#embed` from the real path of the one that names it, which
    // is another in each checkout.
    let own = texts.iter().copied().filter(|it| it.is_relative()).chain([run.source()]);
    let folders: BTreeMap<_, _> = own.filter_map(|file| folder_of(file, &job.root)).collect();
    let respelled = |path: &Path| {
        let mut rests = folders.iter().rev().filter(|_| !texts.contains(path));
        let own = rests.find_map(|(real, own)| Some(own.join(path.strip_prefix(real).ok()?)));
        own.unwrap_or_else(|| path.to_owned())
    };

    let name = |path: &Path| path.to_string_lossy().into_owned();
    let clang = job.toolkit.clang_root().map(|root| (Tool::Clang, root));
    let header = |path: &PathBuf| {
        let of_vendor = vendor.into_iter().chain(clang).find_map(|(tool, folder)| {
            Some(Header::Vendor(tool, name(path.strip_prefix(folder).ok()?)))
        });
        of_vendor.unwrap_or_else(|| match respelled(path) {
            path if path.is_absolute() => Header::System(name(&path)),
            path if texts.contains(&*path) => Header::Own(name(&path)),
            path => Header::Data(name(&path)),
        })
    };
    let absent = absent.iter().filter(|(path, _)| !run.is_temporary(path));
    let inside = |path: PathBuf| path.strip_prefix(&job.root).map_or(path.clone(), Path::to_owned);
    let absent = absent.map(|(path, end)| (inside(respelled(path)), end));
    let absent = absent.filter(|(it, _)| it.is_relative());
    let absent = absent.map(|(path, end)| Header::Absent(name(&path) + end));
    Ok(paths.iter().map(header).chain(absent).collect())
}

/// The real folder of `file`, and a way to it from `root`.
fn folder_of(file: &Path, root: &Path) -> Option<(PathBuf, PathBuf)> {
    let (real, spelled) =
        (root.join(file).canonicalize().ok()?.parent()?.to_owned(), file.parent()?);
    let way = match root.join(spelled).canonicalize().ok()? == real {
        true => spelled.to_owned(),
        false => pathdiff::diff_paths(&real, root.canonicalize().ok()?)?,
    };
    Some((real, way))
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
