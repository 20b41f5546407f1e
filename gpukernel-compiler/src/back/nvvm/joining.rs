//! The PTX of a module in parts: one header, and then what follows it in each.

use gpukernel_model::{NvidiaChip, PtxVersion};

use super::ptxas;
use crate::back::Build;
use crate::{Compiled, Outcome, Tool};

/// The last line of the header that LLVM writes.
const END_OF_HEADER: &str = ".address_size 64\n";

/// The line before each part.
const SEAM: &str = "\n// A part of the module, which needs none of the others.\n";

pub(super) fn join(
    build: &mut Build<'_>,
    pieces: &[Compiled],
    chip: NvidiaChip,
) -> Outcome<(PtxVersion, String)> {
    let newest = pieces.iter().max_by_key(|it| it.ptx_version).expect("a module has parts");
    let halves = |piece: &Compiled| {
        let text = String::from_utf8_lossy(&piece.images[0].bytes);
        let (header, body) = text.split_once(END_OF_HEADER)?;
        Some((header.to_owned() + END_OF_HEADER, SEAM.to_owned() + body))
    };
    let bodies = pieces.iter().map(|it| Some(halves(it)?.1)).collect::<Option<String>>();
    let Some(((header, _), bodies)) = halves(newest).zip(bodies) else {
        return Err(build.failure("the PTX of a part has no header"));
    };
    let text = header + &bodies;
    // A later version may have dropped an instruction that inline assembly has.
    if pieces
        .iter()
        .any(|it| it.ptx_version < newest.ptx_version && it.tools.contains(&Tool::Ptxas))
    {
        ptxas::judge(build, &text, chip)?;
    }
    Ok((newest.ptx_version.unwrap_or(chip.min_ptx()), text))
}

/// A module's PTX as the texts of its parts, each of which can be assembled by itself.
pub fn ptx_parts(ptx: &str) -> Vec<String> {
    match ptx.split_once(SEAM) {
        Some((header, bodies)) => bodies.split(SEAM).map(|it| header.to_owned() + it).collect(),
        None => vec![ptx.to_owned()],
    }
}
