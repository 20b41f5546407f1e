//! Opens AMD's GPUs, through HIP's run time.

use std::ffi::{c_int, c_uint};
use std::sync::OnceLock;

use gpukernel_model::selection;

use super::api::header::*;
use super::api::{Api, Vendor};
use super::library::{DriverLibrary, buffer_text};
use super::{Gpu, GpuDriver, GpuQueue};
use crate::driver::{Description, Opened, Presence, Space};
use crate::launch::geometry::Limits;
use crate::{DeviceKind, Error, Result};

const LIBRARIES: &[&str] = if cfg!(windows) {
    &["amdhip64_7.dll", "amdhip64_6.dll", "amdhip64.dll"]
} else {
    // ROCm's packages leave it to the user to tell the loader of their folder.
    const INSTALLED: &str = "/opt/rocm/lib/libamdhip64.so";
    &["libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", INSTALLED]
};

/// The library, if it is installed.
fn api() -> Result<Option<&'static Api>> {
    static API: OnceLock<Result<Option<Api>>> = OnceLock::new();
    let open = || Ok(DriverLibrary::open(LIBRARIES)?.map(|it| Api::new(Vendor::Hip, it)));
    API.get_or_init(open).as_ref().map(Option::as_ref).map_err(Error::clone)
}

pub(crate) fn probe() -> Result<Presence> {
    let Some(api) = api()? else {
        return Ok(Presence::Absent(format!("{} was not found", LIBRARIES[0])));
    };
    let mut count = 0;
    // SAFETY: it writes one integer. The first call of any function starts HIP.
    match unsafe { api.count_devices(&mut count) } {
        Ok(()) if count > 0 => Ok(Presence::Present { count: count as usize, open }),
        Err(error) if error.driver_code() != Some(api.value(NO_DEVICE)) => Err(error),
        _ => Ok(Presence::Absent("the driver sees no GPU".into())),
    }
}

fn open(index: usize) -> Result<Opened> {
    let api = api()?.expect("`probe` found the library");
    let gpu = Gpu { api, device: index as c_int, context: Handle::default(), keeper: None };
    let (version, (name, target_id)) = (gpu.version()?, identify(&gpu)?);
    let rocm = (version / 10_000_000, version / 100_000 % 100);
    // A dispatch packet counts the grid in threads, in 32 bits.
    let limits = Limits { axis_threads: u32::MAX.into(), ..gpu.limits()? };
    let mut properties = gpu.properties(&limits)?;
    properties.has_cooperative_launch &= rocm >= (5, 5);
    let description = Description {
        space: Space { kind: DeviceKind::Hip, id: index },
        index,
        name,
        driver_version: Some(format!("HIP {}.{}", rocm.0, rocm.1)),
        chip: selection::Device::Amd(selection::AmdDevice::new(&target_id, rocm)),
        limits,
        properties,
    };
    let queue = Box::new(GpuQueue::borrowed(&gpu, Handle::default(), ()));
    let has_pools = gpu.attribute(HAS_POOLS).is_ok_and(|it| it != 0);
    // A call that a release cannot capture is not refused, but runs at once.
    let captures = [rocm >= (6, 1), false];
    let driver = Box::new(GpuDriver { gpu, has_pools, captures, new_queue: GpuQueue::create });
    Ok(Opened { driver, queue, description })
}

/// A device's name and target id.
fn identify(Gpu { api, device, .. }: &Gpu) -> Result<(String, String)> {
    /// Room for any release's `hipDeviceProp_t`, which starts with the device's name.
    #[repr(C, align(8))]
    struct Properties([u8; 4096]);

    type Get = unsafe extern "C" fn(&mut Properties, c_int) -> c_uint;
    // SAFETY: both functions have this signature.
    let find = |(name, at)| unsafe { api.library.function::<Get>(name) }.map(|get| (get, at));
    let (get, target_id) = find(PROPERTIES[0]).or_else(|_| find(PROPERTIES[1]))?;
    let mut properties = Properties([0; _]);
    // SAFETY: the buffer is larger than the struct.
    match unsafe { get(&mut properties, *device) } {
        0 => Ok([0, target_id].map(|at| buffer_text(&properties.0[at..][..256])).into()),
        status => Err(api.error("hipGetDeviceProperties", Some(status))),
    }
}
