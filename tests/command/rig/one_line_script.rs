//! A package's `build.rs`, for tests to run without Cargo.

fn main() {
    gpukernel_build::build();
}
