//! MLIR's IR, in a form that suits rewriting. Every raw MLIR handle is in this module.
//!
//! Types, attributes and locations are `melior`'s. Operations, blocks and values are handles that
//! borrow their [`Module`]: an erased operation stays allocated until that borrow ends, and passes
//! take the module mutably, so no handle can dangle.

mod attributes;
mod context;
mod handles;
mod module;
mod shapes;

pub(super) use attributes::{entries, name_of, text_of};
pub(super) use context::Context;
pub(super) use handles::{Block, Op, Value};
pub(super) use module::Module;
pub(super) use shapes::{is_scalable, strides_and_offset, vector_shape};
