//! Cuts a module into [`Part`]s, and puts together what comes of them.

use std::collections::{BTreeMap, HashMap};

use gpukernel_model::{Diagnostic, Kernel, Location};
use inkwell::llvm_sys::LLVMLinkage::LLVMInternalLinkage;
use sha2::{Digest, Sha256};

use super::partition::{self, Share};
use super::{Build, symbols};
use crate::llvm::{LlvmContext, Unit, Value};
use crate::parts::{Outline, Part};
use crate::program::{Program, Signature};
use crate::{Compiled, Outcome, StageText};

/// The parts of a unit whose kernels are described and that is pruned, unless it is to stay whole.
pub(super) fn divide(build: &Build<'_>, unit: &Unit<'_>) -> Option<(Outline, Vec<Part>)> {
    // A library is linked again for what a back end calls, and each part would get its own variables.
    if build.keep_lines || build.links_state {
        return None;
    }
    let kernels = build.kernels().iter().map(|it| unit.function(&it.symbol));
    let kernels = kernels.collect::<Option<Vec<_>>>()?;
    let shares = partition::of(unit, &kernels)?;
    let roots = shares.iter().map(|share| {
        Vec::from_iter(share.kernels.iter().map(|&it| kernels[it]).chain(share.variables.clone()))
    });
    let extracted = unit.extract(&Vec::from_iter(roots));
    let parts = shares.iter().zip(extracted).map(|(share, (bitcode, mut positions))| {
        let variables = Vec::from_iter(
            share.variables.iter().filter(|it| it.is_exported()).map(|it| it.name()),
        );
        let mut globals = build.result.globals.clone();
        globals.retain(|it| variables.contains(&it.symbol));
        let mentions = mentions(build, share, &kernels, &mut positions);
        let signatures = vec![Signature::default(); share.kernels.len()];
        let program = Program { bitcode, kernels: signatures, mentions, ..build.program.bare() };
        let kernels = share.kernels.iter().map(|&it| build.kernels()[it].clone()).collect();
        (Part { program, kernels, globals, variables, weight: share.weight }, positions)
    });
    let (parts, positions) = parts.unzip();
    Some((
        Outline { program: build.program.bare(), result: build.result.clone(), positions },
        parts,
    ))
}

/// Where the source mentions what a share calls, in the numbers of its `positions`.
fn mentions(
    build: &Build<'_>,
    share: &Share<'_>,
    kernels: &[Value<'_>],
    positions: &mut Vec<[u32; 2]>,
) -> BTreeMap<String, Location> {
    let (all, mut own) = (&build.program.mentions, BTreeMap::new());
    let kernels = share.kernels.iter().filter(|_| !all.is_empty()).map(|&it| kernels[it]);
    for name in kernels.flat_map(|it| it.reachable()).map(|it| it.name()) {
        if let Some(Location { file, line, column }) = all.get(&name) {
            own.entry(name).or_insert_with(|| {
                positions.push([*line, *column]);
                Location { file: file.clone(), line: positions.len() as u32, column: 0 }
            });
        }
    }
    own
}

/// What tells the names of a part with these kernels from those of the others.
pub(super) fn tag(kernels: &[Kernel]) -> String {
    format!("{:.12x}", Sha256::digest(&kernels[0].symbol))
}

/// Gives an optimised part names of its own for all that another part may have too.
pub(super) fn keep_names_apart(part: &Part, unit: &Unit<'_>) {
    let (editor, tag) = (unit.editor(), tag(&part.kernels));
    let kernels = unit.kernels();
    for global in [unit.functions(), unit.variables()].concat() {
        let name = global.name();
        // Its name means nothing, and each part may have it with another type and alignment.
        let is_dynamic = global.is_variable() && symbols::is_dynamic_shared(unit, global);
        let is_own = !global.is_declaration()
            && !name.starts_with("llvm.")
            && !kernels.contains(&global)
            && !part.variables.contains(&name);
        if is_dynamic || is_own {
            editor.rename(global, &format!("{}_{tag}", gpukernel_model::ident::portable(&name)));
        }
        if is_own && !is_dynamic {
            editor.set_linkage(global, LLVMInternalLinkage);
        }
    }
}

/// Adds to the result all that `pieces` say beside their images, in the source's own lines.
pub(super) fn gather(
    build: &mut Build<'_>,
    outline: &Outline,
    pieces: &mut [Compiled],
) -> Outcome<()> {
    for (piece, positions) in pieces.iter_mut().zip(&outline.positions) {
        for location in piece.locations_mut() {
            let own = (location.line as usize).checked_sub(1).and_then(|it| positions.get(it));
            [location.line, location.column] = own.copied().unwrap_or_default();
        }
    }
    let kernels = pieces.iter().flat_map(|it| &it.kernels);
    let kernels = HashMap::<_, _>::from_iter(kernels.map(|it| (&it.symbol, it)));
    for kernel in &mut build.result.kernels {
        *kernel = kernels[&kernel.symbol].clone();
    }
    build.result.tools.extend(pieces.iter().flat_map(|it| &it.tools));
    for warning in pieces.iter().flat_map(|it| &it.warnings) {
        if !build.result.warnings.contains(warning) {
            build.result.warnings.push(Diagnostic::clone(warning));
        }
    }
    for (index, StageText { extension, .. }) in pieces[0].stages.iter().enumerate() {
        let texts = Vec::from_iter(pieces.iter().map(|it| &*it.stages[index].text));
        let text = if extension == "ll" { linked(&texts) } else { Ok(texts.concat()) };
        let text = text.map_err(|error| build.failure(&error))?;
        build.result.stages.push(StageText { extension: extension.clone(), text });
    }
    Ok(())
}

/// One text of LLVM IR for several.
fn linked(texts: &[&str]) -> Result<String, String> {
    let llvm = LlvmContext::new();
    let mut all = llvm.parse(texts[0].as_bytes())?;
    texts[1..].iter().try_for_each(|it| all.link(llvm.parse(it.as_bytes())?))?;
    Ok(all.text())
}
