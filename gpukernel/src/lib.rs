//! Launches a crate's embedded GPU kernels on CUDA, HIP and the CPU.
