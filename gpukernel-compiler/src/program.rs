//! What a front end hands to a back end.
//!
//! The IR is for the target's data layout, but need not be for its vendor. It may call:
//!
//! - LLVM's own intrinsics. Those of transcendental math go to the vendor's library.
//! - `__gpukernel_math_NAME_TYPE`, for a function of C's `math.h` that LLVM has no intrinsic for.
//!   The name's end only keeps overloads apart.
//! - The device interface below, which every back end defines in its `prelude.ll`.
//!
//! | `__gpukernel_…` | Gives |
//! |---|---|
//! | `i32 thread_id_x()`, `block_id_x`, `block_dim_x`, `grid_dim_x` | the position; also `y` and `z` |
//! | `i32 lane_id()` | the thread's linear index, modulo the subgroup size |
//! | `i32 dynamic_shared_bytes()` | what the launch asked for |
//! | `void barrier()` | waits for the block, and orders its memory accesses |
//! | `i32 shuffle_idx(i64 lanes, i32 value, i32 lane)` | that lane's value |
//! | `shuffle_xor`, `shuffle_up`, `shuffle_down` | the same by distance; its own past the subgroup's ends |
//! | `i64 ballot(i64 lanes, i1 vote)` | a bit for each of `lanes` that votes yes |
//! | `i64 active_lanes()` | the lanes that happen to be here together |
//! | `i32 printf(ptr format, ...)` | as in C |
//! | `void assert_fail(ptr message, ptr file, i32 line, ptr function)` | stops the launch |
//! | `void check_index(i32 dimension, i64 index, i64 size)` | cpu only: fails unless `0 <= index < size` |
//! | `void check_view(i64 offset, i64 bytes, i64 size)` | cpu only: fails unless the bytes lie within `size` |
//!
//! `lanes` has a bit for each lane that makes the call. Shared memory is variables in address
//! space 3, where one that is external or empty is the start of the dynamic part.

use std::collections::{BTreeMap, BTreeSet};

use gpukernel_model::{Diagnostic, LaunchBounds, Location, ParamType, Role};

use crate::{Header, StageText, Tool};

/// The address space of shared memory, for every back end.
pub(crate) const SHARED: u32 = 3;

/// The attribute of a parameter that its source says is only read. With `readonly` in its place,
/// LLVM would delete a store that casts `const` away.
pub(crate) const DECLARED_CONSTANT: &str = "gpukernel-constant";

/// How the name of a function starts whose own arithmetic no option makes less exact.
pub(crate) const EXACT: &str = "__gpukernel_exact";

/// One module as LLVM IR, with what the IR cannot say of its kernels.
#[derive(Default)]
pub(crate) struct Program {
    /// The name of the module.
    pub(crate) name: String,
    /// The IR. Bytes, so that one program serves many jobs, each in a context of its own.
    pub(crate) bitcode: Vec<u8>,
    pub(crate) kernels: Vec<Signature>,
    /// What the source calls the operation at each position, for errors.
    pub(crate) operations: BTreeMap<Location, String>,
    /// Where the source first mentions each symbol, for errors in IR without line tables.
    pub(crate) mentions: BTreeMap<String, Location>,
    /// Whether code that the front end wrote needs NaNs or infinities, though the source may not.
    pub(crate) steps_through_nan: bool,
    /// The front end's own stages, if the job keeps them.
    pub(crate) stages: Vec<StageText>,
    pub(crate) warnings: Vec<Diagnostic>,
    /// What the front end read, besides the source.
    pub(crate) headers: BTreeSet<Header>,
    pub(crate) tools: BTreeSet<Tool>,
}

/// A kernel as its source declares it.
#[derive(Clone, Default)]
pub(crate) struct Signature {
    /// The name in the source.
    pub(crate) name: String,
    /// The name of its function in the IR.
    pub(crate) function: String,
    pub(crate) location: Option<Location>,
    pub(crate) params: Vec<DeclaredParam>,
    /// The bounds that are not attributes of the function.
    pub(crate) bounds: LaunchBounds,
    pub(crate) index_bits: u32,
}

/// A parameter as its source declares it.
#[derive(Clone)]
pub(crate) struct DeclaredParam {
    pub(crate) name: Option<String>,
    /// `None` where the type in the IR says it all.
    pub(crate) ty: Option<ParamType>,
    /// The role of each of its parameters in the IR, which are the next ones in order.
    pub(crate) roles: Vec<Role>,
}

impl DeclaredParam {
    /// A parameter that is one parameter in the IR too, and is described by it.
    pub(crate) fn plain(name: Option<String>) -> Self {
        Self { name, ty: None, roles: vec![Role::Value] }
    }
}
