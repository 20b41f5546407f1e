//! Which memory each pointer is meant for, and where in that it points.

use std::collections::HashMap;

use gpukernel_model::{Kernel, ParamType};
use inkwell::llvm_sys::LLVMOpcode::*;

use super::accesses;
use super::sites::Sites;
use crate::back::symbols;
use crate::interface::{Function, SHARED};
use crate::llvm::{Editor, Unit, Value, demangle};

/// Stands for the memory of a pointer that comes from out of sight. One from 0 up is the memory
/// of that slot of the arguments, and one below this is a variable.
const LOOSE: i32 = -1;

/// Stands for the memory of the null pointer.
const NULL: i32 = i32::MIN;

/// The functions that tell where a slot's pointer is in its memory, and how large that is.
pub(super) const OF_ARGUMENT: [&str; 2] =
    ["__gpukernel_argument_offset", "__gpukernel_argument_size"];

/// Where a pointer points.
#[derive(Clone)]
pub(super) struct Place<'u> {
    /// The pointer that it is derived from by `steps` alone.
    pub(super) base: Value<'u>,
    /// What that is known to be a multiple of.
    base_align: u64,
    /// That pointer's offset in its memory, the size of the memory, and which it is.
    pub(super) extent: [Value<'u>; 3],
    /// Indices, and `None` for 1, each with the bytes that it counts.
    steps: Vec<(Option<Value<'u>>, i64)>,
}

impl<'u> Place<'u> {
    pub(super) fn is_loose(&self) -> bool {
        self.extent[2].as_integer() == Some(LOOSE.cast_unsigned().into())
    }

    /// The greatest power of two that every step is a multiple of.
    pub(super) fn unit(&self) -> u64 {
        1 << self.steps.iter().fold(1 << 32, |all, (_, bytes)| all | bytes).trailing_zeros()
    }

    pub(super) fn is_aligned(&self, to: u64) -> bool {
        self.unit().min(self.base_align) >= to
    }

    /// The sum of its steps in bytes, if that is a constant.
    pub(super) fn constant_offset(&self) -> Option<i64> {
        self.steps.iter().try_fold(0, |sum: i64, (index, bytes)| {
            index.is_none().then(|| sum.wrapping_add(*bytes))
        })
    }

    /// The sum of its steps, in `unit`s.
    pub(super) fn index(&self, editor: &Editor<'u>, before: Value<'u>, unit: u64) -> Value<'u> {
        let at = editor.at(before);
        self.steps.iter().fold(editor.i64(0), |sum, &(index, bytes)| {
            let count = editor.i64((bytes / unit as i64).cast_unsigned());
            at.binary(
                LLVMAdd,
                sum,
                index.map_or(count, |it| at.binary(LLVMMul, at.resize(it, 64, true), count)),
            )
        })
    }

    /// Its own extent.
    fn summed(&self, editor: &Editor<'u>, before: Value<'u>) -> [Value<'u>; 3] {
        let [offset, size, memory] = self.extent;
        [editor.at(before).binary(LLVMAdd, offset, self.index(editor, before, 1)), size, memory]
    }
}

/// The places of a unit's pointers, with the code that computes them.
pub(super) struct Provenance<'a, 'u, 'c> {
    unit: &'u Unit<'c>,
    editor: &'a Editor<'u>,
    kernels: HashMap<Value<'u>, &'a Kernel>,
    known: HashMap<(Value<'u>, Value<'u>), Place<'u>>,
}

impl<'a, 'u, 'c> Provenance<'a, 'u, 'c> {
    pub(super) fn new(
        unit: &'u Unit<'c>,
        editor: &'a Editor<'u>,
        names: &[String],
        kernels: &'a [Kernel],
    ) -> Self {
        let kernels = names
            .iter()
            .zip(kernels)
            .filter_map(|(name, kernel)| Some((unit.function(name)?, kernel)));
        // Another function could pass it anything.
        let kernels = kernels.filter(|(function, _)| function.users().is_empty()).collect();
        Self { unit, editor, kernels, known: HashMap::new() }
    }

    /// The place of a `pointer` that `function` uses.
    pub(super) fn of(
        &mut self,
        sites: &mut Sites<'_>,
        function: Value<'u>,
        pointer: Value<'u>,
    ) -> Place<'u> {
        let (mut base, mut steps) = (pointer, Vec::new());
        loop {
            if let Some(more) = self.unit.steps(base) {
                steps.extend(more);
                base = base.operands()[0];
            } else if let Some(inner) = base.uncast() {
                base = inner;
            } else {
                break;
            }
        }
        if !self.known.contains_key(&(function, base)) {
            self.add(sites, function, base);
        }
        Place { steps, ..self.known[&(function, base)].clone() }
    }

    /// Whether some way to a pointer starts out of sight.
    pub(super) fn may_be_loose(&self, pointer: Value<'u>) -> bool {
        pointer.origins().into_iter().any(|it| self.name(it).is_none())
    }

    /// What to call the memory that starts at `root`, if its bounds are known.
    pub(super) fn name(&self, root: Value<'u>) -> Option<String> {
        if root.is_null() {
            return Some("nothing".to_owned());
        }
        if heap_size(root).is_some() {
            return Some("a block of the heap".to_owned());
        }
        if root.opcode() == Some(LLVMAlloca) || accesses::is_by_value(root) {
            return Some("a local variable".to_owned());
        }
        if let Some((function, slot)) = root.as_param() {
            let (index, param) = self.kernels.get(&function)?.param_of_slot(slot)?;
            return Some(format!(
                "`{}`",
                param.name.clone().unwrap_or_else(|| format!("arg{index}"))
            ));
        }
        let is_shared = root.is_variable() && root.ty().address_space() == Some(SHARED);
        if is_shared && symbols::is_dynamic_shared(self.unit, root) {
            return Some("the dynamic shared memory".to_owned());
        }
        let name = demangle(root.name().trim_start_matches("gpukernel."));
        let name = name
            .rsplit("::")
            .next()
            .filter(|it| it.starts_with(char::is_alphabetic) && !it.starts_with("alloc_"));
        let name =
            name.filter(|it| it.trim_end_matches(|c: char| c.is_numeric() || c == '.') != "shared");
        (root.is_variable() && !root.is_declaration()).then(|| match (is_shared, name) {
            (true, Some(name)) => format!("the shared `{name}`"),
            (true, None) => "a shared array".to_owned(),
            (false, Some(name)) => format!("`{name}`"),
            (false, None) => "a global variable".to_owned(),
        })
    }

    fn add(&mut self, sites: &mut Sites<'_>, function: Value<'u>, base: Value<'u>) {
        let editor = self.editor;
        let place = |extent, base_align| Place { base, base_align, extent, steps: Vec::new() };
        let found = match base.opcode() {
            Some(LLVMPHI) => {
                let extent = [64, 64, 32].map(|bits| editor.at(base).phi(editor.integer(bits)));
                self.known.insert((function, base), place(extent, 1));
                let mut by_block = HashMap::new();
                for (pointer, block) in base.incoming() {
                    let values = *by_block.entry(block).or_insert_with(|| {
                        self.of(sites, function, pointer).summed(editor, block.terminator())
                    });
                    extent
                        .into_iter()
                        .zip(values)
                        .for_each(|(phi, value)| editor.add_incoming(phi, value, block));
                }
                return;
            }
            Some(LLVMSelect) if base.ty().lanes().1.is_none() => {
                let operands = base.operands();
                let [yes, no] =
                    [1, 2].map(|at| self.of(sites, function, operands[at]).summed(editor, base));
                Some(place(
                    [0, 1, 2].map(|at| editor.at(base).select(operands[0], yes[at], no[at])),
                    1,
                ))
            }
            Some(LLVMIntToPtr) => address_in(base.operands()[0], 8).map(|address| {
                let [offset, size, memory] =
                    self.of(sites, function, address.operands()[0]).summed(editor, base);
                let (at, integer) = (editor.at(base), base.operands()[0]);
                let start = at.cast(LLVMPtrToInt, address.operands()[0], integer.ty());
                let moved = at.binary(LLVMSub, integer, start);
                place(
                    [
                        editor.at(base).binary(
                            LLVMAdd,
                            offset,
                            editor.at(base).resize(moved, 64, true),
                        ),
                        size,
                        memory,
                    ],
                    1,
                )
            }),
            _ if base.is_null() => Some(place(
                [editor.i64(0), editor.i64(0), editor.i32(NULL.cast_unsigned())],
                1 << 32,
            )),
            _ => self.name(base).map(|name| {
                let (extent, align) = self.root(function, base, || sites.variable(name));
                place(extent, align)
            }),
        };
        let loose = || place([editor.i64(0), editor.i64(0), editor.i32(LOOSE.cast_unsigned())], 1);
        self.known.insert((function, base), found.unwrap_or_else(loose));
    }

    /// The extent and the alignment of a parameter or a variable.
    fn root(
        &self,
        function: Value<'u>,
        root: Value<'u>,
        variable: impl FnOnce() -> i32,
    ) -> ([Value<'u>; 3], u64) {
        let (editor, layout) = (self.editor, self.unit.layout());
        let ask = |name: &str, arguments: &[_], bits| {
            editor.call_before(function.first_instruction(), name, arguments, editor.integer(bits))
        };
        let (size, align) = if let Some((_, slot)) = root.as_param() {
            if let Some(ty) = crate::back::params::aggregate(function, slot) {
                (editor.i64(layout.size(ty)), layout.align(ty))
            } else {
                // A launch refuses any other address.
                let (element, pointee) =
                    match self.kernels[&function].param_of_slot(slot).map(|it| &it.1.ty) {
                        Some(ParamType::Pointer { element, pointee }) => {
                            (element.as_ref(), Some(pointee))
                        }
                        Some(ParamType::Memref(memref)) => {
                            (Some(&memref.element), Some(&memref.pointee))
                        }
                        _ => (None, None),
                    };
                let align = element.map(|it| it.align()).max(pointee.and_then(|it| it.align));
                let [offset, size] =
                    OF_ARGUMENT.map(|name| ask(name, &[editor.i32(slot as u32)], 64));
                return ([offset, size, editor.i32(slot as u32)], align.unwrap_or(1));
            }
        } else if root.is_variable()
            && root.ty().address_space() == Some(SHARED)
            && symbols::is_dynamic_shared(self.unit, root)
        {
            let bytes = ask(&Function::DynamicSharedBytes.symbol(), &[], 32);
            (editor.at(bytes.next().unwrap_or(bytes)).resize(bytes, 64, false), root.alignment())
        } else if let Some(factors) = heap_size(root) {
            let at = editor.at(root);
            let factors = factors.into_iter().map(|it| at.resize(it, 64, false));
            (factors.fold(editor.i64(1), |a, b| at.binary(LLVMMul, a, b)), 16)
        } else if root.is_variable() {
            (editor.i64(layout.size(root.content_type())), root.alignment())
        } else {
            let (at, each) = (editor.at(root), editor.i64(layout.size(root.content_type())));
            (at.binary(LLVMMul, at.resize(root.operands()[0], 64, false), each), root.alignment())
        };
        ([editor.i64(0), size, editor.i32((LOOSE - 1 - variable()).cast_unsigned())], align.max(1))
    }
}

/// The numbers whose product is the size of a block, if `pointer` is one from the heap.
fn heap_size(pointer: Value<'_>) -> Option<Vec<Value<'_>>> {
    matches!(&*pointer.callee()?.name(), "malloc" | "calloc").then(|| pointer.arguments())
}

/// The one pointer's address that an integer is computed from, as when it is rounded up.
fn address_in(integer: Value<'_>, depth: u32) -> Option<Value<'_>> {
    let (opcode, depth) = (integer.opcode()?, depth.checked_sub(1)?);
    let operand = |at: usize| address_in(integer.operands()[at], depth);
    // Any other number may be the distance to another buffer.
    let is_small = |at: usize| integer.operands()[at].as_integer().is_some();
    match opcode {
        LLVMPtrToInt => Some(integer),
        LLVMAdd | LLVMSub | LLVMAnd | LLVMOr if is_small(1) => operand(0),
        LLVMCall if integer.callee().and_then(Function::of) == Some(Function::SharedToGeneric) => {
            let mut found = Vec::new();
            shared_addresses_in(integer.arguments()[0], 12, &mut found);
            found.first().copied().filter(|_| found.len() == 1)
        }
        _ => None,
    }
}

/// The addresses of shared memory that go into an integer. Any other part of it is an offset.
fn shared_addresses_in<'u>(integer: Value<'u>, depth: u32, found: &mut Vec<Value<'u>>) {
    match integer.operation().filter(|_| depth > 0) {
        Some(LLVMPtrToInt) => found.push(integer),
        Some(LLVMAdd | LLVMSub | LLVMXor | LLVMOr | LLVMTrunc | LLVMZExt | LLVMSExt) => {
            integer.operands().into_iter().for_each(|it| shared_addresses_in(it, depth - 1, found));
        }
        _ => {}
    }
}
