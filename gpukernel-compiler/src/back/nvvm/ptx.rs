//! Generates PTX at the lowest version that the chip and the code need, since each version shuts
//! out the drivers before it.

use std::collections::HashMap;

use gpukernel_model::{Diagnostic, Location, NvidiaChip, PtxVersion};

use super::ptxas;
use crate::back::{Build, blame};
use crate::interface::SHARED;
use crate::llvm::{Machine, Output, Place, Unit, Value};
use crate::{Outcome, Tool};

pub(super) fn generate(
    build: &mut Build<'_>,
    mut unit: Unit<'_>,
    chip: NvidiaChip,
) -> Outcome<(PtxVersion, String)> {
    let stated = build.target().stated_ptx();
    let least = least_version(build, &unit, chip);
    let first = stated.unwrap_or(least).max(least);

    // An address in shared memory takes one register and not two, as under nvcc.
    let is_short = unit.variables().iter().any(|it| it.ty().address_space() == Some(SHARED))
        && unit.allows_short_pointers();
    let machine = |version| {
        let mut blueprint = super::blueprint(build.target(), version);
        blueprint.switches.extend(is_short.then_some((c"nvptx-short-ptr", true)));
        Machine::new(build.target(), blueprint)
    };
    let own = machine(first)?;
    own.claim(&mut unit);

    let (generated, text) = if build.may_abort {
        lowest_that_selects(build, &unit, first, machine)?
    } else {
        let text = own.emit(unit, Output::Assembly);
        (first, text.map_err(|error| build.failure(&error))?)
    };
    let text = String::from_utf8_lossy(&text);

    // LLVM does not look into inline assembly, which is also how MLIR writes many of its NVVM ops.
    let at = |version| {
        text.replacen(&format!(".version {generated}"), &format!(".version {version}"), 1)
    };
    let is_trusted = stated.is_some() && build.job.toolkit.get(Tool::Ptxas).is_none();
    let mut needed = generated;
    while build.has_assembly && !is_trusted && Some(needed) < PtxVersion::known().max() {
        match ptxas::judge(build, &at(needed), chip)? {
            Some(later) if later > needed => needed = later,
            _ => break,
        }
    }
    if let Some(stated) = stated.filter(|&stated| stated < needed) {
        let error = Diagnostic::error(format!(
            "the module `{}` needs PTX {needed} on {chip}, but `target-features` asks for {stated}",
            build.program.name
        ));
        return Err(error.help(format!("use `+ptx{}`, or leave the version out", needed.0)).into());
    }
    Ok((needed, at(needed)))
}

/// The version below which LLVM would not refuse the code, but write something worse or invalid.
fn least_version(build: &Build<'_>, unit: &Unit<'_>, chip: NvidiaChip) -> PtxVersion {
    let has_constant_param = |kernel: Value<'_>| {
        (0..kernel.params().len())
            .any(|at| kernel.has_attribute(Place::Param(at), "nvvm.grid_constant"))
    };
    let mut assembly = unit.instructions().into_iter().filter_map(|it| it.callee()?.assembly());
    let has_half_atomic = assembly.any(|text| text.starts_with("atom.sys.add.noftz.f16"));
    let kernels = build.kernels();
    let needs = [
        (62, unit.function("llvm.nvvm.activemask").is_some()),
        (63, has_half_atomic || unit.has_aliases()),
        // Without `cvta.param`, each thread would copy the parameter.
        (77, chip.number() >= 70 && unit.kernels().into_iter().any(has_constant_param)),
        (81, kernels.iter().any(|kernel| kernel.param_bytes() > 4096)),
        (90, kernels.iter().any(|kernel| kernel.bounds.blocks_are_clusters)),
    ];
    let needed = needs.into_iter().filter_map(|(version, is_needed)| is_needed.then_some(version));
    needed.map(PtxVersion).fold(chip.min_ptx(), PtxVersion::max)
}

/// Finds the lowest version from `first` on at which LLVM can select every instruction.
fn lowest_that_selects(
    build: &Build<'_>,
    unit: &Unit<'_>,
    first: PtxVersion,
    machine: impl Fn(PtxVersion) -> Outcome<Machine>,
) -> Outcome<(PtxVersion, Vec<u8>)> {
    let attempt = |version| Outcome::Ok(machine(version)?.emit_apart(unit, Output::Assembly));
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
    let last = machine(later.last().copied().unwrap_or(first))?;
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
    (line != 0).then(|| build.location(file, line, column))
}
