//! Cargo's flags for choosing packages and features.

use std::path::PathBuf;

use clap::Args;

#[derive(Debug, Default, Args)]
#[command(next_help_heading = "Package Selection")]
pub(crate) struct Packages {
    /// Select this package; a glob selects several
    #[arg(short, long, value_name = "NAME")]
    pub(crate) package: Vec<String>,
    /// Select every package in the workspace that has kernels
    #[arg(long)]
    pub(crate) workspace: bool,
    /// Leave this package out
    #[arg(long, value_name = "NAME", requires = "workspace")]
    pub(crate) exclude: Vec<String>,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub(crate) manifest_path: Option<PathBuf>,
}

#[derive(Debug, Default, Args)]
#[command(next_help_heading = "Feature Selection")]
pub(crate) struct Features {
    /// Turn on these features, separated by spaces or commas
    #[arg(short = 'F', long)]
    pub(crate) features: Vec<String>,
    /// Turn on every feature
    #[arg(long)]
    pub(crate) all_features: bool,
    /// Do not turn on the `default` feature
    #[arg(long)]
    pub(crate) no_default_features: bool,
}
