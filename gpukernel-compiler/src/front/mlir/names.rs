//! The names of values. MLIR's parser drops them, but its locations say where they were written.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::ir::Value;
use super::position;

/// The lines of a source, or none if it is bytecode.
pub(super) struct Names<'a> {
    lines: Vec<&'a [u8]>,
}

impl<'a> Names<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        Self { lines: text.split(|&byte| byte == b'\n').collect() }
    }

    /// What the source calls `value`, unless that is only a number such as `%0` or `%arg0`.
    pub(super) fn of(&self, value: Value<'_>) -> Option<String> {
        let name = self.written(value).or_else(|| value.location().as_name())?;
        let is_number = name.trim_start_matches("arg").bytes().all(|byte| byte.is_ascii_digit());
        (!is_number).then_some(name)
    }

    fn written(&self, value: Value<'_>) -> Option<String> {
        static ARGUMENT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?-u)\A%([-\w$.]+)").expect("the pattern is valid"));
        static RESULT: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?-u)%([-\w$.]+)(?:\s*,\s*%[-\w$.]+)*\s*=\s*\z")
                .expect("the pattern is valid")
        });

        let position = position::of(value.location()).filter(|position| position.file.is_none())?;
        let line = self.lines.get(position.line as usize - 1)?;
        let (before, from) = line.split_at_checked((position.column as usize).checked_sub(1)?)?;
        // An argument's location is its name. A result's is its operation, which follows the names.
        let found = match value.definer() {
            None => ARGUMENT.captures(from)?,
            Some(op) => RESULT.captures(before).filter(|_| op.results()[0] == value)?,
        };
        Some(String::from_utf8_lossy(&found[1]).into_owned())
    }
}
