//! The functions of `libamdhip64` that we call, as `hip_runtime_api.h` declares them.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;

use crate::driver::library::{DriverLibrary, buffer_text, driver_text};
use crate::{Error, Result};

pub(super) const LIBRARIES: &[&str] = if cfg!(windows) {
    &["amdhip64_7.dll", "amdhip64_6.dll", "amdhip64.dll"]
} else {
    &["libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"]
};

/// A stream, event, module or function.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Handle(*mut c_void);

// SAFETY: HIP's handles may be used from any thread.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Handle {
    pub(super) const NULL: Self = Self(std::ptr::null_mut());

    pub(super) fn is_null(self) -> bool {
        self.0.is_null()
    }
}

pub(super) const ERROR_NO_DEVICE: u32 = 100;
pub(super) const STREAM_NON_BLOCKING: c_uint = 1;
pub(super) const EVENT_DISABLE_TIMING: c_uint = 2;
pub(super) const FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: c_int = 0;
pub(super) const LAUNCH_PARAM_BUFFER_POINTER: usize = 1;
pub(super) const LAUNCH_PARAM_BUFFER_SIZE: usize = 2;
pub(super) const LAUNCH_PARAM_END: usize = 3;

/// Values of `hipDeviceAttribute_t`.
pub(super) mod attribute {
    pub(crate) const MAX_BLOCK_DIM: [i32; 3] = [26, 27, 28];
    pub(crate) const MAX_GRID_DIM: [i32; 3] = [29, 30, 31];
    pub(crate) const MAX_THREADS_PER_BLOCK: i32 = 56;
    pub(crate) const MAX_SHARED_MEMORY_PER_BLOCK: i32 = 74;
}

/// Declares [`Api`], with a method for each function that turns its status into a `Result`.
macro_rules! functions {
    ($(fn $name:ident($($argument:ident: $type:ty),*);)*) => {
        #[expect(non_snake_case)]
        pub(super) struct Api {
            library: DriverLibrary,
            $($name: unsafe extern "C" fn($($type),*) -> c_uint,)*
        }

        #[expect(non_snake_case, clippy::too_many_arguments)]
        impl Api {
            fn find(library: DriverLibrary) -> Result<Self> {
                // SAFETY: the fields have the header's signatures.
                Ok(unsafe { Self { library, $($name: library.function(stringify!($name))?,)* } })
            }

            $(pub(super) unsafe fn $name(&self, $($argument: $type),*) -> Result<()> {
                // SAFETY: the caller keeps to HIP's contract.
                self.check(stringify!($name), unsafe { (self.$name)($($argument),*) })
            })*
        }
    };
}

functions! {
    fn hipRuntimeGetVersion(version: &mut c_int);
    fn hipGetDeviceCount(count: &mut c_int);
    fn hipSetDevice(device: c_int);
    fn hipDeviceGetAttribute(value: &mut c_int, attribute: c_int, device: c_int);
    fn hipDeviceSynchronize();
    fn hipMalloc(address: &mut usize, bytes: usize);
    fn hipFree(address: usize);
    fn hipMemcpyHtoDAsync(to: usize, from: *const u8, bytes: usize, stream: Handle);
    fn hipMemcpyDtoHAsync(to: *mut u8, from: usize, bytes: usize, stream: Handle);
    fn hipMemsetD8Async(at: usize, value: u8, bytes: usize, stream: Handle);
    fn hipStreamCreateWithFlags(stream: &mut Handle, flags: c_uint);
    fn hipStreamDestroy(stream: Handle);
    fn hipStreamSynchronize(stream: Handle);
    fn hipStreamWaitEvent(stream: Handle, event: Handle, flags: c_uint);
    fn hipEventCreateWithFlags(event: &mut Handle, flags: c_uint);
    fn hipEventRecord(event: Handle, stream: Handle);
    fn hipEventDestroy(event: Handle);
    fn hipModuleLoadData(module: &mut Handle, image: *const u8);
    fn hipModuleUnload(module: Handle);
    fn hipModuleGetFunction(function: &mut Handle, module: Handle, name: *const c_char);
    fn hipFuncGetAttribute(value: &mut c_int, attribute: c_int, function: Handle);
    fn hipModuleLaunchKernel(
        function: Handle,
        grid_x: c_uint, grid_y: c_uint, grid_z: c_uint,
        block_x: c_uint, block_y: c_uint, block_z: c_uint,
        shared_bytes: c_uint, stream: Handle, params: *mut *mut c_void, extra: *mut *const c_void
    );
}

/// Room for any release's `hipDeviceProp_t`, which starts with the device's name.
#[repr(C, align(8))]
struct Properties([u8; 4096]);

/// The functions that fill one in, with the offset of `gcnArchName`. ROCm 6 changed the layout.
const PROPERTIES: [(&str, usize); 2] =
    [("hipGetDevicePropertiesR0600", 1160), ("hipGetDeviceProperties", 396)];

impl Api {
    /// The library, if it is installed.
    pub(super) fn get() -> Result<Option<&'static Self>> {
        static API: OnceLock<Result<Option<Api>>> = OnceLock::new();
        let open = || DriverLibrary::open(LIBRARIES)?.map(Self::find).transpose();
        API.get_or_init(open).as_ref().map(Option::as_ref).map_err(Error::clone)
    }

    /// A device's name and target id.
    pub(super) fn identify(&self, device: c_int) -> Result<(String, String)> {
        type Get = unsafe extern "C" fn(&mut Properties, c_int) -> c_uint;
        // SAFETY: both functions have this signature.
        let find = |(name, at)| unsafe { self.library.function::<Get>(name) }.map(|get| (get, at));
        let (get, target_id) = find(PROPERTIES[0]).or_else(|_| find(PROPERTIES[1]))?;
        let mut properties = Properties([0; _]);
        // SAFETY: the buffer is larger than the struct.
        self.check("hipGetDeviceProperties", unsafe { get(&mut properties, device) })?;
        Ok((buffer_text(&properties.0[..256]), buffer_text(&properties.0[target_id..][..256])))
    }

    fn check(&self, call: &'static str, status: c_uint) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: both functions have this signature, and give static text.
        let text = |name| unsafe {
            let get = self.library.function::<unsafe extern "C" fn(c_uint) -> *const c_char>(name);
            driver_text(get.ok()?(status))
        };
        let name = text("hipGetErrorName").unwrap_or(format!("error {status}"));
        let description = text("hipGetErrorString").filter(|description| *description != name);
        let description = description.map(|text| format!(": {text}")).unwrap_or_default();
        Err(Error::driver(call, Some(status), name + &description))
    }
}
