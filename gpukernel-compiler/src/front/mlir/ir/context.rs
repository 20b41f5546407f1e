//! A context with the dialects of device code, which collects MLIR's errors.

use std::cell::RefCell;
use std::ffi::c_void;
use std::sync::Once;

use gpukernel_model::Diagnostic;

use super::Location;
use super::interned::printed;
use super::sys::*;
use crate::front::mlir::position;

/// Loaded at once, so that a module's passes and checks do not depend on the files before it.
#[rustfmt::skip]
const DIALECTS: [&str; 17] = [
    "affine", "amdgpu", "arith", "cf", "complex", "func", "gpu", "index", "llvm", "math", "memref",
    "nvgpu", "nvvm", "rocdl", "scf", "ub", "vector",
];

/// The longest message that is shown. MLIR puts whole types and attributes in some.
const MAX_MESSAGE: usize = 400;

pub(in crate::front::mlir) struct Context {
    pub(super) raw: MlirContext,
    /// Boxed, since the context holds its address.
    errors: Box<RefCell<Vec<Diagnostic>>>,
}

unsafe extern "C" fn collect(said: MlirDiagnostic, errors: *mut c_void) -> MlirLogicalResult {
    const ERROR: u32 = 0;
    // SAFETY: MLIR passes a live diagnostic and the address that `Context::new` gave it, and the box
    // outlives the context.
    unsafe {
        if mlirDiagnosticGetSeverity(said) == ERROR {
            (*errors.cast::<RefCell<Vec<Diagnostic>>>()).borrow_mut().push(convert(said));
        }
    }
    MlirLogicalResult { value: 1 }
}

impl Context {
    pub(crate) fn new() -> Self {
        static PASSES: Once = Once::new();
        let errors = Box::<RefCell<Vec<Diagnostic>>>::default();
        // SAFETY: the context copies the registry, and `collect` reads `errors` as what it is.
        unsafe {
            PASSES.call_once(|| mlirRegisterAllPasses());
            let registry = mlirDialectRegistryCreate();
            mlirRegisterAllDialects(registry);
            let raw = mlirContextCreateWithRegistry(registry, false);
            mlirDialectRegistryDestroy(registry);
            mlirRegisterAllLLVMTranslations(raw);
            super::shim::gpukernel_mlir_prepare(raw);
            for dialect in DIALECTS {
                mlirContextGetOrLoadDialect(raw, dialect.into());
            }
            let address = std::ptr::from_ref(&*errors).cast_mut().cast();
            mlirContextAttachDiagnosticHandler(raw, collect, address, None);
            Self { raw, errors }
        }
    }

    /// The errors since the last call; `otherwise`, if something failed without a word.
    pub(crate) fn take_errors(&self, otherwise: &str) -> Vec<Diagnostic> {
        let errors = self.errors.take();
        if errors.is_empty() { Diagnostic::error(otherwise).into() } else { errors }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: all that was made in it borrows it, and so is gone.
        unsafe { mlirContextDestroy(self.raw) }
    }
}

/// # Safety
///
/// `said` is alive.
unsafe fn convert(said: MlirDiagnostic) -> Diagnostic {
    // SAFETY: the caller's promise, and the indices are below the number of notes.
    let mut parts = unsafe {
        let notes = (0..mlirDiagnosticGetNumNotes(said)).map(|at| mlirDiagnosticGetNote(said, at));
        [said].into_iter().chain(notes).map(|it| {
            let text = without_ir(&printed(|write, to| mlirDiagnosticPrint(it, write, to)));
            (text, position::of(Location::from_raw(mlirDiagnosticGetLocation(it))))
        })
    };
    let (message, location) = parts.next().unwrap_or_default();
    parts.fold(Diagnostic::error(message).at(location), |error, (text, location)| match location {
        _ if text.starts_with("see current operation") => error,
        Some(location) if Some(&location) != error.location.as_ref() => error.label(location, text),
        _ => error.note(text),
    })
}

/// A message up to where it starts to print operations.
fn without_ir(said: &[u8]) -> String {
    let text = String::from_utf8_lossy(said);
    let line = text.lines().next().unwrap_or_default();
    let line = line.split(" that was explicitly marked illegal").next().unwrap_or_default();
    match line.char_indices().nth(MAX_MESSAGE) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    }
}
