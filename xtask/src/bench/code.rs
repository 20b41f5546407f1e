//! The machine code of the example kernels, from us and from the stock commands, both at level 3.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use super::measure::{Scratch, print_table, vendor_file};
use super::stock::Stock;
use crate::process::{Result, Run, command, llvm_tool, repository};

pub(super) const CHIPS: [&str; 4] = ["sm_80", "sm_90", "gfx942", "gfx1100"];

/// Instructions, registers, parameter bytes and spills, by kernel.
pub(super) type Figures = BTreeMap<String, [u32; 4]>;

pub(super) fn run(compiler: &Path) -> Result<()> {
    let (stock, scratch, ptxas) =
        (Stock::new(compiler)?, Scratch::new("code")?, vendor_file(compiler, "ptxas")?);
    let sources = fs::read_dir(repository().join("examples/demo/kernels"))?;
    let sources = sources.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    let out = scratch.0.join("ours");
    let mut compile = command(compiler, "compile --quiet --no-cache --set opt-level=3 --chips");
    compile.arg(CHIPS.join(",")).args(&sources).arg("--out-dir").arg(&out).run()?;

    let (mut rows, mut totals) = (Vec::new(), Vec::new());
    for chip in CHIPS {
        let is_nvidia = chip.starts_with("sm_");
        let measure = |image: &Path| figures(image, chip, &ptxas);
        let (mut ours, mut theirs) = (Figures::new(), Figures::new());
        for source in &sources {
            let name = format!("{chip}.{}", if is_nvidia { "ptx" } else { "hsaco" });
            ours.extend(measure(&out.join(source.file_stem().unwrap_or_default()).join(&name))?);
            let image = scratch.0.join(name);
            fs::write(
                &image,
                embedded_image(&stock.command(source, chip).read()?)
                    .ok_or("mlir-opt printed no image")?,
            )?;
            theirs.extend(measure(&image)?);
        }
        if !ours.keys().eq(theirs.keys()) {
            return Err(format!("the two sides have different kernels for {chip}").into());
        }

        let row = |kernel: &str, ours: [u32; 4], theirs: [u32; 4]| {
            let [a, b, c, d] = [0, 1, 2, 3].map(|at| format!("{} / {}", ours[at], theirs[at]));
            [chip.to_owned(), kernel.to_owned(), a, b, c, d]
        };
        let sum = |figures: &Figures| {
            [0, 1, 2, 3].map(|at| figures.values().map(|figures| figures[at]).sum())
        };
        rows.extend(ours.iter().map(|(kernel, &figures)| row(kernel, figures, theirs[kernel])));
        totals.push(row(&format!("all {}", ours.len()), sum(&ours), sum(&theirs)));
    }
    println!("Each cell is gpukernel / stock.\n");
    print_table(
        ["Chip", "Kernel", "Instructions", "Registers", "Parameter bytes", "Spills"],
        &[rows, totals].concat(),
    );
    Ok(())
}

/// The bytes of the last string that `mlir-opt` printed.
fn embedded_image(printed: &str) -> Option<Vec<u8>> {
    let mut text = printed.rsplit('"').nth(1)?.bytes();
    let mut bytes = Vec::new();
    while let Some(byte) = text.next() {
        bytes.push(match byte {
            b'\\' => match text.next()? {
                b'\\' => b'\\',
                high => u8::from_str_radix(str::from_utf8(&[high, text.next()?]).ok()?, 16).ok()?,
            },
            plain => plain,
        });
    }
    Some(bytes)
}

/// The number that `text` has just before or just after `label`.
pub(super) fn number(text: &str, label: &str) -> Result<u32> {
    let (before, after) = text.split_once(label).ok_or(format!("no `{label}` in {text}"))?;
    let word = if label.ends_with(':') {
        after.split_whitespace().next()
    } else {
        before.split_whitespace().next_back()
    };
    Ok(word.unwrap_or_default().parse()?)
}

pub(super) fn figures(image: &Path, chip: &str, ptxas: &Path) -> Result<Figures> {
    if chip.starts_with("sm_") { of_ptx(image, chip, ptxas) } else { of_hsaco(image) }
}

fn of_ptx(ptx: &Path, chip: &str, ptxas: &Path) -> Result<Figures> {
    // Each instruction has 16 bytes, which is a line of the dump. Kernels are padded with this one.
    const NOP: &str = " 18790000 00000000 ";
    let (cubin, text) = (ptx.with_extension("cubin"), fs::read_to_string(ptx)?);
    let log = command(ptxas, &format!("--verbose --gpu-name={chip} -o"))
        .args([&cubin, ptx])
        .output()?
        .stderr;
    let log = String::from_utf8(log)?;
    let kernels = log.split("Compiling entry function '").skip(1).map(|entry| {
        let name = entry.split('\'').next().unwrap_or_default();
        let dump = command(llvm_tool("llvm-readelf"), &format!("--hex-dump=.text.{name}"))
            .arg(&cubin)
            .read()?;
        let instructions =
            dump.lines().filter(|line| line.starts_with("0x") && !line.contains(NOP)).count();
        let params = text.lines().filter(|line| {
            line.trim().starts_with(".param") && line.contains(&format!(" {name}_param_"))
        });
        let sizes = params.map(|line| if line.contains("64 ") { 8 } else { 4 });
        let param_bytes = sizes.fold(0, |end: u32, size| end.next_multiple_of(size) + size);
        Ok((
            name.to_owned(),
            [
                instructions as u32,
                number(entry, " registers")?,
                param_bytes,
                number(entry, " bytes spill stores")?,
            ],
        ))
    });
    kernels.collect()
}

fn of_hsaco(hsaco: &Path) -> Result<Figures> {
    let notes = command(llvm_tool("llvm-readelf"), "--notes").arg(hsaco).read()?;
    let kernels = notes.split("\n  - .").skip(1).map(|entry| {
        let symbol = entry.split_whitespace().find_map(|word| word.strip_suffix(".kd"));
        let name = symbol.ok_or("a kernel has no symbol")?;
        let code = command(llvm_tool("llvm-objdump"), &format!("--disassemble-symbols={name}"))
            .arg(hsaco)
            .read()?;
        let mut instructions: Vec<_> = code.lines().filter(|line| line.starts_with('\t')).collect();
        while instructions
            .pop_if(|last| {
                ["s_nop", "s_code_end", "..."].iter().any(|padding| last.contains(padding))
            })
            .is_some()
        {}
        let spills = number(entry, ".vgpr_spill_count:")? + number(entry, ".sgpr_spill_count:")?;
        Ok((
            name.to_owned(),
            [
                instructions.len() as u32,
                number(entry, ".vgpr_count:")?,
                number(entry, ".kernarg_segment_size:")?,
                spills,
            ],
        ))
    });
    kernels.collect()
}
