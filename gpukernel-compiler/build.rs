//! Compiles the C++ shims and the library that is loaded into clang, and links LLD.
//! `mlir-sys` links LLVM and MLIR.

use std::error::Error;
use std::path::PathBuf;
use std::process::Command;

const SHIM: [&str; 6] = [
    "src/front/mlir/ir/shim.cpp",
    "src/llvm/debug_info.cpp",
    "src/llvm/parts.cpp",
    "src/llvm/registers.cpp",
    "src/llvm/shim.cpp",
    "src/llvm/variables.cpp",
];

const LOOKUPS: &str = "src/front/cpp/lookups.c";

/// The variable that `mlir-sys` reads, so that the shim is built against the LLVM that it links.
const PREFIX: &str = "MLIR_SYS_220_PREFIX";

fn main() -> Result<(), Box<dyn Error>> {
    SHIM.iter().chain([&LOOKUPS]).for_each(|file| println!("cargo::rerun-if-changed={file}"));
    println!("cargo::rerun-if-env-changed={PREFIX}");

    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .flag("-fno-exceptions")
        .flag("-fno-rtti")
        .flag("-isystem")
        .flag(llvm_config("--includedir")?)
        .files(SHIM)
        .try_compile("gpukernel_shim")?;

    #[allow(clippy::disallowed_methods, reason = "Cargo accounts for it")]
    let library = PathBuf::from(std::env::var("OUT_DIR")?).join("lookups.so");
    let mut compile = cc::Build::new().opt_level(2).debug(false).try_get_compiler()?.to_command();
    if !compile.args(["-shared", LOOKUPS, "-ldl", "-o"]).arg(library).status()?.success() {
        return Err(format!("cannot compile {LOOKUPS}").into());
    }

    println!("cargo::rustc-link-search=native={}", llvm_config("--libdir")?);
    println!("cargo::rustc-link-lib=static=lldELF");
    println!("cargo::rustc-link-lib=static=lldCommon");
    Ok(())
}

fn llvm_config(question: &str) -> Result<String, Box<dyn Error>> {
    #[allow(clippy::disallowed_methods, reason = "`main` tells Cargo to watch it")]
    let prefix = std::env::var_os(PREFIX);
    let folder = prefix.map(|prefix| PathBuf::from(prefix).join("bin")).unwrap_or_default();
    let output =
        Command::new(folder.join("llvm-config")).arg(question).output().map_err(|error| {
            format!("cannot run `llvm-config`: {error}; set {PREFIX} to where LLVM 22 is installed")
        })?;
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}
