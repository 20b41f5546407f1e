//! Tests of the `gpukernel` crate, through real images and generated bindings.
