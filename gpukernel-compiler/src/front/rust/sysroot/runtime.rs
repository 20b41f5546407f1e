//! What `core` leaves to others. No crate depends on this one; it is only linked.

#![no_std]

use core::fmt::{self, Write};
use core::panic::PanicInfo;

unsafe extern "C" {
    fn __gpukernel_panic(message: *const u8, file: *const u8, line: u32);
}

/// A C string. What does not fit is left out.
struct Text {
    bytes: [u8; 512],
    len: usize,
}

impl Text {
    fn of(text: impl fmt::Display) -> Self {
        let mut written = Self { bytes: [0; 512], len: 0 };
        _ = write!(written, "{text}");
        written
    }
}

impl Write for Text {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let fitting = text.floor_char_boundary(self.bytes.len() - 1 - self.len);
        for (to, from) in self.bytes.iter_mut().skip(self.len).zip(text.bytes().take(fitting)) {
            *to = from;
        }
        self.len += fitting;
        if fitting == text.len() { Ok(()) } else { Err(fmt::Error) }
    }
}

#[panic_handler]
fn panic(info: &PanicInfo<'_>) -> ! {
    let (file, line) = info.location().map_or(("", 0), |at| (at.file(), at.line()));
    let (message, file) = (Text::of(info.message()), Text::of(file));
    // SAFETY: both end in a NUL, and the call ends the launch.
    unsafe {
        __gpukernel_panic(message.bytes.as_ptr(), file.bytes.as_ptr(), line);
        core::hint::unreachable_unchecked()
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __gpukernel_rust_memcmp(a: *const u8, b: *const u8, len: usize) -> i32 {
    // SAFETY: as for C's function, both have `len` bytes.
    let difference = |at| unsafe { i32::from(*a.add(at)) - i32::from(*b.add(at)) };
    (0..len).map(difference).find(|&difference| difference != 0).unwrap_or(0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __gpukernel_rust_strlen(text: *const u8) -> usize {
    // SAFETY: as for C's function, the text ends in a NUL.
    (0..).take_while(|&at| unsafe { *text.add(at) } != 0).count()
}
