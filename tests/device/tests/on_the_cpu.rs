//! Runs the suite on the cpu.

use std::process::Command;

const SUITE: &str = env!("CARGO_BIN_EXE_device-tests");

#[test]
fn every_check_passes_and_the_program_is_small() {
    let output = Command::new(SUITE).env("GPUKERNEL_DEVICE", "cpu").output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{report}{}", String::from_utf8_lossy(&output.stderr));
    for row in
        ["| Calls |", "| C++ core |", "| Examples |", "| Ops |", "| Rust kernels |", "| saxpy"]
    {
        assert!(report.contains(row), "{report}");
    }
    assert!(std::fs::metadata(SUITE).unwrap().len() < 60 << 20);
}
