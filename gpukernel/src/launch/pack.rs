//! Checks arguments against a kernel's parameters, and lays them out as its image has them.

#[cfg(test)]
mod tests;

use std::ops::Range;

use gpukernel_model::{Access, Element, Kernel, Param, ParamType, Pointee, Role, Scalar, Slot};

use smallvec::SmallVec;

use super::memref::{self, Placement};
use crate::argument::{Kind, Memory};
use crate::driver::Space;
use crate::element::ElementType;
use crate::{Argument, Error, Result};

/// The most arguments that every device takes, and that a launch holds without allocating.
pub(crate) const USUAL_BYTES: usize = 4096;

pub(crate) type Block = SmallVec<[u8; USUAL_BYTES]>;

/// Appends zeros. `resize` would write them one by one.
#[inline]
pub(crate) fn pad<const N: usize>(block: &mut SmallVec<[u8; N]>, len: usize) {
    static ZEROS: [u8; USUAL_BYTES] = [0; _];
    match ZEROS.get(..len - block.len()) {
        Some(zeros) => block.extend_from_slice(zeros),
        None => block.resize(len, 0),
    }
}

/// Fills `block`, which has the kernel's size and is all zeros, for a device of `space`.
pub(crate) fn pack(
    kernel: &Kernel,
    arguments: &[Argument],
    space: Space,
    block: &mut [u8],
) -> Result<()> {
    if arguments.len() != kernel.params.len() {
        let reason = format!("it takes {} arguments, not {}", kernel.params.len(), arguments.len());
        return Err(Error::Launch { kernel: kernel.name.clone(), reason });
    }
    let mut reached = SmallVec::new();
    let mut packer = Packer { kernel, space, block, reached: &mut reached };
    for (index, (param, argument)) in kernel.params.iter().zip(arguments).enumerate() {
        packer.add(index, param, argument).map_err(|reason| Error::Argument {
            kernel: kernel.name.clone(),
            index,
            name: param.name.clone(),
            reason,
        })?;
    }
    Ok(())
}

/// What a pointer or memref declares of its memory.
pub(crate) fn pointee(param: &Param) -> Option<&Pointee> {
    match &param.ty {
        ParamType::Pointer { pointee, .. } => Some(pointee),
        ParamType::Memref(memref) => Some(&memref.pointee),
        ParamType::Value(_) | ParamType::Unmapped(_) => None,
    }
}

struct Packer<'a, 'b> {
    kernel: &'a Kernel,
    space: Space,
    block: &'b mut [u8],
    /// The addresses that the parameters so far reach, by index.
    reached: &'b mut SmallVec<[(usize, &'a Pointee, Range<u64>); 64]>,
}

impl<'a> Packer<'a, '_> {
    #[inline(always)]
    fn add(&mut self, index: usize, param: &'a Param, argument: &Argument) -> Result<(), String> {
        match (&param.ty, &argument.0) {
            (_, Kind::Bytes(bytes)) => self.bytes(param, bytes),
            (ParamType::Value(wanted), &Kind::Value { start, element, .. }) => {
                // SAFETY: the argument borrows a value of this type at `start`.
                unsafe { self.value(param, wanted, start, element) }
            }
            (ParamType::Pointer { element, pointee }, Kind::Memory(memory)) => {
                self.check_memory(memory, element.as_ref(), pointee)?;
                let placement = memref::for_pointer(memory)?;
                self.place(index, memory, element.as_ref(), pointee, &placement)
            }
            (ParamType::Memref(memref), Kind::Memory(memory)) => {
                self.check_memory(memory, Some(&memref.element), &memref.pointee)?;
                let placement = memref::for_memref(memory, memref, self.kernel.index_bits)?;
                self.place(index, memory, Some(&memref.element), &memref.pointee, &placement)
            }
            (ParamType::Value(_), _) => Err("is memory, where the kernel takes a value".into()),
            (ParamType::Unmapped(name), _) => Err(format!("must be the bytes of a `{name}`")),
            _ => Err("is a value, where the kernel takes memory".into()),
        }
    }

    #[inline(always)]
    fn slot(&mut self, slot: &Slot) -> &mut [u8] {
        &mut self.block[slot.offset as usize..][..slot.size as usize]
    }

    #[inline(always)]
    fn integer(&mut self, slot: &Slot, value: i128) {
        match self.slot(slot) {
            to if to.len() == 8 => to.copy_from_slice(&value.to_le_bytes()[..8]),
            to => to.iter_mut().zip(value.to_le_bytes()).for_each(|(to, from)| *to = from),
        }
    }

    fn bytes(&mut self, param: &Param, mut bytes: &[u8]) -> Result<(), String> {
        let size: usize = param.slots.iter().map(|slot| slot.size as usize).sum();
        if bytes.len() != size {
            return Err(format!("has {} bytes, where the kernel takes {size}", bytes.len()));
        }
        for slot in &param.slots {
            let (first, rest) = bytes.split_at(slot.size as usize);
            self.slot(slot).copy_from_slice(first);
            bytes = rest;
        }
        Ok(())
    }

    /// # Safety
    ///
    /// `start` must point at a value of the type `given`.
    #[inline(always)]
    unsafe fn value(
        &mut self,
        param: &Param,
        wanted: &Element,
        start: *const u8,
        given: ElementType,
    ) -> Result<(), String> {
        if let (
            Some(Scalar::Index64),
            &Element::Scalar(width @ (Scalar::Index32 | Scalar::Index64)),
        ) = (given.scalar, wanted)
        {
            // SAFETY: only `usize` has this scalar.
            let index = unsafe { start.cast::<usize>().read() };
            if width == Scalar::Index32 && i32::try_from(index.cast_signed()).is_err() {
                return Err(format!("is {index}, which overflows the kernel's 32-bit indices"));
            }
            param.slots.iter().for_each(|slot| self.integer(slot, index as i128));
            return Ok(());
        }
        given.check(wanted)?;
        for slot in &param.slots {
            let to = self.slot(slot);
            let size = to.len().min(given.size);
            // SAFETY: the value has at least `size` bytes, and stands for a `wanted`.
            unsafe {
                match (given.scalar, size) {
                    (Some(_), 4) => start.copy_to_nonoverlapping(to.as_mut_ptr(), 4),
                    (Some(_), 8) => start.copy_to_nonoverlapping(to.as_mut_ptr(), 8),
                    _ => copy_fields(wanted, start, &mut to[..size]),
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn check_memory(
        &self,
        memory: &Memory,
        element: Option<&Element>,
        pointee: &Pointee,
    ) -> Result<(), String> {
        memory.region.check()?;
        element.map_or(Ok(()), |wanted| memory.region.element.check(wanted))?;
        if memory.region.owner.space().is_some_and(|space| space != self.space) {
            Err("is on another device".into())
        } else if pointee.access != Access::Read && !memory.writable {
            Err("is read-only, but the kernel may write to it".into())
        } else {
            Ok(())
        }
    }

    #[inline(always)]
    fn place(
        &mut self,
        index: usize,
        Memory { region, .. }: &Memory,
        element: Option<&Element>,
        pointee: &'a Pointee,
        placement: &Placement,
    ) -> Result<(), String> {
        let pointer = region.address_of(placement.pointer);
        check_pointer(pointer..region.address_of(region.len), element, pointee)?;
        if let Some(dense) = &placement.dense {
            let reached = region.address_of(dense.start)..region.address_of(dense.end);
            self.check_aliasing(pointee, &reached)?;
            self.reached.push((index, pointee, reached));
        }
        for slot in &self.kernel.params[index].slots {
            let value = match slot.role {
                Role::Value | Role::Pointer => Some(pointer.into()),
                Role::Offset => Some(placement.offset),
                Role::Size(dimension) => placement.sizes.get(dimension as usize).copied(),
                Role::Stride(dimension) => placement.strides.get(dimension as usize).copied(),
            };
            self.integer(slot, value.ok_or("has fewer dimensions than its image lists")?);
        }
        Ok(())
    }

    #[inline(always)]
    fn check_aliasing(&self, pointee: &Pointee, reached: &Range<u64>) -> Result<(), String> {
        for (index, other, theirs) in self.reached.iter() {
            let overlap = reached.start.max(theirs.start) < reached.end.min(theirs.end);
            let written = pointee.access != Access::Read || other.access != Access::Read;
            if overlap && written && (pointee.noalias || other.noalias) {
                let name = self.kernel.params[*index].name.clone().unwrap_or(format!("arg{index}"));
                return Err(format!("overlaps `{name}`, and the kernel declares that it does not"));
            }
        }
        Ok(())
    }
}

/// Checks the addresses from the pointer to the end of its memory.
#[inline(always)]
fn check_pointer(
    Range { start, end }: Range<u64>,
    element: Option<&Element>,
    pointee: &Pointee,
) -> Result<(), String> {
    let align = element.map_or(1, Element::align).max(pointee.align.unwrap_or(1));
    let unless_null = pointee.dereferenceable_or_null.filter(|_| start != 0);
    let needed = pointee.dereferenceable.max(unless_null).unwrap_or(0);
    if start == 0 && (pointee.nonnull || needed > 0 || end > 0) {
        Err("is null, and the kernel assumes that it is not".into())
    } else if start & (align - 1) != 0 {
        Err(format!("is at {start:#x}, and the kernel assumes a multiple of {align}"))
    } else if end - start < needed {
        Err(format!("has {} bytes, and the kernel declares {needed} dereferenceable", end - start))
    } else {
        Ok(())
    }
}

/// Copies a value without its padding, which is undefined in Rust.
///
/// # Safety
///
/// `from` must have as many bytes as `to`, defined wherever `element` has a field.
pub(crate) unsafe fn copy_fields(element: &Element, from: *const u8, to: &mut [u8]) {
    let mut part = |element: &Element, offset: usize| {
        if let Some(to) = to.get_mut(offset..offset.saturating_add(element.size() as usize)) {
            // SAFETY: this part lies inside `to`, and so inside `from`.
            unsafe { copy_fields(element, from.add(offset), to) };
        }
    };
    match element {
        Element::Struct(layout) => {
            layout.fields.iter().for_each(|field| part(&field.element, field.offset as usize));
        }
        Element::Array { element, length } => {
            (0..*length as usize).for_each(|index| part(element, index * element.size() as usize));
        }
        // SAFETY: these have no padding.
        _ => unsafe { from.copy_to_nonoverlapping(to.as_mut_ptr(), to.len()) },
    }
}
