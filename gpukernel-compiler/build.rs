//! Finds LLVM 22, compiles the C++ shims and the library that is loaded into clang, and links LLVM,
//! MLIR and LLD.

use std::error::Error;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const SHIM: [&str; 7] = [
    "src/front/mlir/ir/shim.cpp",
    "src/llvm/debug_info.cpp",
    "src/llvm/left_out.cpp",
    "src/llvm/parts.cpp",
    "src/llvm/registers.cpp",
    "src/llvm/shim.cpp",
    "src/llvm/variables.cpp",
];

const LOOKUPS: &str = "src/front/cpp/lookups.c";

/// Either can name the folder that LLVM is installed in.
const PREFIXES: [&str; 2] = ["LLVM_SYS_221_PREFIX", "MLIR_SYS_220_PREFIX"];

/// Where systems put LLVM 22's `llvm-config`.
const USUAL: [&str; 4] = [
    "llvm-config-22",
    "/usr/lib/llvm-22/bin/llvm-config",
    "/usr/lib64/llvm22/bin/llvm-config",
    "llvm-config",
];

const WHAT_TO_INSTALL: &str = "On Debian 12, run:

    sudo apt-get install g++ libzstd-dev zlib1g-dev llvm-22-dev libmlir-22-dev liblld-22-dev libpolly-22-dev

Elsewhere, install LLVM, MLIR and LLD 22 with their static libraries. If they are in an unusual
folder, name it in LLVM_SYS_221_PREFIX. The archive of a release needs none of this.";

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() {
    if let Err(error) = build() {
        error.to_string().lines().for_each(|line| println!("cargo::error={line}"));
    }
}

fn build() -> Result<()> {
    SHIM.iter().chain([&LOOKUPS]).for_each(|file| println!("cargo::rerun-if-changed={file}"));
    let out_dir = PathBuf::from(variable("OUT_DIR").ok_or("Cargo sets OUT_DIR")?);
    let llvm = Llvm::find().map_err(|lack| format!("{lack}. {WHAT_TO_INSTALL}"))?;
    let libraries = llvm.libraries().map_err(|lack| format!("{lack}. {WHAT_TO_INSTALL}"))?;

    cc::Build::new()
        .cpp(true)
        .cpp_link_stdlib(None)
        .std("c++17")
        .flag("-fno-exceptions")
        .flag("-fno-rtti")
        .flag("-isystem")
        .flag(llvm.ask("--includedir")?)
        .files(SHIM)
        .try_compile("gpukernel_shim")?;

    let mut compile = cc::Build::new().opt_level(2).debug(false).try_get_compiler()?.to_command();
    let compile = compile.args(["-shared", LOOKUPS, "-ldl", "-o"]).arg(out_dir.join("lookups.so"));
    if !compile.status()?.success() {
        return Err(format!("cannot compile {LOOKUPS}").into());
    }

    // A linker script in a library's place: MLIR's libraries need each other in circles.
    let quoted = String::from_iter(libraries.iter().map(|it| format!("\"{}\"\n", it.display())));
    fs::write(out_dir.join("libgpukernel_llvm.a"), format!("GROUP(\n{quoted})\n"))?;
    println!("cargo::rustc-link-lib=static:-bundle=gpukernel_llvm");
    Ok(())
}

fn variable(name: &str) -> Option<OsString> {
    if name != "OUT_DIR" {
        println!("cargo::rerun-if-env-changed={name}");
    }
    std::env::var_os(name).filter(|it| !it.is_empty())
}

/// Its `llvm-config`.
struct Llvm(PathBuf);

impl Llvm {
    fn find() -> Result<Self> {
        let named = PREFIXES.into_iter().find_map(|name| Some((name, variable(name)?)));
        let candidates = match &named {
            Some((_, prefix)) => vec![Path::new(prefix).join("bin/llvm-config")],
            None => USUAL.map(PathBuf::from).into(),
        };
        let is_22 = |it: &Self| it.ask("--version").is_ok_and(|it| it.starts_with("22."));
        candidates.into_iter().map(Self).find(is_22).ok_or_else(|| match named {
            Some((name, _)) => {
                format!("there is no LLVM 22 in the folder that {name} names").into()
            }
            None => "cannot find LLVM 22, which gpukernel's compiler is built from".into(),
        })
    }

    fn ask(&self, question: &str) -> Result<String> {
        answer(Command::new(&self.0).args(["--link-static", question]))
    }

    /// Every file to link.
    fn libraries(&self) -> Result<Vec<PathBuf>> {
        let folder = PathBuf::from(self.ask("--libdir")?);
        let of_llvm = self.ask("--libnames")?;
        let needed = ["libMLIRCAPIIR.a", "liblldELF.a", "liblldCommon.a"];
        let mut all =
            Vec::from_iter(needed.into_iter().chain(of_llvm.split(' ')).map(|it| folder.join(it)));
        if let Some(missing) = all.iter().find(|it| !it.is_file()) {
            return Err(format!("LLVM 22 lacks `{}`", missing.display()).into());
        }
        for entry in fs::read_dir(&folder)? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            all.extend(
                (name.starts_with("libMLIR") && name.ends_with(".a")).then(|| folder.join(name)),
            );
        }
        all.sort();
        // Where the system has these as archives, the binary needs nothing but the C library.
        for name in ["z", "zstd", "stdc++"] {
            let found =
                of_system(&format!("lib{name}.a"))?.or(of_system(&format!("lib{name}.so"))?);
            all.push(found.ok_or(format!("cannot find lib{name}, which LLVM needs"))?);
        }
        all.extend(of_system("libgcc_eh.a")?);
        Ok(all)
    }
}

/// Where the C++ compiler finds a library.
fn of_system(name: &str) -> Result<Option<PathBuf>> {
    let mut compiler = cc::Build::new().cpp(true).try_get_compiler()?.to_command();
    let path = PathBuf::from(answer(compiler.arg(format!("-print-file-name={name}")))?);
    Ok(path.is_absolute().then_some(path))
}

fn answer(command: &mut Command) -> Result<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.output().map_err(|cause| format!("cannot run `{program}`: {cause}"))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(format!("`{program}` says: {}", said.lines().last().unwrap_or_default()).into());
    }
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}
