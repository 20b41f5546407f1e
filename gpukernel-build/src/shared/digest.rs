//! Digests that survive Git on Windows, which rewrites the line ends of text files.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

/// How the compiler reads a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// As code, whose line ends and byte-order mark mean nothing.
    Code,
    /// Byte for byte, as `#embed` does.
    Data,
}

impl Reading {
    /// A digest of as much of `bytes` as counts.
    pub fn digest(self, bytes: &[u8]) -> String {
        match self {
            Self::Code => of_input(bytes),
            Self::Data => of_bytes(bytes),
        }
    }
}

/// The SHA-256 of `bytes`, in hexadecimal.
pub fn of_bytes(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// The digest of a source, library or header, which is the same however an editor saved it.
pub fn of_input(bytes: &[u8]) -> String {
    of_bytes(&with_lf(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)))
}

/// `bytes` with LF for each CRLF. As in Git, a file that holds a NUL is not text, and stays as is.
pub fn with_lf(bytes: &[u8]) -> Cow<'_, [u8]> {
    if bytes.contains(&0) || !bytes.contains(&b'\r') {
        return bytes.into();
    }
    let lines = bytes.split_inclusive(|&byte| byte == b'\n');
    let parts = lines.flat_map(|line| match line.strip_suffix(b"\r\n") {
        Some(text) => [text, b"\n"],
        None => [line, b""],
    });
    parts.collect::<Vec<_>>().concat().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_text_is_normalised() {
        assert_eq!(of_input("\u{feff}a\r\nb\r\n".as_bytes()), of_input(b"a\nb\n"));
        assert_ne!(of_input(b"a\rb"), of_input(b"ab"));
        assert_ne!(of_input(b"\0a\r\n"), of_input(b"\0a\n"));
    }
}
