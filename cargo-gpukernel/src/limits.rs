//! Limits far above real use, past which a source is refused before it can exhaust the machine.

use gpukernel_model::{Diagnostic, Location};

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

    /// Refuses text whose brackets nest too deeply for parsers that recurse. `comment` starts a
    /// comment that runs to the end of its line.
    pub(crate) fn check_nesting(&self, text: &[u8], comment: &[u8]) -> Option<Diagnostic> {
        if text.contains(&0) {
            return None;
        }
        let mut depth = 0_u64;
        for (line, bytes) in (1..).zip(text.split(|&byte| byte == b'\n')) {
            let (mut in_string, mut escaped) = (false, false);
            for (index, byte) in bytes.iter().enumerate() {
                match byte {
                    _ if escaped => escaped = false,
                    b'\\' => escaped = in_string,
                    b'"' => in_string = !in_string,
                    _ if in_string => {}
                    _ if bytes[index..].starts_with(comment) => break,
                    b'(' | b'[' | b'{' => depth += 1,
                    b')' | b']' | b'}' => depth = depth.saturating_sub(1),
                    _ => {}
                }
                if depth > self.nesting_depth {
                    let most = self.nesting_depth;
                    return Some(
                        Diagnostic::error(format!("nesting is deeper than the limit of {most}"))
                            .at(Location { file: None, line, column: index as u32 + 1 })
                            .help(format!("flatten the code, or raise `{MAX_NESTING_DEPTH}`")),
                    );
                }
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, expected: Option<(u32, u32)>) {
        let limits = Limits { nesting_depth: 2, ..Limits::default() };
        let place = limits.check_nesting(text.as_bytes(), b"//").and_then(|error| error.location);
        assert_eq!(place.map(|place| (place.line, place.column)), expected);
    }

    #[test]
    fn only_open_brackets_in_code_count() {
        check("{ () [] }\n{ () }", None);
        check("{ {\n  ( ) } }", Some((2, 3)));
        check("{ \"((\\\"((\" // ((((\n() }", None);
        check("\0{{{{", None);
    }
}
