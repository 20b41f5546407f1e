//! Embeds a crate's GPU kernels from its build script.
//!
//! ```no_run
//! // In the `main` of build.rs:
//! gpukernel_build::build();
//! ```
//!
//! The crate then gets them with `gpukernel::include_kernels!()`. Sources, targets and options are
//! set in `[package.metadata.gpukernel]`, so that `cargo gpukernel` and the script agree.
//!
//! The script uses the package's `gpukernel-prebuilt` folder if that is fresh. Otherwise it runs
//! `$GPUKERNEL_COMPILER`, or `cargo-gpukernel` from `PATH`. It never asks which GPU the machine
//! has, and writes only to `OUT_DIR` and the user's cache.

mod cargo;
mod compiler;
mod embed;
mod error;
mod publishing;
mod script;
#[doc(hidden)]
pub mod shared;
mod stored;

use std::path::{Path, PathBuf};

use cargo::Cargo;
pub use error::Error;

/// Embeds the package's kernels. On failure it prints why, and ends the build script.
pub fn build() {
    Build::new().build();
}

/// A build with more to it than [`build`].
#[derive(Clone, Debug, Default)]
pub struct Build {
    sources: Vec<PathBuf>,
    defines: Vec<String>,
    include_dirs: Vec<PathBuf>,
}

impl Build {
    /// A build of the sources that the package's settings name.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a source file that the script generated. Such a build always needs the compiler.
    ///
    /// ```no_run
    /// let path = std::path::Path::new(&std::env::var("OUT_DIR")?).join("fill.mlir");
    /// std::fs::write(&path, "gpu.module @fill { gpu.func @zero() kernel { gpu.return } }")?;
    /// gpukernel_build::Build::new().source(path).build();
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn source(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.sources.push(path.as_ref().to_owned());
        self
    }

    /// Defines a macro for every CUDA and HIP source, on top of the settings' `defines`. Such a
    /// build always needs the compiler.
    ///
    /// ```no_run
    /// gpukernel_build::Build::new().define("TILE", "16").define("USE_HALF", None).build();
    /// ```
    pub fn define<'a>(&mut self, name: &str, value: impl Into<Option<&'a str>>) -> &mut Self {
        self.defines.push(value.into().map_or(name.to_owned(), |value| format!("{name}={value}")));
        self
    }

    /// Adds a folder of headers, after the settings' `include-dirs`. A relative one starts from
    /// the package's. Such a build always needs the compiler.
    ///
    /// ```no_run
    /// gpukernel_build::Build::new().include(std::env::var("OUT_DIR")?).build();
    /// # Ok::<(), std::env::VarError>(())
    /// ```
    pub fn include(&mut self, folder: impl AsRef<Path>) -> &mut Self {
        self.include_dirs.push(folder.as_ref().to_owned());
        self
    }

    /// What it adds to the settings, and so keeps from being prebuilt.
    fn additions(&self) -> Option<&'static str> {
        let kinds = [
            ("sources", self.sources.len()),
            ("defines", self.defines.len()),
            ("folders of headers", self.include_dirs.len()),
        ];
        kinds.into_iter().find(|it| it.1 > 0).map(|it| it.0)
    }

    /// Embeds the kernels. On failure it prints why, and ends the build script.
    pub fn build(&self) {
        let mut cargo = Cargo::default();
        if let Err(error) = script::run(&mut cargo, self) {
            // Cargo runs a failed script again anyway, and would show each directive as noise.
            cargo.warnings().iter().for_each(|line| eprintln!("{line}"));
            eprintln!("{error}");
            std::process::exit(1);
        }
        cargo.tell();
    }

    /// Embeds the kernels, or returns why it cannot. After an error `include_kernels!` does not
    /// compile, and Cargo runs the script again in each build.
    ///
    /// ```no_run
    /// println!("cargo::rustc-check-cfg=cfg(has_kernels)");
    /// match gpukernel_build::Build::new().try_build() {
    ///     Ok(()) => println!("cargo::rustc-cfg=has_kernels"),
    ///     Err(error) => eprintln!("{error}"),
    /// }
    /// ```
    pub fn try_build(&self) -> Result<(), Error> {
        let mut cargo = Cargo::default();
        let outcome = script::run(&mut cargo, self);
        if outcome.is_err() {
            embed::withdraw();
            // The cause may be one that Cargo cannot watch, such as a missing program.
            cargo.run_again();
        }
        cargo.tell();
        outcome
    }
}
