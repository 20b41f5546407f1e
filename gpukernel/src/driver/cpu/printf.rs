//! A kernel's `printf`. The C library formats each conversion; this gives it the right types.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int, c_longlong};
use std::ptr;

#[cfg_attr(target_env = "msvc", link(name = "legacy_stdio_definitions"))]
unsafe extern "C" {
    fn snprintf(buffer: *mut c_char, size: usize, format: *const c_char, ...) -> c_int;
}

thread_local! {
    static CAPTURED: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Runs `launches`, and gives what their kernels print in place of printing it.
pub fn capture_printf<R>(launches: impl FnOnce() -> R) -> (R, String) {
    let outer = CAPTURED.replace(Some(String::new()));
    let result = launches();
    (result, CAPTURED.replace(outer).unwrap_or_default())
}

/// Prints from the thread that launched, where a test harness captures it.
pub(super) fn emit(output: &[u8]) {
    let text = String::from_utf8_lossy(output);
    CAPTURED.with_borrow_mut(|captured| match captured {
        Some(captured) => captured.push_str(&text),
        None => print!("{text}"),
    });
}

/// Appends what `printf` would print. A conversion that is unknown, or has no argument, stays as
/// it is written.
///
/// # Safety
///
/// `format`, and the argument of each `%s`, is null or ends in a NUL.
pub(super) unsafe fn format(output: &mut Vec<u8>, format: *const c_char, arguments: &[u64]) {
    if format.is_null() {
        return;
    }
    // SAFETY: it ends in a NUL.
    let mut rest = unsafe { CStr::from_ptr(format) }.to_bytes();
    let mut arguments = arguments.iter().copied();
    while let Some(start) = rest.iter().position(|&byte| byte == b'%') {
        output.extend(&rest[..start]);
        let modifiers =
            rest[start + 1..].iter().take_while(|byte| b"-+ #.*0123456789hlLjzt".contains(byte));
        let end = rest.len().min(start + modifiers.count() + 2);
        let conversion = &rest[start..end];
        // SAFETY: the caller vouches for strings.
        let text = unsafe { convert(conversion, &mut arguments) };
        output.extend(text.as_deref().unwrap_or(conversion));
        rest = &rest[end..];
    }
    output.extend(rest);
}

/// # Safety
///
/// As for [`format()`].
unsafe fn convert(conversion: &[u8], arguments: &mut impl Iterator<Item = u64>) -> Option<Vec<u8>> {
    let (&letter, modifiers) = conversion[1..].split_last()?;
    if letter == b'%' {
        return Some(b"%".to_vec());
    }
    let is_integer = b"diouxX".contains(&letter);
    let is_long = is_integer && modifiers.iter().any(|byte| b"lLjzt".contains(byte));
    let mut spec = String::from("%");
    for &byte in modifiers {
        match byte {
            b'*' => match arguments.next()? as c_int {
                // A negative precision counts as none.
                ..0 if spec.ends_with('.') => _ = spec.pop(),
                number => spec += &number.to_string(),
            },
            b'h' if is_integer && !is_long => spec.push('h'),
            b'h' | b'l' | b'L' | b'j' | b'z' | b't' => {}
            _ => spec.push(byte.into()),
        }
    }
    spec += &format!("{}{}\0", if is_long { "ll" } else { "" }, char::from(letter));
    if !is_integer && !b"cspaAeEfFgG".contains(&letter) {
        return None;
    }

    let (spec, bits) = (spec.as_ptr().cast(), arguments.next()?);
    let address = ptr::with_exposed_provenance::<c_char>(bits as usize);
    // SAFETY: `spec` is one conversion, and each arm passes the type that it reads.
    let print = |buffer: &mut [u8]| unsafe {
        let (size, buffer) = (buffer.len(), buffer.as_mut_ptr().cast());
        match letter {
            _ if is_long => snprintf(buffer, size, spec, bits as c_longlong),
            _ if is_integer || letter == b'c' => snprintf(buffer, size, spec, bits as c_int),
            b's' if address.is_null() => snprintf(buffer, size, spec, c"(null)".as_ptr()),
            b's' | b'p' => snprintf(buffer, size, spec, address),
            _ => snprintf(buffer, size, spec, f64::from_bits(bits)),
        }
    };
    let mut text = vec![0; usize::try_from(print(&mut [0])).ok()? + 1];
    print(&mut text);
    text.pop();
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &CStr, arguments: &[u64], expected: &str) {
        let mut output = Vec::new();
        // SAFETY: the tests pass only C strings for `%s`.
        unsafe { format(&mut output, text.as_ptr(), arguments) };
        assert_eq!(String::from_utf8(output).unwrap(), expected);
    }

    #[test]
    fn conversions_read_their_own_width() {
        check(c"%d %u %hhd", &[0xFFFF_FFFF, 0xFFFF_FFFF, 255], "-1 4294967295 -1");
        check(c"%ld %llx %zu", &[u64::MAX, 1 << 40, 7], "-1 10000000000 7");
        check(c"%5.2f|%lg|%c", &[1.5_f64.to_bits(), 1e10_f64.to_bits(), 65], " 1.50|1e+10|A");
        check(c"%-4s|%s", &[c"ab".as_ptr().expose_provenance() as u64, 0], "ab  |(null)");
        check(c"%*d|%.*f", &[4, 7, 0xFFFF_FFFF, 0.5_f64.to_bits()], "   7|0.500000");
    }

    #[test]
    fn what_cannot_be_converted_stays() {
        check(c"100%% %n %d %d %", &[1], "100% %n 1 %d %");
    }
}
