//! Embeds a crate's GPU kernels from its build script.
