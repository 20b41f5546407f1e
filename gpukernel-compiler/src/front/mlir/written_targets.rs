//! Reads `#nvvm.target` and `#rocdl.target`.
//!
//! MLIR's C interface has no accessors for them. But their printed form is a list of attributes,
//! which MLIR can read back as a dictionary, and it leaves out what equals the default.

use gpukernel_model::{Backend, Diagnostic, Options};
use melior::ir::AttributeLike;
use melior::ir::attribute::IntegerAttribute;

use super::ir::{Op, entries, text_of};
use crate::{Outcome, WrittenTarget};

/// The targets that a `gpu.module` lists.
pub(super) fn read(module: Op<'_>) -> Outcome<Vec<WrittenTarget>> {
    let targets = module.array("targets").into_iter().map(|attribute| {
        read_one(module, &attribute.to_string())
            .map_err(|problem| Diagnostic::error(problem).at(module.position()).into())
    });
    targets.collect()
}

fn read_one(module: Op<'_>, printed: &str) -> Result<WrittenTarget, String> {
    let (kind, fields) =
        printed.strip_suffix('>').and_then(|it| it.split_once('<')).unwrap_or((printed, ""));
    let (backend, default_chip) = match kind {
        "#nvvm.target" => (Backend::Nvvm, "sm_50"),
        "#rocdl.target" => (Backend::Rocdl, "gfx900"),
        _ => return Err(format!("`{kind}` is not a target that gpukernel compiles for")),
    };
    let unreadable = || format!("cannot read the target `{printed}`");
    let holder = module
        .module()
        .parse_more(&format!("module attributes {{gpukernel.target = {{{fields}}}}} {{}}"))
        .map_err(|_| unreadable())?;
    for (name, value) in entries(holder.attribute("gpukernel.target").ok_or_else(unreadable)?) {
        holder.set_attribute(&name, value);
    }

    let mut options = Options {
        triple: holder.text("triple"),
        target_features: holder.text("features"),
        opt_level: holder.integer("O").map(|level| level as u8),
        abi: holder.text("abi").map(|abi| abi.parse().map_err(|_| unreadable())).transpose()?,
        link: holder.array("link").into_iter().filter_map(text_of).collect(),
        ..Options::default()
    };
    for (flag, value) in holder.attribute("flags").map(entries).unwrap_or_default() {
        // MLIR asks only whether a flag is there, so `ftz = false` would turn it on.
        let on = value.is_unit()
            || IntegerAttribute::try_from(value).is_ok_and(|value| value.value() != 0);
        match (flag.as_str(), backend) {
            ("fast", _) => options.fast_math = Some(on),
            ("ftz", Backend::Nvvm) => options.ftz = Some(on),
            ("wave64", Backend::Rocdl) => options.wave64 = Some(on),
            ("no_wave64", Backend::Rocdl) => options.wave64 = Some(!on),
            ("daz", Backend::Rocdl) => options.daz = Some(on),
            ("finite_only", Backend::Rocdl) => options.finite_only = Some(on),
            ("unsafe_math", Backend::Rocdl) => options.unsafe_math = Some(on),
            ("unsafe_sqrt", Backend::Rocdl) => options.correct_sqrt = Some(!on),
            _ => return Err(format!("gpukernel does not know the flag `{flag}` of `{kind}`")),
        }
    }
    Ok(WrittenTarget {
        backend,
        chip: holder.text("chip").unwrap_or_else(|| default_chip.to_owned()),
        options,
    })
}
