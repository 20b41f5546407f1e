//! Reads `#nvvm.target` and `#rocdl.target`.

use std::collections::HashMap;

use gpukernel_model::{Backend, Diagnostic, Options};

use super::ir::{Attribute, Op, entries, items, target_fields, text_of};
use crate::{Outcome, WrittenTarget};

/// The targets that a `gpu.module` lists.
pub(super) fn read(module: Op<'_>) -> Outcome<Vec<WrittenTarget>> {
    let targets = module.array("targets").into_iter().map(|attribute| {
        read_one(attribute)
            .map_err(|problem| Diagnostic::error(problem).at(module.position()).into())
    });
    targets.collect()
}

fn read_one(target: Attribute<'_>) -> Result<WrittenTarget, String> {
    let foreign = || format!("`{target}` is not a target that gpukernel compiles for");
    let fields: HashMap<_, _> =
        entries(target_fields(target).ok_or_else(foreign)?).into_iter().collect();
    let field = |name: &str| fields.get(name).copied();
    let text = |name| field(name).and_then(text_of);
    let is_named = |backend: &Backend| text("backend").as_deref() == Some(backend.name());
    let backend = Backend::ALL.into_iter().find(is_named).ok_or_else(foreign)?;

    let abi = text("abi").map(|abi| abi.parse().map_err(|_| format!("`{abi}` is no `abi`")));
    let level = field("O").and_then(Attribute::as_integer);
    let mut options = Options {
        triple: text("triple"),
        target_features: text("features"),
        opt_level: level.map(|level| level as u8),
        abi: abi.transpose()?,
        link: field("link").into_iter().flat_map(items).filter_map(text_of).collect(),
        ..Options::default()
    };
    for (flag, value) in field("flags").map(entries).unwrap_or_default() {
        // MLIR asks only whether a flag is there, so `ftz = false` would turn it on.
        let on = value.is_unit() || value.as_integer().is_some_and(|value| value != 0);
        match (flag.as_str(), backend) {
            ("fast", _) => options.fast_math = Some(on),
            ("ftz", Backend::Nvvm) => options.ftz = Some(on),
            ("wave64", Backend::Rocdl) => options.wave64 = Some(on),
            ("no_wave64", Backend::Rocdl) => options.wave64 = Some(!on),
            ("daz", Backend::Rocdl) => options.daz = Some(on),
            ("finite_only", Backend::Rocdl) => options.finite_only = Some(on),
            ("unsafe_math", Backend::Rocdl) => options.unsafe_math = Some(on),
            ("unsafe_sqrt", Backend::Rocdl) => options.correct_sqrt = Some(!on),
            _ => {
                return Err(format!(
                    "gpukernel does not know the flag `{flag}` of `#{backend}.target`"
                ));
            }
        }
    }
    Ok(WrittenTarget { backend, chip: text("chip").unwrap_or_default(), options })
}
