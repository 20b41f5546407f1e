//! A thread's position, and barriers.

use super::{Function, Lowering, Op, Outcome, Snippet, op};
use crate::front::mlir::signature::{KERNEL, known_size};
use crate::interface::Axis;
use crate::interface::Position::{self, BlockDim, BlockId, ThreadId};

pub(in crate::front::mlir) fn positions(root: Op<'_>, lowering: &Lowering<'_>) -> Outcome<()> {
    let size = lowering.settings.subgroup_size;
    for op in root.walk().into_iter().filter(|op| op.dialect() == "gpu") {
        let mut code = Snippet::before(op);
        let axis = op.keyword("dimension").and_then(|name| Axis::named(&name)).unwrap_or(Axis::X);
        let result = match &op.name()["gpu.".len()..] {
            "barrier" => {
                code.call(Function::Barrier, &[]);
                code.replace(&[])?;
                continue;
            }
            "global_id" => {
                let [block, width, thread] = [BlockId, BlockDim, ThreadId]
                    .map(|position| read(&mut code, op, position, axis));
                let start = op!(code, "arith.muli {block}, {width} overflow<nsw, nuw> : index");
                op!(code, "arith.addi {start}, {thread} overflow<nsw, nuw> : index")
            }
            "lane_id" => {
                let lane = code.call(Function::LaneId, &[]);
                op!(code, "arith.index_castui {lane} : i32 to index")
            }
            "subgroup_size" => code.constant(size, "index"),
            "subgroup_id" => {
                let mut linear = code.constant(0, "index");
                for axis in Axis::ALL.into_iter().rev() {
                    let [width, thread] =
                        [BlockDim, ThreadId].map(|position| read(&mut code, op, position, axis));
                    let start =
                        op!(code, "arith.muli {linear}, {width} overflow<nsw, nuw> : index");
                    linear = op!(code, "arith.addi {start}, {thread} overflow<nsw, nuw> : index");
                }
                let size = code.constant(size, "index");
                op!(code, "arith.divui {linear}, {size} : index")
            }
            "num_subgroups" => {
                let [x, y, z] = Axis::ALL.map(|axis| read(&mut code, op, BlockDim, axis));
                let [size, slack] = [size, size - 1].map(|number| code.constant(number, "index"));
                let plane = op!(code, "arith.muli {x}, {y} overflow<nsw, nuw> : index");
                let threads = op!(code, "arith.muli {plane}, {z} overflow<nsw, nuw> : index");
                let padded = op!(code, "arith.addi {threads}, {slack} overflow<nsw, nuw> : index");
                op!(code, "arith.divui {padded}, {size} : index")
            }
            name => match Position::named(name) {
                Some(position) => read(&mut code, op, position, axis),
                None => continue,
            },
        };
        code.replace(&[&result])?;
    }
    Ok(())
}

/// The size of the block or the grid, if the kernel around `op` states it. What another function
/// states, no launch checks.
pub(super) fn stated_size(op: Op<'_>, of: &str) -> Option<[u32; 3]> {
    known_size(op.ancestors().find(|op| op.attribute(KERNEL).is_some())?, of)
}

/// One number of the position as an index, which is a constant where the function's sizes fix it.
fn read(code: &mut Snippet<'_>, op: Op<'_>, position: Position, axis: Axis) -> String {
    let sizes = stated_size(op, if position.is_of_grid() { "grid" } else { "block" });
    match sizes.map(|sizes| sizes[axis as usize]) {
        Some(size) if position.is_size() => code.constant(size, "index"),
        Some(1) => code.constant(0, "index"),
        _ => {
            let number = code.call(Function::Position(position, axis), &[]);
            op!(code, "arith.index_castui {number} : i32 to index")
        }
    }
}
