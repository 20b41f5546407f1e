// What `include_kernels!` puts around the bindings, but for the images.
#![allow(dead_code)]

static MODULE: gpukernel::Module = gpukernel::Module::new("kernels", &[]);

include!("bindings.rs");
