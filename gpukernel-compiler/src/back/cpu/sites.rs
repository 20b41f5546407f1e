//! Numbers the places where a thread can fail or wait, so that the run time can name their lines.

use std::collections::BTreeMap;

use gpukernel_model::{Site, SiteKind};
use inkwell::llvm_sys::LLVMOpcode::{LLVMSDiv, LLVMSRem, LLVMUDiv, LLVMURem};

use crate::Outcome;
use crate::back::Build;
use crate::llvm::{Type, Unit, Value};

/// The functions of the device interface that wait for other threads.
pub(super) const WAITING: [&str; 7] = [
    "barrier",
    "shuffle_idx",
    "shuffle_xor",
    "shuffle_up",
    "shuffle_down",
    "ballot",
    "active_lanes",
];

/// Sends each call that can fail or wait to its `_at` form, and gives the sites in order.
pub(super) fn number(build: &Build<'_>, unit: &mut Unit<'_>) -> Outcome<Vec<Site>> {
    let checks_division = build.target().options().bounds_checks == Some(true);
    let mut sites = Vec::new();
    let mut checks = BTreeMap::new();
    let editor = unit.editor();
    for instruction in unit.instructions() {
        let site = editor.i32(sites.len() as u32);
        let kind = if let Some((name, kind, arguments)) = classify(instruction) {
            editor.replace_with_call(
                instruction,
                &format!("__gpukernel_{name}_at"),
                &[&[site], &*arguments].concat(),
            );
            kind
        } else if let Some(is_signed) = division(instruction).filter(|_| checks_division) {
            let ty = instruction.ty();
            let name = format!(
                "__gpukernel_check_division_{is_signed}_{}",
                ty.to_string().replace(['<', '>', ' '], "")
            );
            editor.call_before(
                instruction,
                &name,
                &[&[site], &*instruction.operands()].concat(),
                editor.void(),
            );
            checks.entry(name).or_insert_with_key(|name| division_check(name, ty, is_signed));
            SiteKind::Assertion {
                message: "an integer division by zero, or one that overflows".to_owned(),
            }
        } else {
            continue;
        };
        sites.push(Site { kind, location: build.locate(instruction) });
    }
    drop(editor);
    unit.define_needed(
        &checks
            .into_values()
            .fold("declare void @__gpukernel_assert_at(i32, i1)\n".to_owned(), |text, check| {
                text + &check
            }),
    )?;
    Ok(sites)
}

/// The name of a call's `_at` form, the kind of its site and the arguments that it keeps.
fn classify(call: Value<'_>) -> Option<(String, SiteKind, Vec<Value<'_>>)> {
    let callee = call.callee().filter(|callee| callee.is_declaration())?.name();
    let arguments = call.arguments();
    let assertion =
        |message| Some(("assert_fail".to_owned(), SiteKind::Assertion { message }, Vec::new()));
    if callee == "llvm.trap" || callee == "llvm.debugtrap" {
        return assertion("a trap".to_owned());
    }
    let name = callee.strip_prefix("__gpukernel_")?;
    let kind = match name {
        "assert_fail" => return assertion(arguments.first()?.as_c_string().unwrap_or_default()),
        "check_index" => SiteKind::Index { dimension: arguments.first()?.as_integer()? as u32 },
        "check_view" => SiteKind::View,
        "barrier" => SiteKind::Barrier,
        _ if WAITING.contains(&name) => SiteKind::Subgroup,
        _ => return None,
    };
    Some((name.to_owned(), kind, arguments))
}

/// Whether an instruction is a signed division, if it is one that could kill the process. A GPU
/// gives some number there.
fn division(instruction: Value<'_>) -> Option<bool> {
    let is_signed = match instruction.opcode()? {
        LLVMSDiv | LLVMSRem => true,
        LLVMUDiv | LLVMURem => false,
        _ => return None,
    };
    let is_safe =
        instruction.operands()[1].as_integer().is_some_and(|divisor| (1..127).contains(&divisor));
    (!is_safe).then_some(is_signed)
}

fn division_check(name: &str, ty: Type<'_>, is_signed: bool) -> String {
    let (lane, lanes) = ty.lanes();
    let (lanes, vector) = (lanes.unwrap_or(1), format!("<{} x {lane}>", lanes.unwrap_or(1)));
    let flags = format!("<{lanes} x i1>");
    format!(
        "define void @{name}(i32 %site, {ty} %a, {ty} %b) alwaysinline {{
           %dividend = bitcast {ty} %a to {vector}
           %divisor = bitcast {ty} %b to {vector}
           %greatest = lshr {vector} splat ({lane} -1), splat ({lane} 1)
           %least = xor {vector} %greatest, splat ({lane} -1)
           %is_least = icmp eq {vector} %dividend, %least
           %is_negation = icmp eq {vector} %divisor, splat ({lane} -1)
           %would_overflow = and {flags} %is_least, %is_negation
           %overflows = and {flags} %would_overflow, splat (i1 {is_signed})
           %is_zero = icmp eq {vector} %divisor, zeroinitializer
           %is_bad = or {flags} %is_zero, %overflows
           %frozen = freeze {flags} %is_bad
           %bits = bitcast {flags} %frozen to i{lanes}
           %holds = icmp eq i{lanes} %bits, 0
           call void @__gpukernel_assert_at(i32 %site, i1 %holds)
           ret void
         }}\n"
    )
}
