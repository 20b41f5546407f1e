//! Slices with a shape, for memrefs.

use smallvec::SmallVec;

use crate::Slice;
use crate::access::Shared;

/// A slice with a shape and perhaps strides, made by `shaped` or `strided`. `A` is one of the
/// types in [`access`](crate::access).
#[derive(Clone, Copy, Debug)]
pub struct View<'a, T, const RANK: usize, A = Shared> {
    pub(crate) slice: Slice<'a, T, A>,
    shape: [usize; RANK],
    /// The offset and strides, unless the rows lie one after the other.
    layout: Option<(usize, [isize; RANK])>,
}

/// A number for each dimension. Only a rank above 8 allocates.
pub(crate) type PerDimension<T> = SmallVec<[T; 8]>;

/// How an argument arranges the elements of its region.
#[derive(Clone, Debug)]
pub(crate) enum Arrangement {
    Flat,
    Rows { shape: PerDimension<usize> },
    Strided { offset: usize, shape: PerDimension<usize>, strides: PerDimension<isize> },
}

impl<'a, T, const RANK: usize, A> View<'a, T, RANK, A> {
    pub(crate) fn new(
        slice: Slice<'a, T, A>,
        shape: [usize; RANK],
        layout: Option<(usize, [isize; RANK])>,
    ) -> Self {
        Self { slice, shape, layout }
    }

    /// The size in each dimension.
    pub fn shape(&self) -> [usize; RANK] {
        self.shape
    }

    pub(crate) fn arrangement(&self) -> Arrangement {
        let shape = self.shape[..].into();
        match self.layout {
            None => Arrangement::Rows { shape },
            Some((offset, strides)) => {
                Arrangement::Strided { offset, shape, strides: strides[..].into() }
            }
        }
    }
}
