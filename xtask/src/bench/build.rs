//! How long builds take: cold, with nothing or one module changed, and at ten times the size.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::measure::{Scratch, jobs, medians, print_table, run_all, seconds};
use super::stock::Stock;
use crate::process::{Result, Run, cargo, clear, command, downstream, repository};

const MODULES: usize = 48;
const CHIPS: [&str; 4] = ["sm_80", "sm_90", "gfx942", "gfx1100"];
/// As many as the examples have modules, so that each is edited once.
const ROUNDS: usize = 6;

pub(super) fn run(compiler: &Path) -> Result<()> {
    let (usual, large) = (Package::new(compiler, MODULES)?, Package::new(compiler, 10 * MODULES)?);
    let stock = Stock::new(compiler)?;
    let mut edits = 0;
    let [of_stock, cold, unchanged, edited, tenfold] = medians(ROUNDS, || {
        edits += 1;
        eprintln!("Round {edits} of {ROUNDS}");
        Ok([
            usual.stock(&stock)?,
            usual.cold()?,
            usual.build(0)?,
            usual.edit(edits)?,
            large.cold()?,
        ])
    })?;
    let megabytes = large.peak_megabytes()?;
    let script = if usual.script_runs_again()? { "runs" } else { "does not run" };
    let [helper, of_peer] = compile_times()?;

    let times = |ours: f64, peer: f64| format!("{ours:.3} s against {peer:.3} s");
    let share = |part: f64| format!("{:.1}% of the cold time", 100.0 * part / cold);
    let row = |what: &str, result: String, detail: String| [what.to_owned(), result, detail];
    let rows = [
        row(
            "Cold build",
            format!("{:.1}x as fast as stock", of_stock / cold),
            times(cold, of_stock),
        ),
        row("Nothing changed", share(unchanged), times(unchanged, cold)),
        row("One module edited", share(edited), times(edited, cold)),
        row(
            "Ten times the modules",
            format!("{:.1}x the time", tenfold / cold),
            times(tenfold, cold),
        ),
        row("Largest process, at ten times", format!("{megabytes} MB"), String::new()),
        row("`cargo build` again", format!("the build script {script}"), String::new()),
        row(
            "Compiling `gpukernel-build`",
            format!("{:.1}x the peer's time", helper / of_peer),
            times(helper, of_peer),
        ),
    ];
    println!("{MODULES} modules for {}; {} jobs at a time.\n", CHIPS.join(", "), jobs());
    print_table(["Case", "Result", "Medians"], &rows);
    Ok(())
}

/// Writes a package with an empty library, and the checkout's versions of other people's crates.
pub(crate) fn write_package(folder: &Path, tables: &str, script: &str) -> Result<()> {
    let head = "[package]\nname = \"measured\"\nversion = \"0.1.0\"\nedition = \"2024\"";
    fs::create_dir_all(folder.join("src"))?;
    fs::write(folder.join("Cargo.toml"), format!("{head}\n{tables}\n"))?;
    fs::write(folder.join("src/lib.rs"), "")?;
    fs::write(folder.join("build.rs"), format!("fn main() {{ {script} }}\n"))?;
    fs::copy(repository().join("Cargo.lock"), folder.join("Cargo.lock"))?;
    Ok(())
}

pub(crate) fn our_dependency() -> String {
    let path = repository().join("gpukernel-build");
    format!("[build-dependencies]\ngpukernel-build = {{ path = {path:?} }}")
}

/// Runs `command` in a package's `folder`, with a cache there and none of the user's choices.
pub(crate) fn isolate<'c>(command: &'c mut Command, folder: &Path) -> &'c mut Command {
    for name in ["GPUKERNEL_REMOTE_CACHE", "GPUKERNEL_CHIPS", "GPUKERNEL_ONLY"] {
        command.env_remove(name);
    }
    command.current_dir(folder).env("GPUKERNEL_CACHE_DIR", folder.join("cache"))
}

/// A package of renamed copies of the examples' modules, one to a file.
struct Package<'a> {
    compiler: &'a Path,
    folder: Scratch,
    sources: Vec<PathBuf>,
}

impl<'a> Package<'a> {
    fn new(compiler: &'a Path, modules: usize) -> Result<Self> {
        let folder = Scratch::new(&modules.to_string())?;
        let settings = format!("[package.metadata.gpukernel]\ntargets = {CHIPS:?}\nopt-level = 3");
        let tables = format!("{settings}\n{}", our_dependency());
        write_package(&folder.0, &tables, "gpukernel_build::build();")?;
        fs::create_dir(folder.0.join("kernels"))?;

        let examples = repository().join("examples/demo/kernels").read_dir()?;
        let mut examples = examples.map(|it| Ok(it?.path())).collect::<Result<Vec<_>>>()?;
        examples.sort();
        let mut sources = Vec::new();
        for (number, example) in examples.iter().cycle().take(modules).enumerate() {
            let text = fs::read_to_string(example)?;
            let path = folder.0.join(format!("kernels/m{number}.mlir"));
            fs::write(&path, text.replace("gpu.module @", &format!("gpu.module @m{number}_")))?;
            sources.push(path);
        }
        Ok(Self { compiler, folder, sources })
    }

    fn stock(&self, stock: &Stock) -> Result<f64> {
        let out_dir = self.folder.0.join("stock");
        clear(&out_dir)?;
        let pairs = self.sources.iter().flat_map(|source| CHIPS.map(|chip| (source, chip)));
        let commands = pairs.enumerate().map(|(number, (source, chip))| {
            let mut command = stock.command(source, chip);
            command.arg("-o").arg(out_dir.join(number.to_string()));
            command
        });
        let commands = commands.collect();
        seconds(|| run_all(commands))
    }

    /// Times a build, which must compile exactly `expected` modules.
    fn build(&self, expected: usize) -> Result<f64> {
        let mut build = command(self.compiler, "build --quiet --message-format=json --out-dir=out");
        isolate(&mut build, &self.folder.0).arg(format!("--jobs={}", jobs()));
        let mut messages = String::new();
        let taken = seconds(|| build.read().map(|text| messages = text))?;
        if !messages.contains(&format!("\"compiled\":{},", expected * CHIPS.len())) {
            let last = messages.lines().last().unwrap_or_default();
            return Err(format!("{expected} modules should have been compiled: {last}").into());
        }
        Ok(taken)
    }

    fn forget(&self) -> Result<()> {
        ["cache", "out"].iter().try_for_each(|name| clear(&self.folder.0.join(name)))
    }

    fn cold(&self) -> Result<f64> {
        self.forget()?;
        self.build(self.sources.len())
    }

    /// Renames the kernels of one module, a different one each time, and times the build.
    fn edit(&self, number: usize) -> Result<f64> {
        let source = &self.sources[number - 1];
        fs::write(source, fs::read_to_string(source)?.replace("gpu.func @", "gpu.func @edited_"))?;
        self.build(1)
    }

    /// The most memory that the command or any of its workers holds in a cold build.
    fn peak_megabytes(&self) -> Result<u64> {
        self.forget()?;
        let mut time = command("time", "--format=%M --output=kibibytes");
        isolate(&mut time, &self.folder.0)
            .arg(self.compiler)
            .args(["build", "-q", "--out-dir=out"])
            .run()?;
        let kibibytes: u64 = fs::read_to_string(self.folder.0.join("kibibytes"))?.trim().parse()?;
        Ok(kibibytes * 1024 / 1_000_000)
    }

    fn script_runs_again(&self) -> Result<bool> {
        let mut build = downstream("build --quiet --message-format=json", &self.folder.0);
        isolate(&mut build, &self.folder.0).env("GPUKERNEL_COMPILER", self.compiler).read()?;
        // Whenever the script runs, its library is compiled again.
        Ok(build.read()?.contains("\"fresh\":false"))
    }
}

/// The seconds of a first `cargo build`, for an empty build script that depends on our helper, and
/// for one that depends on the crates that such a script would use anyway.
fn compile_times() -> Result<[f64; 2]> {
    let usual = "[build-dependencies]\ncc = '1'\ntoml = '1'\nwalkdir = '2'\nserde_json = '1'";
    let scratch = Scratch::new("compile")?;
    let target = scratch.0.join("target");
    let time = |dependencies: &str| {
        write_package(&scratch.0, dependencies, "")?;
        cargo("fetch --quiet").current_dir(&scratch.0).run()?;
        clear(&target)?;
        let mut build = cargo("build --quiet --offline");
        seconds(|| build.current_dir(&scratch.0).env("CARGO_TARGET_DIR", &target).run())
    };
    medians(3, || Ok([time(&our_dependency())?, time(usual)?]))
}
