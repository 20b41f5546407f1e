//! Published CUDA crates with our settings in place of their build scripts. Each file that nvcc builds
//! must give the same kernels and pass `ptxas`, and each launcher that the crate declares must link.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::bench::{
    self, isolate, our_dependency, print_table, run_all, vendor_file, write_package,
};
use crate::nvidia::{assemble, kernels, nvcc};
use crate::process::{Result, Run, command, downstream, llvm_tool, repository, target_dir};
use crate::published::{Crate, files};

/// What the files of declarations take from other crates.
const THEIR_IMPORTS: &str =
    "float8 = { version = '0.7', default-features = false }\nhalf = '2'\npaste = '1'";

pub(crate) fn run(names: &[String]) -> Result<()> {
    let (compiler, nvcc) = (bench::compiler()?, nvcc()?);
    crate::install_sdks(&compiler)?;
    let chosen = Crate::chosen(names)?.into_iter();
    let rows = chosen.map(|it| it.check(&compiler, &nvcc)).collect::<Result<Vec<_>>>()?;
    print_table(["Crate", "Files", "Kernels, the same as nvcc's", "Launchers that link"], &rows);
    Ok(())
}

impl Crate {
    /// It stays, with nvcc's results and our cache, so that another run is short.
    fn folder(&self) -> PathBuf {
        target_dir().join("crates").join(self.name)
    }

    /// Gives our PTX and nvcc's for each source.
    pub(crate) fn build_beside(&self, compiler: &Path, nvcc: &Path) -> Result<Vec<[PathBuf; 2]>> {
        let (Self { flags, settings, .. }, folder) = (self, &self.folder());
        let copy = &folder.join("crate");
        self.copy_to(copy)?;
        let sources = files(copy, |name| name.ends_with(".cu") && !name.contains("dummy"));
        let stem = |source: &Path| source.file_stem().unwrap_or_default().display().to_string();
        let theirs = |source: &Path| folder.join(format!("nvcc/{}.ptx", stem(source)));
        let ours = |source: &Path| folder.join(format!("out/measured/{}/sm_80.ptx", stem(source)));

        fs::create_dir_all(folder.join("nvcc"))?;
        run_all(Vec::from_iter(sources.iter().filter(|it| !theirs(it).exists()).map(|source| {
            let mut nvcc = command(nvcc, &format!("-ptx -w -arch=sm_80 {flags} -o"));
            nvcc.arg(theirs(source)).arg(source).current_dir(copy);
            nvcc
        })))?;

        let tables = format!(
            "[package.metadata.gpukernel]\nsources = ['crate']\ntargets = ['sm_80']\nopt-level = 3\n{settings}\n\
             [dependencies]\ngpukernel = {{ path = {:?} }}\n{THEIR_IMPORTS}\n{}\n[workspace]",
            repository().join("gpukernel"),
            our_dependency()
        );
        write_package(folder, &tables, "gpukernel_build::build();")?;
        // That of the crates' declarations.
        let manifest = folder.join("Cargo.toml");
        fs::write(&manifest, fs::read_to_string(&manifest)?.replace("\"2024\"", "\"2021\""))?;
        isolate(&mut command(compiler, "build --keep-going --out-dir=out"), folder).run()?;
        Ok(sources.iter().map(|it| [ours(it), theirs(it)]).collect())
    }

    fn check(&self, compiler: &Path, nvcc: &Path) -> Result<[String; 4]> {
        let (Self { name, version, .. }, folder) = (self, &self.folder());
        let (pairs, mut count) = (self.build_beside(compiler, nvcc)?, 0);
        for [ours, theirs] in &pairs {
            let (found, expected) = (readable(ours)?, readable(theirs)?);
            if let Some(kernel) = found.symmetric_difference(&expected).next() {
                let owner = if found.contains(kernel) { "gpukernel" } else { "nvcc" };
                return Err(format!("only {owner} has `{kernel}` in {}", ours.display()).into());
            }
            count += found.len();
        }
        let ptxas = vendor_file(compiler, "ptxas")?;
        run_all(pairs.iter().map(|it| assemble(&ptxas, &it[0])).collect())?;

        let launchers =
            link(compiler, folder, &files(&folder.join("crate"), |name| name.ends_with("ffi.rs")))?;
        Ok([
            format!("{name} {version}"),
            pairs.len().to_string(),
            count.to_string(),
            launchers.to_string(),
        ])
    }
}

/// The kernels of a PTX file as C++ has them. Each compiler has its own symbols for what is private,
/// and nvcc puts its list of chips in the namespaces of CUB and Thrust.
fn readable(ptx: &Path) -> Result<BTreeSet<String>> {
    let symbols = kernels(ptx)?;
    // Given no symbol, it would wait for some.
    let names = command(llvm_tool("llvm-cxxfilt"), "none").args(symbols).read()?;
    let plain = |name: &str| {
        let parts = name.split_inclusive("::").map(|part| {
            match part.split_once("_SM_").or(part.split_once("_INTERNAL_")) {
                Some((before, _)) => before,
                None => part,
            }
        });
        String::from_iter(parts)
    };
    Ok(names.lines().skip(1).map(plain).collect())
}

/// Links and starts a program that holds each function of the crate's `extern "C"` blocks. Gives their number.
fn link(compiler: &Path, folder: &Path, declarations: &[PathBuf]) -> Result<usize> {
    let cargo = |args: &str| {
        let mut cargo = downstream(args, folder);
        isolate(&mut cargo, folder)
            .env("GPUKERNEL_COMPILER", compiler)
            .env("RUSTC_BOOTSTRAP", "measured");
        cargo
    };
    let modules = declarations
        .iter()
        .enumerate()
        .map(|(index, path)| format!("#[path = {path:?}] mod ffi_{index};\n"));
    let library = format!(
        "#![allow(warnings)]\nextern crate self as candle_core;\npub mod cuda {{ pub use gpukernel::cudarc; }}\n{}",
        String::from_iter(modules)
    );
    fs::write(folder.join("src/lib.rs"), &library)?;
    // Some declare theirs with macros.
    let expanded = cargo("rustc --quiet --lib -- -Zunpretty=expanded").read()?;
    let blocks = expanded.split("extern \"C\" {").skip(1).filter_map(|it| it.split('}').next());
    let names = blocks
        .flat_map(|it| it.split("fn ").skip(1))
        .filter_map(|it| Some(it.split_once('(')?.0.trim()));
    let names =
        BTreeSet::from_iter(names.filter(|it| it.chars().all(|c| c.is_alphanumeric() || c == '_')));

    fs::write(
        folder.join("src/lib.rs"),
        library + "pub mod kernels { gpukernel::include_kernels!(); }",
    )?;
    let uses = String::from_iter(names.iter().map(|it| {
        format!(
            "{{ unsafe extern \"C\" {{ fn {it}(); }} std::hint::black_box({it} as *const ()); }}\n"
        )
    }));
    fs::write(folder.join("src/main.rs"), format!("use measured as _;\nfn main() {{\n{uses}}}"))?;
    cargo("run --quiet").run().map(|()| names.len())
}
