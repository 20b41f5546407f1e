//! Registers, spills and size of kernels against nvcc's, as `ptxas` gives them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::code::number;
use super::measure::{print_table, run_all, vendor_file};
use crate::nvidia::assemble;
use crate::process::Result;

/// A kernel that takes more than this many times nvcc's registers is named.
const NOTABLE: f64 = 1.25;

/// Each figure is ours, and then nvcc's.
#[derive(Default)]
pub(super) struct Comparison {
    registers: BTreeMap<String, [u32; 2]>,
    spill_bytes: [u32; 2],
    cubin_bytes: [u64; 2],
}

/// Assembles each pair of PTX files, which must have the same kernels.
pub(super) fn compare(compiler: &Path, pairs: &[[PathBuf; 2]]) -> Result<Comparison> {
    let ptxas = vendor_file(compiler, "ptxas")?;
    let commands = pairs.iter().flatten().map(|ptx| {
        let mut ptxas = assemble(&ptxas, ptx);
        ptxas.arg("--verbose").stderr(File::create(ptx.with_extension("log"))?);
        Ok(ptxas)
    });
    run_all(commands.collect::<Result<_>>()?)?;

    let mut all = Comparison::default();
    let sides = pairs.iter().flat_map(|it| [(0, &it[0], &it[1]), (1, &it[1], &it[1])]);
    for (side, ptx, file) in sides {
        all.cubin_bytes[side] += ptx.with_extension("cubin").metadata()?.len();
        let log = fs::read_to_string(ptx.with_extension("log"))?;
        for entry in log.split("Compiling entry function '").skip(1) {
            let kernel = entry.split('\'').next().unwrap_or_default();
            let name = format!("{}::{kernel}", file.file_stem().unwrap_or_default().display());
            all.registers.entry(name).or_default()[side] = number(entry, " registers")?;
            all.spill_bytes[side] += number(entry, " bytes spill stores")?;
        }
    }
    match all.registers.iter().find(|it| it.1.contains(&0)) {
        Some((kernel, _)) => Err(format!("only one of the compilers has `{kernel}`").into()),
        None => Ok(all),
    }
}

pub(super) fn print(crates: &[(&str, Comparison)]) {
    let mut notable = Vec::new();
    let rows = crates.iter().map(|(name, Comparison { registers, spill_bytes, cubin_bytes })| {
        let over = registers.iter().filter(|(_, it)| f64::from(it[0]) > NOTABLE * f64::from(it[1]));
        let sum = |side: usize| registers.values().map(|it| f64::from(it[side])).sum::<f64>();
        notable.extend(over.clone());
        [
            format!("`{name}`"),
            registers.len().to_string(),
            format!("{:.2}", sum(0) / sum(1)),
            over.count().to_string(),
            format!("{} / {}", spill_bytes[0], spill_bytes[1]),
            format!("{:.2}", cubin_bytes[0] as f64 / cubin_bytes[1] as f64),
        ]
    });
    let over = format!("Kernels with over {NOTABLE}x");
    let header = ["Crate", "Kernels", "Registers", &over, "Bytes of spills", "Size of cubins"];
    print_table(header, &Vec::from_iter(rows));
    println!();
    for (kernel, [ours, theirs]) in notable {
        println!("- `{kernel}` has {ours} registers against {theirs}.");
    }
}
