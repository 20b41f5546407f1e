//! What the host code of CUDA and HIP sources calls in place of the vendors' runtimes.
//!
//! The compiler's `runtime.h` puts their API in terms of [`Calls`]. Statuses and the numbers of
//! attributes are CUDA's.

mod devices;
mod kernels;
mod memory;
mod status;
mod streams;

use std::ffi::{c_char, c_int, c_uint, c_void};

use self::kernels::{KernelFacts, Shape};
use self::memory::Kind;
pub(crate) use self::status::unheard;
use self::status::{Status, answer};
use crate::Module;

/// What a host object knows of the program: the calls, and its own module.
#[repr(C)]
pub struct Link {
    calls: &'static Calls,
    module: &'static Module,
}

impl Link {
    /// The link of the host code in the source of `module`.
    pub const fn new(module: &'static Module) -> Self {
        Self { calls: &CALLS, module }
    }
}

/// Declares [`Calls`]. The functions of the second group give a status.
macro_rules! calls {
    (
        $($plain:ident = $plain_path:path: fn($($plain_type:ty),*) -> $result:ty;)*
        ---
        $($name:ident = $path:path: fn($($argument:ident: $type:ty),*);)*
    ) => {
        /// Stored objects rely on this order, so it only grows at its end.
        #[repr(C)]
        struct Calls {
            $($plain: unsafe extern "C" fn($($plain_type),*) -> $result,)*
            $($name: unsafe extern "C" fn($($type),*) -> Status,)*
        }

        static CALLS: Calls = Calls {
            $($plain: $plain_path,)*
            $($name: {
                #[allow(unused_unsafe)]
                unsafe extern "C" fn call($($argument: $type),*) -> Status {
                    // SAFETY: host code keeps to the contract of the vendor's function.
                    answer(unsafe { $path($($argument),*) })
                }
                call
            },)*
        };
    };
}

/// Where a call writes its result. Null is an error.
type Out<'a, T> = Option<&'a mut std::mem::MaybeUninit<T>>;

calls! {
    announce = kernels::announce: fn(&'static Link, usize, *const c_char, c_uint) -> ();
    push = kernels::push: fn(&Shape) -> ();
    pop = kernels::pop: fn(&mut Shape) -> ();
    last_error = status::last: fn(bool) -> Status;
    explain = status::explain: fn(Status) -> *const c_char;
    ---
    fail = status::fail: fn(status: Status, why: *const c_char);

    launch = kernels::launch: fn(kernel: usize, shape: &Shape, arguments: *const *const c_void);
    describe = kernels::describe: fn(kernel: usize, facts: Out<KernelFacts>);
    occupancy = kernels::occupancy: fn(kernel: usize, threads: c_int, shared: usize, blocks: Out<u32>);
    variable = kernels::variable: fn(symbol: usize, start: Out<u64>, bytes: Out<u64>);

    memory = memory::amounts: fn(free: Out<u64>, total: Out<u64>);
    allocate = memory::allocate: fn(address: Out<u64>, bytes: usize, kind: Kind, stream: usize);
    release = memory::release: fn(address: u64, kind: Kind, stream: usize);
    pin = memory::pin: fn(address: u64, bytes: usize, flags: c_uint);
    unpin = memory::unpin: fn(address: u64);
    mapped = memory::mapped: fn(on_device: Out<u64>, address: u64);
    copy = memory::copy: fn(to: u64, from: u64, bytes: usize, stream: usize);
    fill = memory::fill: fn(at: u64, byte: c_int, bytes: usize, stream: usize);

    create_stream = streams::create: fn(stream: Out<usize>, is_blocking: bool);
    destroy_stream = streams::destroy: fn(stream: usize);
    finish_stream = streams::finish: fn(stream: usize, waits: bool);
    create_event = streams::create_event: fn(event: Out<usize>, is_timed: bool);
    destroy_event = streams::destroy_event: fn(event: usize);
    record = streams::record: fn(event: usize, stream: usize);
    finish_event = streams::finish_event: fn(event: usize, waits: bool);
    wait = streams::wait: fn(stream: usize, event: usize);
    elapsed = streams::elapsed: fn(millis: Out<f32>, start: usize, end: usize);

    count_devices = devices::count: fn(count: Out<c_int>);
    get_device = devices::get: fn(device: Out<c_int>);
    set_device = devices::set: fn(device: c_int);
    finish_device = devices::finish: fn();
    attribute = devices::attribute: fn(device: c_int, which: c_uint, is_hip: bool, value: Out<c_int>);
    identify = devices::identify:
        fn(device: c_int, name: Out<[u8; 256]>, chip: Out<[u8; 256]>, memory: Out<u64>);
}

fn put<T>(out: Out<T>, value: T) -> crate::Result<()> {
    out.map(|it| _ = it.write(value))
        .ok_or_else(|| status::error(status::INVALID_VALUE, "the pointer for the result is null"))
}
