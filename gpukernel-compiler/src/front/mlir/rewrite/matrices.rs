//! The operations on tensor-core matrices that MLIR crashes on, or lowers for SPIR-V alone.

use super::{Lowering, Op, Outcome, Snippet, op};
use crate::front::mlir::ir::{Kind, Type, matrix_element};
use crate::interface::Float;

pub(in crate::front::mlir) fn matrices(root: Op<'_>, lowering: &Lowering<'_>) -> Outcome<()> {
    for op in root.walk() {
        let Some(name) = op.name().strip_prefix("gpu.subgroup_mma_") else { continue };
        let kind = op.keyword("opType").unwrap_or_else(|| name.to_owned());
        let is_ours = name.ends_with("_thread_local")
            || (name == "elementwise"
                && !["addf", "mulf", "divf", "maxf", "minf"].contains(&&*kind));
        if !is_ours {
            continue;
        }
        let refuse =
            || lowering.unsupported(op).note(format!("there is no `{kind}` on such a matrix"));
        let mut types = op.operands().into_iter().map(|value| value.ty());
        let fragment = types.find_map(Fragment::of).ok_or_else(refuse)?;

        let mut code = Snippet::before(op);
        let operands = op.operands().into_iter().map(|value| {
            let name = code.input(value);
            if value.ty() == fragment.matrix { fragment.unpack(&mut code, &name) } else { name }
        });
        let (operands, scalar, flat) = (Vec::from_iter(operands), fragment.scalar, fragment.flat());
        let elements = match (&*kind, &*operands) {
            ("extract_thread_local", [matrix, at]) => {
                let element = op!(code, "vector.extract {matrix}[{at}] : {scalar} from {flat}");
                code.replace(&[&element])?;
                continue;
            }
            ("insert_thread_local", [value, matrix, at]) => {
                op!(code, "vector.insert {value}, {matrix}[{at}] : {scalar} into {flat}")
            }
            ("subf" | "addi" | "subi" | "muli", [a, b]) => {
                op!(code, "arith.{kind} {a}, {b} : {flat}")
            }
            ("divs" | "divu", [a, b]) => op!(code, "arith.{kind}i {a}, {b} : {flat}"),
            ("negatef", [a]) => op!(code, "arith.negf {a} : {flat}"),
            ("negates", [a]) => {
                let zeros = code.constant("dense<0>", &flat);
                op!(code, "arith.subi {zeros}, {a} : {flat}")
            }
            _ => return Err(refuse().into()),
        };
        let matrix = fragment.pack(&mut code, &elements);
        code.replace(&[&matrix])?;
    }
    Ok(())
}

/// The registers in which a thread holds its part of a matrix, whatever the shape.
struct Fragment<'c> {
    matrix: Type<'c>,
    scalar: Type<'c>,
    registers: usize,
    /// The elements in each register.
    lanes: usize,
}

impl<'c> Fragment<'c> {
    fn of(matrix: Type<'c>) -> Option<Self> {
        let (scalar, is_sum) = matrix_element(matrix)?;
        let (registers, lanes) = match (Kind::of(scalar), is_sum) {
            (Kind::Float(Float::F16), _) => (if is_sum { 4 } else { 8 }, 2),
            (Kind::Float(Float::F64), true) => (2, 1),
            (Kind::Float(Float::F32) | Kind::Integer { bits: 32, .. }, true) => (8, 1),
            _ => return None,
        };
        Some(Self { matrix, scalar, registers, lanes })
    }

    /// The vector of all the thread's elements.
    fn flat(&self) -> String {
        format!("vector<{}x{}>", self.registers * self.lanes, self.scalar)
    }

    /// The type of a register as a vector, as LLVM has it, and the struct of them all.
    fn types(&self) -> [String; 3] {
        let row = format!("vector<{}x{}>", self.lanes, self.scalar);
        let register = if self.lanes == 1 { self.scalar.to_string() } else { row.clone() };
        let whole = format!("!llvm.struct<({})>", vec![&*register; self.registers].join(", "));
        [row, register, whole]
    }

    fn unpack(&self, code: &mut Snippet<'_>, matrix: &str) -> String {
        let ([row, register, whole], flat) = (self.types(), self.flat());
        let registers =
            op!(code, "builtin.unrealized_conversion_cast {matrix} : {} to {whole}", self.matrix);
        (0..self.registers).fold(op!(code, "ub.poison : {flat}"), |elements, number| {
            let part = op!(code, "llvm.extractvalue {registers}[{number}] : {whole}");
            let part = op!(code, "llvm.bitcast {part} : {register} to {row}");
            let slice = format!("offsets = [{}], strides = [1]", number * self.lanes);
            op!(
                code,
                "vector.insert_strided_slice {part}, {elements} {{{slice}}} : {row} into {flat}"
            )
        })
    }

    fn pack(&self, code: &mut Snippet<'_>, elements: &str) -> String {
        let ([row, register, whole], flat, lanes) = (self.types(), self.flat(), self.lanes);
        let parts = (0..self.registers).map(|number| {
            let slice = format!("offsets = [{}], sizes = [{lanes}], strides = [1]", number * lanes);
            let part =
                op!(code, "vector.extract_strided_slice {elements} {{{slice}}} : {flat} to {row}");
            (number, op!(code, "llvm.bitcast {part} : {row} to {register}"))
        });
        let parts: Vec<_> = parts.collect();
        let registers = code.aggregate(&whole, &parts);
        op!(code, "builtin.unrealized_conversion_cast {registers} : {whole} to {}", self.matrix)
    }
}
