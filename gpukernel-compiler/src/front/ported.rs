//! IR that was made for NVIDIA, on its way to an AMD chip, whose conventions differ.

use gpukernel_model::{Backend, Diagnostic, Obstacle};
use inkwell::llvm_sys::LLVMLinkage::*;
use inkwell::targets::TargetData;

use super::Request;
use crate::Outcome;
use crate::llvm::{Place, Type, TypeKind, Unit, Value, demangle};

/// Refuses what would change its meaning, and mends what would not link.
pub(super) fn adapt(unit: &Unit<'_>, Request { job, form, .. }: &Request<'_>) -> Outcome<()> {
    let chip = job.target.chip();
    if chip.backend() != Backend::Rocdl || !unit.triple().starts_with("nvptx") {
        return Ok(());
    }
    // clang leaves it to the layout to pad a struct, and AMD's aligns `__int128` less than NVIDIA's.
    let (layout, wanted) = (unit.layout(), TargetData::create(&form.data_layout));
    let in_memory = [unit.variables(), unit.instructions()].concat();
    let passed = unit.functions().into_iter().flat_map(|function| {
        let places = (0..function.params().len()).map(Place::Param);
        places.filter_map(move |it| function.type_attribute(it, "byval"))
    });
    let mut types = in_memory.into_iter().filter_map(Value::type_in_memory).chain(passed);
    if let Some(TypeKind::Struct { name, .. }) =
        types.find_map(|ty| layout.moved_struct(ty, &wanted)).map(Type::kind)
    {
        let name = name.as_deref().map_or("struct", |it| it.split('.').nth(1).unwrap_or(it));
        let error = Diagnostic::error(format!("`{name}` would have another layout on {chip}"))
            .note("it holds an `__int128`, and the source has code for NVIDIA")
            .help("write out its padding as members, to multiples of 16 bytes");
        return Err(error.because(Obstacle::Chip).into());
    }

    // Its `va_arg`s have been written out, with NVIDIA's alignments.
    let is_variadic = |it: &Value<'_>| {
        !it.is_declaration()
            && matches!(it.content_type().kind(), TypeKind::Function { is_variadic: true, .. })
    };
    if let Some(function) = unit.functions().into_iter().find(is_variadic) {
        let name = demangle(&function.name());
        let error = Diagnostic::error(format!(
            "the variadic function `{name}` cannot be compiled for {chip}"
        ));
        return Err(error.note("the source has code for NVIDIA").because(Obstacle::Chip).into());
    }

    // A code object cannot refer to a variable that the loader might replace.
    let editor = unit.editor();
    for variable in unit.variables() {
        let shared = [
            LLVMLinkOnceAnyLinkage,
            LLVMLinkOnceODRLinkage,
            LLVMWeakAnyLinkage,
            LLVMWeakODRLinkage,
        ];
        if shared.contains(&variable.linkage()) {
            editor.protect(variable);
        }
    }
    Ok(())
}
