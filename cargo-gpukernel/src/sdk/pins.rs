//! The packages that `sdk install` fetches.

use rattler_conda_types::Subdir;

/// A package, and the part of it that builds use.
pub(super) struct Pin {
    pub(super) subdir: Subdir,
    pub(super) file: &'static str,
    pub(super) sha256: &'static str,
    pub(super) bytes: u64,
    pub(super) keep: &'static [&'static str],
}

const CUDA_HEADERS: &[&str] = &["targets/x86_64-linux/include"];

pub(super) const CUDA: [Pin; 6] = [
    Pin {
        subdir: Subdir::Linux64,
        file: "cuda-nvcc-tools-12.9.86-he02047a_2.conda",
        sha256: "0e849be7b5e4832ca218ec2c48a9ba3a15a984f629e2e54f38a53f4f57220341",
        bytes: 27_380_012,
        keep: &["bin/ptxas", "bin/fatbinary"],
    },
    Pin {
        subdir: Subdir::Linux64,
        file: "cuda-nvvm-tools-12.9.86-h4bc722e_2.conda",
        sha256: "45f5e881ed0d973132a5475a0b5c066db6e748ef3a831a14dba8374b252e0067",
        bytes: 24_246_736,
        keep: &["nvvm/libdevice"],
    },
    Pin {
        subdir: Subdir::NoArch,
        file: "cuda-cudart-dev_linux-64-12.9.79-h3f2d84a_0.conda",
        sha256: "ffe86ed0144315b276f18020d836c8ef05bf971054cf7c3eb167af92494080d5",
        bytes: 389_140,
        keep: CUDA_HEADERS,
    },
    Pin {
        subdir: Subdir::NoArch,
        file: "cuda-crt-dev_linux-64-12.9.86-ha770c72_2.conda",
        sha256: "e6257534c4b4b6b8a1192f84191c34906ab9968c92680fa09f639e7846a87304",
        bytes: 94_239,
        keep: CUDA_HEADERS,
    },
    Pin {
        subdir: Subdir::NoArch,
        file: "cuda-cccl_linux-64-12.9.27-ha770c72_0.conda",
        sha256: "2ee3b9564ca326226e5cda41d11b251482df8e7c757e333d28ec75213c75d126",
        bytes: 1_150_650,
        keep: CUDA_HEADERS,
    },
    Pin {
        subdir: Subdir::Linux64,
        file: "libcurand-dev-10.3.10.19-h676940d_1.conda",
        sha256: "b506f93e7bea6d0e060f09f4bac6db3f57586084ac309db0d44b3756f5b0bc80",
        bytes: 249_874,
        keep: CUDA_HEADERS,
    },
];

pub(super) const ROCM: [Pin; 1] = [Pin {
    subdir: Subdir::Linux64,
    file: "rocm-device-libs-6.4.3-hc43e286_0.conda",
    sha256: "40ffc06c3bd954d703d98287ef7c9d412684b5cbf6466d012accbed6d9cff1af",
    bytes: 560_187,
    keep: &["lib/amdgcn/bitcode"],
}];

/// A stable release whose LLVM is no later than ours. Its standard library for the host is for
/// macros and build scripts.
pub(super) const RUST: [Pin; 3] = [
    Pin {
        subdir: Subdir::Linux64,
        file: "rust-1.95.0-h53717f1_1.conda",
        sha256: "0f7965acec00e5b35d7b4748ea0da57249ab3db2177d13eb87909c0a142148b5",
        bytes: 182_907_915,
        keep: &[
            "bin/rustc",
            "bin/cargo",
            "lib/libLLVM.so.22.1-rust-1.95.0-stable",
            "lib/librustc_driver-6108105cd7e839cf.so",
            "lib/rustlib/x86_64-unknown-linux-gnu/bin/gcc-ld",
            "lib/rustlib/x86_64-unknown-linux-gnu/bin/rust-lld",
            "lib/rustlib/x86_64-unknown-linux-gnu/bin/rust-objcopy",
        ],
    },
    Pin {
        subdir: Subdir::NoArch,
        file: "rust-src-1.95.0-unix_1.conda",
        sha256: "a7b1e29ef7ed01394b4df8a74dc26a75b51107cad1a9a3140b784ae12e78c97e",
        bytes: 4_555_610,
        keep: &["lib/rustlib/src"],
    },
    Pin {
        subdir: Subdir::NoArch,
        file: "rust-std-x86_64-unknown-linux-gnu-1.95.0-h2c6d0dc_1.conda",
        sha256: "5d2e2b38a6d2a7653afc93706da04a5a14a6de9834cd34c0a2f4d7af619a3bc6",
        bytes: 36_416_714,
        keep: &["lib/rustlib/x86_64-unknown-linux-gnu/lib"],
    },
];
