//! Asks LLVM which PTX an NVVM intrinsic is. So its thousands of intrinsics need no table, and
//! each means here what it means for NVIDIA.

use gpukernel_model::{Options, PtxVersion, Target};

use super::Attempt;
use super::assembly::{Assembly, Signature, width};
use super::code::{Code, list};
use crate::back::nvvm;
use crate::llvm::{LlvmContext, Machine, Output, Place, Type, TypeKind, Value};

/// The second still has the shuffles and votes that name no lanes.
const CHIPS: [(&str, PtxVersion); 2] = [("sm_90a", PtxVersion(87)), ("sm_60", PtxVersion(63))];

/// Each argument that must be a constant, as LLVM spells it.
pub(super) fn constants(call: Value<'_>) -> Vec<Option<String>> {
    let is_fixed =
        |at| call.callee().is_some_and(|it| it.has_attribute(Place::Param(at), "immarg"));
    call.arguments()
        .iter()
        .enumerate()
        .map(|(at, it)| is_fixed(at).then(|| it.to_string()))
        .collect()
}

/// The constraint, LLVM's type and PTX's type of the register for a value.
fn register(ty: Type<'_>) -> Attempt<(char, &'static str, &'static str)> {
    Ok(match width(ty)? {
        1 => ('b', "i1", "pred"),
        ..=16 => ('h', "i16", "b16"),
        32 => ('r', "i32", "b32"),
        64 => ('l', "i64", "b64"),
        _ => return Err(format!("an operand of the type `{ty}` is not translated")),
    })
}

/// Inline assembly that does what `call` of the intrinsic `name` does.
pub(super) fn assembly(name: &str, call: Value<'_>) -> Attempt<Assembly> {
    let (Signature { results, params, .. }, code) =
        (Signature::of(call.called_type())?, Code::default());
    let convert = |opcode, from: &dyn ToString, value: String, to: &dyn ToString| {
        let (from, to) = (from.to_string(), to.to_string());
        if from == to {
            value
        } else {
            code.untyped(format_args!("{opcode} {from} {value} to {to}"))
        }
    };

    // Moves name the operands as inline assembly would, and LLVM leaves those as they are.
    let mut arguments = Vec::new();
    for (at, (&ty, constant)) in (results.len()..).zip(params.iter().zip(constants(call))) {
        let ((class, whole, kind), exact) = (register(ty)?, format!("i{}", width(ty)?));
        arguments.push(constant.unwrap_or_else(|| {
            let moved =
                format!("call {whole} asm sideeffect \"mov.{kind} $0, $${at};\", \"={class}\"()");
            let bits = convert("trunc", &whole, code.untyped(moved), &exact);
            let opcode = if ty.address_space().is_some() { "inttoptr" } else { "bitcast" };
            format!("{ty} {}", convert(opcode, &exact, bits, &ty))
        }));
    }
    let (all, invocation) = (call.ty(), format!("call {} @{name}({})", call.ty(), list(arguments)));
    let result = if all.is_void() {
        code.line(invocation);
        String::new()
    } else {
        code.untyped(invocation)
    };
    for (at, &ty) in results.iter().enumerate() {
        let ((class, whole, kind), exact) = (register(ty)?, format!("i{}", width(ty)?));
        let field = match all.kind() {
            TypeKind::Struct { .. } => {
                code.untyped(format_args!("extractvalue {all} {result}, {at}"))
            }
            _ => result.clone(),
        };
        let opcode = if ty.address_space().is_some() { "ptrtoint" } else { "bitcast" };
        let bits = convert("zext", &exact, convert(opcode, &ty, field, &exact), &whole);
        code.line(format_args!(
            "call void asm sideeffect \"mov.{kind} $${at}, $0;\", \"{class}\"({whole} {bits})"
        ));
    }
    code.line("ret void");
    let (probe, _) = code.finish("ptx_kernel void @probe()");

    let ptx = CHIPS.into_iter().find_map(|(chip, version)| generate(&probe, chip, version));
    let body = ptx.as_ref().and_then(|it| it.split_once("\n{\n")?.1.rsplit_once("ret;"));
    let classes = |types: &[Type<'_>], sign| {
        types
            .iter()
            .map(|&it| Ok(format!("{sign}{}", register(it)?.0)))
            .collect::<Attempt<Vec<_>>>()
    };
    Ok(Assembly {
        text: body.ok_or("it is for chips after sm_89, or for none")?.0.to_owned(),
        constraints: [classes(&results, "=")?, classes(&params, "")?].concat().join(","),
    })
}

fn generate(probe: &str, chip: &str, version: PtxVersion) -> Option<String> {
    let target = Target::new(chip.parse().ok()?, Options::default()).ok()?;
    let (machine, llvm) =
        (Machine::new(&target, nvvm::blueprint(&target, version)).ok()?, LlvmContext::new());
    let mut unit = llvm.parse(probe.as_bytes()).ok()?;
    machine.claim(&mut unit);
    String::from_utf8(machine.emit_apart(&unit, Output::Assembly).ok()?).ok()
}
