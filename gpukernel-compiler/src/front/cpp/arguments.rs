//! What clang is told of a job.

use std::path::Path;

use gpukernel_model::{Chip, PtxVersion, Target};

use super::Platform;
use crate::Language;

/// What holds for every source.
const ALWAYS: &[&str] = &[
    // Nothing that is merely installed has a say.
    "--no-default-config",
    "-nogpuinc",
    "-nogpulib",
    // IR that is fit to be optimised, which the back end then does once.
    "--offload-device-only",
    "-emit-llvm",
    "-c",
    "-O3",
    "-Xclang=-disable-llvm-passes",
    // The signatures come from the debug information.
    "-Xclang=-debug-info-kind=standalone",
    "-fdebug-compilation-dir=.",
    "-fuse-cuid=none",
    "-fsigned-char",
    // Kernels read a buffer as wider types all the time, and are written for a compiler that lets
    // them.
    "-fno-strict-aliasing",
    "-fno-caret-diagnostics",
    "-fno-color-diagnostics",
    "-fno-diagnostics-fixit-info",
];

/// The arguments that decide what a source means. `vendor` is the folder of the platform's headers.
pub(super) fn of(
    language: Language,
    target: &Target,
    platform: Platform,
    vendor: Option<&Path>,
) -> Vec<String> {
    let options = target.options();
    let mut arguments: Vec<_> = ALWAYS.iter().map(|&argument| argument.to_owned()).collect();
    arguments.extend(of_chip(target));
    arguments.extend(macros(language, target, platform));
    arguments.extend(of_platform(platform).iter().map(|&argument| argument.to_owned()));
    if platform != Platform::Core && options.fast_math == Some(true) {
        arguments.push("-fgpu-approx-transcendentals".to_owned());
    }
    // To name the system's own folder would put it before the C++ library's.
    if let Some(folder) = vendor.filter(|&folder| folder != "/usr/include") {
        // CUDA 13 moved its C++ libraries down into `cccl`.
        let folders = [folder.to_owned(), folder.join("cccl")];
        arguments.extend(folders.map(|folder| format!("-isystem{}", folder.display())));
    }
    arguments.extend(options.defines.iter().flat_map(|define| ["-D".to_owned(), define.clone()]));
    arguments.extend(options.include_dirs.iter().map(|folder| format!("-I./{folder}")));
    arguments
}

/// Whether a precompiled header can stand before what the user's `clang-args` bring in.
pub(super) fn allow_precompiling(clang_args: &[String]) -> bool {
    const HARMLESS: [&str; 9] = ["-D", "-I", "-O", "-U", "-W", "-f", "-isystem", "-std=", "-w"];
    let mut options = clang_args.iter().filter(|argument| argument.starts_with(['-', '@']));
    options.all(|option| {
        HARMLESS.iter().any(|start| option.starts_with(start)) && !option.starts_with("-Wp,")
    })
}

/// The chip decides whether clang reads the source as CUDA or as HIP, which differ only in their
/// macros. The cpu's back end takes IR for NVIDIA.
fn of_chip(target: &Target) -> Vec<String> {
    let nvidia = |chip: &dyn std::fmt::Display| {
        // Every builtin is allowed here, and the back end finds the version that the code needs.
        let newest = PtxVersion::known().map(|version| version.0).max().unwrap_or_default();
        vec![
            "-xcuda".into(),
            "--cuda-path=/dev/null".into(),
            format!("--offload-arch={chip}"),
            format!("--cuda-feature=+ptx{newest}"),
        ]
    };
    match target.chip() {
        Chip::Nvidia(chip) => nvidia(&chip),
        // A GPU's conversions to integers saturate.
        Chip::Cpu => [nvidia(&"sm_80"), vec!["-fno-strict-float-cast-overflow".into()]].concat(),
        Chip::Amd(chip) => vec![
            "-xhip".into(),
            "--rocm-path=/dev/null".into(),
            "--no-gpu-bundle-output".into(),
            format!("--offload-arch={chip}"),
            format!("-mcode-object-version={}", target.options().abi.unwrap_or_default() / 100),
            format!("-m{}wavefrontsize64", if target.subgroup_size() == 64 { "" } else { "no-" }),
        ],
    }
}

/// Has the macros tell of the source's language and the real chip.
fn macros(language: Language, target: &Target, platform: Platform) -> Vec<String> {
    let size = target.subgroup_size();
    let mut macros =
        vec!["-D__GPUKERNEL__".to_owned(), format!("-D__GPUKERNEL_SUBGROUP_SIZE={size}")];
    let hip = ["__HIP__", "__HIPCC__", "__HIP_DEVICE_COMPILE__"];
    match (language, target.chip()) {
        (Language::Hip, Chip::Amd(_)) => {
            macros.push("-D__HIP_PLATFORM_AMD__".to_owned());
            // HIP's headers still read what clang no longer defines.
            macros.extend(["", "__"].map(|end| format!("-D__AMDGCN_WAVEFRONT_SIZE{end}={size}")));
        }
        (Language::Hip, _) => macros.extend(hip.map(|name| format!("-D{name}"))),
        _ if platform == Platform::Core => {
            macros.extend(hip.map(|name| format!("-U{name}")));
            macros.push("-D__CUDACC__".to_owned());
        }
        _ => {}
    }
    if target.chip() == Chip::Cpu {
        macros.extend(
            ["-D__GPUKERNEL_CPU__", "-U__CUDA_ARCH__", "-U__NVPTX__", "-U__PTX__"]
                .map(str::to_owned),
        );
    }
    // Sources ask whether it is defined to tell device code from host code, and compare it to learn
    // of NVIDIA's features.
    if (language, platform) == (Language::Cuda, Platform::Core) {
        macros.push("-D__CUDA_ARCH__=1".to_owned());
    }
    macros
}

fn of_platform(platform: Platform) -> &'static [&'static str] {
    match platform {
        Platform::Core => &[
            "-fdeclspec",
            "-fno-builtin-printf",
            "-ffp-contract=fast-honor-pragmas",
            "-Werror=deprecated-pragma",
        ],
        // Below these versions clang expects older headers, and another way to launch kernels.
        Platform::Cuda => &["-Xclang=-target-sdk-version=12.0"],
        Platform::Hip => &["--hip-version=5.0.0"],
    }
}
