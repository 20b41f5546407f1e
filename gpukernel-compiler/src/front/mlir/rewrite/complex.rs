//! `complex.bitcast`, which MLIR has no lowering for. The real part is the low half.

use super::{Op, Outcome, Snippet, op};
use crate::front::mlir::ir::Kind;

pub(in crate::front::mlir) fn complex_bits(root: Op<'_>) -> Outcome<()> {
    for op in root.find("complex.bitcast") {
        let mut code = Snippet::before(op);
        let (from, to) = (op.operands()[0].ty(), op.results()[0].ty());
        let (mut value, mut bits) = (code.input(op.operands()[0]), from.to_string());
        if let Kind::Complex(part) = Kind::of(from) {
            let [re, im] = ["re", "im"].map(|which| op!(code, "complex.{which} {value} : {from}"));
            bits = format!("vector<2x{part}>");
            value = op!(code, "vector.from_elements {re}, {im} : {bits}");
        }
        let result = match Kind::of(to) {
            Kind::Complex(part) => {
                let pair = op!(code, "llvm.bitcast {value} : {bits} to vector<2x{part}>");
                let [re, im] = [0, 1].map(|at| {
                    op!(code, "vector.extract {pair}[{at}] : {part} from vector<2x{part}>")
                });
                op!(code, "complex.create {re}, {im} : {to}")
            }
            _ => op!(code, "llvm.bitcast {value} : {bits} to {to}"),
        };
        code.replace(&[&result])?;
    }
    Ok(())
}
