//! Runs the kernels on the best device, or on the one that `GPUKERNEL_DEVICE` names.

#[test]
fn the_kernels_match_plain_rust() -> demo::checks::Outcome {
    demo::checks::all(&demo::InMlir(gpukernel::Device::open()?))
}
