//! Compares the run time's declarations with AMD's `hip_runtime_api.h`.
//!
//! CUDA needs no such test: the run time calls it through cudarc, whose declarations are generated
//! from `cuda.h`, and the stand-in reads the few structs of our own through those.

use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Lists each function with the names and Rust types of its parameters.
macro_rules! functions {
    ($(fn $name:ident($($argument:ident: $type:ty),*);)*) => {
        pub(super) const FUNCTIONS: &[(&str, &[(&str, &str)])] =
            &[$((stringify!($name), &[$((stringify!($argument), stringify!($type))),*])),*];
        $(const _: Option<fn($($type),*)> = None;)*
    };
}

#[path = "../../gpukernel/src/driver/hip/api/header.rs"]
#[allow(unfulfilled_lint_expectations, reason = "the functions' names make no items here")]
mod header;

/// Gives clang the header and `more`, and gives the declarations that it read, one a line.
fn clang(more: &str) -> String {
    let unpacked = || {
        let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
        repository.join("target/test-tools/libamdhip64-dev/usr/include")
    };
    let include = env::var_os("GPUKERNEL_TEST_HIP_INCLUDE").map_or_else(unpacked, PathBuf::from);
    assert!(include.exists(), "{} is missing: run `cargo xtask test`", include.display());
    let mut clang = Command::new(Path::new(env!("LLVM_SYS_221_PREFIX")).join("bin/clang"))
        .args(["-xc", "-", "-D__HIP_PLATFORM_AMD__", "-fsyntax-only", "-Xclang", "-ast-print"])
        .args(["-w", "-include", "stddef.h", "-include", "hip/hip_runtime_api.h", "-I"])
        .arg(include)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    clang.stdin.take().unwrap().write_all(more.as_bytes()).unwrap();
    let output = clang.wait_with_output().unwrap();
    assert!(output.status.success(), "clang has said why");
    String::from_utf8(output.stdout).unwrap()
}

/// As clang prints it before a name, but for `const`, which changes between releases.
fn in_c(rust: &str) -> String {
    let pointee = ["&mut ", "*mut ", "*const "].iter().find_map(|it| rust.strip_prefix(it));
    match (pointee, rust) {
        (Some(pointee), _) => in_c(pointee) + "*",
        (_, "usize") => "size_t ".into(),
        _ => rust.replace("c_u", "unsigned ").replace("c_", "") + " ",
    }
}

#[test]
fn each_function_has_the_headers_parameters() {
    let declared = clang("").replace("const ", "").replace("(void)", "()");
    for (name, params) in header::FUNCTIONS {
        let params = Vec::from_iter(params.iter().map(|(name, ty)| in_c(ty) + name));
        let theirs = declared.lines().find(|line| line.contains(&format!(" {name}(")));
        assert_eq!(theirs, Some(&*format!("hipError_t {name}({});", params.join(", "))));
    }
}

/// A constant or type that is missing here is dead code in this module, which the lints refuse.
#[test]
fn each_constant_and_type_is_the_headers() {
    macro_rules! each {
        ($($constant:ident),*; $($type:ident),*) => {[
            $(format!("(size_t){} == {}", stringify!($constant), header::$constant),)*
            $(format!("sizeof({}) == {}", stringify!($type), size_of::<header::$type>()),)*
        ]};
    }
    let [(_, since_6), (_, before_6)] = header::PROPERTIES;
    let layout = [
        format!(
            "offsetof(hipDeviceProp_t, gcnArchName) == (HIP_VERSION_MAJOR < 6 ? {before_6} : {since_6})"
        ),
        "offsetof(hipDeviceProp_t, name) == 0 && sizeof(hipDeviceProp_t) <= 4096".into(),
    ];
    let facts = each! {
        hipErrorNoDevice, hipStreamNonBlocking, hipEventDisableTiming,
        hipDeviceAttributeMaxBlockDimX, hipDeviceAttributeMaxBlockDimY,
        hipDeviceAttributeMaxBlockDimZ, hipDeviceAttributeMaxGridDimX,
        hipDeviceAttributeMaxGridDimY, hipDeviceAttributeMaxGridDimZ,
        hipDeviceAttributeMaxThreadsPerBlock, hipDeviceAttributeMaxSharedMemoryPerBlock,
        HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
        HIP_LAUNCH_PARAM_BUFFER_POINTER, HIP_LAUNCH_PARAM_BUFFER_SIZE, HIP_LAUNCH_PARAM_END;
        hipStream_t, hipEvent_t, hipModule_t, hipFunction_t, hipDeviceptr_t, hipError_t,
        hipDeviceAttribute_t, hipFunction_attribute
    };
    let facts = facts.iter().chain(&layout);
    clang(&String::from_iter(facts.map(|fact| format!("_Static_assert({fact}, \"\");\n"))));
}
