//! Fits a buffer, slice or view to a memref's type or to a pointer.

use std::ops::Range;

use gpukernel_model::{Layout, Memref};

use crate::argument::Memory;
use crate::view::{Arrangement, PerDimension};

/// Where a kernel finds the elements of an argument. The numbers are wide enough that none that a
/// caller gives can wrap.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Placement {
    /// The element of the region that the pointer points at.
    pub(super) pointer: usize,
    /// From there to the first element.
    pub(super) offset: i128,
    pub(super) sizes: PerDimension<i128>,
    pub(super) strides: PerDimension<i128>,
    /// The elements of the region that the kernel can reach, unless it leaves gaps between them.
    pub(super) dense: Option<Range<usize>>,
}

/// Places an argument for a bare pointer, whose kernel has no way to learn of strides.
#[inline]
pub(super) fn for_pointer(memory: &Memory) -> Result<Placement, String> {
    let len = memory.region.len;
    let (first, sizes, strides) = match &memory.arrangement {
        Arrangement::Flat => return Ok(Placement { dense: Some(0..len), ..Placement::default() }),
        Arrangement::Rows { shape } => (0, widened(shape), None),
        Arrangement::Strided { offset, shape, strides } => (*offset, widened(shape), Some(strides)),
    };
    let rows = row_strides(&sizes);
    let strides = strides.map_or(rows.clone(), |strides| signed(strides));
    if !same_steps(&sizes, &strides, &rows) {
        return Err(format!("has the strides {strides:?}, which a pointer cannot carry"));
    }
    let dense = Some(reach(first as i128, &sizes, &strides, len)?);
    Ok(Placement { pointer: first.min(len), dense, ..Placement::default() })
}

/// Places an argument for a memref.
pub(super) fn for_memref(
    memory: &Memory,
    memref: &Memref,
    index_bits: u32,
) -> Result<Placement, String> {
    let sizes = sizes(memory, memref)?;
    let (fixed_offset, fixed_strides) = match &memref.layout {
        Layout::Contiguous => (Some(0), row_strides(&sizes).into_iter().map(Some).collect()),
        Layout::Strided { offset, strides } => {
            let wide = |number: &Option<i64>| number.map(i128::from);
            (wide(offset), strides.iter().map(wide).collect::<PerDimension<_>>())
        }
    };
    let or_fixed = |open: &[i128]| -> PerDimension<_> {
        fixed_strides.iter().zip(open).map(|(fixed, &open)| fixed.unwrap_or(open)).collect()
    };

    let rows = row_strides(&sizes);
    let is_fixed = !memref.shape.contains(&None) && !fixed_strides.contains(&None);
    let (first, given) = match &memory.arrangement {
        Arrangement::Strided { offset, strides, .. } => (*offset as i128, signed(strides)),
        Arrangement::Flat if is_fixed => (fixed_offset.unwrap_or(0), or_fixed(&rows)),
        _ => (fixed_offset.unwrap_or(0), rows.clone()),
    };
    let strides = or_fixed(&given);
    if !same_steps(&sizes, &given, &strides) {
        return Err(format!(
            "has the strides {given:?}, where the kernel takes {}",
            pattern(&fixed_strides)
        ));
    }

    let len = memory.region.len;
    let reached = reach(first, &sizes, &strides, len)?;
    let offset = fixed_offset.unwrap_or(first);
    let pointer = usize::try_from(first - offset).map_err(|_| {
        format!("starts at element {first}, where the kernel adds an offset of {offset}")
    })?;

    let most = if index_bits > 32 { i64::MAX.into() } else { i128::from(i32::MAX) };
    let extent = reached.end as i128 - pointer as i128;
    let first_over = |numbers: &[i128]| numbers.iter().copied().find(|number| number.abs() > most);
    if let Some(number) = [&sizes[..], &strides, &[offset, extent]].into_iter().find_map(first_over)
    {
        return Err(format!("needs the index {number}, which overflows {index_bits} bits"));
    }
    let dense = same_steps(&sizes, &strides, &rows).then_some(reached);
    Ok(Placement { pointer: pointer.min(len), offset, sizes, strides, dense })
}

fn sizes(memory: &Memory, memref: &Memref) -> Result<PerDimension<i128>, String> {
    let fixed = || memref.shape.iter().map(|size| size.map(i128::from));
    let wanted = || pattern(&fixed().collect::<Vec<_>>());
    match &memory.arrangement {
        Arrangement::Flat if memref.shape == [None] => Ok([memory.region.len as i128][..].into()),
        Arrangement::Flat => fixed()
            .collect::<Option<_>>()
            .ok_or_else(|| format!("has no shape, where the kernel takes {}", wanted())),
        Arrangement::Rows { shape } | Arrangement::Strided { shape, .. } => {
            let sizes = widened(shape);
            let agrees = |(fixed, &size): (Option<i128>, &i128)| fixed.is_none_or(|it| it == size);
            if sizes.len() == memref.shape.len() && fixed().zip(&sizes).all(agrees) {
                Ok(sizes)
            } else {
                Err(format!("has the shape {shape:?}, where the kernel takes {}", wanted()))
            }
        }
    }
}

/// The lowest element that these indices reach to past the highest, which must be among `len`.
fn reach(
    first: i128,
    sizes: &[i128],
    strides: &[i128],
    len: usize,
) -> Result<Range<usize>, String> {
    if sizes.contains(&0) {
        return Ok(0..0);
    }
    let (mut low, mut high) = (first, first);
    for (size, &stride) in sizes.iter().zip(strides) {
        let end = if stride < 0 { &mut low } else { &mut high };
        *end = end.saturating_add((size - 1).saturating_mul(stride));
    }
    if low < 0 {
        Err(format!("reaches element {low}, before its start, with the strides {strides:?}"))
    } else if high >= len as i128 {
        let needed = high.saturating_add(1);
        Err(format!("has {len} elements, and the shape {sizes:?} needs {needed}"))
    } else {
        Ok(low as usize..high as usize + 1)
    }
}

/// Whether two lists of strides reach the same elements. No step is taken along a size of 1.
fn same_steps(sizes: &[i128], one: &[i128], other: &[i128]) -> bool {
    let agree = |(&size, (one, other))| size == 1 || one == other;
    sizes.contains(&0) || sizes.iter().zip(one.iter().zip(other)).all(agree)
}

fn row_strides(sizes: &[i128]) -> PerDimension<i128> {
    let volume = |sizes: &[i128]| sizes.iter().fold(1, |all: i128, &size| all.saturating_mul(size));
    (1..=sizes.len()).map(|inner| volume(&sizes[inner..])).collect()
}

fn widened(sizes: &[usize]) -> PerDimension<i128> {
    sizes.iter().map(|&size| size as i128).collect()
}

fn signed(strides: &[isize]) -> PerDimension<i128> {
    strides.iter().map(|&stride| stride as i128).collect()
}

/// Writes numbers as MLIR does, with `?` for the open ones.
fn pattern(numbers: &[Option<i128>]) -> String {
    let text = |number: &Option<i128>| number.map_or("?".into(), |number| number.to_string());
    format!("[{}]", numbers.iter().map(text).collect::<Vec<_>>().join(", "))
}
