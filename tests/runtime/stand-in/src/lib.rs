//! Stands in for `libcuda` and `libamdhip64` where there is no GPU.
//!
//! It runs no kernel. It reads each image as a driver would, knowing nothing of gpukernel's
//! manifest, and cuts a launch's arguments into the parameters that the image declares. A call
//! that breaks the vendor's rules panics, which ends the process.

/// Exports functions that return a status. Their bodies get the [`Machine`] under the name that
/// comes first, and give any other status than 0 as an `Err`.
macro_rules! export {
    ($machine:ident; $(fn $name:ident($($argument:ident: $type:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe, unused_variables)]
        unsafe extern "C" fn $name($($argument: $type),*) -> u32 {
            $crate::call(stringify!($name), |$machine| {
                // SAFETY: the caller keeps to the driver's contract.
                unsafe { $body };
                Ok(())
            })
        }
    )*};
}

mod cuda;
mod hip;
mod image;
mod memory;
mod state;
mod streams;

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::sync::{LazyLock, Mutex};

/// What both drivers say of every status.
const DESCRIPTION: &CStr = c"as the stand-in describes it";

/// What a test can set and see. It reaches the loaded library's through [`stand_in_machine`].
#[derive(Default)]
pub struct Machine {
    /// The compute capability of each NVIDIA GPU, times ten.
    pub nvidia: Vec<u32>,
    /// The version of CUDA, as the driver reports it, and the highest PTX version that it compiles.
    pub cuda: (i32, u32),
    /// The target id of each AMD GPU.
    pub amd: Vec<&'static str>,
    /// The version of HIP, as its run time reports it.
    pub hip: i32,
    /// Whether the GPUs lack memory pools.
    pub lacks_pools: bool,
    /// Whether a launch is taken unseen, so that a benchmark times only its caller.
    pub ignores_launches: bool,
    /// Functions whose next call fails, with the status.
    pub failures: BTreeMap<&'static str, u32>,
    /// What has happened.
    pub events: Vec<Event>,
    state: state::State,
}

/// Something that a driver was asked to do. Stream 0 is the default one, and others count from 1.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// An image was loaded: its target and its format.
    Load(String),
    /// A module was unloaded.
    Unload,
    /// A kernel was launched.
    Launch(Launched),
    /// The first stream was told to wait for what the second had when an event was recorded.
    Wait(usize, usize),
    /// The host waited for a stream.
    Synchronize(usize),
    /// The host waited for the whole device.
    SynchronizeDevice,
    /// Memory was copied or filled on a stream.
    Copy(usize),
    /// The memory at this address was freed.
    Free(u64),
    /// The memory at this address was freed in the order of this stream.
    FreeOn(u64, usize),
    /// A graph of this many steps was launched on this stream. The steps follow.
    Graph(usize, usize),
}

/// A launch.
#[derive(Clone, Debug, Default, PartialEq)]
#[expect(missing_docs, reason = "the names are the vendors'")]
pub struct Launched {
    pub symbol: String,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub cluster: Option<[u32; 3]>,
    pub is_cooperative: bool,
    pub shared_bytes: u32,
    pub stream: usize,
    /// The bytes of each parameter that the image declares.
    pub params: Vec<Vec<u8>>,
}

impl Machine {
    /// The number of allocations, streams, events and modules that have not been given back.
    pub fn leaks(&self) -> usize {
        self.state.live()
    }
}

/// The machine of this copy of the library.
#[unsafe(no_mangle)]
pub fn stand_in_machine() -> &'static Mutex<Machine> {
    static MACHINE: LazyLock<Mutex<Machine>> = LazyLock::new(Mutex::default);
    &MACHINE
}

fn call(name: &str, body: impl FnOnce(&mut Machine) -> Result<(), u32>) -> u32 {
    let machine = &mut *stand_in_machine().lock().unwrap();
    machine.failures.remove(name).or_else(|| body(machine).err()).unwrap_or(0)
}
