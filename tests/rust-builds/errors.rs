//! What cannot work is an error at the user's line.

use support::{Output, Run};

use crate::{FILL, add_library, gpukernel, package};

#[track_caller]
fn refused(code: &str) -> Output {
    gpukernel(&package("'sm_80', 'cpu'", code), "build").fails()
}

#[test]
fn rustcs_own_come_through_whole() {
    let project =
        package("'cpu'", "#[kernel] pub fn k(x: Split<u32>) { let a = x.each(); x.each(); }");
    let output = gpukernel(&project, "build").fails();
    output
        .says("error[E0382]: use of moved value: `x`")
        .says("--> src/k.rs:2:55")
        .says("value used here after move");
    let messages = gpukernel(&project, "build --message-format=json").fails().messages();
    assert_eq!(
        (&messages[0]["location"]["file"], &messages[0]["location"]["line"]),
        (&"src/k.rs".into(), &2.into())
    );
}

#[test]
fn there_is_no_std_no_allocator_and_no_other_library() {
    refused("#[kernel] pub fn k() { std::process::abort() }")
        .says("src/k.rs:2")
        .says("kernels have no `std`");
    let allocates = "extern crate alloc;\n#[kernel] pub fn k(n: usize, x: Split<u8>) {\nlet v = alloc::vec![1; n];\n*x.own().unwrap() = v[n / 2] }";
    refused(allocates).says("src/k.rs:4").says("has no allocator");
    let undefined = "unsafe extern \"C\" { safe fn getpid() -> i32; }\n#[kernel] pub fn k(x: Split<i32>) {\n*x.own().unwrap() = getpid() }";
    refused(undefined).says("src/k.rs:4").says("`getpid`");
}

#[test]
fn a_crate_must_be_stable_rust_without_std() {
    let project = package("'cpu'", FILL);
    project.edit("Cargo.toml", "rust-sources", "rust-crates = ['other']\nrust-sources");
    add_library(&project, "other", "", "#![feature(never_type)]");
    gpukernel(&project, "build").fails().says("other/src/lib.rs:2").says("stable Rust");
    project.write("other/src/lib.rs", "");
    gpukernel(&project, "build").fails().says("`#![no_std]`");
}

#[test]
fn settings_that_name_nothing_are_refused_where_they_stand() {
    for (old, new, said) in [
        ("src/k.rs", "src/q.rs", "is no Rust file"),
        ("src/k.rs", "src/lib.rs", "starts a crate"),
        ("'src/k.rs'", "'src/k.rs', './src/k.rs'", "a second module called `k`"),
        (
            "rust-sources = ['src/k.rs']",
            "rust-crates = ['gpukernel-devise']",
            "did you mean `gpukernel-device`?",
        ),
        ("gpukernel-device =", "other =", "needs `gpukernel-device`"),
        ("rust-sources", "sources", "list it in `rust-sources`"),
    ] {
        gpukernel(package("'cpu'", FILL).edit("Cargo.toml", old, new), "build")
            .fails()
            .says(said)
            .says("Cargo.toml:7");
    }
}

#[test]
fn a_file_is_no_source_by_lying_in_a_searched_folder() {
    let project = package("'cpu'", FILL);
    project.edit("Cargo.toml", "rust-sources = ['src/k.rs']", "sources = ['src']");
    gpukernel(&project, "build").succeeds().says("`src` leads to no source");
}

#[test]
fn no_other_language_shares_a_name_with_safe_methods() {
    let project = package("'cpu'", FILL);
    project.write("kernels/k.ll", "define ptx_kernel void @fill() { ret void }");
    gpukernel(&project, "build").fails().says("one is in Rust");
}

#[test]
fn what_is_missing_comes_with_its_command() {
    let project = package("'cpu'", FILL);
    let mut build = gpukernel(&project, "build");
    build
        .env("GPUKERNEL_SDK_DIR", project.path("none"))
        .fails()
        .says("cargo gpukernel sdk install rust");
    gpukernel(&project, "build")
        .env("CARGO_HOME", project.path("home"))
        .fails()
        .says("run `cargo fetch`");
}

#[test]
fn a_recursion_that_stays_is_a_warning() {
    let code = "fn fib(n: u32) -> u32 { if n < 2 { n } else { fib(n - 1) ^ fib(n - 2) << 1 } }
        #[kernel] pub fn k(n: u32, x: Split<u32>) { *x.own().unwrap() = fib(n) }";
    gpukernel(&package("'gfx942'", code), "build").succeeds().says("the kernel `k` is recursive");
    let code = "fn go(n: u32, all: &[Step]) -> u32 { if n < 2 { n } else { all[n as usize % 2].0(n - 1, all) * 3 } }
        struct Step(fn(u32, &[Step]) -> u32);
        #[kernel] pub fn k(n: u32, x: Split<u32>) { *x.own().unwrap() = go(n, &[Step(go), Step(|n, all| go(n, all) + 1)]) }";
    gpukernel(&package("'gfx942'", code), "build").succeeds().says("is recursive, through `k::");
}
