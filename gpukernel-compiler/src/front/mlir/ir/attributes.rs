//! Reading attributes. `melior` reads an empty string unsoundly, and refuses one that is not UTF-8.

use melior::ir::attribute::DictionaryAttribute;
use melior::ir::{Attribute, AttributeLike, Identifier};
use mlir_sys::*;

/// The text of a string attribute.
pub(in crate::front::mlir) fn text_of(attribute: Attribute<'_>) -> Option<String> {
    // SAFETY: it is a string attribute, whose bytes live as long as the context.
    attribute.is_string().then(|| unsafe { copy(mlirStringAttrGetValue(attribute.to_raw())) })
}

pub(in crate::front::mlir) fn name_of(identifier: Identifier<'_>) -> String {
    // SAFETY: an identifier's bytes live as long as the context.
    unsafe { copy(mlirIdentifierStr(identifier.to_raw())) }
}

/// The entries of a dictionary.
pub(in crate::front::mlir) fn entries(dictionary: Attribute<'_>) -> Vec<(String, Attribute<'_>)> {
    let Ok(dictionary) = DictionaryAttribute::try_from(dictionary) else { return Vec::new() };
    let entries = (0..dictionary.len()).filter_map(|index| dictionary.element(index).ok());
    entries.map(|(name, value)| (name_of(name), value)).collect()
}

/// # Safety
///
/// `text` is empty, or points to as many bytes as it says.
unsafe fn copy(text: MlirStringRef) -> String {
    if text.length == 0 {
        return String::new();
    }
    // SAFETY: the caller's promise.
    let bytes = unsafe { std::slice::from_raw_parts(text.data.cast(), text.length) };
    String::from_utf8_lossy(bytes).into_owned()
}
