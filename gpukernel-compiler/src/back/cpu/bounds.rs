//! Checks that each access lies in the memory that its pointer is meant for, and is aligned.

use inkwell::llvm_sys::LLVMOpcode::{LLVMAlloca, LLVMPtrToInt};

use super::accesses::{self, Access};
use super::provenance::{Place, Provenance};
use super::sites::Sites;
use crate::llvm::{Editor, Unit};

/// Checks the accesses that are outside a local variable by constants alone. Those are gone once the
/// variable is dissolved.
pub(super) fn check_constant_indices(sites: &mut Sites<'_>, unit: &Unit<'_>, kernels: &[String]) {
    let editor = unit.editor();
    let mut provenance = Provenance::new(unit, &editor, kernels, sites.build.kernels());
    for access in accesses::all(unit, &[]) {
        let (&[local], Some(function)) = (&*access.pointer.origins(), access.instruction.parent())
        else {
            continue;
        };
        if local.opcode() != Some(LLVMAlloca) {
            continue;
        }
        let place = provenance.of(sites, function, access.pointer);
        let offset = place.constant_offset().filter(|_| place.base == local);
        if let Some(((offset, bytes), size)) =
            offset.zip(access.bytes.as_integer()).zip(place.extent[1].as_integer())
            && (offset < 0 || bytes.saturating_add(offset.cast_unsigned()) > size)
        {
            check_one(sites, &editor, &access, &place, false);
        }
    }
}

pub(super) fn check<'u>(
    sites: &mut Sites<'_>,
    unit: &'u Unit<'_>,
    kernels: &[String],
    accesses: &[Access<'u>],
) {
    let editor = unit.editor();
    let mut provenance = Provenance::new(unit, &editor, kernels, sites.build.kernels());
    for access in accesses {
        let Some(function) = access.instruction.parent() else { continue };
        let place = provenance.of(sites, function, access.pointer);
        check_one(sites, &editor, access, &place, provenance.may_be_loose(access.pointer));
    }
}

fn check_one<'u>(
    sites: &mut Sites<'_>,
    editor: &Editor<'u>,
    access: &Access<'u>,
    place: &Place<'u>,
    may_be_loose: bool,
) {
    let Access { instruction, pointer, align, .. } = *access;
    let (at, [offset, size, memory]) = (editor.at(instruction), place.extent);
    let known = || {
        let start = offset.as_integer()?.checked_add_signed(place.constant_offset()?)?;
        Some(start.checked_add(access.bytes.as_integer()?)? <= size.as_integer()?)
    };
    let is_inside = known() == Some(true);
    if is_inside && place.is_aligned(align) {
        return;
    }

    let (site, bytes) = (sites.of_access(editor, access), at.resize(access.bytes, 64, false));
    let call = |name: &str, arguments: &[_]| {
        editor.call_before(
            instruction,
            &format!("__gpukernel_{name}_at"),
            &[&[site], arguments].concat(),
            editor.void(),
        );
    };
    let address = |pointer| at.cast(LLVMPtrToInt, pointer, editor.integer(64));
    // In whole elements, LLVM sees which rounds of a loop need no check.
    let unit = place.unit().min(access.bytes.as_integer().map_or(1, |it| it.next_power_of_two()));
    let extent =
        || [offset, place.index(editor, instruction, unit), editor.i64(unit), bytes, size, memory];
    if place.is_loose() {
        call("loose", &[address(place.base), address(pointer), bytes]);
    } else if may_be_loose {
        call("inside_or_loose", &[&extent()[..], &[address(pointer)]].concat());
    } else if !is_inside {
        call("inside", &extent());
    }
    if !place.is_aligned(align) {
        let deciding = if place.unit() >= align { place.base } else { pointer };
        call("aligned", &[address(deciding), editor.i64(align), bytes, memory]);
    }
}
