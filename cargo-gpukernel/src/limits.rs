//! Limits far above real use, past which a source is refused before it can exhaust the machine.

use gpukernel_model::Diagnostic;

pub(crate) const MAX_SOURCE_BYTES: &str = "max-source-bytes";
pub(crate) const MAX_NESTING_DEPTH: &str = "max-nesting-depth";
pub(crate) const MAX_JOB_SECONDS: &str = "max-job-seconds";

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub(crate) source_bytes: u64,
    pub(crate) nesting_depth: u64,
    pub(crate) job_seconds: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { source_bytes: 64 << 20, nesting_depth: 256, job_seconds: 600 }
    }
}

impl Limits {
    pub(crate) fn check_size(&self, name: &str, bytes: u64) -> Option<Diagnostic> {
        let most = self.source_bytes;
        (bytes > most).then(|| {
            Diagnostic::error(format!("`{name}` has {bytes} bytes, and the limit is {most}"))
                .help(format!("split it, or raise `{MAX_SOURCE_BYTES}`"))
        })
    }
}
