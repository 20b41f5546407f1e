//! A real crate's CUDA sources, unchanged: builds and rebuilds against nvcc's, and what they gave.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};

use super::build::{isolate, our_dependency, write_package};
use super::measure::{Scratch, jobs, medians, print_table, run_all, seconds};
use super::registers;
use crate::nvidia::nvcc;
use crate::process::{Result, Run, clear, command, downstream, repository};
use crate::published::Crate;

/// The sources that the crate builds as PTX.
#[rustfmt::skip]
const MODULES: [&str; 11] = [
    "affine", "binary", "cast", "conv", "fill", "indexing", "quantized", "reduce", "sort",
    "ternary", "unary",
];

/// Those of middling size.
const SEVEN: [&str; 7] = ["affine", "cast", "conv", "indexing", "reduce", "ternary", "unary"];

const LARGEST: &str = "quantized";

const NEW_KERNEL: &str = "
extern \"C\" __global__ void scale(float *x, float by, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) x[i] *= by;
}\n";

const ROUNDS: usize = 3;

struct Bench<'a> {
    compiler: &'a Path,
    nvcc: PathBuf,
    folder: &'a Path,
    flags: &'a str,
}

pub(super) fn run(compiler: &Path) -> Result<()> {
    let (scratch, candle) = (Scratch::new("cuda")?, Crate::named("candle-kernels")?);
    let bench = Bench { compiler, nvcc: nvcc()?, folder: &scratch.0, flags: candle.flags };
    candle.copy_to(&scratch.0.join("crate"))?;
    println!("{} {} at level 3; {} jobs at a time.\n", candle.name, candle.version, jobs());

    let [seven, all] = [(&SEVEN[..], "sm_86"), (&MODULES, "sm_80")].map(|(modules, chip)| {
        medians(ROUNDS, || Ok([bench.theirs(modules, chip)?, bench.cold(modules, chip)?]))
    });
    let as_fast = |[theirs, ours]: [f64; 2]| {
        [
            format!("{:.2}x as fast as nvcc", theirs / ours),
            format!("{ours:.2} s against {theirs:.2} s"),
        ]
    };
    let row = |case: &str, [result, times]: [String; 2]| [case.to_owned(), result, times];
    let mut rows = vec![
        row("All 11 files, cold", as_fast(all?)),
        row("Seven of them, cold, for sm_86", as_fast(seven?)),
    ];
    let pair = |it: &str| [format!("out/{it}/sm_80.ptx"), format!("nvcc/{it}.ptx")];
    let of_candle = MODULES.map(|it| pair(it).map(|path| scratch.0.join(path)));
    let code = registers::compare(compiler, &of_candle)?;

    let [theirs, cold, after_comment, after_kernel] = medians(ROUNDS, || bench.edits())?;
    rows.push(row("`quantized.cu` alone, cold", as_fast([theirs, cold])));
    for (case, ours) in [("a comment", after_comment), ("a kernel", after_kernel)] {
        let share = format!("{:.1}% of nvcc's time", 100.0 * ours / theirs);
        rows.push(row(&format!("The same after adding {case}"), [share, format!("{ours:.2} s")]));
    }
    print_table(["Case", "Result", "Times"], &rows);

    println!("\nEach other file alone, over nvcc's time.\n");
    let others = MODULES.into_iter().filter(|&it| it != LARGEST).map(|it| bench.alone(it));
    let others = others.collect::<Result<Vec<_>>>()?;
    print_table(["File", "nvcc", "With an empty cache", "With only the headers kept"], &others);

    println!("\nWhat ptxas makes of each side's PTX for sm_80, as gpukernel / nvcc.\n");
    registers::print(&[(candle.name, code), ("dfdx", bench.second_crate()?)]);
    bench.compile_bindings()
}

impl Bench<'_> {
    fn source(&self, module: &str) -> PathBuf {
        self.folder.join(format!("crate/src/{module}.cu"))
    }

    /// nvcc gets its best order: the largest source first.
    fn theirs(&self, modules: &[&str], chip: &str) -> Result<f64> {
        fs::create_dir_all(self.folder.join("nvcc"))?;
        let mut order = modules.to_vec();
        order.sort_by_key(|it| Reverse(self.source(it).metadata().map_or(0, |it| it.len())));
        let commands = order.into_iter().map(|module| {
            let mut nvcc = command(&self.nvcc, &format!("-ptx -w {} -arch={chip} -o", self.flags));
            nvcc.arg(self.folder.join(format!("nvcc/{module}.ptx"))).arg(self.source(module));
            nvcc
        });
        seconds(|| run_all(commands.collect()))
    }

    fn ours(&self, modules: &[&str], chip: &str) -> Result<f64> {
        let arguments = format!("compile --quiet --chips={chip} --set=opt-level=3 --out-dir=out");
        let mut compile = command(self.compiler, &format!("{arguments} --jobs={}", jobs()));
        compile.args(modules.iter().map(|it| self.source(it)));
        seconds(|| isolate(&mut compile, self.folder).run())
    }

    fn cold(&self, modules: &[&str], chip: &str) -> Result<f64> {
        ["cache", "out"].iter().try_for_each(|name| clear(&self.folder.join(name)))?;
        self.ours(modules, chip)
    }

    /// nvcc's time for the largest file, and ours: cold, and after each of two edits at its top.
    fn edits(&self) -> Result<[f64; 4]> {
        let (path, own) = (self.source(LARGEST), &[LARGEST]);
        let text = fs::read_to_string(&path)?;
        let (theirs, cold) = (self.theirs(own, "sm_80")?, self.cold(own, "sm_80")?);
        fs::write(&path, format!("// A comment.\n{text}"))?;
        let after_comment = self.ours(own, "sm_80")?;
        fs::write(&path, text.replacen("\n\nextern ", &format!("\n{NEW_KERNEL}\nextern "), 1))?;
        let after_kernel = self.ours(own, "sm_80")?;
        fs::write(path, text)?;
        Ok([theirs, cold, after_comment, after_kernel])
    }

    fn alone(&self, module: &str) -> Result<[String; 4]> {
        let [theirs, cold, kept] = medians(ROUNDS, || {
            let [theirs, cold] = [self.theirs(&[module], "sm_80")?, self.cold(&[module], "sm_80")?];
            clear(&self.folder.join("cache/gpukernel-entries"))?;
            Ok([theirs, cold, self.ours(&[module], "sm_80")?])
        })?;
        let over = |ours: f64| format!("{:.2}", ours / theirs);
        Ok([format!("`{module}.cu`"), format!("{theirs:.2} s"), over(cold), over(kept)])
    }

    /// The code of a crate that nothing was tuned on.
    fn second_crate(&self) -> Result<registers::Comparison> {
        let pairs = Crate::named("dfdx")?.build_beside(self.compiler, &self.nvcc)?;
        registers::compare(self.compiler, &pairs)
    }

    fn compile_bindings(&self) -> Result<()> {
        let sources = MODULES.map(|it| self.source(it));
        let run_time = format!("gpukernel = {{ path = {:?} }}", repository().join("gpukernel"));
        let tables = format!(
            "[package.metadata.gpukernel]\nsources = {sources:?}\ntargets = ['sm_80']\n\
             [dependencies]\n{run_time}\n{}",
            our_dependency()
        );
        write_package(self.folder, &tables, "gpukernel_build::build();")?;
        let library = "#![deny(warnings)]\npub mod kernels { gpukernel::include_kernels!(); }\n";
        fs::write(self.folder.join("src/lib.rs"), library)?;
        isolate(&mut downstream("build --quiet", self.folder), self.folder)
            .env("GPUKERNEL_COMPILER", self.compiler)
            .run()
    }
}
