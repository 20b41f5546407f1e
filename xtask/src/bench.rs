//! The benchmarks. Each part is one file, which prints a table of ratios to a peer in the same run.

mod build;
mod code;
mod cpu;
mod cuda;
mod launch;
mod measure;
mod registers;
mod rust;
mod stock;

use std::env;
use std::path::{self, Path, PathBuf};

pub(crate) use self::build::{isolate, our_dependency, write_package};
pub(crate) use self::measure::{print_table, run_all, vendor_file};
use crate::install_sdks;
use crate::process::{Result, Run, cargo, target_dir};

/// A part is given an optimised `cargo-gpukernel`.
type Part = fn(&Path) -> Result<()>;

const PARTS: &[(&str, &str, Part)] = &[
    ("build", "Build times, against the stock MLIR commands", build::run),
    ("cuda", "CUDA sources, against nvcc", cuda::run),
    ("code", "Machine code, against the stock MLIR commands'", code::run),
    ("rust", "Kernels in Rust, against the same in CUDA C++", rust::run),
    ("cpu", "Kernels on the CPU, against plain Rust and PoCL", cpu::run),
    ("launch", "A launch on the host, against cudarc's", launch::run),
];

/// Runs the parts in `names`, or all.
pub(crate) fn run(names: &[String]) -> Result<()> {
    if let Some(name) = names.iter().find(|name| PARTS.iter().all(|part| part.0 != *name)) {
        let known: Vec<_> = PARTS.iter().map(|part| part.0).collect();
        return Err(format!("there is no benchmark `{name}`; try {}", known.join(", ")).into());
    }
    let compiler = compiler()?;
    install_sdks(&compiler)?;
    for (name, title, part) in PARTS {
        if names.is_empty() || names.iter().any(|it| it == name) {
            println!("\n## {title}\n");
            part(&compiler)?;
        }
    }
    Ok(())
}

/// The checkout's command, unless a variable names another to measure.
pub(crate) fn compiler() -> Result<PathBuf> {
    if let Some(path) = env::var_os("GPUKERNEL_BENCH_COMPILER") {
        return Ok(path::absolute(path)?);
    }
    cargo("build --release --package cargo-gpukernel").run()?;
    Ok(target_dir().join("release/cargo-gpukernel"))
}
