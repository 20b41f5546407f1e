//! A context with the dialects of device code, which collects MLIR's errors.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Once;

use gpukernel_model::Diagnostic;
use melior::diagnostic::DiagnosticSeverity;
use melior::dialect::DialectRegistry;
use melior::ir::{Attribute, Type};
use melior::utility::{register_all_dialects, register_all_llvm_translations, register_all_passes};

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
    pub(super) inner: melior::Context,
    errors: Rc<RefCell<Vec<Diagnostic>>>,
}

impl Context {
    pub(crate) fn new() -> Self {
        static PASSES: Once = Once::new();
        PASSES.call_once(register_all_passes);
        let registry = DialectRegistry::new();
        register_all_dialects(&registry);
        let inner = melior::Context::new_with_registry(&registry, false);
        register_all_llvm_translations(&inner);
        // SAFETY: the context is alive.
        unsafe { super::shim::gpukernel_mlir_prepare(inner.to_raw()) };
        for dialect in DIALECTS {
            inner.get_or_load_dialect(dialect);
        }

        let errors = Rc::<RefCell<Vec<Diagnostic>>>::default();
        let sink = errors.clone();
        inner.attach_diagnostic_handler(move |said| {
            if matches!(said.severity(), DiagnosticSeverity::Error) {
                sink.borrow_mut().push(convert(&said));
            }
            true
        });
        Self { inner, errors }
    }

    pub(crate) fn melior(&self) -> &melior::Context {
        &self.inner
    }

    /// The errors since the last call; `otherwise`, if something failed without a word.
    pub(crate) fn take_errors(&self, otherwise: &str) -> Vec<Diagnostic> {
        let errors = self.errors.take();
        if errors.is_empty() { Diagnostic::error(otherwise).into() } else { errors }
    }

    /// An attribute that this crate spells out.
    pub(crate) fn attribute(&self, text: &str) -> Attribute<'_> {
        Attribute::parse(&self.inner, text).unwrap_or_else(|| panic!("`{text}` is no attribute"))
    }

    /// A type that this crate spells out.
    pub(crate) fn ty(&self, text: &str) -> Type<'_> {
        Type::parse(&self.inner, text).unwrap_or_else(|| panic!("`{text}` is no type"))
    }
}

fn convert(said: &melior::diagnostic::Diagnostic<'_>) -> Diagnostic {
    let mut error = Diagnostic::error(without_ir(said)).at(position::of(said.location()));
    for note in (0..said.note_count()).filter_map(|index| said.note(index).ok()) {
        let text = without_ir(&note);
        error = match position::of(note.location()) {
            _ if text.starts_with("see current operation") => error,
            Some(location) if Some(&location) != error.location.as_ref() => {
                error.label(location, text)
            }
            _ => error.note(text),
        };
    }
    error
}

/// A message up to where it starts to print operations.
fn without_ir(said: &melior::diagnostic::Diagnostic<'_>) -> String {
    use std::fmt::Write;
    // A message that quotes bytes which are not UTF-8 fails to print, after the part that can.
    let mut text = String::new();
    if write!(text, "{said}").is_err() {
        text.push('…');
    }
    let line = text.lines().next().unwrap_or_default();
    let line = line.split(" that was explicitly marked illegal").next().unwrap_or_default();
    match line.char_indices().nth(MAX_MESSAGE) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    }
}
