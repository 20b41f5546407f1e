//! Times kernels on the CPU against the same loops in Rust and the same kernels under PoCL, each on
//! all cores. Arguments choose kernels by name.

mod loops;
mod pocl;

mod kernels {
    gpukernel::include_kernels!();
}

use std::time::{Duration, Instant};

use gpukernel::{Argument, Device, Launch, LoadedModule};

use crate::loops::Loop;
use crate::pocl::Pocl;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const ROUNDS: usize = 31;

/// The place of the module with race checks, and its rounds, each of which can take many seconds.
const RACES: usize = 2;
const RACE_ROUNDS: usize = 3;

/// A kernel that makes `results` numbers of a matrix with `n` columns.
struct Case {
    name: &'static str,
    rust: Loop,
    rows: usize,
    n: usize,
    results: usize,
    grid: [usize; 3],
    block: [usize; 3],
}

fn cases() -> [Case; 6] {
    let by_row = |name, rust: Loop, rows: usize, n: usize| Case {
        name,
        rust,
        rows,
        n,
        results: rows * n,
        grid: [rows, 1, 1],
        block: [256, 1, 1],
    };
    [
        Case { grid: [4096, 1, 1], ..by_row("scale", loops::scale, 1, 1 << 20) },
        Case { grid: [16, 16, 1], block: [16, 16, 1], ..by_row("matmul", loops::matmul, 256, 256) },
        Case { results: 512, ..by_row("reduction", loops::reduction, 512, 4096) },
        by_row("scan", loops::scan, 4096, 256),
        by_row("softmax", loops::softmax, 512, 4096),
        by_row("rmsnorm", loops::rmsnorm, 512, 4096),
    ]
}

fn main() -> Result<()> {
    let (device, pocl, names) =
        (Device::cpu()?, Pocl::open()?, Vec::from_iter(std::env::args().skip(1)));
    let modules = [&kernels::unchecked::MODULE, &kernels::bounds::MODULE, &kernels::races::MODULE];
    let modules =
        modules.into_iter().map(|it| it.load(&device)).collect::<gpukernel::Result<Vec<_>>>()?;
    println!("{device}; {}", pocl.name);
    println!("Medians of {ROUNDS} rounds, taking turns; of {RACE_ROUNDS} with race checks.\n");
    println!(
        "| Kernel | Time | Over Rust's | Over PoCL's | With bounds checks | With race checks too |"
    );
    println!("|---|---|---|---|---|---|");
    for case in
        cases().iter().filter(|case| names.is_empty() || names.iter().any(|it| it == case.name))
    {
        let [unchecked, bounds, races, rust, theirs] = measure(case, &modules, &pocl)?;
        let ratios =
            [(unchecked, rust), (unchecked, theirs), (bounds, unchecked), (races, unchecked)];
        let ratios = ratios.map(|(a, b)| format!("{:.2}", a.div_duration_f64(b))).join(" | ");
        println!("| {}, {} × {} | {unchecked:.2?} | {ratios} |", case.name, case.rows, case.n);
    }
    Ok(())
}

/// The times of each module, of Rust and of PoCL, which must all give the same.
fn measure(case: &Case, modules: &[LoadedModule], pocl: &Pocl) -> Result<[Duration; 5]> {
    let values: Vec<_> = (0..case.rows * case.n).map(|at| (at % 7) as f32).collect();
    let (device, n, theirs) = (modules[0].device(), case.n as i32, pocl.prepare(case, &values)?);
    let (x, mut expected) = (device.upload(&values)?, vec![0.0; case.results]);
    let mut outputs = modules
        .iter()
        .map(|_| device.zeros::<f32>(case.results))
        .collect::<gpukernel::Result<Vec<_>>>()?;
    let mut times: [Vec<Duration>; 5] = Default::default();
    for round in 0..ROUNDS {
        for (index, times) in times.iter_mut().enumerate() {
            if index == RACES && round >= RACE_ROUNDS {
                continue;
            }
            let mut run = || -> Result<()> {
                if let Some(module) = modules.get(index) {
                    let arguments = [
                        Argument::memory(&x),
                        Argument::memory(&mut outputs[index]),
                        Argument::value(&n),
                    ];
                    // SAFETY: these are each kernel's parameters, with the sizes of its case.
                    unsafe {
                        module.launch(case.name, Launch::new(case.grid, case.block), &arguments)
                    }?;
                } else if index == modules.len() {
                    in_parallel(&mut expected, |start, y| (case.rust)(&values, y, case.n, start));
                } else {
                    theirs.run()?;
                }
                Ok(())
            };
            // The first run wakes its threads, and fills the caches.
            run()?;
            let start = Instant::now();
            run()?;
            times.push(start.elapsed());
        }
    }
    for found in outputs.iter().map(|it| Ok(it.download()?)).chain([theirs.results()]) {
        let is_close = |(a, b): (&f32, &f32)| (a - b).abs() <= 1e-4 * b.abs();
        assert!(found?.iter().zip(&expected).all(is_close), "the results of {} differ", case.name);
    }
    Ok(times.map(|mut times| {
        times.sort_unstable();
        times[times.len() / 2]
    }))
}

/// Gives each thread, this one too, one part of `values` with the index of its start.
fn in_parallel(values: &mut [f32], work: impl Fn(usize, &mut [f32]) + Sync) {
    // No row is cut in two.
    let size = values.len().div_ceil(rayon_core::current_num_threads().next_power_of_two());
    let (work, (first, rest)) = (&work, values.split_at_mut(size));
    rayon_core::in_place_scope(|scope| {
        for (index, part) in rest.chunks_mut(size).enumerate() {
            scope.spawn(move |_| work((index + 1) * size, part));
        }
        work(0, first);
    });
}
