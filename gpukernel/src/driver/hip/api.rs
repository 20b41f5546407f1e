//! Finds the functions of `libamdhip64`, and turns their statuses into errors.

use std::ffi::{c_char, c_int};
use std::sync::OnceLock;

use self::header::{Functions, PROPERTIES, hipError_t};
use crate::driver::library::{DriverLibrary, buffer_text, driver_text};
use crate::{Error, Result};

pub(super) const LIBRARIES: &[&str] = if cfg!(windows) {
    &["amdhip64_7.dll", "amdhip64_6.dll", "amdhip64.dll"]
} else {
    // ROCm's packages leave it to the user to tell the loader of their folder.
    const INSTALLED: &str = "/opt/rocm/lib/libamdhip64.so";
    &["libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", INSTALLED]
};

/// Declares `Functions`, with a field for each function, and gives [`Api`] a method for each.
macro_rules! functions {
    ($(fn $name:ident($($argument:ident: $type:ty),*);)*) => {
        pub(super) struct Functions {
            $($name: unsafe extern "C" fn($($type),*) -> hipError_t,)*
        }

        impl Functions {
            pub(super) fn find(library: super::DriverLibrary) -> crate::Result<Self> {
                // SAFETY: the fields have the header's signatures.
                Ok(unsafe { Self { $($name: library.function(stringify!($name))?,)* } })
            }
        }

        #[expect(clippy::too_many_arguments)]
        impl super::Api {
            $(pub(crate) unsafe fn $name(&self, $($argument: $type),*) -> crate::Result<()> {
                // SAFETY: the caller keeps to HIP's contract.
                self.check(stringify!($name), unsafe { (self.functions.$name)($($argument),*) })
            })*
        }
    };
}

pub(super) mod header;

/// Room for any release's `hipDeviceProp_t`, which starts with the device's name.
#[repr(C, align(8))]
struct Properties([u8; 4096]);

pub(super) struct Api {
    library: DriverLibrary,
    functions: Functions,
}

impl Api {
    /// The library, if it is installed.
    pub(super) fn get() -> Result<Option<&'static Self>> {
        static API: OnceLock<Result<Option<Api>>> = OnceLock::new();
        let find = |library| Ok(Self { library, functions: Functions::find(library)? });
        let open = || DriverLibrary::open(LIBRARIES)?.map(find).transpose();
        API.get_or_init(open).as_ref().map(Option::as_ref).map_err(Error::clone)
    }

    /// A device's name and target id.
    pub(super) fn identify(&self, device: c_int) -> Result<(String, String)> {
        type Get = unsafe extern "C" fn(&mut Properties, c_int) -> hipError_t;
        // SAFETY: both functions have this signature.
        let find = |(name, at)| unsafe { self.library.function::<Get>(name) }.map(|get| (get, at));
        let (get, target_id) = find(PROPERTIES[0]).or_else(|_| find(PROPERTIES[1]))?;
        let mut properties = Properties([0; _]);
        // SAFETY: the buffer is larger than the struct.
        self.check("hipGetDeviceProperties", unsafe { get(&mut properties, device) })?;
        Ok((buffer_text(&properties.0[..256]), buffer_text(&properties.0[target_id..][..256])))
    }

    fn check(&self, call: &'static str, status: hipError_t) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: both functions have this signature, and give static text.
        let text = |name| unsafe {
            let get =
                self.library.function::<unsafe extern "C" fn(hipError_t) -> *const c_char>(name);
            driver_text(get.ok()?(status))
        };
        let name = text("hipGetErrorName").unwrap_or(format!("error {status}"));
        let description = text("hipGetErrorString").filter(|description| *description != name);
        let description = description.map(|text| format!(": {text}")).unwrap_or_default();
        Err(Error::driver(call, Some(status), name + &description))
    }
}
