//! Finds a driver's functions, and turns their statuses into errors.

use std::ffi::{c_char, c_uint};
use std::ptr;

use self::header::Functions;
use super::library::{DriverLibrary, driver_text};
use crate::Error;

/// Whose driver it is. Its number is its place in each pair of the header.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Vendor {
    Cuda,
    Hip,
}

/// A constant's value for each vendor.
pub(super) type Constant = [c_uint; 2];

macro_rules! constants {
    ($($name:ident = $_cuda:tt $cuda:literal | $_hip:tt $hip:literal;)*) => {
        $(pub(crate) const $name: super::Constant = [$cuda, $hip];)*
    };
}

/// Declares `Functions`, with a field for each function, and gives [`Api`] a method for each.
macro_rules! functions {
    ($(fn $name:ident($($argument:ident: $type:ty),*) = $cuda:tt | $hip:tt;)*) => {
        /// One that a driver lacks is an error only where it is needed.
        pub(super) struct Functions {
            $($name: Option<unsafe extern "C" fn($($type),*) -> c_uint>,)*
        }

        impl Functions {
            pub(super) fn find(library: super::DriverLibrary, vendor: super::Vendor) -> Self {
                Self {$(
                    // SAFETY: the field has the header's signature.
                    $name: unsafe {
                        library.function([stringify!($cuda), stringify!($hip)][vendor as usize]).ok()
                    },
                )*}
            }
        }

        #[expect(clippy::too_many_arguments)]
        impl super::Api {$(
            #[inline]
            pub(crate) unsafe fn $name(&self, $($argument: $type),*) -> crate::Result<()> {
                // SAFETY: the caller keeps to the driver's contract.
                match self.functions.$name.map(|function| unsafe { function($($argument),*) }) {
                    Some(0) => Ok(()),
                    status => {
                        let names = [stringify!($cuda), stringify!($hip)];
                        Err(self.error(names[self.vendor as usize], status))
                    }
                }
            }
        )*}
    };
}

#[path = "header.rs"]
pub(super) mod header;

pub(super) struct Api {
    pub(super) vendor: Vendor,
    pub(super) library: DriverLibrary,
    functions: Functions,
}

impl Api {
    pub(super) fn new(vendor: Vendor, library: DriverLibrary) -> Self {
        Self { vendor, library, functions: Functions::find(library, vendor) }
    }

    pub(super) fn value(&self, constant: Constant) -> c_uint {
        constant[self.vendor as usize]
    }

    /// The error of a `call` that gave `status`, or that the driver lacks.
    #[cold]
    pub(super) fn error(&self, call: &'static str, status: Option<c_uint>) -> Error {
        let Some(status) = status else { return self.library.lacks(call) };
        let [name, description] = match self.vendor {
            Vendor::Cuda => ["cuGetErrorName", "cuGetErrorString"].map(|name| {
                type Get = unsafe extern "C" fn(c_uint, &mut *const c_char) -> c_uint;
                let mut text = ptr::null();
                // SAFETY: both functions have this signature, and give static text.
                unsafe {
                    self.library.function::<Get>(name).ok()?(status, &mut text);
                    driver_text(text)
                }
            }),
            Vendor::Hip => ["hipGetErrorName", "hipGetErrorString"].map(|name| {
                type Get = unsafe extern "C" fn(c_uint) -> *const c_char;
                // SAFETY: both functions have this signature, and give static text.
                unsafe { driver_text(self.library.function::<Get>(name).ok()?(status)) }
            }),
        };
        let name = name.unwrap_or(format!("error {status}"));
        let description = description.filter(|it| *it != name).map(|text| format!(": {text}"));
        let message = name + &description.unwrap_or_default();
        Error::driver(call.trim_end_matches("_v2"), Some(status), message)
    }
}
