//! MLIR's IR, in a form that suits rewriting. Every raw MLIR handle is in this module.
//!
//! Types, attributes and locations borrow their [`Context`]. Operations, blocks and values are handles that
//! borrow their [`Module`]: an erased operation stays allocated until that borrow ends, and passes
//! take the module mutably, so no handle can dangle.

mod attributes;
mod context;
mod handles;
mod interned;
mod kind;
mod module;
mod shapes;
mod shim;
mod sys;

pub(super) use attributes::{element_count, entries, items, symbol_path, text_of};
pub(super) use context::Context;
pub(super) use handles::{Block, Op, Value};
pub(super) use interned::{Attribute, Location, Type};
pub(super) use kind::Kind;
pub(super) use module::Module;
pub(super) use shapes::{MemRefType, is_contiguous, is_scalable, strides_and_offset, vector_shape};
pub(super) use shim::{has_debug_scope, keyword_of, matrix_element, target_fields};
