//! Generates PTX at the lowest version that the chip and the code need, since each version shuts
//! out the drivers before it.

use std::collections::HashMap;

use gpukernel_model::{Diagnostic, Location, NvidiaChip, PtxVersion};

use super::instructions;
use crate::Outcome;
use crate::back::{Build, blame};
use crate::llvm::{Machine, Output, Unit};

pub(super) fn generate(
    build: &Build<'_>,
    unit: Unit<'_>,
    chip: NvidiaChip,
) -> Outcome<(PtxVersion, String)> {
    let stated = build.target().stated_ptx();
    let least = build.kernels().iter().fold(chip.min_ptx(), |least, kernel| {
        let for_params = if kernel.param_bytes() > 4096 { 81 } else { 0 };
        let for_clusters = if kernel.bounds.blocks_are_clusters { 90 } else { 0 };
        least.max(PtxVersion(for_params.max(for_clusters)))
    });
    let first = stated.unwrap_or(least).max(least);

    let (generated, text) = if build.may_abort {
        lowest_that_selects(build, &unit, first)?
    } else {
        let other = (first != stated.unwrap_or(chip.min_ptx()))
            .then(|| machine(build, first))
            .transpose()?;
        let text = other.as_ref().unwrap_or(build.machine).emit(unit, Output::Assembly);
        (first, text.map_err(|error| build.failure(&error))?)
    };
    let text = String::from_utf8_lossy(&text);

    // LLVM does not look into inline assembly, which is how MLIR writes many of its NVVM ops.
    let mut needed = generated;
    for (line, instruction, requirement) in instructions::requirements(&text, chip) {
        if !requirement.allows(chip) {
            let error = build.unsupported_at(locate(build, &text, line), instruction);
            return Err(error
                .note(format!("`{instruction}` needs {}", requirement.chips()))
                .into());
        }
        needed = needed.max(requirement.ptx);
    }
    if let Some(stated) = stated.filter(|&stated| stated < needed) {
        let error = Diagnostic::error(format!(
            "the module `{}` needs PTX {needed} on {chip}, but `target-features` asks for {stated}",
            build.program.name
        ));
        return Err(error.help(format!("use `+ptx{}`, or leave the version out", needed.0)).into());
    }
    Ok((needed, text.replacen(&format!(".version {generated}"), &format!(".version {needed}"), 1)))
}

fn machine(build: &Build<'_>, version: PtxVersion) -> Outcome<Machine> {
    Machine::new(build.target(), &build.job.host, Some(version))
}

/// Finds the lowest version from `first` on at which LLVM can select every instruction.
fn lowest_that_selects(
    build: &Build<'_>,
    unit: &Unit<'_>,
    first: PtxVersion,
) -> Outcome<(PtxVersion, Vec<u8>)> {
    let attempt =
        |version| Outcome::Ok(blame::emit_copy(&machine(build, version)?, unit, Output::Assembly));
    let error = match attempt(first)? {
        Ok(text) => return Ok((first, text)),
        Err(error) => error,
    };
    // Not a bisection: a few chips lose intrinsics in the version that renames them.
    let later: Vec<_> = PtxVersion::known().filter(|&version| version > first).collect();
    for &version in &later {
        if let Ok(text) = attempt(version)? {
            return Ok((version, text));
        }
    }
    let last = machine(build, later.last().copied().unwrap_or(first))?;
    Err(blame::explain(build, &last, unit, &error))
}

/// The source position of a line of PTX, counted from 0, if the PTX has line tables.
pub(super) fn locate(build: &Build<'_>, ptx: &str, line: usize) -> Option<Location> {
    let operands = |line: &'_ str, directive: &str| {
        line.trim().strip_prefix(directive).map(|rest| rest.trim().to_owned())
    };
    let files: HashMap<_, _> = ptx
        .lines()
        .filter_map(|line| {
            let rest = operands(line, ".file")?;
            let (number, name) = rest.split_once(char::is_whitespace)?;
            Some((number.to_owned(), name.split('"').nth(1)?.to_owned()))
        })
        .collect();
    let position = ptx.lines().take(line).filter_map(|line| operands(line, ".loc\t")).last()?;
    let mut fields = position.split([' ', ',']);
    let file = files.get(fields.next()?)?;
    let (line, column) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
    (line != 0).then(|| build.source.location(file, line, column))
}
