//! Looks for the vendor files that some jobs need.

use std::path::PathBuf;

use gpukernel_compiler::{Tool, Toolkit};

use crate::environment;
use crate::sdk::Sdk;

/// Every tool, in the order that `doctor` shows them.
pub(crate) const TOOLS: [Tool; 9] = [
    Tool::Ptxas,
    Tool::Fatbinary,
    Tool::Libdevice,
    Tool::Ocml,
    Tool::Ockl,
    Tool::Clang,
    Tool::CudaHeaders,
    Tool::HipHeaders,
    Tool::Rustc,
];

/// The variable that names clang.
const CLANG: &str = "GPUKERNEL_CLANG";

/// What to tell someone who has no clang, or the wrong one.
pub(crate) const HOW_TO_GET_CLANG: &str =
    "run `cargo gpukernel sdk install clang`, or set `GPUKERNEL_CLANG` to the path of a clang 22";

/// Why a tool was not found.
pub(crate) struct Missing {
    /// The places that were tried.
    pub(crate) searched: Vec<PathBuf>,
    /// How to get it.
    pub(crate) help: String,
}

/// Whose a tool is, where it lies below a root, and which builds need it.
pub(crate) struct Description {
    sdk: Option<Sdk>,
    places: &'static [&'static str],
    pub(crate) needed_for: &'static str,
}

pub(crate) fn describe(tool: Tool) -> Description {
    let (sdk, places, needed_for): (_, &[_], _) = match tool {
        Tool::Ptxas => (
            Some(Sdk::Cuda),
            &["bin/ptxas"],
            "cubins, fatbins, inline assembly, and reports on PTX",
        ),
        Tool::Fatbinary => (Some(Sdk::Cuda), &["bin/fatbinary"], "fatbins"),
        Tool::Libdevice => (
            Some(Sdk::Cuda),
            &[
                "nvvm/libdevice/libdevice.10.bc",
                "lib/nvidia-cuda-toolkit/libdevice/libdevice.10.bc",
            ],
            "math functions on NVIDIA",
        ),
        Tool::Ocml => (
            Some(Sdk::Rocm),
            &["amdgcn/bitcode/ocml.bc", "lib/amdgcn/bitcode/ocml.bc"],
            "math functions on AMD",
        ),
        Tool::Ockl => (
            Some(Sdk::Rocm),
            &["amdgcn/bitcode/ockl.bc", "lib/amdgcn/bitcode/ockl.bc"],
            "printing and other library calls on AMD",
        ),
        Tool::Clang => {
            (None, &["clang-22", "/usr/lib/llvm-22/bin/clang", "clang"], "CUDA and HIP sources")
        }
        Tool::CudaHeaders => (
            Some(Sdk::Cuda),
            &[
                "include/cuda.h",
                "targets/x86_64-linux/include/cuda.h",
                "targets/sbsa-linux/include/cuda.h",
            ],
            "CUDA sources on NVIDIA",
        ),
        Tool::HipHeaders => (
            Some(Sdk::Rocm),
            &["include/hip/hip_version.h"],
            "HIP sources that go beyond the common core",
        ),
        Tool::Rustc => (Some(Sdk::Rust), &["bin/rustc"], "kernels in Rust"),
    };
    Description { sdk, places, needed_for }
}

/// The variables that can name a vendor's root. The first that is set wins.
fn variables_of(sdk: Sdk) -> &'static [&'static str] {
    match sdk {
        Sdk::Cuda => &["CUDA_HOME", "CUDA_PATH", "CUDA_ROOT"],
        Sdk::Rocm => &["ROCM_PATH"],
        Sdk::Clang | Sdk::Rust => &[],
    }
}

fn usual_roots(sdk: Sdk) -> &'static [&'static str] {
    match sdk {
        Sdk::Cuda => &["/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda", "/usr"],
        Sdk::Rocm => &["/opt/rocm", "/usr/lib/x86_64-linux-gnu", "/usr"],
        Sdk::Clang | Sdk::Rust => &[],
    }
}

/// Every variable that can change what [`find`] finds.
pub(crate) fn variables() -> impl Iterator<Item = &'static str> {
    Sdk::ALL.into_iter().flat_map(variables_of).copied().chain([environment::SDK_DIR, CLANG])
}

/// Looks for every tool.
pub(crate) fn find() -> Toolkit {
    Toolkit(TOOLS.into_iter().filter_map(|tool| Some((tool, find_one(tool).ok()?))).collect())
}

/// Looks for one tool.
pub(crate) fn find_one(tool: Tool) -> Result<PathBuf, Missing> {
    let Description { sdk, places, .. } = describe(tool);
    let Some(sdk) = sdk else { return find_clang(places) };
    let install = match tool {
        Tool::HipHeaders => "install ROCm's `hip-dev` or Debian's `libamdhip64-dev`".to_owned(),
        _ => format!("run `cargo gpukernel sdk install {sdk}`"),
    };
    let named = variables_of(sdk).iter().find_map(|&name| Some((name, environment::path(name)?)));
    // A root that the user named is the only one: another's tool would be a silent change.
    let (roots, help) = match named {
        Some((name, root)) => (
            vec![root],
            format!("set `{name}` to a toolkit that has it, or unset it and {install}"),
        ),
        None => {
            let installed = environment::sdk_dir().map(|folder| sdk.root_in(&folder));
            let roots = installed.into_iter().chain(usual_roots(sdk).iter().map(PathBuf::from));
            let or_set = variables_of(sdk).first().map(|name| format!(", or set `{name}`"));
            (roots.collect(), install + &or_set.unwrap_or_default())
        }
    };
    let mut paths = roots.iter().flat_map(|root| places.iter().map(|place| root.join(place)));
    paths.find(|path| path.is_file()).ok_or(Missing { searched: roots, help })
}

/// Looks for the clang of `sdk install`, and then for each of `names`, on `PATH` unless it is a path.
/// The compiler checks the version.
fn find_clang(names: &[&str]) -> Result<PathBuf, Missing> {
    let names = match environment::variable(CLANG) {
        Some(name) => vec![PathBuf::from(name)],
        None => {
            let own = environment::sdk_dir().map(|it| Sdk::Clang.root_in(&it).join("bin/clang-22"));
            own.into_iter().chain(names.iter().map(PathBuf::from)).collect()
        }
    };
    let found = names.iter().find_map(|name| std::path::absolute(which::which(name).ok()?).ok());
    found.ok_or(Missing { searched: names, help: HOW_TO_GET_CLANG.to_owned() })
}
