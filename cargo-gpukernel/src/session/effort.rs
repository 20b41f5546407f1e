//! The flags that say how jobs are run. None of them changes a result.

use std::num::NonZero;

use clap::Args;

use crate::pool;

#[derive(Debug, Default, Args)]
#[command(next_help_heading = "Compilation Options")]
pub(crate) struct Effort {
    /// The most jobs at a time; a negative number counts back from the number of CPUs
    #[arg(short, long, env = "CARGO_BUILD_JOBS", value_name = "N")]
    #[arg(allow_negative_numbers = true, value_parser = job_count)]
    pub(crate) jobs: Option<NonZero<usize>>,
    /// Finish the other jobs after one fails
    #[arg(long)]
    pub(crate) keep_going: bool,
    /// Neither read nor write any cache
    #[arg(long)]
    pub(crate) no_cache: bool,
}

fn job_count(text: &str) -> Result<NonZero<usize>, String> {
    if text == "default" {
        return Ok(pool::cpus());
    }
    let count = text.parse::<isize>().map_err(|cause| cause.to_string())?;
    let count = match usize::try_from(count) {
        Ok(count) => count,
        Err(_) => pool::cpus().get().saturating_add_signed(count).max(1),
    };
    NonZero::new(count).ok_or_else(|| "at least one job must run".to_owned())
}
