//! What the compiler defines for a kernel, and what stands in for that on the host.

/// Declares each function for kernels, and gives it a body for the host.
macro_rules! interface {
    ($($(#[$doc:meta])* $symbol:literal fn $name:ident($($param:ident: $type:ty),*) $(-> $result:ty)? $host:block)*) => {
        // SAFETY: the compiler checks each declaration against its own, and any values will do.
        #[cfg(target_os = "cuda")]
        unsafe extern "C" {$(
            $(#[$doc])*
            #[link_name = concat!("__gpukernel_", $symbol)]
            pub(crate) safe fn $name($($param: $type),*) $(-> $result)?;
        )*}

        $(
            $(#[$doc])*
            #[cfg(not(target_os = "cuda"))]
            pub(crate) fn $name($($param: $type),*) $(-> $result)? $host
        )*
    };
}

interface! {
    "thread_id_x" fn thread_id_x() -> u32 { 0 }
    "thread_id_y" fn thread_id_y() -> u32 { 0 }
    "thread_id_z" fn thread_id_z() -> u32 { 0 }
    "block_id_x" fn block_id_x() -> u32 { 0 }
    "block_id_y" fn block_id_y() -> u32 { 0 }
    "block_id_z" fn block_id_z() -> u32 { 0 }
    "block_dim_x" fn block_dim_x() -> u32 { 1 }
    "block_dim_y" fn block_dim_y() -> u32 { 1 }
    "block_dim_z" fn block_dim_z() -> u32 { 1 }
    "grid_dim_x" fn grid_dim_x() -> u32 { 1 }
    "grid_dim_y" fn grid_dim_y() -> u32 { 1 }
    "grid_dim_z" fn grid_dim_z() -> u32 { 1 }
    "dynamic_shared_bytes" fn dynamic_shared_bytes() -> u32 { 0 }
    "barrier" fn barrier() {}
    "grid_barrier" fn grid_barrier() {}
    "shuffle_idx" fn shuffle_idx(_lanes: u64, value: u32, _lane: u32) -> u32 { value }
    "shuffle_xor" fn shuffle_xor(_lanes: u64, value: u32, _distance: u32) -> u32 { value }
    "shuffle_up" fn shuffle_up(_lanes: u64, value: u32, _distance: u32) -> u32 { value }
    "shuffle_down" fn shuffle_down(_lanes: u64, value: u32, _distance: u32) -> u32 { value }
    "ballot" fn ballot(_lanes: u64, vote: bool) -> u64 { vote.into() }

    "rust_subgroup_size" fn subgroup_size() -> u32 { 1 }
    /// Has the compiler prove that all threads of the block come here together, with one address.
    "rust_together" fn together(_address: *const ()) {}
    /// Each call in the code has its own shared memory. Both numbers are constants.
    "rust_shared" fn shared(_size: usize, _align: usize) -> *mut u8 { core::ptr::null_mut() }
    /// Aligned to 16.
    "rust_dynamic_shared" fn dynamic_shared() -> *mut u8 { core::ptr::null_mut() }
}

#[cfg(target_os = "cuda")]
unsafe extern "C" {
    #[link_name = "__gpukernel_rust_add_f32"]
    pub(crate) fn add_f32(address: *mut f32, value: f32) -> f32;

    #[link_name = "__gpukernel_rust_add_f64"]
    pub(crate) fn add_f64(address: *mut f64, value: f64) -> f64;

    /// C's, with a constant format.
    #[link_name = "__gpukernel_printf"]
    pub fn printf(format: *const u8, ...) -> i32;

    /// Never runs: the compiler reads the constants that it is passed. A bound that is not stated
    /// is `u64::MAX`.
    #[link_name = "__gpukernel_rust_kernel"]
    pub fn describe_kernel(
        json: *const u8,
        docs: *const u8,
        entry: *const (),
        block_x: u64,
        block_y: u64,
        block_z: u64,
        max_threads: u64,
        dimensions: u64,
        shape: u64,
    );
}

/// The block's one `T` for this `KEY`, with no value in it. It is null on the host.
#[inline(always)]
pub(crate) fn shared_variable<T, const KEY: usize>() -> *mut T {
    shared(const { size_of::<T>() }, const { align_of::<T>() }).cast()
}
