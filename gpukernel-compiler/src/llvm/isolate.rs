//! Survives LLVM's fatal errors, by meeting them in a child process.
//!
//! LLVM has no way to ask whether a chip has an intrinsic. It aborts when it cannot select one, so
//! code that may hold such an intrinsic is generated after a `fork`.

use std::ffi::{CStr, c_char};
use std::fs::File;
use std::io::{self, PipeWriter, Read, Write};
use std::os::fd::AsRawFd;
use std::sync::OnceLock;

use inkwell::llvm_sys::error_handling::{LLVMInstallFatalErrorHandler, LLVMResetFatalErrorHandler};

/// The last byte of a whole answer, which says what the bytes before it are.
const DONE: u8 = 1;
const FAILED: u8 = 2;

/// The child's way to its parent. It is never set in the parent.
static PARENT: OnceLock<PipeWriter> = OnceLock::new();

fn answer(bytes: &[u8], verdict: u8) -> ! {
    let sent =
        PARENT.get().is_some_and(|mut pipe| pipe.write_all(&[bytes, &[verdict]].concat()).is_ok());
    // SAFETY: `_exit` is always sound. It skips the exit handlers, which are the parent's.
    unsafe { libc::_exit(i32::from(!sent)) }
}

extern "C" fn on_fatal_error(reason: *const c_char) {
    // SAFETY: LLVM passes a C string.
    answer(unsafe { CStr::from_ptr(reason) }.to_bytes(), FAILED)
}

/// Runs `work` in a copy of this process. An error is its own, or what LLVM said as it died.
pub(crate) fn isolated(work: impl FnOnce() -> Result<Vec<u8>, String>) -> Result<Vec<u8>, String> {
    let (mut reader, writer) = io::pipe().map_err(|error| error.to_string())?;
    // SAFETY: a compiler runs on the only thread of its process that uses LLVM, so the child finds
    // none of LLVM's locks held, and the C library keeps its allocator usable across a fork.
    let child = unsafe { libc::fork() };
    if child < 0 {
        return Err(format!("cannot start a process: {}", io::Error::last_os_error()));
    }
    if child == 0 {
        PARENT.get_or_init(|| writer);
        // SAFETY: these change only this process, and are passed open files and a valid handler.
        unsafe {
            #[cfg(target_os = "linux")]
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            if let Ok(null) = File::create("/dev/null") {
                libc::dup2(null.as_raw_fd(), libc::STDERR_FILENO);
            }
            LLVMResetFatalErrorHandler();
            LLVMInstallFatalErrorHandler(Some(on_fatal_error));
        }
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)) {
            Ok(Ok(bytes)) => answer(&bytes, DONE),
            Ok(Err(message)) => answer(message.as_bytes(), FAILED),
            Err(_) => answer(b"the compiler panicked", FAILED),
        }
    }

    drop(writer);
    let mut bytes = Vec::new();
    let read = reader.read_to_end(&mut bytes);
    let mut status = 0;
    // SAFETY: `child` is our child, and `status` is valid for the write.
    unsafe { libc::waitpid(child, &mut status, 0) };
    match (read, status, bytes.pop()) {
        (Ok(_), 0, Some(DONE)) => Ok(bytes),
        (Ok(_), 0, Some(FAILED)) => Err(String::from_utf8_lossy(&bytes).into_owned()),
        _ => Err("LLVM's code generator crashed".to_owned()),
    }
}
