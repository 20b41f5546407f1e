//! The Rust side of `shim.cpp`.

use super::sys::{MlirAttribute, MlirContext, MlirLocation, MlirOperation, MlirType};
use super::{Attribute, Location, Type, text_of};

unsafe extern "C" {
    pub(super) fn gpukernel_mlir_prepare(context: MlirContext);
    pub(super) fn gpukernel_mlir_lower_steps_and_slices(root: MlirOperation);
    fn gpukernel_mlir_keyword(attribute: MlirAttribute) -> MlirAttribute;
    fn gpukernel_mlir_target(attribute: MlirAttribute) -> MlirAttribute;
    fn gpukernel_mlir_has_debug_scope(location: MlirLocation) -> bool;
    fn gpukernel_mlir_matrix_element(ty: MlirType, is_sum: &mut bool) -> MlirType;
}

/// The case of an enumeration that the shim knows: `x` for `#gpu<dim x>`.
pub(in crate::front::mlir) fn keyword_of(attribute: Attribute<'_>) -> Option<String> {
    // SAFETY: the attribute is alive, and the result is null or of its context.
    text_of(unsafe { Attribute::from_option_raw(gpukernel_mlir_keyword(attribute.to_raw())) }?)
}

/// A `#nvvm.target` or `#rocdl.target` as a dictionary: its `backend`, its `chip`, and the other
/// fields that differ from their defaults.
pub(in crate::front::mlir) fn target_fields(attribute: Attribute<'_>) -> Option<Attribute<'_>> {
    // SAFETY: the attribute is alive, and the result is null or of its context.
    unsafe { Attribute::from_option_raw(gpukernel_mlir_target(attribute.to_raw())) }
}

/// Whether a location carries debug information of the LLVM dialect.
pub(in crate::front::mlir) fn has_debug_scope(location: Location<'_>) -> bool {
    // SAFETY: the location is alive.
    unsafe { gpukernel_mlir_has_debug_scope(location.to_raw()) }
}

/// The element type of a `!gpu.mma_matrix`, and whether it is a sum and not a factor.
pub(in crate::front::mlir) fn matrix_element(ty: Type<'_>) -> Option<(Type<'_>, bool)> {
    let mut is_sum = false;
    // SAFETY: the type is alive, and the result is null or of its context.
    let element =
        unsafe { Type::from_option_raw(gpukernel_mlir_matrix_element(ty.to_raw(), &mut is_sum)) };
    Some((element?, is_sum))
}
