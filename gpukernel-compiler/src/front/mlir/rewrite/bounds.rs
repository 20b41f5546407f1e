//! Checks of memory accesses, for the cpu target.
//!
//! Each index is checked against its memref's shape. A view can claim any shape, so an access
//! through one is also checked against the buffer that the view is of.

use super::accesses::{Access, LEAVES_ROW};
use super::origins::buffers;
use super::{Function, Lowering, Op, Outcome, Snippet, Value, op, text};
use crate::front::mlir::ir::{MemRefType, strides_and_offset};
use crate::front::mlir::types;

/// The operations on one element, whose memref is followed by its indices.
const SCALAR: [&str; 4] =
    ["memref.load", "memref.store", "memref.atomic_rmw", "memref.generic_atomic_rmw"];

pub(in crate::front::mlir) fn bounds(root: Op<'_>, lowering: &Lowering<'_>) -> Outcome<()> {
    for op in root.walk() {
        let (operands, vector) = (op.operands(), Access::of(op));
        let mut memrefs = operands
            .iter()
            .enumerate()
            .filter_map(|(at, value)| Some((at, MemRefType::of(value.ty())?)));
        // What is stored may be a memref too, and comes first.
        let Some((at, ty)) =
            memrefs.next_back().filter(|_| vector.is_some() || SCALAR.contains(&op.name()))
        else {
            continue;
        };
        let checked = Checked {
            memref: operands[at],
            ty,
            buffers: buffers(operands[at], op),
            index_bits: lowering.settings.index_bits,
        };
        let mut code = Snippet::before(op);
        match vector.filter(|access| access.ty != ty.element()) {
            Some(access) => checked.check_vector(&mut code, &access),
            None => {
                let indices: Vec<_> =
                    operands[at + 1..].iter().map(|&index| code.input(index)).collect();
                match op.attribute(LEAVES_ROW) {
                    Some(_) => checked.check_buffer(&mut code, &indices),
                    None => checked.check(&mut code, &indices),
                }
            }
        }
        code.insert(&[])?;
    }
    Ok(())
}

/// The memref of an access.
struct Checked<'m> {
    memref: Value<'m>,
    ty: MemRefType<'m>,
    /// What it can be a view of.
    buffers: Vec<Value<'m>>,
    index_bits: u32,
}

impl<'m> Checked<'m> {
    fn check(&self, code: &mut Snippet<'m>, indices: &[String]) {
        self.check_indices(code, indices);
        if self.buffers != [self.memref] {
            self.check_buffer(code, indices);
        }
    }

    fn check_vector(&self, code: &mut Snippet<'m>, access: &Access<'m>) {
        let shape = types::shape_of(access.ty);
        access.each_element(code, |code, at, bit, indices| {
            let is_end = at.iter().all(|&at| at == 0)
                || at.iter().zip(&shape).all(|(at, size)| at + 1 == *size);
            let Some(bit) = bit else {
                return if is_end {
                    self.check(code, indices)
                };
            };
            text!(code, "scf.if {bit} {{");
            if access.leaves_row() {
                self.check_buffer(code, indices)
            } else {
                self.check(code, indices)
            }
            text!(code, "}}");
        });
    }

    fn check_indices(&self, code: &mut Snippet<'m>, indices: &[String]) {
        let memref = code.input(self.memref);
        for (dimension, index) in indices.iter().enumerate() {
            let at = code.constant(dimension, "index");
            let size = op!(code, "memref.dim {memref}, {at} : {}", self.ty);
            let (dimension, [index, size]) =
                (code.constant(dimension, "i32"), [index, &size].map(|it| wide(code, it)));
            code.call(Function::CheckIndex, &[&dimension, &index, &size]);
        }
    }

    /// Checks that the element lies in one of the buffers that the memref can be a view of.
    fn check_buffer(&self, code: &mut Snippet<'m>, indices: &[String]) {
        let extents = [&[self.memref], &*self.buffers]
            .concat()
            .into_iter()
            .map(|memref| Extent::of(code, memref, self.index_bits));
        let extents: Option<Vec<_>> = extents.collect();
        let Some([view, buffers @ ..]) = extents.as_deref() else { return };
        let indices: Vec<_> = indices.iter().map(|index| wide(code, index)).collect();
        let address = view.address(code, &indices);
        let places: Vec<_> = buffers.iter().map(|buffer| buffer.place_of(code, &address)).collect();
        let place = places.into_iter().reduce(|otherwise, [offset, size]| {
            let is_inside = op!(code, "arith.cmpi ult, {offset}, {size} : i64");
            [(offset, &otherwise[0]), (size, &otherwise[1])]
                .map(|(this, other)| op!(code, "arith.select {is_inside}, {this}, {other} : i64"))
        });
        if let Some([offset, size]) = place {
            code.call(Function::CheckView, &[&offset, &view.element_bytes, &size]);
        }
    }
}

fn wide(code: &mut Snippet<'_>, index: &str) -> String {
    op!(code, "arith.index_cast {index} : index to i64")
}

/// Where a memref's elements are, as names of `i64`s.
struct Extent {
    pointer: String,
    offset: String,
    sizes: Vec<String>,
    strides: Vec<String>,
    element_bytes: String,
}

impl Extent {
    /// Reads the fields of the struct that the memref will be lowered to.
    fn of<'m>(code: &mut Snippet<'m>, memref: Value<'m>, index_bits: u32) -> Option<Self> {
        let ty = MemRefType::of(memref.ty()).filter(|&ty| strides_and_offset(ty).is_some())?;
        let bytes = types::size(ty.element(), index_bits)?;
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
        Some(Self { pointer, offset, sizes, strides, element_bytes: code.constant(bytes, "i64") })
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

    /// How far `address` is from the first byte, and how many bytes there are. The first and the
    /// last are at the corners, whichever way the strides run.
    fn place_of(&self, code: &mut Snippet<'_>, address: &str) -> [String; 2] {
        let (zero, one) = (code.constant(0, "i64"), code.constant(1, "i64"));
        let [start, last] = ["slt", "sgt"].map(|runs| {
            let corner = self.sizes.iter().zip(&self.strides).map(|(size, stride)| {
                let last = op!(code, "arith.subi {size}, {one} : i64");
                let is_last = op!(code, "arith.cmpi {runs}, {stride}, {zero} : i64");
                op!(code, "arith.select {is_last}, {last}, {zero} : i64")
            });
            let corner: Vec<_> = corner.collect();
            self.address(code, &corner)
        });
        let end = op!(code, "arith.addi {last}, {} : i64", self.element_bytes);
        let size = op!(code, "arith.subi {end}, {start} : i64");
        let size = self.sizes.iter().fold(size, |size, length| {
            let is_empty = op!(code, "arith.cmpi sle, {length}, {zero} : i64");
            op!(code, "arith.select {is_empty}, {zero}, {size} : i64")
        });
        [op!(code, "arith.subi {address}, {start} : i64"), size]
    }
}
