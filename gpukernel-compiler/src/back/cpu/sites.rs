//! Numbers the places where a thread can fail or wait, so that the run time can name their lines.

use std::collections::{BTreeMap, HashMap};

use gpukernel_model::{Site, SiteKind};
use inkwell::llvm_sys::LLVMOpcode::{LLVMAlloca, LLVMMul, LLVMSDiv, LLVMSRem, LLVMUDiv, LLVMURem};

use super::accesses::Access;
use super::flatten;
use super::provenance::Provenance;
use crate::Outcome;
use crate::back::Build;
use crate::interface::{Function, Group};
use crate::llvm::{Editor, Place, Type, Unit, Value};

/// The name of a function's form that takes the number of its site in front.
pub(in crate::back) fn symbol_at_site(function: Function) -> String {
    format!("{}_at", function.symbol())
}

/// The sites so far, and what their faults will call the memory.
pub(super) struct Sites<'b> {
    pub(super) build: &'b Build<'b>,
    all: Vec<Site>,
    variables: Vec<String>,
}

impl<'b> Sites<'b> {
    pub(super) fn new(build: &'b Build<'b>) -> Self {
        Self { build, all: Vec::new(), variables: Vec::new() }
    }

    /// The number of a new site at the line of `instruction`.
    pub(super) fn add<'u>(
        &mut self,
        editor: &Editor<'u>,
        instruction: Value<'u>,
        kind: SiteKind,
    ) -> Value<'u> {
        let site = Site { kind, location: self.build.locate(instruction) };
        // Inlining and MLIR's vectors leave runs of accesses that no message tells apart.
        if !(matches!(site.kind, SiteKind::Access { .. }) && self.all.last() == Some(&site)) {
            self.all.push(site);
        }
        editor.i32(self.all.len() as u32 - 1)
    }

    pub(super) fn of_access<'u>(&mut self, editor: &Editor<'u>, access: &Access<'u>) -> Value<'u> {
        self.add(
            editor,
            access.instruction,
            SiteKind::Access { writes: access.writes, align: access.align },
        )
    }

    /// The number of the variable that is called `name`.
    pub(super) fn variable(&mut self, name: String) -> i32 {
        let known = self.variables.iter().position(|it| *it == name);
        self.variables.extend(known.is_none().then_some(name));
        known.unwrap_or(self.variables.len() - 1) as i32
    }

    /// Has the stack checked wherever it can grow without a bound.
    pub(super) fn check_stack(&mut self, unit: &Unit<'_>, kernels: &[String]) {
        let (editor, layout, functions) = (unit.editor(), unit.layout(), flatten::working(unit));
        let largest = functions.iter().map(|&it| local_bytes(unit, it)).max().unwrap_or(0);
        let mut check = |place, bytes| {
            editor.call_before(
                place,
                "__gpukernel_stack_at",
                &[self.add(&editor, place, SiteKind::Stack), bytes],
                editor.void(),
            );
        };
        for function in functions {
            let is_called =
                |callee: &Value<'_>| callee.is_function() && callee.reachable().contains(&function);
            for instruction in function.instructions() {
                let recurses = |callee: Value<'_>| {
                    !callee.is_function() || !callee.is_declaration() && is_called(&callee)
                };
                if instruction.opcode() == Some(LLVMAlloca) && !instruction.is_static_alloca() {
                    let (at, each) = (
                        editor.at(instruction),
                        editor.i64(layout.size(instruction.content_type())),
                    );
                    check(
                        instruction,
                        at.binary(LLVMMul, at.resize(instruction.operands()[0], 64, false), each),
                    );
                } else if instruction.callee().is_some_and(recurses) {
                    check(instruction, editor.i64(largest));
                    if !kernels.contains(&function.name()) {
                        // Its frame would be larger than was asked for.
                        editor.remove_attribute(function, Place::Function, "alwaysinline");
                        editor.set_attribute(function, "noinline", "");
                    }
                }
            }
        }
    }

    /// Numbers the checks of indices, each with the memory of the access that follows it.
    pub(super) fn name_indices<'u>(
        &mut self,
        unit: &'u Unit<'_>,
        kernels: &[String],
        accesses: &[Access<'u>],
    ) {
        let editor = unit.editor();
        let provenance = Provenance::new(unit, &editor, kernels, self.build.kernels());
        let pointers: HashMap<_, _> =
            accesses.iter().map(|it| (it.instruction, it.pointer)).collect();
        for check in Function::CheckIndex.calls(unit) {
            let pointer =
                std::iter::successors(Some(check), |it| it.next()).find_map(|it| pointers.get(&it));
            let origin = pointer.map(|it| it.origins()).filter(|it| it.len() == 1);
            let (of, arguments) = (origin.and_then(|it| provenance.name(it[0])), check.arguments());
            let site = self.add(
                &editor,
                check,
                SiteKind::Index { dimension: arguments[0].as_integer().unwrap_or(0) as u32, of },
            );
            editor.replace_with_call(
                check,
                &symbol_at_site(Function::CheckIndex),
                &[vec![site], arguments].concat(),
            );
        }
    }

    /// Sends each other call that can fail or wait to its `_at` form. Gives all sites and variables.
    pub(super) fn number_the_rest(self, unit: &mut Unit<'_>) -> Outcome<(Vec<Site>, Vec<String>)> {
        let Self { build, all: mut sites, variables } = self;
        let checks_division = build.target().options().bounds_checks == Some(true);
        let mut checks = BTreeMap::new();
        let editor = unit.editor();
        for instruction in unit.instructions() {
            let site = editor.i32(sites.len() as u32);
            let kind = if let Some((function, kind)) = classify(instruction) {
                let arguments = [vec![site], instruction.arguments()].concat();
                editor.replace_with_call(instruction, &symbol_at_site(function), &arguments);
                kind
            } else if is_trap(instruction) {
                editor.replace_with_call(instruction, "__gpukernel_trap_at", &[site]);
                SiteKind::Assertion { message: "a trap".to_owned() }
            } else if let Some(is_signed) = division(instruction).filter(|_| checks_division) {
                let ty = instruction.ty();
                let name = format!("__gpukernel_check_division_{is_signed}_{}", ty.suffix());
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
        unit.define_needed(&checks.into_values().fold(
            "declare void @__gpukernel_check_at(i32, ptr, i1)\n".to_owned(),
            |text, check| text + &check,
        ))?;
        Ok((sites, variables))
    }
}

/// The bytes of a function's local variables that have a fixed size.
pub(super) fn local_bytes<'u>(unit: &'u Unit<'_>, function: Value<'u>) -> u64 {
    let allocas = function.instructions().into_iter().filter(|it| it.opcode() == Some(LLVMAlloca));
    allocas.fold(0, |sum: u64, alloca| {
        let count = alloca.operands()[0].as_integer().unwrap_or(0);
        let bytes = count.saturating_mul(unit.layout().size(alloca.content_type()));
        sum.saturating_add(bytes).saturating_add(alloca.alignment())
    })
}

/// The function that `call` calls and the kind of its site, if it can fail or wait.
fn classify(call: Value<'_>) -> Option<(Function, SiteKind)> {
    let function = Function::of(call.callee()?)?;
    let (definition, first) = (function.definition(), call.arguments().first().copied());
    let kind = match (function, definition.waits_for) {
        (_, Some(Group::Block)) => SiteKind::Barrier,
        (_, Some(Group::Subgroup)) => SiteKind::Subgroup,
        _ if !definition.can_fail => return None,
        (Function::CheckView, _) => SiteKind::View,
        _ => SiteKind::Assertion { message: first?.as_c_string().unwrap_or_default() },
    };
    Some((function, kind))
}

fn is_trap(instruction: Value<'_>) -> bool {
    let intrinsic = instruction.callee().and_then(Value::intrinsic);
    matches!(intrinsic.as_deref(), Some("llvm.trap" | "llvm.debugtrap"))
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
           call void @__gpukernel_check_at(i32 %site, ptr null, i1 %holds)
           ret void
         }}\n"
    )
}
