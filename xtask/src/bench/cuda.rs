//! A real crate's CUDA sources, unchanged: a cold build against nvcc's, and checks of what it gave.

use std::cmp::Reverse;
use std::fs;
use std::path::Path;

use super::build::{isolate, our_dependency, write_package};
use super::measure::{Scratch, jobs, medians, print_table, run_all, seconds, vendor_file};
use crate::nvidia::{assemble, fetch, kernels, nvcc};
use crate::process::{Result, Run, clear, command, downstream, repository};

const CRATE: &str = "candle-kernels";
const VERSION: &str = "0.11.1";

/// The sources that the crate builds as PTX.
#[rustfmt::skip]
const MODULES: [&str; 11] = [
    "affine", "binary", "cast", "conv", "fill", "indexing", "quantized", "reduce", "sort",
    "ternary", "unary",
];

const CHIP: &str = "sm_80";
const ROUNDS: usize = 3;

/// What the crate's own build script passes, with its warnings off.
const NVCC_ARGUMENTS: &str = "-ptx -O3 -std=c++17 --expt-relaxed-constexpr -w";

pub(super) fn run(compiler: &Path) -> Result<()> {
    let (nvcc, folder) = (nvcc()?, Scratch::new("cuda")?);
    let (folder, sources) = (&folder.0, fetch(&folder.0.join("fetch"), CRATE, VERSION)?);
    let sources = MODULES.map(|module| sources.join(format!("src/{module}.cu")));
    let settings = format!("sources = {sources:?}\ntargets = [{CHIP:?}]\nopt-level = 3");
    let run_time = format!("gpukernel = {{ path = {:?} }}", repository().join("gpukernel"));
    let tables = format!(
        "[package.metadata.gpukernel]\n{settings}\n[dependencies]\n{run_time}\n{}",
        our_dependency()
    );
    write_package(folder, &tables, "gpukernel_build::build();")?;

    let ours = |module: &str| folder.join(format!("out/measured/{module}/{CHIP}.ptx"));
    let theirs = |module: &str| folder.join(format!("nvcc/{module}.ptx"));
    let [of_nvcc, cold] = medians(ROUNDS, || {
        ["cache", "out", "nvcc"].iter().try_for_each(|name| clear(&folder.join(name)))?;
        // nvcc gets its best order: the largest source first.
        let mut order: Vec<_> = MODULES.iter().zip(&sources).collect();
        order.sort_by_key(|(_, source)| Reverse(source.metadata().map_or(0, |it| it.len())));
        let commands = order.into_iter().map(|(module, source)| {
            let mut nvcc = command(&nvcc, &format!("{NVCC_ARGUMENTS} -arch={CHIP} -o"));
            nvcc.arg(theirs(module)).arg(source);
            nvcc
        });
        let mut build =
            command(compiler, &format!("build --quiet --out-dir=out --jobs={}", jobs()));
        Ok([
            seconds(|| run_all(commands.collect()))?,
            seconds(|| isolate(&mut build, folder).run())?,
        ])
    })?;

    let mut count = 0;
    for module in MODULES {
        let (found, expected) = (kernels(&ours(module))?, kernels(&theirs(module))?);
        if let Some(kernel) = found.symmetric_difference(&expected).next() {
            return Err(format!("only one of the compilers has `{kernel}` in `{module}`").into());
        }
        count += found.len();
    }
    let ptxas = vendor_file(compiler, "ptxas")?;
    run_all(MODULES.map(|module| assemble(&ptxas, &ours(module))).into())?;
    compile_bindings(compiler, folder)?;

    let rows = [
        [
            "Cold build".to_owned(),
            format!("{:.2}x as fast as nvcc", of_nvcc / cold),
            format!("{cold:.1} s against {of_nvcc:.1} s"),
        ],
        [
            "Kernels".to_owned(),
            format!("{count}, the same as nvcc's"),
            "All pass ptxas, and their bindings compile".to_owned(),
        ],
    ];
    println!(
        "{} sources of {CRATE} {VERSION} for {CHIP}; {} jobs at a time.\n",
        MODULES.len(),
        jobs()
    );
    print_table(["Case", "Result", "Detail"], &rows);
    Ok(())
}

fn compile_bindings(compiler: &Path, folder: &Path) -> Result<()> {
    let library = "#![deny(warnings)]\npub mod kernels { gpukernel::include_kernels!(); }\n";
    fs::write(folder.join("src/lib.rs"), library)?;
    isolate(&mut downstream("build --quiet", folder), folder)
        .env("GPUKERNEL_COMPILER", compiler)
        .run()
}
