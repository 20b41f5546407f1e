//! Kernels on the CPU: how fast they run, and how their compile time grows.

use std::fs;
use std::path::Path;

use super::measure::{Scratch, medians, seconds};
use crate::process::{Result, Run, command, examples};
use crate::setup;

pub(super) fn run(compiler: &Path) -> Result<()> {
    setup::install(&["pocl-opencl-icd", "ocl-icd-opencl-dev"])?;
    println!("In the release profile:\n");
    examples("run --quiet --release --package cpu-benchmark", compiler).run()?;
    println!("\nIn the dev profile, but for Rust's loops:\n");
    let optimised = ["opt-level=3", "debug-assertions=false", "overflow-checks=false"]
        .map(|it| format!("--config=profile.dev.package.cpu-benchmark.{it}"));
    examples("run --quiet --package cpu-benchmark", compiler).args(optimised).run()?;

    let scratch = Scratch::new("cpu")?;
    let time = |length| {
        fs::write(scratch.0.join("chain.cu"), chain(length))?;
        let mut compile =
            command(compiler, "compile chain.cu -q --no-cache --chips cpu --out-dir out");
        seconds(|| compile.current_dir(&scratch.0).run())
    };
    let [short, long] = medians(3, || Ok([time(1000)?, time(10_000)?]))?;
    println!(
        "\n10,000 chained ops compile in {long:.2} s, {:.1}x the time of 1,000.",
        long / short
    );
    Ok(())
}

/// A kernel in which each of `length` operations needs the one before.
fn chain(length: usize) -> String {
    let steps: String =
        (0..length).map(|at| format!("v {}= a;\n", ["+", "*", "-"][at % 3])).collect();
    format!(
        "__global__ void k(float *x, float a) {{ float v = x[threadIdx.x];\n{steps}x[threadIdx.x] = v; }}"
    )
}
