//! The examples in Rust: their machine code against the same kernels' in CUDA C++, and what an edit
//! costs.

use std::fs;
use std::path::Path;

use super::build::isolate;
use super::code::{CHIPS, Figures, figures};
use super::measure::{Scratch, medians, print_table, seconds, vendor_file};
use crate::process::{Result, Run, cargo, command, repository};

const ROUNDS: usize = 7;

pub(super) fn run(compiler: &Path) -> Result<()> {
    let (scratch, examples) = (Scratch::new("rust")?, repository().join("examples"));
    let (folder, ptxas) = (&scratch.0, vendor_file(compiler, "ptxas")?);
    cargo("fetch --quiet").current_dir(&examples).run()?;
    let mut build = command(
        compiler,
        "build --quiet --only nvvm,rocdl -p rust-kernels -p path-tracer --out-dir",
    );
    isolate(&mut build, folder).arg(folder.join("rust")).current_dir(&examples).run()?;
    let twins = ["algorithms.cu", "tracer.cu"]
        .map(|name| repository().join("xtask/src/bench/twins").join(name));
    let mut compile = command(compiler, "compile --quiet --out-dir cuda/twins --chips");
    isolate(&mut compile, folder).arg(CHIPS.join(",")).args(twins).run()?;

    let of = |language: &str, chip: &str| -> Result<Figures> {
        let images = command("find", &format!(". -name {chip}.ptx -o -name {chip}.hsaco"))
            .current_dir(folder.join(language))
            .read()?;
        let each =
            images.lines().map(|image| figures(&folder.join(language).join(image), chip, &ptxas));
        Ok(each.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    };
    let mut rows = Vec::new();
    for chip in CHIPS {
        let (rust, cuda) = (of("rust", chip)?, of("cuda", chip)?);
        if !rust.keys().eq(cuda.keys()) {
            return Err(format!("the two sides have different kernels for {chip}").into());
        }
        rows.extend(rust.iter().zip(cuda.values()).map(|((kernel, rust), cuda)| {
            let [instructions, registers] = [0, 1].map(|at| {
                format!(
                    "{:.2} ({} / {})",
                    f64::from(rust[at]) / f64::from(cuda[at]),
                    rust[at],
                    cuda[at]
                )
            });
            [kernel.clone(), chip.to_owned(), instructions, registers]
        }));
    }
    rows.sort_by(|a, b| a[0].cmp(&b[0]));
    println!("Each cell is Rust / CUDA C++.\n");
    print_table(["Kernel", "Chip", "Instructions", "Registers"], &rows);
    edit(compiler, folder)
}

/// Times builds of a copy of `rust-kernels`, after edits of one kernel.
fn edit(compiler: &Path, folder: &Path) -> Result<()> {
    let original = repository().join("examples/rust-kernels");
    command("cp", "--recursive").arg(original.join("src")).arg(folder).run()?;
    fs::copy(repository().join("examples/Cargo.lock"), folder.join("Cargo.lock"))?;
    let manifest = fs::read_to_string(original.join("Cargo.toml"))?;
    let settings = manifest
        .split("\n\n")
        .find(|table| table.starts_with("[package.metadata"))
        .unwrap_or_default();
    let device =
        format!("gpukernel-device = {{ path = {:?} }}", repository().join("gpukernel-device"));
    let head = "[package]\nname = \"rust-kernels\"\nedition = \"2024\"";
    fs::write(
        folder.join("Cargo.toml"),
        format!("{head}\n{settings}\n[dependencies]\n{device}\n"),
    )?;

    let build = || isolate(&mut command(compiler, "build --quiet --out-dir out"), folder).run();
    build()?;
    let (blas, mut round) = (folder.join("src/blas.rs"), 0);
    let text = fs::read_to_string(&blas)?;
    let [unchanged, edited] = medians(ROUNDS, || {
        round += 1;
        let unchanged = seconds(build)?;
        fs::write(&blas, text.replace("*c = sum;", &format!("*c = sum + {round}.0;")))?;
        Ok([unchanged, seconds(build)?])
    })?;
    println!(
        "\nFor five targets, a build takes {edited:.2} s after an edit of `matmul`, and {unchanged:.2} s after none."
    );
    Ok(())
}
