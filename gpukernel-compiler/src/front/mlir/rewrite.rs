//! Our own rewrites: for the operations that MLIR lowers for one vendor, for none, or wrongly.

mod accesses;
mod atomics;
mod bounds;
mod complex;
mod conversions;
mod elements;
mod lane_zero;
mod lanes;
mod math;
mod matrices;
mod memory;
mod origins;
mod poison;
mod positions;
mod printing;
mod reductions;
mod softmax;
mod subgroups;
mod unrolling;
mod vectors;

pub(super) use atomics::{atomics, mark_written_atomics, relax_atomics};
pub(super) use bounds::bounds;
pub(super) use complex::complex_bits;
pub(super) use conversions::{conversions, is_microscaling, saturate};
pub(super) use lane_zero::lane_zero;
pub(super) use math::{hide_intrinsics, math};
pub(super) use matrices::matrices;
pub(super) use memory::{
    dynamic_shared_memory, has_negative_strides, memory, shared_variable, type_casts,
};
pub(super) use origins::VIEWS;
pub(super) use poison::poison;
pub(super) use positions::positions;
pub(super) use printing::printing;
pub(super) use softmax::softmax;
pub(super) use subgroups::{NEED_LANES, subgroups};
pub(super) use vectors::vectors;

use super::ir::{Op, Value};
use super::lowering::Lowering;
use super::snippet::{Snippet, op, text};
use crate::Outcome;
use crate::interface::Function;
