//! The one error for an operation that a chip does not have.

use gpukernel_model::{Chip, Diagnostic, Obstacle};

pub(crate) fn unsupported(operation: &str, chip: Chip) -> Diagnostic {
    Diagnostic::error(format!("`{operation}` cannot be compiled for {chip}"))
        .because(Obstacle::Chip)
}
