//! Timing, and what else the parts share.

use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::sync::Mutex;
use std::time::Instant;
use std::{env, fs, thread};

use crate::process::{Result, Run, clear, command};

/// The seconds that `work` takes.
pub(super) fn seconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let started = Instant::now();
    work()?;
    Ok(started.elapsed().as_secs_f64())
}

/// The median of each figure over `rounds`. A round takes every figure once, so that a slow spell
/// of the machine falls on all alike.
pub(super) fn medians<const N: usize>(
    rounds: usize,
    mut round: impl FnMut() -> Result<[f64; N]>,
) -> Result<[f64; N]> {
    let mut samples = (0..rounds).map(|_| round()).collect::<Result<Vec<_>>>()?;
    Ok(std::array::from_fn(|figure| {
        samples.sort_by(|a, b| a[figure].total_cmp(&b[figure]));
        samples[rounds / 2][figure].midpoint(samples[(rounds - 1) / 2][figure])
    }))
}

/// How many jobs each side runs at a time.
pub(super) fn jobs() -> usize {
    thread::available_parallelism().map_or(1, Into::into)
}

/// Runs `commands`, [`jobs`] at a time.
pub(crate) fn run_all(commands: Vec<Command>) -> Result<()> {
    let queue = Mutex::new(commands.into_iter());
    let next = || queue.lock().ok()?.next();
    let lane = || std::iter::from_fn(next).try_for_each(|mut command| command.run());
    thread::scope(|scope| {
        let lanes: Vec<_> = (0..jobs()).map(|_| scope.spawn(lane)).collect();
        lanes.into_iter().try_for_each(|lane| lane.join().expect("a lane only runs programs"))
    })
}

/// Prints a table in Markdown.
pub(crate) fn print_table<const N: usize>(header: [&str; N], rows: &[[String; N]]) {
    println!("| {} |\n|{}", header.join(" | "), "---|".repeat(N));
    rows.iter().for_each(|row| println!("| {} |", row.join(" | ")));
}

/// The vendor file that `compiler` uses, such as `ptxas`, `libdevice` or `ocml`.
pub(crate) fn vendor_file(compiler: &Path, name: &str) -> Result<PathBuf> {
    let found = command(compiler, "doctor").read()?;
    let paths = found.lines().filter_map(|line| line.strip_prefix(name)).map(str::trim);
    paths.map(PathBuf::from).find(|path| path.is_file()).ok_or(format!("{name} is missing").into())
}

/// An empty folder outside the checkout, removed on drop.
pub(super) struct Scratch(pub(super) PathBuf);

impl Scratch {
    pub(super) fn new(name: &str) -> Result<Self> {
        let folder = env::temp_dir().join(format!("gpukernel-bench-{name}-{}", process::id()));
        clear(&folder)?;
        Ok(Self(folder))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}
