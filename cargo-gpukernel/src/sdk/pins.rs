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

impl Pin {
    /// With its version and its build.
    pub(super) fn name(&self) -> &'static str {
        self.file.trim_end_matches(".conda")
    }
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

/// clang of our LLVM's release, the libraries that it runs on, and the headers of GCC 12 and glibc
/// 2.28. Host code that is compiled with those links on any system that is as recent as Ubuntu 22.04.
pub(super) const CLANG: [Pin; 13] = [
    Pin {
        subdir: Subdir::Linux64,
        file: "clang-22-22.1.5-default_h99862b1_1.conda",
        sha256: "6fea7d67429866945f56bcaa9a7e640430deb2484645519a7ff027cce703de0c",
        bytes: 835_079,
        keep: &["bin/clang-22", "lib/clang/22/include"],
    },
    Pin {
        subdir: Subdir::Linux64,
        file: "libclang-cpp22.1-22.1.5-default_h99862b1_1.conda",
        sha256: "20319f075f7dc77270ec9a1696c5264b4ea06788105a1dd592a37bf0d544bfc7",
        bytes: 21_678_235,
        keep: &["lib"],
    },
    Pin {
        subdir: Subdir::Linux64,
        file: "libllvm22-22.1.8-h474f4eb_3.conda",
        sha256: "135b8b9bfed6a20cdbda657ddb4584d483203eb0e4c29e448a60d4bcc762f391",
        bytes: 44_629_067,
        keep: &["lib/libLLVM.so.22.1"],
    },
    Pin {
        subdir: Subdir::Linux64,
        file: "libstdcxx-16.2.0-h934c35e_7.conda",
        sha256: "fa7018298629fc429971fffd6ecba3d27a7b02e4e890d6a93ea01ffebe8cb745",
        bytes: 6_615_436,
        keep: &["lib"],
    },
    Pin {
        subdir: Subdir::Linux64,
        file: "libgcc-16.2.0-ha9f2e26_7.conda",
        sha256: "e031634c3a928f9594eba868bc46ef5230d6571a364a0c63215b06c4563bfcea",
        bytes: 1_058_444,
        keep: &["lib/libgcc_s.so.1"],
    },
    Pin {
        subdir: Subdir::Linux64,
        file: "libzlib-1.3.2-h25fd6f3_3.conda",
        sha256: "eb8a0db0aa570124f7d2a93d7c7f596e3390df5e047818d873baad32985fc736",
        bytes: 63_713,
        keep: &["lib"],
    },
    Pin {
        subdir: Subdir::Linux64,
        file: "zstd-1.5.7-hb78ec9c_7.conda",
        sha256: "47d682b9f6d6ec9eb1a6e6c3e75ea6273e899e78fb7fc59f81d39745009fbc60",
        bytes: 601_301,
        keep: &["lib"],
    },
    Pin {
        subdir: Subdir::Linux64,
        file: "libxml2-16-2.15.4-hf3af7cc_1.conda",
        sha256: "d1906463070c21f3215cd5de93164f31c44d5bac6ae9b5d8f5adf42b1e304039",
        bytes: 569_062,
        keep: &["lib"],
    },
    Pin {
        subdir: Subdir::Linux64,
        file: "libiconv-1.18-h0cb94f2_3.conda",
        sha256: "f943117edb9cd4d9c61cc972eee5a34291dc55ea7a6e9e38da104995841cbcb6",
        bytes: 789_471,
        keep: &["lib"],
    },
    Pin {
        subdir: Subdir::Linux64,
        file: "icu-78.3-py310h44b86e0_2.conda",
        sha256: "9f07834f0c546ab14d885ce0366285f61f44e326c0edd1fc63b8294e113ae432",
        bytes: 14_459_115,
        keep: &[
            "lib/libicuuc.so.78",
            "lib/libicuuc.so.78.3",
            "lib/libicudata.so.78",
            "lib/libicudata.so.78.3",
        ],
    },
    Pin {
        subdir: Subdir::NoArch,
        file: "libstdcxx-devel_linux-64-12.4.0-h1762d19_102.conda",
        sha256: "5e86d884d6877ce428d90a484cdc66d5968bf81dc189393239c43fe9b831da7d",
        bytes: 11_883_113,
        keep: &["lib/gcc/x86_64-conda-linux-gnu/12.4.0/include"],
    },
    Pin {
        subdir: Subdir::NoArch,
        file: "sysroot_linux-64-2.28-h4ee821c_9.conda",
        sha256: "c47299fe37aebb0fcf674b3be588e67e4afb86225be4b0d452c7eb75c086b851",
        bytes: 24_008_591,
        keep: &["x86_64-conda-linux-gnu/sysroot/usr/include"],
    },
    Pin {
        subdir: Subdir::NoArch,
        file: "kernel-headers_linux-64-4.18.0-he073ed8_9.conda",
        sha256: "41557eeadf641de6aeae49486cef30d02a6912d8da98585d687894afd65b356a",
        bytes: 1_278_712,
        keep: &["x86_64-conda-linux-gnu/sysroot/usr/include"],
    },
];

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
