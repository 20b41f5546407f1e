//! Hears what a kernel prints.

use std::io::Read;
use std::ptr;

use gpukernel::{Argument, Launch, LoadedModule};

/// Launches a kernel that a test wrote, waits for it, and gives what it printed.
pub(crate) fn launch_and_listen(
    kernels: &LoadedModule,
    name: &str,
    launch: Launch,
    arguments: &[Argument],
) -> gpukernel::Result<String> {
    let (mut output, mut printed) = (gag::BufferRedirect::stdout().unwrap(), String::new());
    // SAFETY: the compiler's tests have run the same launch under the cpu's checks.
    unsafe { kernels.launch(name, launch, arguments) }?;
    kernels.device().synchronize()?;
    // A driver prints through C's streams, and the cpu through Rust's.
    // SAFETY: null stands for all streams.
    unsafe { libc::fflush(ptr::null_mut()) };
    std::io::Write::flush(&mut std::io::stdout()).and(output.read_to_string(&mut printed)).unwrap();
    Ok(printed)
}
