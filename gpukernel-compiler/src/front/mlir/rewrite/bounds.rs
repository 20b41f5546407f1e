//! Checks of memory accesses, for the cpu target.
//!
//! Each index is checked against its memref's shape. A view can claim any shape, so an access
//! through one is also checked against the buffer that the view is of.

use melior::ir::r#type::MemRefType;
use melior::ir::{ShapedTypeLike, Type};

use super::elements::scalars;
use super::{Lowering, Op, Outcome, Snippet, Value, op, text};
use crate::front::mlir::ir::strides_and_offset;
use crate::front::mlir::types;

/// The operations whose result is another look at their first operand's memory.
#[rustfmt::skip]
const VIEWS: [&str; 11] = [
    "memref.subview", "memref.view", "memref.reinterpret_cast", "memref.cast", "memref.reshape",
    "memref.expand_shape", "memref.collapse_shape", "memref.transpose", "memref.memory_space_cast",
    "memref.assume_alignment", "memref.extract_strided_metadata",
];

/// Which elements from its indices on an operation touches.
enum Reach<'m> {
    /// This many in a row.
    Run(u64),
    /// Those whose bit is set in this mask.
    Masked(Value<'m>),
    /// As many in a row as this mask has bits set.
    Packed(Value<'m>),
    /// Those at these offsets whose bit is set.
    Scattered { offsets: Value<'m>, mask: Value<'m> },
}

pub(in crate::front::mlir) fn bounds(root: Op<'_>, lowering: &Lowering<'_>) -> Outcome<()> {
    for op in root.walk().into_iter().filter(|op| matches!(op.dialect(), "memref" | "vector")) {
        let operands = op.operands();
        let Some((at, ty)) = operands
            .iter()
            .enumerate()
            .find_map(|(at, value)| Some((at, MemRefType::try_from(value.ty()).ok()?)))
        else {
            continue;
        };
        let Some((indices, rest)) = operands[at + 1..].split_at_checked(ty.rank()) else {
            continue;
        };
        let run = |vector: Type<'_>| {
            Reach::Run(if vector == ty.element() {
                1
            } else {
                types::lanes(vector).1.iter().flatten().product()
            })
        };
        let reach = match op.name() {
            "memref.load" | "memref.store" | "memref.atomic_rmw" | "memref.generic_atomic_rmw" => {
                Reach::Run(1)
            }
            "vector.load" => run(op.results()[0].ty()),
            "vector.store" => run(operands[0].ty()),
            "vector.maskedload" | "vector.maskedstore" => Reach::Masked(rest[0]),
            "vector.expandload" | "vector.compressstore" => Reach::Packed(rest[0]),
            "vector.gather" | "vector.scatter" => {
                Reach::Scattered { offsets: rest[0], mask: rest[1] }
            }
            _ => continue,
        };
        let mut code = Snippet::before(op);
        let indices: Vec<_> = indices.iter().map(|&index| code.input(index)).collect();
        Access { memref: operands[at], ty, indices, index_bits: lowering.settings.index_bits }
            .check(&mut code, &reach);
        code.insert(&[])?;
    }
    Ok(())
}

struct Access<'m> {
    memref: Value<'m>,
    ty: MemRefType<'m>,
    indices: Vec<String>,
    index_bits: u32,
}

impl<'m> Access<'m> {
    fn check(&self, code: &mut Snippet<'m>, reach: &Reach<'m>) {
        let lanes = |code: &mut Snippet<'m>, vector: Value<'m>| {
            let name = code.input(vector);
            scalars(code, &name, vector.ty())
        };
        let (conditions, distances): (Vec<_>, Vec<_>) = match *reach {
            Reach::Run(length) => {
                let ends = if length > 1 { vec![0, length - 1] } else { vec![0] };
                ends.into_iter().map(|end| (None, code.constant(end, "index"))).unzip()
            }
            Reach::Masked(mask) => lanes(code, mask)
                .into_iter()
                .enumerate()
                .map(|(at, bit)| (Some(bit), code.constant(at, "index")))
                .unzip(),
            Reach::Packed(mask) => {
                let mut taken = code.constant(0, "index");
                let packed = lanes(code, mask).into_iter().map(|bit| {
                    let step = op!(code, "arith.index_castui {bit} : i1 to index");
                    let next = op!(code, "arith.addi {taken}, {step} : index");
                    (Some(bit), std::mem::replace(&mut taken, next))
                });
                packed.unzip()
            }
            Reach::Scattered { offsets, mask } => {
                let ty = types::lanes(offsets.ty()).0.to_string();
                let pairs: Vec<_> =
                    lanes(code, mask).into_iter().zip(lanes(code, offsets)).collect();
                pairs
                    .into_iter()
                    .map(|(bit, at)| {
                        (
                            Some(bit),
                            if ty == "index" {
                                at
                            } else {
                                op!(code, "arith.index_cast {at} : {ty} to index")
                            },
                        )
                    })
                    .unzip()
            }
        };

        // A gather's offsets count through the rows that follow, so only its buffer bounds it.
        let stays_in_row = !matches!(reach, Reach::Scattered { .. }) || self.ty.rank() == 1;
        for (condition, distance) in conditions.into_iter().zip(distances) {
            let mut indices = self.indices.clone();
            if let Some(last) = indices.last_mut() {
                *last = op!(code, "arith.addi {last}, {distance} : index");
            }
            condition.iter().for_each(|condition| text!(code, "scf.if {condition} {{"));
            if stays_in_row {
                self.check_indices(code, &indices);
            }
            if !stays_in_row || buffer(self.memref) != self.memref {
                self.check_buffer(code, &indices);
            }
            condition.iter().for_each(|_| text!(code, "}}"));
        }
    }

    fn check_indices(&self, code: &mut Snippet<'m>, indices: &[String]) {
        let memref = code.input(self.memref);
        for (dimension, index) in indices.iter().enumerate() {
            let at = code.constant(dimension, "index");
            let size = op!(code, "memref.dim {memref}, {at} : {}", self.ty);
            let (dimension, [index, size]) =
                (code.constant(dimension, "i32"), [index, &size].map(|it| wide(code, it)));
            code.call("check_index", &[(&dimension, "i32"), (&index, "i64"), (&size, "i64")], "()");
        }
    }

    fn check_buffer(&self, code: &mut Snippet<'m>, indices: &[String]) {
        let Some(view) = Extent::of(code, self.memref, self.index_bits) else { return };
        let Some(buffer) = Extent::of(code, buffer(self.memref), self.index_bits) else { return };
        // An empty variable stands for the dynamic shared memory, whose size is not in its type.
        if MemRefType::try_from(buffer.ty).is_ok_and(|ty| types::shape(&ty).contains(&Some(0))) {
            return;
        }
        let indices: Vec<_> = indices.iter().map(|index| wide(code, index)).collect();
        let address = view.address(code, &indices);

        // The buffer's first and last bytes are at its corners, whichever way its strides run.
        let (zero, one) = (code.constant(0, "i64"), code.constant(1, "i64"));
        let corner = |code: &mut Snippet<'m>, runs: &str| {
            let corner = buffer.sizes.iter().zip(&buffer.strides).map(|(size, stride)| {
                let last = op!(code, "arith.subi {size}, {one} : i64");
                let is_last = op!(code, "arith.cmpi {runs}, {stride}, {zero} : i64");
                op!(code, "arith.select {is_last}, {last}, {zero} : i64")
            });
            let corner: Vec<_> = corner.collect();
            buffer.address(code, &corner)
        };
        let (start, last) = (corner(code, "slt"), corner(code, "sgt"));
        let end = op!(code, "arith.addi {last}, {} : i64", buffer.element_bytes);
        let size = op!(code, "arith.subi {end}, {start} : i64");
        let size = buffer.sizes.iter().fold(size, |size, length| {
            let is_empty = op!(code, "arith.cmpi sle, {length}, {zero} : i64");
            op!(code, "arith.select {is_empty}, {zero}, {size} : i64")
        });
        let offset = op!(code, "arith.subi {address}, {start} : i64");
        code.call(
            "check_view",
            &[(&offset, "i64"), (&view.element_bytes, "i64"), (&size, "i64")],
            "()",
        );
    }
}

/// The memref that a chain of views starts from.
fn buffer(memref: Value<'_>) -> Value<'_> {
    let chain = std::iter::successors(Some(memref), |view| {
        Some(view.definer().filter(|op| VIEWS.contains(&op.name()))?.operands()[0])
    });
    chain.filter(|view| MemRefType::try_from(view.ty()).is_ok()).last().unwrap_or(memref)
}

fn wide(code: &mut Snippet<'_>, index: &str) -> String {
    op!(code, "arith.index_cast {index} : index to i64")
}

/// Where a memref's elements are, as names of `i64`s.
struct Extent<'m> {
    ty: Type<'m>,
    pointer: String,
    offset: String,
    sizes: Vec<String>,
    strides: Vec<String>,
    element_bytes: String,
}

impl<'m> Extent<'m> {
    /// Reads the fields of the struct that the memref will be lowered to.
    fn of(code: &mut Snippet<'m>, memref: Value<'m>, index_bits: u32) -> Option<Self> {
        let ty = MemRefType::try_from(memref.ty())
            .ok()
            .filter(|&ty| strides_and_offset(ty).is_some())?;
        let bytes = types::element(ty.element(), index_bits)?.size();
        let (name, rank) = (code.input(memref), ty.rank());
        let (descriptor, pointer_type) = (types::descriptor(ty, index_bits)?, types::pointer(ty)?);
        let fields = op!(code, "builtin.unrealized_conversion_cast {name} : {ty} to {descriptor}");
        let pointer = op!(code, "llvm.extractvalue {fields}[1] : {descriptor}");
        let pointer = op!(code, "llvm.ptrtoint {pointer} : {pointer_type} to i64");
        let mut number = |at: String| {
            let number = op!(code, "llvm.extractvalue {fields}[{at}] : {descriptor}");
            if index_bits == 64 {
                number
            } else {
                op!(code, "arith.extsi {number} : i{index_bits} to i64")
            }
        };
        let offset = number("2".to_owned());
        let [sizes, strides] =
            [3, 4].map(|field| (0..rank).map(|at| number(format!("{field}, {at}"))).collect());
        Some(Self {
            ty: memref.ty(),
            pointer,
            offset,
            sizes,
            strides,
            element_bytes: code.constant(bytes, "i64"),
        })
    }

    fn address(&self, code: &mut Snippet<'_>, indices: &[String]) -> String {
        let element =
            indices.iter().zip(&self.strides).fold(self.offset.clone(), |sum, (index, stride)| {
                let step = op!(code, "arith.muli {index}, {stride} : i64");
                op!(code, "arith.addi {sum}, {step} : i64")
            });
        let bytes = op!(code, "arith.muli {element}, {} : i64", self.element_bytes);
        op!(code, "arith.addi {}, {bytes} : i64", self.pointer)
    }
}
