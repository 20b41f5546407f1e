//! What clang is told of a job.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use gpukernel_model::{Backend, Chip, Diagnostic, PtxVersion, Target};
use regex::bytes::Regex;

use super::clang::VERSION;
use super::{Needs, Platform, Side};
use crate::front::Request;
use crate::{Header, Language};

/// What holds for every source.
const ALWAYS: &[&str] = &[
    // Nothing that is merely installed has a say.
    "--no-default-config",
    "-nogpuinc",
    "-nogpulib",
    // IR that is fit to be optimised, which the back end then does once.
    "-emit-llvm",
    "-c",
    "-O3",
    "-Xclang=-disable-llvm-passes",
    "-fdebug-compilation-dir=.",
    "-fuse-cuid=none",
    "-fsigned-char",
    // Kernels read a buffer as wider types all the time, and are written for a compiler that lets
    // them.
    "-fno-strict-aliasing",
    // As under nvcc, conversions to integers saturate, and a function may end without a `return`.
    "-fno-strict-float-cast-overflow",
    "-fno-strict-return",
    // In some encodings a character ends in the byte of `\`, and so hides the next line.
    "-Wcomment",
    "-fno-caret-diagnostics",
    "-fno-color-diagnostics",
    "-fno-diagnostics-fixit-info",
    // `dialect` mends all that it can in one go, inside macros too.
    "-ferror-limit=0",
    "-fmacro-backtrace-limit=0",
    "-ftemplate-backtrace-limit=0",
];

/// What nvcc at most warns of.
const LENIENT: &[&str] = &[
    "-Wno-c++11-narrowing",
    "-Wno-invalid-constexpr",
    "-Wno-missing-template-arg-list-after-template-kw",
    "-Wno-register",
    "-Wno-reserved-user-defined-literal",
];

const FOR_A_DEVICE: &[&str] = &[
    "--offload-device-only",
    // The signatures come from the debug information.
    // So do the names of constants and enumerators, also of those that no code uses.
    "-Xclang=-debug-info-kind=unused-types",
    "-fkeep-static-consts",
];

const FOR_THE_HOST: &[&str] = &[
    "--offload-host-only",
    "-fPIC",
    "-ffp-contract=off",
    // nvcc leaves host code unoptimised unless it is asked, so sums that overflow go unnoticed.
    "-fwrapv",
    "-D__GPUKERNEL_HOST",
    // Of device functions that only the device side defines.
    "-Wno-undefined-inline",
    // Given any images, clang writes the constructor that names the kernels.
    "-Xclang=-fcuda-include-gpubinary",
    "-Xclang=/dev/null",
];

/// The release of CUDA that the common core stands for: the first with `bfloat16` on every chip.
const VERSIONS: [&str; 5] = [
    "-D__CUDACC_VER_MAJOR__=12",
    "-D__CUDACC_VER_MINOR__=2",
    "-D__CUDACC_VER_BUILD__=0",
    "-DCUDA_VERSION=12020",
    "-DCUDART_VERSION=12020",
];

/// The guards of headers that take a third of the time of CUDA's, and that few sources need: those of
/// textures, and of the special functions of C++17.
const RARE: [&str; 5] = [
    "-D__CLANG_CUDA_TEXTURE_INTRINSICS_H__",
    "-D__SURFACE_INDIRECT_FUNCTIONS_H__",
    "-D__TEXTURE_FETCH_FUNCTIONS_H__",
    "-D__TEXTURE_INDIRECT_FUNCTIONS_H__",
    "-D_GLIBCXX_BITS_SPECFUN_H",
];

/// The host that the standard headers of `sdk install` are for.
const USUAL_HOST: &str = "x86_64-unknown-linux-gnu";

/// The arguments that decide what a source means. `vendor` is the folder of the platform's headers.
pub(super) fn of(
    request: &Request<'_>,
    platform: Platform,
    side: Side,
    needs: Needs,
    vendor: Option<&Path>,
) -> Vec<String> {
    let (language, target) = (request.source.language, &request.job.target);
    let options = target.options();
    let fixed = [
        ALWAYS,
        LENIENT,
        of_platform(platform),
        if side == Side::Device { FOR_A_DEVICE } else { FOR_THE_HOST },
    ];
    let mut arguments: Vec<_> = fixed.concat().into_iter().map(str::to_owned).collect();
    if let Some(root) = request.job.toolkit.clang_root() {
        arguments
            .extend(of_own_clang(root, side == Side::Device || request.job.host == USUAL_HOST));
    }
    if leaves_out_rare(platform, needs) {
        arguments.extend(RARE.map(str::to_owned));
    }
    match side {
        Side::Device => {
            arguments.extend(of_chip(target, needs.nvptx));
            arguments.extend(macros(language, target, platform, needs));
            arguments.extend(
                request
                    .member
                    .into_iter()
                    .flat_map(|it| ["-fgpu-rdc".to_owned(), format!("-cuid={it}")]),
            );
        }
        Side::Host { subgroup_size } => arguments.extend(of_host(request, platform, subgroup_size)),
    }
    // CUB and Thrust put it in the names of their kernels, which both sides must agree on.
    if options.host_code == Some(true) {
        arguments.push("-U__CUDA_ARCH_LIST__".to_owned());
    }
    // Sources test these beside `__CUDA_ARCH__`, and the open libraries need them.
    if (language, platform) == (Language::Cuda, Platform::Core)
        && (needs.libraries || target.cuda_arch().is_some())
    {
        arguments.extend(VERSIONS.map(str::to_owned));
    }
    if platform != Platform::Core && options.fast_math == Some(true) {
        arguments.push("-fgpu-approx-transcendentals".to_owned());
    }
    // To name the system's own folder would put it before the C++ library's.
    if let Some(folder) =
        vendor.filter(|&folder| platform != Platform::Core && folder != "/usr/include")
    {
        // CUDA 13 moved its C++ libraries down into `cccl`.
        let folders = [folder.to_owned(), folder.join("cccl")];
        arguments.extend(folders.map(|folder| format!("-isystem{}", folder.display())));
    }
    arguments.extend(options.defines.iter().flat_map(|define| ["-D".to_owned(), define.clone()]));
    arguments.extend(options.include_dirs.iter().map(|folder| format!("-I./{folder}")));
    arguments
}

pub(super) fn leaves_out_rare(platform: Platform, needs: Needs) -> bool {
    platform == Platform::Cuda && !needs.implicit
}

/// Whether a source that compiled without the [`RARE`] headers names something of theirs. It may have
/// asked whether that exists, and been told no.
pub(super) fn may_ask_for_rare(request: &Request<'_>, headers: &BTreeSet<Header>) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?-u)\b((tex|surf)([123]D|Cubemap)|__cpp_lib_math_special|__STDCPP_(WANT_)?MATH_SPEC)";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let Request { source, job, .. } = *request;
    let own = headers.iter().filter(|it| matches!(it, Header::Own(_)));
    let mut texts = own.filter_map(|it| fs::read(it.path(&job.root, &job.toolkit)?).ok());
    NAME.is_match(&source.bytes) || texts.any(|it| NAME.is_match(&it))
}

/// Has the clang of `sdk install` take the standard headers that came with it, or else the system's.
fn of_own_clang(root: &Path, takes_own_headers: bool) -> Vec<String> {
    let root = root.display();
    let mut arguments = vec![format!("-resource-dir={root}/lib/clang/{VERSION}")];
    if !takes_own_headers {
        arguments.push("--sysroot=/".to_owned());
        return arguments;
    }
    let library =
        format!("-stdlib++-isystem{root}/lib/gcc/x86_64-conda-linux-gnu/12.4.0/include/c++");
    arguments.extend([
        format!("--target={USUAL_HOST}"),
        format!("--sysroot={root}/x86_64-conda-linux-gnu/sysroot"),
        library.clone(),
        library.clone() + "/x86_64-conda-linux-gnu",
        library + "/backward",
    ]);
    // The headers of other libraries that are installed are still found.
    let others = ["/usr/local/include", "/usr/include/x86_64-linux-gnu", "/usr/include"];
    arguments.extend(others.map(|it| format!("-idirafter{it}")));
    arguments
}

/// A warning for each of the user's `clang-args` that clang takes, and then applies to host code alone.
pub(super) fn ignored(clang_args: &[String]) -> impl Iterator<Item = Diagnostic> {
    const NOT_FOR_KERNELS: [&str; 8] = [
        "-fsanitize=",
        "-fsanitize-coverage",
        "-fprofile-",
        "-fcoverage-",
        "--coverage",
        "-fxray-",
        "-fstack-protector",
        "-pg",
    ];
    let ignored =
        clang_args.iter().filter(|it| NOT_FOR_KERNELS.iter().any(|start| it.starts_with(start)));
    ignored.map(|argument| {
        Diagnostic::warning(format!("`{argument}` has no effect on kernels"))
            .help("take it out of `clang-args`; the cpu target has checks of its own")
    })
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
/// macros. The cpu's back end takes IR for NVIDIA, and AMD's does if the source `needs_nvptx`.
fn of_chip(target: &Target, needs_nvptx: bool) -> Vec<String> {
    match target.chip() {
        Chip::Nvidia(chip) => as_cuda(&chip),
        // It has every builtin that is translated.
        Chip::Cpu => as_cuda(&"sm_89"),
        Chip::Amd(_) if needs_nvptx => as_cuda(&"sm_89"),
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

fn as_cuda(chip: &dyn std::fmt::Display) -> Vec<String> {
    // Every builtin is allowed here, and the back end finds the version that the code needs.
    let newest = PtxVersion::known().map(|version| version.0).max().unwrap_or_default();
    vec![
        "-xcuda".into(),
        "--cuda-path=/dev/null".into(),
        format!("--offload-arch={chip}"),
        format!("--cuda-feature=+ptx{newest}"),
    ]
}

/// Host code is told of no chip, since it serves them all.
fn of_host(
    Request { source, job, member, .. }: &Request<'_>,
    platform: Platform,
    subgroup_size: u32,
) -> Vec<String> {
    let mut arguments = match platform {
        Platform::Hip => of_chip(&job.target, false),
        Platform::Core | Platform::Cuda => as_cuda(&"sm_90"),
    };
    arguments.retain(|it| !it.starts_with("--cuda-feature"));
    arguments.extend([
        format!("--target={}", job.host),
        "-D__GPUKERNEL__".to_owned(),
        format!("-D__GPUKERNEL_MEMBER={}", member.unwrap_or(0)),
        format!("-D__GPUKERNEL_SUBGROUP_SIZE={subgroup_size}"),
    ]);
    if platform == Platform::Core {
        let names: &[_] = if source.language == Language::Hip {
            &["-D__HIP__", "-D__HIPCC__"]
        } else {
            &["-D__CUDACC__"]
        };
        // From this version on, a launch is one call.
        arguments.extend(
            names.iter().chain(&["-Xclang=-target-sdk-version=12.0"]).map(|&it| it.to_owned()),
        );
    }
    let told = job.target.cuda_arch().filter(|_| source.language == Language::Cuda);
    arguments.extend(told.map(|it| format!("-D__GPUKERNEL_CUDA_ARCH={}", it.number())));
    if source.language == Language::Hip && job.target.chip().backend() == Backend::Rocdl {
        arguments.extend(of_amd(subgroup_size));
    }
    arguments
}

fn of_amd(subgroup_size: u32) -> [String; 3] {
    // HIP's headers still read what clang no longer defines.
    let size = |end| format!("-D__AMDGCN_WAVEFRONT_SIZE{end}={subgroup_size}");
    ["-D__HIP_PLATFORM_AMD__".to_owned(), size(""), size("__")]
}

/// Has the macros tell of the source's language and the real chip.
fn macros(language: Language, target: &Target, platform: Platform, needs: Needs) -> Vec<String> {
    let size = target.subgroup_size();
    let mut macros =
        vec!["-D__GPUKERNEL__".to_owned(), format!("-D__GPUKERNEL_SUBGROUP_SIZE={size}")];
    let hip = ["__HIP__", "__HIPCC__", "__HIP_DEVICE_COMPILE__"];
    let is_hip = language == Language::Hip;
    if platform == Platform::Core && !is_hip {
        macros.extend(hip.map(|name| format!("-U{name}")));
        macros.push("-D__CUDACC__".to_owned());
    }
    let as_hip = hip.into_iter().filter(|_| is_hip).map(|name| format!("-D{name}"));
    let not_nvidias = ["-U__CUDA_ARCH__", "-U__NVPTX__", "-U__PTX__"].map(str::to_owned);
    match target.chip() {
        Chip::Nvidia(_) => macros.extend(as_hip),
        Chip::Amd(chip) => {
            if needs.nvptx {
                let (name, (major, ..)) = (chip.processor().replace('-', "_"), chip.version());
                let own = ["AMDGCN", "AMDGPU", &name, &format!("GFX{major}")];
                macros.extend(as_hip.chain(not_nvidias).chain(own.map(|it| format!("-D__{it}__"))));
            }
            macros.extend(of_amd(size).into_iter().filter(|_| is_hip));
        }
        Chip::Cpu => macros.extend(as_hip.chain(not_nvidias).chain(["-D__GPUKERNEL_CPU__".into()])),
    }
    // Sources ask whether it is defined to tell device code from host code, and compare it to learn
    // of NVIDIA's features.
    if (language, platform) == (Language::Cuda, Platform::Core) {
        // The open libraries work only for a real chip, which must be the one that host code is told of.
        let least = if needs.libraries { 500 } else { 1 };
        let number = target.cuda_arch().map_or(least, |it| 10 * u32::from(it.number()));
        macros.push(format!("-D__CUDA_ARCH__={number}"));
        if number > 1 {
            macros
                .extend(["-U__CUDA_ARCH_LIST__".into(), format!("-D__CUDA_ARCH_LIST__={number}")]);
        }
    }
    macros
}

fn of_platform(platform: Platform) -> &'static [&'static str] {
    match platform {
        Platform::Core => &[
            "-D__GPUKERNEL_CORE",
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
