//! A thread's position, and barriers.

use super::{Lowering, Op, Outcome, Snippet, op};
use crate::front::mlir::signature::{KERNEL, known_size};

pub(in crate::front::mlir) fn positions(root: Op<'_>, lowering: &Lowering<'_>) -> Outcome<()> {
    let size = lowering.settings.subgroup_size;
    for op in root.walk().into_iter().filter(|op| op.dialect() == "gpu") {
        let mut code = Snippet::before(op);
        let axis = op.keyword("dimension").unwrap_or_default();
        let result = match &op.name()["gpu.".len()..] {
            "barrier" => {
                code.call("barrier", &[], "()");
                code.replace(&[])?;
                continue;
            }
            name @ ("thread_id" | "block_id" | "block_dim" | "grid_dim") => {
                read(&mut code, op, name, &axis)
            }
            "global_id" => {
                let [block, width, thread] = ["block_id", "block_dim", "thread_id"]
                    .map(|name| read(&mut code, op, name, &axis));
                let start = op!(code, "arith.muli {block}, {width} overflow<nsw, nuw> : index");
                op!(code, "arith.addi {start}, {thread} overflow<nsw, nuw> : index")
            }
            "lane_id" => {
                let lane = code.call("lane_id", &[], "i32");
                op!(code, "arith.index_castui {lane} : i32 to index")
            }
            "subgroup_size" => code.constant(size, "index"),
            "subgroup_id" => {
                let mut linear = code.constant(0, "index");
                for axis in ["z", "y", "x"] {
                    let [width, thread] =
                        ["block_dim", "thread_id"].map(|name| read(&mut code, op, name, axis));
                    let start =
                        op!(code, "arith.muli {linear}, {width} overflow<nsw, nuw> : index");
                    linear = op!(code, "arith.addi {start}, {thread} overflow<nsw, nuw> : index");
                }
                let size = code.constant(size, "index");
                op!(code, "arith.divui {linear}, {size} : index")
            }
            "num_subgroups" => {
                let [x, y, z] = ["x", "y", "z"].map(|axis| read(&mut code, op, "block_dim", axis));
                let [size, slack] = [size, size - 1].map(|number| code.constant(number, "index"));
                let plane = op!(code, "arith.muli {x}, {y} overflow<nsw, nuw> : index");
                let threads = op!(code, "arith.muli {plane}, {z} overflow<nsw, nuw> : index");
                let padded = op!(code, "arith.addi {threads}, {slack} overflow<nsw, nuw> : index");
                op!(code, "arith.divui {padded}, {size} : index")
            }
            _ => continue,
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
fn read(code: &mut Snippet<'_>, op: Op<'_>, name: &str, axis: &str) -> String {
    let of = if matches!(name, "thread_id" | "block_dim") { "block" } else { "grid" };
    let size = stated_size(op, of).zip("xyz".find(axis)).map(|(sizes, axis)| sizes[axis]);
    match size {
        Some(size) if name.ends_with("_dim") => code.constant(size, "index"),
        Some(1) => code.constant(0, "index"),
        _ => {
            let number = code.call(&format!("{name}_{axis}"), &[], "i32");
            op!(code, "arith.index_castui {number} : i32 to index")
        }
    }
}
