//! Errors as host code has them: a status, and the last one of each thread.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char};
use std::ptr;
use std::sync::{Mutex, PoisonError};

use crate::{Error, FaultKind, Result};

pub(super) type Status = u32;

pub(super) const INVALID_VALUE: Status = 1;
pub(super) const OUT_OF_MEMORY: Status = 2;
pub(super) const INVALID_CONFIGURATION: Status = 9;
pub(super) const INVALID_SYMBOL: Status = 13;
pub(super) const INVALID_FUNCTION: Status = 98;
pub(super) const INVALID_DEVICE: Status = 101;
pub(super) const INVALID_HANDLE: Status = 400;
pub(super) const NOT_READY: Status = 600;

#[derive(Default)]
struct Errors {
    /// What `cudaGetLastError` gives.
    last: Status,
    /// The latest error, for its text.
    latest: Option<Error>,
    /// The first failure of a launch that nobody has asked about. `<<<…>>>` gives no status.
    unheard: Option<Error>,
}

/// What a thread had left unheard when it ended. The next wait of any thread reports it.
static ORPHAN: Mutex<Option<Error>> = Mutex::new(None);

impl Drop for Errors {
    fn drop(&mut self) {
        if let Some(error) = self.unheard.take() {
            *ORPHAN.lock().unwrap_or_else(PoisonError::into_inner) = Some(error);
        }
    }
}

fn is_fault(error: &Error) -> bool {
    matches!(error, Error::Fault(_))
}

fn take_unheard(counts: impl Fn(&Error) -> bool) -> Result<()> {
    let orphan = || ORPHAN.lock().unwrap_or_else(PoisonError::into_inner).take_if(|it| counts(it));
    errors(|it| it.unheard.take_if(|it| counts(it))).or_else(orphan).map_or(Ok(()), Err)
}

thread_local! {
    static ERRORS: RefCell<Errors> = RefCell::default();
}

/// Host code also runs in C++ destructors, once the thread's variables are gone.
fn errors<T: Default>(body: impl FnOnce(&mut Errors) -> T) -> T {
    ERRORS.try_with(|it| body(&mut it.borrow_mut())).unwrap_or_default()
}

pub(super) fn error(status: Status, why: impl Into<String>) -> Error {
    Error::driver("a call of host code", Some(status), why.into())
}

fn status_of(error: &Error) -> Status {
    match error {
        Error::Memory { .. } => OUT_OF_MEMORY,
        Error::Argument { .. } => INVALID_VALUE,
        Error::Launch { .. } => INVALID_CONFIGURATION,
        Error::NoKernel { .. } => INVALID_FUNCTION,
        Error::NoDevice { .. } | Error::BadName { .. } => 100,
        Error::NoImage { .. } | Error::Incompatible { .. } => 209,
        Error::Graph { .. } => 900,
        Error::Driver(error) => error.code.unwrap_or(999),
        Error::Fault(fault) => match fault.kind {
            FaultKind::OutOfBounds | FaultKind::InvalidPointer => 700,
            FaultKind::Assertion => 710,
            FaultKind::Misaligned => 716,
            _ => 719,
        },
    }
}

/// The status of a call, which is also the thread's last unless all is well.
pub(super) fn answer(outcome: Result<()>) -> Status {
    let Err(error) = outcome else { return 0 };
    let status = status_of(&error);
    if status != NOT_READY {
        errors(|it| (it.last, it.latest) = (status, Some(error)));
    }
    status
}

pub(super) fn note_failed_launch(error: &Error) {
    errors(|it| {
        it.unheard.take_if(|earlier| is_fault(error) && !is_fault(earlier));
        it.unheard.get_or_insert_with(|| error.clone());
    });
}

/// The failure of a launch by this thread's host code, unless that has asked for it. The next wait
/// in Rust reports it, so that a kernel that never ran does not pass for one that did.
pub(crate) fn unheard() -> Result<()> {
    take_unheard(|_| true)
}

/// A kernel's fault, which host code learns of when it waits, as on a GPU.
pub(super) fn unheard_fault() -> Result<()> {
    take_unheard(is_fault)
}

pub(super) extern "C" fn last(forgets: bool) -> Status {
    errors(|it| {
        // A fault stays for the next wait, since a GPU would not have shown it yet.
        it.unheard.take_if(|error| !is_fault(error));
        if forgets { std::mem::take(&mut it.last) } else { it.last }
    })
}

/// The whole text of the thread's latest error if that has this status, or else null.
pub(super) extern "C" fn explain(status: Status) -> *const c_char {
    // Host code may keep a text for ever.
    static TEXTS: Mutex<BTreeSet<CString>> = Mutex::new(BTreeSet::new());
    let latest = errors(|it| it.latest.clone()).filter(|it| status_of(it) == status);
    let Some(text) = latest.and_then(|it| CString::new(it.to_string()).ok()) else {
        return ptr::null();
    };
    let mut texts = TEXTS.lock().unwrap_or_else(PoisonError::into_inner);
    texts.insert(text.clone());
    texts.get(&text).map_or(ptr::null(), |it| it.as_ptr())
}

/// # Safety
///
/// `why` is a C string.
pub(super) unsafe fn fail(status: Status, why: *const c_char) -> Result<()> {
    // SAFETY: the caller says so.
    Err(error(status, unsafe { CStr::from_ptr(why) }.to_string_lossy()))
}
