//! The flags that say what is printed, and how.

use clap::{Args, ColorChoice, ValueEnum};

#[derive(Debug, Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct Output {
    /// Print only warnings and errors
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub(crate) quiet: bool,
    /// Say of each job whether it was compiled, and why
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    pub(crate) verbose: u8,
    /// When to use colour
    #[arg(long, global = true, env = "CARGO_TERM_COLOR", value_name = "WHEN")]
    #[arg(default_value = "auto")]
    pub(crate) color: ColorChoice,
    /// How to print diagnostics and results
    #[arg(long, global = true, value_name = "FMT", default_value = "human")]
    pub(crate) message_format: MessageFormat,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(crate) enum MessageFormat {
    Human,
    Json,
}
