// What `include_kernels!` puts around the bindings, but for the images.
#![allow(dead_code)]

// SAFETY: it has no image.
static MODULE: gpukernel::Module = unsafe { gpukernel::Module::new("kernels", &[]) };

include!("bindings.rs");
