//! Vectors and memrefs.

use std::fmt;

use super::sys::*;
use super::{Attribute, Type};

/// The type of a memref that has a rank.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::front::mlir) struct MemRefType<'c>(Type<'c>);

impl<'c> MemRefType<'c> {
    pub(crate) fn of(ty: Type<'c>) -> Option<Self> {
        ty.is_mem_ref().then_some(Self(ty))
    }

    fn to_raw(self) -> MlirType {
        self.0.to_raw()
    }

    pub(crate) fn rank(self) -> usize {
        // SAFETY: it has a rank.
        unsafe { mlirShapedTypeGetRank(self.to_raw()) as usize }
    }

    /// The size in each dimension, with `None` for each that is dynamic.
    pub(crate) fn shape(self) -> Vec<Option<u64>> {
        // SAFETY: the dimensions are below its rank.
        let size = |at| unsafe { mlirShapedTypeGetDimSize(self.to_raw(), at as isize) };
        (0..self.rank()).map(|at| size(at).try_into().ok()).collect()
    }

    pub(crate) fn has_static_shape(self) -> bool {
        !self.shape().contains(&None)
    }

    pub(crate) fn element(self) -> Type<'c> {
        // SAFETY: it is shaped.
        unsafe { Type::from_raw(mlirShapedTypeGetElementType(self.to_raw())) }
    }

    pub(crate) fn memory_space(self) -> Option<Attribute<'c>> {
        // SAFETY: it is a memref, whose space is null or of its context.
        unsafe { Attribute::from_option_raw(mlirMemRefTypeGetMemorySpace(self.to_raw())) }
    }
}

impl fmt::Display for MemRefType<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The element type and the shape of a vector.
pub(in crate::front::mlir) fn vector_shape(ty: Type<'_>) -> Option<(Type<'_>, Vec<u64>)> {
    // SAFETY: it is a vector, and the dimensions are below its rank.
    ty.is_vector().then(|| unsafe {
        let raw = ty.to_raw();
        let sizes = (0..mlirShapedTypeGetRank(raw) as isize)
            .map(|at| mlirShapedTypeGetDimSize(raw, at) as u64);
        (Type::from_raw(mlirShapedTypeGetElementType(raw)), sizes.collect())
    })
}

/// The strides and offset of a memref, with `None` for each that is dynamic. A layout that is not
/// strided has none.
pub(in crate::front::mlir) fn strides_and_offset(
    memref: MemRefType<'_>,
) -> Option<(Vec<Option<i64>>, Option<i64>)> {
    // SAFETY: it is a ranked memref, and there is room for a stride in each dimension.
    unsafe {
        let mut strides = vec![0; mlirShapedTypeGetRank(memref.to_raw()) as usize];
        let mut offset = 0;
        let is_strided =
            mlirMemRefTypeGetStridesAndOffset(memref.to_raw(), strides.as_mut_ptr(), &mut offset)
                .value
                != 0;
        let known = |number| (!mlirShapedTypeIsDynamicStrideOrOffset(number)).then_some(number);
        is_strided.then(|| (strides.into_iter().map(known).collect(), known(offset)))
    }
}

/// Whether this is a vector whose length only the chip knows.
pub(in crate::front::mlir) fn is_scalable(ty: Type<'_>) -> bool {
    // SAFETY: it is a vector.
    ty.is_vector() && unsafe { mlirVectorTypeIsScalable(ty.to_raw()) }
}

/// Whether a memref has the default layout, in which the sizes give the strides.
pub(in crate::front::mlir) fn is_contiguous(memref: MemRefType<'_>) -> bool {
    // SAFETY: it is a memref, and only a layout that is a map is asked for that.
    unsafe {
        let layout = mlirMemRefTypeGetLayout(memref.to_raw());
        mlirAttributeIsAAffineMap(layout)
            && mlirAffineMapIsIdentity(mlirAffineMapAttrGetValue(layout))
    }
}
