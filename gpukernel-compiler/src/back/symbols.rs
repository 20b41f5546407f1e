//! What an image defines, exports and leaves to its loader.

use gpukernel_model::ident::portable;
use gpukernel_model::{Diagnostic, Location};
use inkwell::llvm_sys::LLVMLinkage;

use super::Build;
use crate::Outcome;
use crate::interface::SHARED;
use crate::llvm::{Place, Unit, Value, demangle};

impl Build<'_> {
    /// Where the source uses a function or a variable, if need be through code of ours.
    pub(super) fn locate_use(&self, global: Value<'_>) -> Option<Location> {
        let mentioned = || self.program.mentions.get(&global.name()).cloned();
        let own = global.position_of_use();
        let own = own.map(|(file, line, column)| self.location(&file, line, column));
        own.or_else(mentioned).or_else(|| {
            let users = global.users();
            let callers = users.iter().filter_map(|user| user.parent()).flat_map(Value::calls);
            users.iter().copied().chain(callers).find_map(|user| self.locate(user))
        })
    }
}

/// Gives a function or a variable a name that every loader accepts, and says which.
pub(super) fn make_portable<'u>(unit: &'u Unit<'_>, global: Value<'u>) -> String {
    let mut symbol = portable(&global.name());
    if symbol != global.name() {
        while unit.function(&symbol).or(unit.variable(&symbol)).is_some() {
            symbol.push('_');
        }
        unit.editor().rename(global, &symbol);
    }
    symbol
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
    let undefined = unit
        .undefined()
        .into_iter()
        .filter(|&it| !it.is_intrinsic() && !is_dynamic_shared(unit, it));
    let errors: Vec<_> = undefined
        .filter(|global| !provided(&global.name()))
        .map(|global| {
            let (name, chip) = (demangle(&global.name()), build.target().chip());
            let location = build.locate_use(global);
            match name.as_str() {
                "malloc" | "free" | "aligned_alloc" => build
                    .unsupported_at(location, &name)
                    .note("this chip has no heap; use memory of a fixed size, or a parameter"),
                _ => {
                    let error = Diagnostic::error(format!(
                        "undefined symbol `{name}` in the module `{}` for {chip}",
                        build.program.name
                    ))
                    .at(location)
                    .help("define it in the module, or name a bitcode library that does in `link`");
                    let is_cpp = name != global.name();
                    match is_cpp && build.traits.translates && build.target().cuda_arch().is_none()
                    {
                        true => {
                            error.note("if a test of `__CUDA_ARCH__` hides it, set `cuda-arch`")
                        }
                        false => error,
                    }
                }
            }
        })
        .collect();
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}
