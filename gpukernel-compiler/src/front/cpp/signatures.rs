//! The kernels of a unit, as C++ declares them.

use std::collections::HashMap;
use std::sync::LazyLock;

use gpukernel_model::{Access, Element, ParamType, Role};
use regex::Regex;

use super::{files, types};
use crate::Source;
use crate::llvm::{Declaration, Place, SourceType, Unit, Value};
use crate::program::{DECLARED_CONSTANT, DeclaredParam, Signature};

/// The signature of each kernel. Its pointers to `const` are marked as such in the IR.
pub(super) fn of(unit: &Unit<'_>, source: &Source) -> Vec<Signature> {
    let declared = |function: Value<'_>| {
        function.declaration().filter(|it| it.params.len() == function.params().len())
    };
    let kernels: Vec<_> =
        unit.kernels().into_iter().map(|function| (function, declared(function))).collect();
    let mut namesakes = HashMap::<_, u32>::new();
    for declaration in kernels.iter().filter_map(|(_, declaration)| declaration.as_ref()) {
        *namesakes.entry(readable(&declaration.name)).or_default() += 1;
    }

    let signatures = kernels.iter().map(|(function, declaration)| {
        let symbol = function.name();
        let plain = Signature {
            name: symbol.clone(),
            function: symbol.clone(),
            index_bits: 64,
            ..Signature::default()
        };
        // `nodebug` leaves only the IR to go by.
        let Some(declaration) = declaration else {
            return Signature {
                params: function.params().iter().map(|_| DeclaredParam::plain(None)).collect(),
                ..plain
            };
        };
        let name = match readable(&declaration.name) {
            _ if !symbol.starts_with("_Z") => symbol,
            name if namesakes[&name] > 1 => with_params(&name, declaration),
            name => name,
        };
        let params = declaration.params.iter().enumerate().map(|(index, param)| DeclaredParam {
            name: Some(param.name.clone()).filter(|name| !name.is_empty()),
            ty: Some(param_type(unit, *function, index, &param.ty)),
            roles: vec![Role::Value],
        });
        let location =
            function.position().map(|(file, line, column)| source.location(&file, line, column));
        Signature { name, location, params: params.collect(), ..plain }
    });
    let mut signatures: Vec<_> = signatures.collect();
    // Host code that calls CUB or Thrust brings in kernels that only it could launch.
    signatures.retain(|signature| {
        let file = signature.location.as_ref().and_then(|location| location.file.as_ref());
        file.is_none_or(|file| !file.starts_with(files::VENDOR))
    });
    // clang emits templates last.
    signatures.sort_by(|a, b| a.location.cmp(&b.location));
    signatures
}

/// A qualified name without the suffixes of its numbers: `tile<float, 4>`.
fn readable(name: &str) -> String {
    static SUFFIX: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b([0-9]+)[UL]+\b").expect("the pattern is valid"));
    SUFFIX.replace_all(name, "$1").into_owned()
}

/// What tells an overload from the others: `scale(float *, int)`.
fn with_params(name: &str, declaration: &Declaration) -> String {
    let params: Vec<_> =
        declaration.params.iter().map(|param| types::spelling(&param.ty)).collect();
    format!("{name}({})", params.join(", "))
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
