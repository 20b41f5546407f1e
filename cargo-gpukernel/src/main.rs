//! `cargo gpukernel`.

fn main() -> std::process::ExitCode {
    cargo_gpukernel::main()
}
