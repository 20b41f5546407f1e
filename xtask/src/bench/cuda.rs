//! A real crate's CUDA sources, unchanged: a cold build against nvcc's, and checks of what it gave.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::build::{isolate, our_dependency, write_package};
use super::measure::{Scratch, jobs, medians, print_table, run_all, seconds, vendor_file};
use crate::process::{Result, Run, cargo, clear, command, downstream, repository, target_dir};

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

/// The nvcc of the toolkit that `sdk install` takes its files from.
const NVCC_PACKAGES: &str = "cuda-version=12.9 cuda-nvcc-impl cuda-cudart-dev cuda-cccl";

pub(super) fn run(compiler: &Path) -> Result<()> {
    let (nvcc, folder) = (nvcc()?, Scratch::new("cuda")?);
    let (folder, sources) = (&folder.0, fetch(&folder.0.join("fetch"))?);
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

/// The nvcc that `NVCC` names, or else conda-forge's.
fn nvcc() -> Result<PathBuf> {
    if let Some(path) = env::var_os("NVCC") {
        return Ok(path.into());
    }
    let prefix = target_dir().join("nvcc");
    let nvcc = prefix.join("bin/nvcc");
    if !nvcc.exists() {
        eprintln!("Installing nvcc from conda-forge into {}", prefix.display());
        let create = format!("create --quiet --yes --channel conda-forge {NVCC_PACKAGES} --prefix");
        let created = command("micromamba", &create).arg(prefix).run();
        created.map_err(|error| format!("{error}; install micromamba, or set NVCC to an nvcc"))?;
    }
    Ok(nvcc)
}

/// Has Cargo download the crate, through a package in `folder`, and gives its sources.
fn fetch(folder: &Path) -> Result<[PathBuf; MODULES.len()]> {
    write_package(folder, &format!("[dependencies]\n{CRATE} = \"={VERSION}\""), "")?;
    let metadata = cargo("metadata --quiet --format-version=1").current_dir(folder).read()?;
    let end = format!("{CRATE}-{VERSION}/Cargo.toml");
    let manifest = metadata.split('"').find(|text| text.ends_with(&end));
    let manifest = Path::new(manifest.ok_or(format!("Cargo did not fetch {CRATE}"))?);
    Ok(MODULES.map(|module| manifest.with_file_name(format!("src/{module}.cu"))))
}

/// The symbols of the kernels in a PTX file.
fn kernels(ptx: &Path) -> Result<BTreeSet<String>> {
    let text = fs::read_to_string(ptx)?;
    let entries = text.lines().filter_map(|line| line.split_once(".entry ")?.1.split('(').next());
    Ok(entries.map(str::to_owned).collect())
}

fn assemble(ptxas: &Path, ptx: &Path) -> Command {
    let mut ptxas = command(ptxas, &format!("--gpu-name={CHIP} --output-file"));
    ptxas.arg(ptx.with_extension("cubin")).arg(ptx);
    ptxas
}

fn compile_bindings(compiler: &Path, folder: &Path) -> Result<()> {
    let library = "#![deny(warnings)]\npub mod kernels { gpukernel::include_kernels!(); }\n";
    fs::write(folder.join("src/lib.rs"), library)?;
    isolate(&mut downstream("build --quiet", folder), folder)
        .env("GPUKERNEL_COMPILER", compiler)
        .run()
}
