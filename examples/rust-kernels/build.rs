//! Compiles and embeds the kernels.

fn main() {
    gpukernel_build::build();
}
