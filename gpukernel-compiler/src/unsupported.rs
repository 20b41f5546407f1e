//! The one error for an operation that a chip does not have.

use gpukernel_model::{Chip, Diagnostic};

/// Says that `operation` cannot run on `chip`, and shows the rule that leaves the chip out.
pub(crate) fn unsupported(operation: &str, module: &str, chip: Chip) -> Diagnostic {
    // A JSON string is a TOML string too.
    let pattern = serde_json::Value::from(regex::escape(module).replace("\\-", "-"));
    Diagnostic::error(format!("`{operation}` cannot be compiled for {chip}")).help(format!(
        "to build this module for its other targets alone, add to Cargo.toml:\n\
         [[package.metadata.gpukernel.modules]]\n\
         match = {pattern}\n\
         exclude-targets = [\"{chip}\"]"
    ))
}
