//! Reading attributes.

use super::Attribute;
use super::sys::*;

/// The text of a string attribute.
pub(in crate::front::mlir) fn text_of(attribute: Attribute<'_>) -> Option<String> {
    // SAFETY: it is a string attribute, whose bytes live as long as the context.
    attribute.is_string().then(|| unsafe { mlirStringAttrGetValue(attribute.to_raw()).text() })
}

/// # Safety
///
/// Its context outlives the result.
pub(super) unsafe fn entry<'c>(named: MlirNamedAttribute) -> (String, Attribute<'c>) {
    // SAFETY: the caller's promise.
    unsafe { (mlirIdentifierStr(named.name).text(), Attribute::from_raw(named.attribute)) }
}

/// The entries of a dictionary.
pub(in crate::front::mlir) fn entries(dictionary: Attribute<'_>) -> Vec<(String, Attribute<'_>)> {
    let raw = dictionary.to_raw();
    // SAFETY: only a dictionary is asked for its length, and the indices are below that.
    unsafe {
        let length =
            if mlirAttributeIsADictionary(raw) { mlirDictionaryAttrGetNumElements(raw) } else { 0 };
        (0..length).map(|at| entry(mlirDictionaryAttrGetElement(raw, at))).collect()
    }
}

/// The elements of an array. Any other attribute has none.
pub(in crate::front::mlir) fn items(array: Attribute<'_>) -> Vec<Attribute<'_>> {
    // SAFETY: only an array is asked for its length, and the indices are below that.
    unsafe {
        let length = if array.is_array() { mlirArrayAttrGetNumElements(array.to_raw()) } else { 0 };
        (0..length)
            .map(|at| Attribute::from_raw(mlirArrayAttrGetElement(array.to_raw(), at)))
            .collect()
    }
}

/// The number of elements of a constant vector or tensor.
pub(in crate::front::mlir) fn element_count(constant: Attribute<'_>) -> Option<u64> {
    let raw = constant.to_raw();
    // SAFETY: it is such a constant, whose type is shaped, and the dimensions are below its rank.
    unsafe {
        let ty = mlirAttributeIsAElements(raw).then(|| mlirAttributeGetType(raw))?;
        let sizes =
            (0..mlirShapedTypeGetRank(ty) as isize).map(|at| mlirShapedTypeGetDimSize(ty, at));
        Some(sizes.map(i64::cast_unsigned).fold(1, u64::saturating_mul))
    }
}

/// The outermost and the innermost name in a reference such as `@module::@kernel`.
pub(in crate::front::mlir) fn symbol_path(reference: Attribute<'_>) -> Option<(String, String)> {
    let raw = reference.to_raw();
    // SAFETY: it is a reference, whose names live as long as the context.
    unsafe {
        mlirAttributeIsASymbolRef(raw).then(|| {
            (
                mlirSymbolRefAttrGetRootReference(raw).text(),
                mlirSymbolRefAttrGetLeafReference(raw).text(),
            )
        })
    }
}
