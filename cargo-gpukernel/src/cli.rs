//! The command line. Flags that Cargo has too mean what they mean there.
//!
//! A group of flags that one module reads is declared there, so that only `commands` needs this one.

use std::borrow::Cow;
use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::str::FromStr;

use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use gpukernel_build::shared::protocol;
use gpukernel_compiler::Stage;
use gpukernel_model::manifest::ChipFilter;
use gpukernel_model::{Chip, ChipError};

use crate::sdk::Sdk;
use crate::session::{Effort, Partition};
use crate::shell::Output;
use crate::workspace::{Features, Packages};
use crate::{pool, suggest};

/// Compiles a crate's GPU kernels for NVIDIA, AMD and the CPU
#[derive(Debug, Parser)]
#[command(name = "cargo-gpukernel", bin_name = "cargo gpukernel", version)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    #[command(flatten)]
    pub(crate) output: Output,
}

/// Reads the arguments, whether Cargo passed them on or the binary was run by its own name.
pub(crate) fn parse() -> Cli {
    let mut args: Vec<_> = env::args_os().collect();
    if args.get(1).is_some_and(|first| first == "gpukernel") {
        args.remove(1);
    }
    // All that follows is Cargo's, even the flags that we have too, and a `--`.
    if args.get(1).is_some_and(|it| it == "test" || it == "check")
        && args.get(2).is_none_or(|it| it != "--help" && it != "-h")
    {
        args.insert(2, "--".into());
    }
    Cli::parse_from(args)
}

/// The script with which `shell` completes the arguments.
pub(crate) fn completions(shell: clap_complete::Shell) -> String {
    // The generators would offer hidden subcommands too.
    let whole = Cli::command();
    let shown = whole.get_subcommands().filter(|command| !command.is_hide_set());
    let mut public = clap::Command::new("cargo-gpukernel")
        .version(env!("CARGO_PKG_VERSION"))
        .args(whole.get_arguments())
        .subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut public, whole.get_name(), &mut script);
    // The one for bash spells a hyphen in the program's name in two ways, and so matches nothing
    // (https://github.com/clap-rs/clap/issues/6421).
    String::from_utf8_lossy(&script).replace("cargo__subcmd__gpukernel", "cargo__gpukernel")
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Add settings, dependencies, build.rs and a sample kernel to a package
    Init(Init),
    /// Compile the kernels of the selected packages
    Build(Build),
    /// Compile loose files
    Compile(Compile),
    /// Write or check the package's gpukernel-prebuilt folder
    Prebuild(Prebuild),
    /// Show registers, spills, shared memory, occupancy and size for each kernel and chip
    Report(Report),
    /// Run `cargo test` with the cpu target alone, and every check on
    Test(ForCargo),
    /// Run `cargo check` for an editor: print Cargo's JSON, with the kernels' errors at their lines
    Check(ForCargo),
    /// Write a compile_commands.json, with which clangd reads CUDA and HIP sources as a build does
    CompileCommands(CompileCommands),
    /// Show what was found and where, and how to get what is missing
    Doctor,
    /// Manage the vendor files and the compilers that some builds need
    #[command(subcommand)]
    Sdk(SdkCommand),
    /// Manage the local cache
    #[command(subcommand)]
    Cache(CacheCommand),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    #[command(name = protocol::SUBCOMMAND, hide = true)]
    BuildScript,
    #[command(name = pool::WORKER_SUBCOMMAND, hide = true)]
    Worker,
}

impl Command {
    /// Whether its standard output is for a program, and has no place for messages.
    pub(crate) fn is_internal(&self) -> bool {
        matches!(self, Self::BuildScript | Self::Worker | Self::Check(_) | Self::Completions { .. })
    }
}

#[derive(Debug, Args)]
pub(crate) struct Init {
    /// The package to add to
    #[arg(short, long, value_name = "NAME")]
    pub(crate) package: Option<String>,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub(crate) manifest_path: Option<PathBuf>,
    /// Write the sample kernel in Rust
    #[arg(long)]
    pub(crate) rust: bool,
    /// Take the gpukernel crates from this Git repository
    #[arg(long, value_name = "URL", conflicts_with = "path")]
    pub(crate) git: Option<url::Url>,
    /// Take the gpukernel crates from this checkout [default: those in the archive of this command]
    #[arg(long, value_name = "DIR")]
    pub(crate) path: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub(crate) struct Build {
    /// Write each package's artifact set to DIR/PACKAGE [default: target/gpukernel]
    #[arg(long, value_name = "DIR")]
    pub(crate) out_dir: Option<PathBuf>,
    /// Only fill the cache, with the Kth of N shares of the jobs
    #[arg(long, value_name = "K/N", conflicts_with_all = ["out_dir", "no_cache"])]
    pub(crate) partition: Option<Partition>,
    /// Keep these stages beside the images
    #[arg(long, value_name = "STAGES", value_delimiter = ',')]
    pub(crate) emit: Vec<Emit>,
    #[command(flatten)]
    pub(crate) packages: Packages,
    #[command(flatten)]
    pub(crate) features: Features,
    #[command(flatten)]
    pub(crate) targets: Targets,
    #[command(flatten)]
    pub(crate) effort: Effort,
}

#[derive(Debug, Args)]
pub(crate) struct Compile {
    /// The sources
    #[arg(value_name = "FILE", required = true)]
    pub(crate) files: Vec<PathBuf>,
    /// Write the artifact set to DIR
    #[arg(long, value_name = "DIR")]
    pub(crate) out_dir: PathBuf,
    /// Give a setting, as a line of [package.metadata.gpukernel] would
    #[arg(long, value_name = "KEY=TOML_VALUE")]
    pub(crate) set: Vec<String>,
    /// Keep these stages beside the images
    #[arg(long, value_name = "STAGES", value_delimiter = ',')]
    pub(crate) emit: Vec<Emit>,
    #[command(flatten)]
    pub(crate) targets: Targets,
    #[command(flatten)]
    pub(crate) effort: Effort,
}

#[derive(Debug, Args)]
pub(crate) struct Prebuild {
    /// Write nothing, and fail if the folder is out of date
    #[arg(long)]
    pub(crate) check: bool,
    #[command(flatten)]
    pub(crate) packages: Packages,
    #[command(flatten)]
    pub(crate) effort: Effort,
}

#[derive(Debug, Args)]
pub(crate) struct Report {
    /// How to print it
    #[arg(long, value_name = "FMT", default_value = "table")]
    pub(crate) format: ReportFormat,
    /// Show what changed against the artifact sets in DIR
    #[arg(long, value_name = "DIR")]
    pub(crate) baseline: Option<PathBuf>,
    /// Report on the artifact sets in DIR, and compile nothing
    #[arg(long, value_name = "DIR")]
    pub(crate) artifacts: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) packages: Packages,
    #[command(flatten)]
    pub(crate) features: Features,
    #[command(flatten)]
    pub(crate) targets: Targets,
    #[command(flatten)]
    pub(crate) effort: Effort,
}

#[derive(Debug, Args)]
pub(crate) struct CompileCommands {
    #[command(flatten)]
    pub(crate) packages: Packages,
    #[command(flatten)]
    pub(crate) features: Features,
    #[command(flatten)]
    pub(crate) targets: Targets,
}

#[derive(Debug, Args)]
pub(crate) struct ForCargo {
    /// The arguments of Cargo's own command
    #[arg(value_name = "ARGS", last = true)]
    pub(crate) arguments: Vec<OsString>,
}

impl ForCargo {
    /// Those that Cargo does not pass on.
    pub(crate) fn own(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.arguments.iter().take_while(|it| *it != "--").map(|it| it.to_string_lossy())
    }

    pub(crate) fn manifest_path(&self) -> Option<PathBuf> {
        let (mut own, mut manifest) = (self.own(), None);
        while let Some(argument) = own.next() {
            manifest = match argument.strip_prefix("--manifest-path") {
                Some("") => own.next().map(|it| PathBuf::from(&*it)),
                Some(rest) => rest.strip_prefix('=').map(PathBuf::from),
                None => manifest,
            };
        }
        manifest
    }
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(crate) enum ReportFormat {
    Table,
    Markdown,
    Json,
}

#[derive(Debug, Subcommand)]
pub(crate) enum SdkCommand {
    /// Fetch pinned files from conda-forge
    Install {
        /// What to fetch [default: all]
        sdks: Vec<Sdk>,
    },
}

#[derive(Debug, Subcommand)]
pub(crate) enum CacheCommand {
    /// Show where the cache is, and how full
    Info,
    /// Remove every entry
    Clean,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Target Selection")]
pub(crate) struct Targets {
    /// Compile for these chips in place of the package's `targets`
    #[arg(long, env = "GPUKERNEL_CHIPS", value_parser = chips)]
    pub(crate) chips: Vec<List<Chip>>,
    /// Keep only these back ends and chips, in every module
    #[arg(long, env = "GPUKERNEL_ONLY", value_name = "FILTERS", value_parser = filters)]
    pub(crate) only: Vec<List<ChipFilter>>,
    /// The host that cpu objects are for
    #[arg(long, env = "CARGO_BUILD_TARGET", value_name = "TRIPLE")]
    #[arg(default_value = env!("HOST_TRIPLE"))]
    pub(crate) target: Vec<String>,
}

/// One argument that holds several values. Unlike clap's own lists, it may be empty.
type List<T> = Vec<T>;

fn chips(text: &str) -> Result<List<Chip>, String> {
    list(text, suggest::for_chip)
}

fn filters(text: &str) -> Result<List<ChipFilter>, String> {
    list(text, suggest::for_filter)
}

fn list<T: FromStr<Err = ChipError>>(
    text: &str,
    help: fn(&ChipError) -> String,
) -> Result<List<T>, String> {
    let entries = text.split(',').map(str::trim).filter(|entry| !entry.is_empty());
    let bad = |error| format!("{error}: {}", help(&error));
    entries.map(|entry| entry.parse().map_err(bad)).collect()
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(crate) enum Emit {
    Mlir,
    LlvmIr,
    Asm,
}

impl From<Emit> for Stage {
    fn from(emit: Emit) -> Self {
        match emit {
            Emit::Mlir => Self::Mlir,
            Emit::LlvmIr => Self::LlvmIr,
            Emit::Asm => Self::Asm,
        }
    }
}
