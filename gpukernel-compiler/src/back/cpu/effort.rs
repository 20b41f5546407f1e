//! Keeps LLVM's time near linear in a kernel's size. A kernel is the body of a loop over threads, and
//! several of LLVM's passes grow much faster than that.

use inkwell::llvm_sys::LLVMOpcode::{LLVMBr, LLVMUnreachable};

use super::flatten;
use crate::Outcome;
use crate::back::Build;
use crate::llvm::{Unit, Value};

/// The vectoriser's time is quadratic in a chain of instructions.
const MOST_TO_VECTORIZE: usize = 2000;

/// So is that of the code generator, and it has no setting short of this.
const MOST_TO_OPTIMIZE: usize = 6000;

/// Each check is a way out of its loops, and the time to count their rounds is cubic in those.
const MOST_CHECKS_IN_VIEW: usize = 64;

const OPAQUE: &str = r#"define i1 @__gpukernel_opaque(i1 %truth) alwaysinline {
  %wide = zext i1 %truth to i32
  %same = call i32 asm "", "=r,0"(i32 %wide) nounwind willreturn memory(none)
  %result = icmp ne i32 %same, 0
  ret i1 %result
}"#;

/// Comes once the unit has its prelude.
pub(super) fn limit(build: &Build<'_>, unit: &mut Unit<'_>) -> Outcome<()> {
    if build.target().options().opt_level == Some(0) {
        return Ok(());
    }
    build
        .machine
        .run(unit, "always-inline,function(sroa,early-cse,simplifycfg)")
        .map_err(|it| build.failure(&it))?;
    let editor = unit.editor();
    for function in flatten::working(unit) {
        let instructions = function.instructions();
        if instructions.len() > MOST_TO_OPTIMIZE {
            flatten::leave_unoptimized(&editor, function);
            continue;
        } else if instructions.len() > MOST_TO_VECTORIZE {
            // The one attribute that turns the vectorisers off, and passes to a caller.
            editor.set_attribute(function, "noimplicitfloat", "");
        }
        let checks: Vec<_> = instructions.into_iter().filter(|&it| is_check(it)).collect();
        if checks.len() > MOST_CHECKS_IN_VIEW {
            for check in checks {
                let holds = check.operands()[0];
                let hidden = editor.call_before(check, "__gpukernel_opaque", &[holds], holds.ty());
                editor.set_operand(check, 0, hidden);
            }
        }
    }
    drop(editor);
    unit.define_needed(OPAQUE)
}

fn is_check(instruction: Value<'_>) -> bool {
    let fails = |block: &Value<'_>| block.terminator().opcode() == Some(LLVMUnreachable);
    instruction.opcode() == Some(LLVMBr)
        && matches!(&*instruction.successors(), both @ [_, _] if both.iter().any(fails))
}
