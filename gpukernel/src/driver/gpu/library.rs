//! Opens a vendor's driver library, and tells one that is absent from one that is broken.

use std::error::Error as _;
use std::ffi::{CStr, c_char};
use std::path::Path;

use libloading::Library;

use crate::{Error, Result};

/// A driver's library. It is never closed, since drivers start threads.
#[derive(Clone, Copy)]
pub(super) struct DriverLibrary {
    name: &'static str,
    library: &'static Library,
}

impl DriverLibrary {
    /// Opens the first of `names` that the system's loader finds.
    pub(super) fn open(names: &[&'static str]) -> Result<Option<Self>> {
        for &name in names {
            // SAFETY: the vendors' libraries are made to be loaded at run time.
            match unsafe { Library::new(name) } {
                Ok(library) => return Ok(Some(Self { name, library: Box::leak(library.into()) })),
                Err(error) => {
                    let message = error.source().unwrap_or(&error).to_string();
                    if !is_absent(name, &message) {
                        return Err(Error::driver(name, None, message));
                    }
                }
            }
        }
        Ok(None)
    }

    /// A function that the driver must have.
    ///
    /// # Safety
    ///
    /// `F` is a pointer to a function with that one's signature.
    pub(super) unsafe fn function<F: Copy>(self, symbol: &str) -> Result<F> {
        // SAFETY: the caller vouches for the type.
        let found = unsafe { self.library.get::<F>(symbol) };
        found.map(|function| *function).map_err(|_| self.lacks(symbol))
    }

    pub(super) fn lacks(self, symbol: &str) -> Error {
        Error::driver(self.name, None, format!("it has no `{symbol}`; update the driver"))
    }
}

/// glibc starts its message with the file at fault, which is the bare name only if it found no
/// such library; a damaged one has its path there, and a missing dependency its own name. Other
/// loaders do not tell these apart.
fn is_absent(name: &str, message: &str) -> bool {
    if Path::new(name).is_absolute() {
        return !Path::new(name).exists();
    }
    !cfg!(all(target_os = "linux", target_env = "gnu")) || message.starts_with(&format!("{name}: "))
}

/// Text that a driver owns.
///
/// # Safety
///
/// `text` is null or ends in a NUL.
pub(super) unsafe fn driver_text(text: *const c_char) -> Option<String> {
    // SAFETY: it is not null, so it ends in a NUL.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

/// Text that a driver wrote into our buffer.
pub(super) fn buffer_text(buffer: &[u8]) -> String {
    String::from_utf8_lossy(buffer.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}
