//! Refuses text whose brackets nest too deeply for parsers that recurse.

use gpukernel_model::{Diagnostic, Location, Obstacle};

use crate::Outcome;

/// `comment` starts a comment that runs to the end of its line. Binary forms pass.
pub(super) fn check(text: &[u8], comment: &[u8], max_depth: u64) -> Outcome<()> {
    if text.contains(&0) {
        return Ok(());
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
            if depth > max_depth {
                let message = format!("nesting is deeper than the limit of {max_depth}");
                return Err(Diagnostic::error(message)
                    .at(Location { file: None, line, column: index as u32 + 1 })
                    .because(Obstacle::Nesting)
                    .into());
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[track_caller]
    fn check(text: &str, expected: Option<(u32, u32)>) {
        let errors = super::check(text.as_bytes(), b"//", 2).err();
        let place = errors.and_then(|mut errors| errors.remove(0).location);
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
