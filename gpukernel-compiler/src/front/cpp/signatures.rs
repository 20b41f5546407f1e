//! The kernels of a unit, as C++ declares them.

use std::collections::HashMap;
use std::sync::LazyLock;

use gpukernel_model::{Access, Element, ParamType};
use regex::Regex;

use super::{cooperation, run, types};
use crate::llvm::{Declaration, Place, SourceType, Unit, Value};
use crate::program::{DECLARED_CONSTANT, DeclaredParam, Signature};
use crate::source::{self, Source};

/// The signature of each kernel. Its pointers to `const` are marked as such in the IR.
pub(super) fn of(unit: &Unit<'_>, source: &Source, has_host_code: bool) -> Vec<Signature> {
    let mut kernels: Vec<_> =
        unit.kernels().into_iter().map(|it| describe(unit, it, source)).collect();
    // Host code that calls CUB or Thrust brings in kernels that only it could launch.
    kernels.retain(|(signature, _)| has_host_code || !signature.is_vendors);
    // clang emits templates last.
    kernels.sort_by(|(a, _), (b, _)| a.location.cmp(&b.location));

    let mut uses = HashMap::<_, u32>::new();
    for name in kernels.iter().flat_map(|(_, names)| names) {
        *uses.entry(name.clone()).or_default() += 1;
    }
    let named = kernels.into_iter().map(|(signature, names)| {
        let own = names.into_iter().find(|name| uses[name] == 1);
        Signature { name: own.unwrap_or_else(|| signature.function.clone()), ..signature }
    });
    named.collect()
}

/// A kernel's signature, and the names that would read better than its symbol, the best first.
fn describe(unit: &Unit<'_>, function: Value<'_>, source: &Source) -> (Signature, Vec<String>) {
    let mut signature = Signature {
        function: function.name(),
        location: function
            .position()
            .map(|(file, line, column)| source::location(&source.name, &file, line, column)),
        params: vec![DeclaredParam::plain(None); function.params().len()],
        index_bits: 64,
        ..Signature::default()
    };
    let file = signature.location.as_ref().and_then(|location| location.file.as_ref());
    signature.is_vendors = file.is_some_and(|file| file.starts_with(run::VENDOR));
    signature.bounds.is_cooperative = cooperation::waits_for_grid(function);
    // `nodebug` leaves only the IR to go by.
    let declaration = function.declaration().filter(|it| it.params.len() == signature.params.len());
    let Some(Declaration { name, params, .. }) = declaration else {
        return (signature, Vec::new());
    };
    for (index, (param, declared)) in signature.params.iter_mut().zip(&params).enumerate() {
        param.name = Some(declared.name.clone()).filter(|name| !name.is_empty());
        param.ty = Some(param_type(unit, function, index, &declared.ty));
    }

    let names = if signature.function.starts_with("_Z") {
        let types: Vec<_> = params.iter().map(|param| types::spelling(&param.ty)).collect();
        vec![readable(&name), format!("{}({})", readable(&name), types.join(", "))]
    } else {
        vec![function.name()]
    };
    (signature, names)
}

/// A qualified name without the suffixes of its numbers: `tile<float, 4>`.
fn readable(name: &str) -> String {
    static SUFFIX: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b([0-9]+)[UL]+\b").expect("the pattern is valid"));
    SUFFIX.replace_all(name, "$1").into_owned()
}

fn param_type(
    unit: &Unit<'_>,
    function: Value<'_>,
    index: usize,
    declared: &SourceType,
) -> ParamType {
    let place = Place::Param(index);
    let mut ty = types::of_param(declared);
    match &mut ty {
        ParamType::Pointer { pointee, .. } => {
            pointee.noalias = function.has_attribute(place, "noalias");
            pointee.nonnull = function.has_attribute(place, "nonnull");
            pointee.dereferenceable = function.number_attribute(place, "dereferenceable");
            if pointee.access == Access::Read {
                unit.editor().mark_param(function, index, DECLARED_CONSTANT);
            }
        }
        // Debug information does not tell of packing that moves no field.
        ParamType::Value(Element::Struct(layout)) => {
            let stated =
                function.number_attribute(place, "align").and_then(|align| align.try_into().ok());
            layout.align = stated.map_or(layout.align, |stated: u32| stated.min(layout.align));
        }
        _ => {}
    }
    ty
}
