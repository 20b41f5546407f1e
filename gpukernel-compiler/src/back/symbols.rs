//! What an image defines, exports and leaves to its loader.

use gpukernel_model::{Diagnostic, Location};
use inkwell::llvm_sys::LLVMLinkage;

use super::Build;
use crate::Outcome;
use crate::llvm::{Place, Unit, Value};
use crate::program::SHARED;

impl Build<'_> {
    /// Where the source uses a function or a variable, if need be through code of ours.
    pub(super) fn locate_use(&self, global: Value<'_>) -> Option<Location> {
        let users = global.users();
        let direct = users.iter().find_map(|&user| self.locate(user));
        direct.or_else(|| self.program.mentions.get(&global.name()).cloned()).or_else(|| {
            let callers = users.iter().filter_map(|user| user.parent()).flat_map(Value::calls);
            callers.into_iter().find_map(|call| self.locate(call))
        })
    }
}

/// A name that PTX, ELF and C all accept: letters, digits and `_`, and no digit at the start.
pub(super) fn portable(name: &str) -> String {
    let plain: String =
        name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    // PTX keeps a lone `_` and `WARP_SZ` for itself.
    let is_free =
        plain.starts_with(|c: char| !c.is_ascii_digit()) && !["_", "WARP_SZ"].contains(&&*plain);
    if is_free { plain } else { format!("k_{plain}") }
}

/// Removes what no kernel can reach, so that it needs no library and no chip's support.
pub(super) fn prune(build: &Build<'_>, unit: &mut Unit<'_>) -> Outcome<()> {
    internalize(unit, &build.exports());
    build.machine.run(unit, "globaldce").map_err(|error| build.failure(&error))
}

/// Makes every function but `exports` the unit's own, and one for the unit's machine.
pub(super) fn internalize(unit: &Unit<'_>, exports: &[String]) {
    let editor = unit.editor();
    for function in unit.functions().into_iter().filter(|function| !function.is_declaration()) {
        let is_exported = exports.contains(&function.name());
        editor.set_linkage(
            function,
            if is_exported {
                LLVMLinkage::LLVMExternalLinkage
            } else {
                LLVMLinkage::LLVMInternalLinkage
            },
        );
        for attribute in ["target-cpu", "target-features", "tune-cpu"] {
            editor.remove_attribute(function, Place::Function, attribute);
        }
    }
}

/// Whether a variable stands for the shared memory whose size the launch gives.
pub(super) fn is_dynamic_shared(unit: &Unit<'_>, variable: Value<'_>) -> bool {
    variable.ty().address_space() == Some(SHARED)
        && (variable.is_declaration() || unit.layout().size(variable.content_type()) == 0)
}

/// Refuses symbols that nothing defines. A driver would only say that the image is invalid.
pub(super) fn check_defined(
    build: &Build<'_>,
    unit: &Unit<'_>,
    provided: impl Fn(&str) -> bool,
) -> Outcome<()> {
    let mut variables = unit.variables();
    variables.retain(|&it| {
        it.is_declaration() && !it.users().is_empty() && !is_dynamic_shared(unit, it)
    });
    let undefined =
        unit.imports().into_iter().filter(|function| !function.is_intrinsic()).chain(variables);
    let errors: Vec<_> = undefined
        .filter(|global| !provided(&global.name()))
        .map(|global| {
            let (name, chip) = (global.name(), build.target().chip());
            let location = build.locate_use(global);
            match name.as_str() {
                "malloc" | "free" | "aligned_alloc" => build
                    .unsupported_at(location, &name)
                    .note("this chip has no heap; use memory of a fixed size, or a parameter"),
                _ => Diagnostic::error(format!(
                    "undefined symbol `{name}` in the module `{}` for {chip}",
                    build.program.name
                ))
                .at(location)
                .help("define it in the module, or name a bitcode library that does in `link`"),
            }
        })
        .collect();
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}
