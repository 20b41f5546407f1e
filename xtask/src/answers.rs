//! Runs kernels of published crates on the cpu under every check, and compares their results with
//! those of code for the CPU. The tests are in `xtask/answers`.

use std::fs;

use crate::bench::{self, isolate, our_dependency, write_package};
use crate::process::{Result, Run, downstream, repository, target_dir};
use crate::published::Crate;

/// The kernels take the branches that an Ampere card gets.
const SETTINGS: &str = "
[package.metadata.gpukernel]
targets = ['cpu']
cuda-arch = 'sm_80'
race-checks = true
sources = [
    'candle-kernels/src/unary.cu',
    'candle-kernels/src/reduce.cu',
    'candle-kernels/src/sort.cu',
    'candle-kernels/src/quantized.cu',
    'mistralrs-paged-attn/src/cuda/reshape_and_cache_kernel.cu',
    'mistralrs-paged-attn/src/cuda/pagedattention_v1_f16.cu',
    'mistralrs-quant/kernels/marlin/marlin_repack.cu',
    'mistralrs-quant/kernels/marlin/marlin_matmul_f16.cu',
]
modules = [{ path = 'mistralrs-*/**', host-code = true, fast-math = true }]

[profile.dev.package.gpukernel]
opt-level = 3
";

pub(crate) fn run(args: &[String]) -> Result<()> {
    let compiler = bench::compiler()?;
    crate::install_sdks(&compiler)?;
    let folder = &target_dir().join("answers");
    for name in ["candle-kernels", "mistralrs-paged-attn", "mistralrs-quant"] {
        Crate::named(name)?.copy_to(&folder.join(name))?;
    }
    let tables = format!(
        "{SETTINGS}\n[lib]\npath = {:?}\n[dependencies]\ncandle-core = '={}'\n\
         gpukernel = {{ path = {:?} }}\n{}\n[workspace]",
        repository().join("xtask/answers/lib.rs"),
        Crate::named("candle-kernels")?.version,
        repository().join("gpukernel"),
        our_dependency()
    );
    if fs::read_to_string(folder.join("Cargo.toml")).is_ok_and(|it| it.contains(&tables)) {
        eprintln!("Using the package in {}", folder.display());
    } else {
        write_package(folder, &tables, "gpukernel_build::build();")?;
    }
    let mut test = downstream("test --lib", folder);
    isolate(&mut test, folder).env("GPUKERNEL_COMPILER", compiler).args(args).run()
}
