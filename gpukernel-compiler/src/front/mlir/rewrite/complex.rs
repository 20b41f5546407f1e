//! `complex.bitcast`, which MLIR has no lowering for. The real part is the low half.

use super::{Op, Outcome, Snippet, op};

pub(in crate::front::mlir) fn complex_bits(root: Op<'_>) -> Outcome<()> {
    for op in root.find("complex.bitcast") {
        let mut code = Snippet::before(op);
        let (from, to) = (op.operands()[0].ty().to_string(), op.results()[0].ty().to_string());
        let (mut value, mut bits) = (code.input(op.operands()[0]), from.clone());
        if let Some(part) = part(&from) {
            let [re, im] = ["re", "im"].map(|which| op!(code, "complex.{which} {value} : {from}"));
            bits = format!("vector<2x{part}>");
            value = op!(code, "vector.from_elements {re}, {im} : {bits}");
        }
        let result = match part(&to) {
            Some(part) => {
                let pair = op!(code, "llvm.bitcast {value} : {bits} to vector<2x{part}>");
                let [re, im] = [0, 1].map(|at| {
                    op!(code, "vector.extract {pair}[{at}] : {part} from vector<2x{part}>")
                });
                op!(code, "complex.create {re}, {im} : {to}")
            }
            None => op!(code, "llvm.bitcast {value} : {bits} to {to}"),
        };
        code.replace(&[&result])?;
    }
    Ok(())
}

fn part(ty: &str) -> Option<&str> {
    ty.strip_prefix("complex<")?.strip_suffix('>')
}
