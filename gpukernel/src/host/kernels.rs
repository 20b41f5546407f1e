//! Kernels and variables, which host code names by the addresses of their stand-ins.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::{Arc, LazyLock, Mutex, PoisonError, RwLock};

use gpukernel_model::{Chip, ident};
use rustc_hash::FxHashMap;

use super::devices::{self, PLAIN_CHIP};
use super::status::{self, INVALID_CONFIGURATION, INVALID_FUNCTION, INVALID_SYMBOL, Status};
use super::{Link, Out, put, streams};
use crate::driver::Space;
use crate::{Device, Launch, LoadedModule, Module, Result};

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Shape {
    grid: [u32; 3],
    block: [u32; 3],
    /// Its first size is 0 if there is none.
    cluster: [u32; 3],
    is_cooperative: c_int,
    shared_bytes: usize,
    stream: usize,
}

#[repr(C)]
pub(super) struct KernelFacts {
    max_threads: u32,
    shared_bytes: u32,
    most_dynamic_shared_bytes: u32,
    registers: u32,
    stack_bytes: u32,
    /// The compute capability that the image was compiled for, times ten.
    chip: u32,
}

/// A kernel or a variable, as its object has announced it.
#[derive(Clone, Copy)]
struct Announced {
    module: &'static Module,
    symbol: &'static CStr,
    /// The place of its source among the module's.
    member: c_uint,
}

/// The same on one device.
struct Found {
    loaded: LoadedModule,
    symbol: String,
    kernel: Option<usize>,
}

static ANNOUNCED: Mutex<BTreeMap<usize, Announced>> = Mutex::new(BTreeMap::new());

thread_local! {
    /// An argument of a launch may itself launch.
    static SHAPES: RefCell<Vec<Shape>> = const { RefCell::new(Vec::new()) };
}

/// # Safety
///
/// `symbol` is a constant C string.
pub(super) unsafe extern "C" fn announce(
    link: &'static Link,
    address: usize,
    symbol: *const c_char,
    member: c_uint,
) {
    // SAFETY: the caller says so.
    let symbol = unsafe { CStr::from_ptr(symbol) };
    let announced = Announced { module: link.module, symbol, member };
    ANNOUNCED.lock().unwrap_or_else(PoisonError::into_inner).insert(address, announced);
}

pub(super) extern "C" fn push(shape: &Shape) {
    _ = SHAPES.try_with(|it| it.borrow_mut().push(*shape));
}

pub(super) extern "C" fn pop(shape: &mut Shape) {
    *shape = SHAPES.try_with(|it| it.borrow_mut().pop()).ok().flatten().unwrap_or(*shape);
}

/// Loads a module once for each device. It stays, as the vendors' runtimes keep theirs.
fn load(module: &'static Module, device: &Device) -> Result<LoadedModule> {
    static ALL: Mutex<Vec<(&Module, LoadedModule)>> = Mutex::new(Vec::new());
    let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
    let mut own = all.iter().filter(|it| std::ptr::eq(it.0, module));
    if let Some((_, loaded)) = own.find(|it| it.1.device().space() == device.space()) {
        return Ok(loaded.clone());
    }
    module.load(device).inspect(|loaded| all.push((module, loaded.clone())))
}

/// What lies at `address` on the current device. If nothing does, the error has `status`.
fn find(address: usize, status: Status) -> Result<Arc<Found>> {
    type Known = FxHashMap<(usize, Space), Arc<Found>>;
    static KNOWN: LazyLock<RwLock<Known>> = LazyLock::new(RwLock::default);
    let device = devices::current()?;
    let key = (address, device.space());
    if let Some(found) = KNOWN.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
        return Ok(found.clone());
    }

    let announced = ANNOUNCED.lock().unwrap_or_else(PoisonError::into_inner).get(&address).copied();
    let unknown =
        || status::error(status, "the address is that of no kernel and no device variable");
    let Announced { module, symbol, member } = announced.ok_or_else(unknown)?;
    let (loaded, plain) = (load(module, &device)?, symbol.to_string_lossy());
    let (kernels, globals) = (loaded.image().kernels()?, loaded.image().globals()?);
    let symbols = || kernels.iter().map(|it| &it.symbol).chain(globals.iter().map(|it| &it.symbol));
    let symbol = [ident::of_member(&plain, member), plain.to_string()]
        .into_iter()
        .map(|it| ident::portable(&it))
        .find(|wanted| symbols().any(|it| it == wanted));
    let absent = || {
        format!("`{}` has no `{plain}` in its image for {}", module.name(), loaded.image().chip())
    };
    let symbol = symbol.ok_or_else(|| status::error(status, absent()))?;
    let kernel = kernels.iter().position(|it| it.symbol == symbol);
    let found = Arc::new(Found { loaded, symbol, kernel });
    KNOWN.write().unwrap_or_else(PoisonError::into_inner).insert(key, found.clone());
    Ok(found)
}

fn find_kernel(address: usize) -> Result<(LoadedModule, usize)> {
    let Found { loaded, symbol, kernel } = &*find(address, INVALID_FUNCTION)?;
    let variable = || status::error(INVALID_FUNCTION, format!("`{symbol}` is no kernel"));
    Ok((loaded.clone(), kernel.ok_or_else(variable)?))
}

/// # Safety
///
/// There is an argument for each parameter, the stream is the device's, and the kernel does nothing
/// undefined.
pub(super) unsafe fn launch(
    kernel: usize,
    shape: &Shape,
    arguments: *const *const c_void,
) -> Result<()> {
    // Launchers do this for empty tensors, and do not ask how it went.
    if shape.grid.contains(&0) || shape.block.contains(&0) {
        return Err(status::error(INVALID_CONFIGURATION, "the launch has no threads"));
    }
    let mut launch = Launch::new(shape.grid, shape.block).shared_bytes(shape.shared_bytes);
    if shape.cluster[0] != 0 {
        launch = launch.cluster(shape.cluster);
    }
    if shape.is_cooperative != 0 {
        launch = launch.cooperative();
    }
    // SAFETY: the caller vouches for all of it.
    let outcome = find_kernel(kernel).and_then(|(loaded, index)| unsafe {
        let queue = streams::queue(loaded.device(), shape.stream);
        loaded.launch_raw(index, &launch, arguments, &*queue)
    });
    outcome.inspect_err(status::note_failed_launch)
}

pub(super) fn describe(kernel: usize, out: Out<KernelFacts>) -> Result<()> {
    let (loaded, index) = find_kernel(kernel)?;
    let kernel = &loaded.image().kernels()?[index];
    let resources = kernel.resources.unwrap_or_default();
    let most = loaded.device().max_shared_bytes();
    let facts = KernelFacts {
        max_threads: loaded.most_threads(index)?,
        shared_bytes: kernel.shared_bytes,
        most_dynamic_shared_bytes: most.saturating_sub(kernel.shared_bytes),
        registers: resources.registers,
        stack_bytes: resources.stack_bytes,
        chip: match loaded.image().chip().parse() {
            Ok(Chip::Nvidia(chip)) => chip.number().into(),
            _ => PLAIN_CHIP,
        },
    };
    put(out, facts)
}

pub(super) fn occupancy(kernel: usize, threads: c_int, shared: usize, out: Out<u32>) -> Result<()> {
    let (loaded, index) = find_kernel(kernel)?;
    let (name, shared) =
        (&loaded.image().kernels()?[index].name, shared.try_into().unwrap_or(u32::MAX));
    put(out, loaded.occupancy(name, threads.cast_unsigned(), shared)?)
}

pub(super) fn variable(address: usize, start: Out<u64>, bytes: Out<u64>) -> Result<()> {
    let Found { loaded, symbol, .. } = &*find(address, INVALID_SYMBOL)?;
    let kernel = || status::error(INVALID_SYMBOL, format!("`{symbol}` is no variable"));
    let range = loaded.addresses_of(symbol).ok_or_else(kernel)?;
    put(start, range.start).and(put(bytes, range.end - range.start))
}
