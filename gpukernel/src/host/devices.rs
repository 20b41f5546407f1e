//! The device that a thread's host code works on, and what it is told of that.

use std::cell::RefCell;
use std::ffi::{c_int, c_uint};
use std::sync::{Mutex, OnceLock, PoisonError};

use super::status::{self, INVALID_DEVICE};
use super::{Out, put};
use crate::{Device, DeviceKind, Result, driver, graph};

/// The compute capability that CUDA code is told of where there is none. Its kernels see no feature
/// of an NVIDIA chip there, and this is the lowest of CUDA 12. Under `cuda-arch`, the host object
/// puts that chip in its place.
pub(super) const PLAIN_CHIP: u32 = 50;

thread_local! {
    static CURRENT: RefCell<Option<Device>> = const { RefCell::new(None) };
}

impl Device {
    /// Has the host code of CUDA and HIP sources work on this device, when this thread calls it.
    ///
    /// Without this call it takes the device of the current CUDA context, or else that of
    /// [`Device::open`].
    pub fn make_current(&self) -> Result<()> {
        self.driver().bind()?;
        _ = CURRENT.try_with(|it| it.replace(Some(self.clone())));
        Ok(())
    }
}

pub(super) fn current() -> Result<Device> {
    static FIRST: OnceLock<Result<Device>> = OnceLock::new();
    if let Ok(Some(device)) = CURRENT.try_with(|it| it.borrow().clone()) {
        return Ok(device);
    }
    let Some((context, index)) = driver::current_context() else {
        return FIRST.get_or_init(Device::open).clone();
    };
    let device = opened(DeviceKind::Cuda, index)?;
    // Nothing tells when another context ends, and its modules with it.
    let why = "the current CUDA context is no primary one; call `make_current` on a \
               `Device::from_cudarc` of it";
    (device.space().id == context)
        .then_some(device)
        .ok_or_else(|| status::error(INVALID_DEVICE, why))
}

/// Runs `body`, which may use another device, and then leaves the thread with the one that it had.
pub(super) fn staying<T>(body: impl FnOnce(&Device) -> Result<T>) -> Result<T> {
    let device = current()?;
    let outcome = body(&device);
    device.driver().bind().and(outcome)
}

/// Host code never closes a device.
fn opened(kind: DeviceKind, index: usize) -> Result<Device> {
    static ALL: Mutex<Vec<Device>> = Mutex::new(Vec::new());
    let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(device) = all.iter().find(|it| (it.kind(), it.index()) == (kind, index)) {
        return Ok(device.clone());
    }
    let device = driver::keeping_context(|| Device::open_at(kind, index))?;
    all.push(device.clone());
    Ok(device)
}

/// The device of this number, among those of the current one's kind.
fn numbered(index: c_int) -> Result<Device> {
    let device = current()?;
    match usize::try_from(index) {
        Ok(index) if index == device.index() => Ok(device),
        Ok(index) if index < Device::count(device.kind())? => opened(device.kind(), index),
        _ => Err(status::error(INVALID_DEVICE, format!("there is no device {index}"))),
    }
}

pub(super) fn count(out: Out<c_int>) -> Result<()> {
    put(out, Device::count(current()?.kind())? as c_int)
}

pub(super) fn get(out: Out<c_int>) -> Result<()> {
    put(out, current()?.index() as c_int)
}

pub(super) fn set(index: c_int) -> Result<()> {
    let device = numbered(index)?;
    let is_chosen = CURRENT.try_with(|it| it.borrow().is_some()).unwrap_or(false);
    // A thread that goes by its context keeps doing so.
    match is_chosen || device.kind() != DeviceKind::Cuda {
        true => device.make_current(),
        false => device.driver().bind(),
    }
}

pub(super) fn finish() -> Result<()> {
    graph::refuse_waiting("a wait for the device")?;
    current()?.driver().synchronize().and_then(|()| status::unheard_fault())
}

/// Gives -1 for an attribute that the device has not.
pub(super) fn attribute(index: c_int, which: c_uint, is_hip: bool, out: Out<c_int>) -> Result<()> {
    let device = numbered(index)?;
    let value = match device.kind() {
        DeviceKind::Cuda => device.driver().attribute(which),
        DeviceKind::Hip | DeviceKind::Cpu => like_cuda(&device, which, is_hip),
    };
    put(out, value.map_or(-1, |it| c_int::try_from(it).unwrap_or(c_int::MAX)))
}

/// The names of the attributes are in the compiler's `names.h`.
fn like_cuda(device: &Device, which: c_uint, is_hip: bool) -> Option<u32> {
    let (has, chip) = (device.properties(), device.chip());
    // HIP takes gfx90a for 9.0, and gfx1100 for 11.0.
    let of_amd = || chip.split(':').next()?.strip_prefix("gfx");
    let of_amd = of_amd().and_then(|it| it.get(..it.len().checked_sub(1)?)?.parse().ok());
    let version = of_amd.filter(|_| is_hip).unwrap_or(PLAIN_CHIP);
    Some(match which {
        1 => has.max_block_threads,
        2..=4 => has.max_block[which as usize - 2],
        5..=7 => has.max_grid[which as usize - 5],
        8 if device.kind() == DeviceKind::Cpu => 48 << 10,
        8 | 81 | 97 => has.max_shared_bytes,
        9 | 12 | 82 => 1 << 16,
        10 if is_hip => has.subgroup_size,
        10 => 32,
        11 => u32::MAX,
        15 | 19 | 31 | 40 | 41 | 83 | 115 => 1,
        16 => has.multiprocessors,
        // Helpers ask for these, and leave an error for the next launch to be blamed for.
        13 | 18 | 20 | 32..=34 | 36 | 37 | 50 => 0,
        38 => has.l2_bytes.unwrap_or(0),
        39 => has.multiprocessor_threads,
        75 => version / 10,
        76 => version % 10,
        88 | 89 => (device.kind() == DeviceKind::Cpu).into(),
        95 => has.has_cooperative_launch.into(),
        106 => has.multiprocessor_threads / has.subgroup_size,
        _ => return None,
    })
}

pub(super) fn identify(
    index: c_int,
    name: Out<[u8; 256]>,
    chip: Out<[u8; 256]>,
    memory: Out<u64>,
) -> Result<()> {
    let device = numbered(index)?;
    for (out, text) in [(name, device.name()), (chip, &device.chip())] {
        let mut field = [0; 256];
        field[..255].iter_mut().zip(text.bytes()).for_each(|(to, from)| *to = from);
        _ = put(out, field);
    }
    put(memory, staying(|_| device.memory())?.total)
}
