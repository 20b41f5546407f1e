//! What a launch costs the host, with the stand-in in the driver's place.

use std::os::unix::fs::symlink;
use std::path::Path;

use super::measure::Scratch;
use crate::process::{Result, Run, command, examples, repository};

pub(super) fn run(compiler: &Path) -> Result<()> {
    examples("build --quiet --release --package launch-benchmark --package stand-in", compiler)
        .run()?;
    let (built, scratch) = (repository().join("target/nested/release"), Scratch::new("launch")?);
    symlink(built.join("libstand_in.so"), scratch.0.join("libcuda.so"))?;
    command(built.join("launch-benchmark"), "").env("LD_LIBRARY_PATH", &scratch.0).run()
}
