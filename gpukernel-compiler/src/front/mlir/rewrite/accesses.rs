//! The loads and stores of vectors that MLIR has no lowering for, or would get wrong.
//!
//! Its lowering takes one row of elements that lie side by side. In a memref with a stride they do
//! not, and neither do those of less than a byte: a vector packs them, and a memref does not.

use super::elements::{element, positions};
use super::{Op, Outcome, Snippet, Value, op, text};
use crate::front::mlir::ir::{MemRefType, Type, strides_and_offset};
use crate::front::mlir::types::{self, shape_of};

/// Marks the access to one element of a gather or scatter that may have left its row.
pub(super) const LEAVES_ROW: &str = "gpukernel.leaves_row";

/// Which element of the memref each of the vector's goes with.
#[derive(Clone, Copy)]
pub(super) enum Reach<'m> {
    /// The one at the same distance from the indices.
    InPlace,
    /// The next one along the last dimension that no earlier element has taken.
    Packed,
    /// The one at the distance along the last dimension that this vector gives.
    Scattered(Value<'m>),
}

/// Any of the `vector` dialect's loads and stores.
pub(super) struct Access<'m> {
    op: Op<'m>,
    pub(super) memref: Value<'m>,
    pub(super) memref_type: MemRefType<'m>,
    pub(super) indices: Vec<Value<'m>>,
    pub(super) reach: Reach<'m>,
    pub(super) mask: Option<Value<'m>>,
    /// What is stored, or what a masked load gives where it reads nothing.
    data: Option<Value<'m>>,
    pub(super) ty: Type<'m>,
}

impl<'m> Access<'m> {
    pub(super) fn of(op: Op<'m>) -> Option<Self> {
        let name = op.name().strip_prefix("vector.")?;
        let mut operands = op.operands();
        let stored = (name == "store").then(|| operands.remove(0));
        let memref_type = MemRefType::of(operands.first()?.ty())?;
        let (indices, rest) = operands[1..].split_at_checked(memref_type.rank())?;
        let (reach, mask, data) = match (name, rest) {
            ("load" | "store", []) => (Reach::InPlace, None, stored),
            ("maskedload" | "maskedstore", &[mask, data]) => {
                (Reach::InPlace, Some(mask), Some(data))
            }
            ("expandload" | "compressstore", &[mask, data]) => {
                (Reach::Packed, Some(mask), Some(data))
            }
            ("gather" | "scatter", &[at, mask, data]) => {
                (Reach::Scattered(at), Some(mask), Some(data))
            }
            _ => return None,
        };
        let ty = data.or_else(|| op.results().pop())?.ty();
        Some(Self {
            op,
            memref: operands[0],
            memref_type,
            indices: indices.to_vec(),
            reach,
            mask,
            data,
            ty,
        })
    }

    /// A gather's offsets count on through the rows that follow, so only its buffer bounds it.
    pub(super) fn leaves_row(&self) -> bool {
        matches!(self.reach, Reach::Scattered(_)) && self.memref_type.rank() > 1
    }

    /// The indices of the element at `at`, where `along` is its distance along the last dimension.
    fn indices(&self, code: &mut Snippet<'m>, at: &[u64], along: Option<&str>) -> Vec<String> {
        let mut indices: Vec<_> = self.indices.iter().map(|&index| code.input(index)).collect();
        let distances: Vec<_> = match along {
            Some(along) => vec![along.to_owned()],
            None => at.iter().map(|by| code.constant(by, "index")).collect(),
        };
        for (index, by) in indices.iter_mut().rev().zip(distances.iter().rev()) {
            *index = op!(code, "arith.addi {index}, {by} : index");
        }
        indices
    }

    /// Calls `visit` with the position of each element of the vector, the name of its bit of the
    /// mask, and the names of its indices in the memref.
    pub(super) fn each_element(
        &self,
        code: &mut Snippet<'m>,
        mut visit: impl FnMut(&mut Snippet<'m>, &[u64], Option<&str>, &[String]),
    ) {
        let lane = |code: &mut Snippet<'m>, vector: Value<'m>, at: &[u64]| {
            let name = code.input(vector);
            element(code, &name, vector.ty(), at)
        };
        let mut taken = code.constant(0, "index");
        for at in positions(&shape_of(self.ty)) {
            let bit = self.mask.map(|mask| lane(code, mask, &at));
            let along = match (self.reach, &bit) {
                (Reach::Packed, Some(bit)) => {
                    let step = op!(code, "arith.index_castui {bit} : i1 to index");
                    let next = op!(code, "arith.addi {taken}, {step} : index");
                    Some(std::mem::replace(&mut taken, next))
                }
                (Reach::Scattered(offsets), _) => {
                    let (offset, ty) = (lane(code, offsets, &at), types::lanes(offsets.ty()).0);
                    Some(if ty.is_index() {
                        offset
                    } else {
                        op!(code, "arith.index_cast {offset} : {ty} to index")
                    })
                }
                _ => None,
            };
            let indices = self.indices(code, &at, along.as_deref());
            visit(code, &at, bit.as_deref(), &indices);
        }
    }

    fn by_elements(&self) -> Outcome<()> {
        let (mut code, ty, memref_type) = (Snippet::before(self.op), self.ty, self.memref_type);
        let (memref, scalar) = (code.input(self.memref), memref_type.element());
        let mut vector = match self.data {
            Some(data) => code.input(data),
            None => op!(code, "ub.poison : {ty}"),
        };
        let mark = if self.leaves_row() { LEAVES_ROW } else { "" };
        self.each_element(&mut code, |code, at, bit, indices| {
            let own = element(code, &vector, ty, at);
            let place = format!("{memref}[{}] {{{mark}}} : {memref_type}", indices.join(", "));
            let bit = bit.map_or_else(|| op!(code, "arith.constant true"), str::to_owned);
            if self.op.results().is_empty() {
                return text!(code, "scf.if {bit} {{ memref.store {own}, {place} }}");
            }
            let value = op!(code, "scf.if {bit} -> {scalar} {{");
            let loaded = op!(code, "memref.load {place}");
            text!(code, "scf.yield {loaded} : {scalar} }} else {{ scf.yield {own} : {scalar} }}");
            vector = op!(code, "vector.insert {value}, {vector}{at:?} : {scalar} into {ty}");
        });
        code.replace(&[&vector])
    }

    /// For a plain load or store, whose rows then stay wide accesses.
    fn by_rows(&self) -> Outcome<()> {
        let (mut code, ty, memref_type) = (Snippet::before(self.op), self.ty, self.memref_type);
        let (memref, mut rows) = (code.input(self.memref), shape_of(ty));
        let row = types::shaped(memref_type.element(), Some(&rows.split_off(rows.len() - 1)));
        let mut vector = op!(code, "ub.poison : {ty}");
        for at in positions(&rows) {
            let indices = self.indices(&mut code, &[&at[..], &[0]].concat(), None).join(", ");
            if let Some(data) = self.data {
                let data = code.input(data);
                let stored = op!(code, "vector.extract {data}{at:?} : {row} from {ty}");
                text!(code, "vector.store {stored}, {memref}[{indices}] : {memref_type}, {row}");
            } else {
                let loaded = op!(code, "vector.load {memref}[{indices}] : {memref_type}, {row}");
                vector = op!(code, "vector.insert {loaded}, {vector}{at:?} : {row} into {ty}");
            }
        }
        code.replace(&[&vector])
    }
}

pub(super) fn accesses(root: Op<'_>) -> Outcome<()> {
    for access in root.walk().into_iter().filter_map(Access::of) {
        let (scalar, rank) = (access.memref_type.element(), shape_of(access.ty).len());
        let is_in_place = matches!(access.reach, Reach::InPlace);
        if scalar != types::lanes(access.ty).0
            || (is_in_place && rank > access.indices.len().max(1))
        {
            continue;
        }
        let steps_by_one = strides_and_offset(access.memref_type)
            .is_some_and(|(strides, _)| strides.last().is_none_or(|&last| last == Some(1)));
        let is_packed =
            types::element(scalar, 64).is_none_or(|_| types::bits(scalar, 64) == Some(1));
        match rank {
            _ if is_packed || !steps_by_one => access.by_elements()?,
            0 | 1 => {}
            _ if access.mask.is_none() => access.by_rows()?,
            _ => access.by_elements()?,
        }
    }
    Ok(())
}
