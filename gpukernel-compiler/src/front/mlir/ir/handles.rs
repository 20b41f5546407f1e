//! Operations, regions, blocks and values.

use std::iter::successors;

use super::attributes::entry;
use super::sys::*;
use super::{Attribute, Location, Module, Type, items, keyword_of, text_of};

macro_rules! handle {
    ($name:ident, $raw:ty, nullable) => {
        handle!($name, $raw);

        impl<'m> $name<'m> {
            fn non_null(raw: $raw, module: &'m Module<'m>) -> Option<Self> {
                (!raw.ptr.is_null()).then(|| Self::new(raw, module))
            }
        }
    };
    ($name:ident, $raw:ty) => {
        #[derive(Clone, Copy)]
        pub(in crate::front::mlir) struct $name<'m> {
            pub(super) raw: $raw,
            module: &'m Module<'m>,
        }

        impl<'m> $name<'m> {
            pub(super) fn new(raw: $raw, module: &'m Module<'m>) -> Self {
                Self { raw, module }
            }
        }

        impl PartialEq for $name<'_> {
            fn eq(&self, other: &Self) -> bool {
                self.raw.ptr == other.raw.ptr
            }
        }

        impl Eq for $name<'_> {}

        impl std::hash::Hash for $name<'_> {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.raw.ptr.hash(state);
            }
        }
    };
}

handle!(Op, MlirOperation, nullable);
handle!(Region, MlirRegion, nullable);
handle!(Block, MlirBlock, nullable);
handle!(Value, MlirValue);

impl<'m> Op<'m> {
    pub(crate) fn module(self) -> &'m Module<'m> {
        self.module
    }

    pub(crate) fn name(self) -> &'m str {
        // SAFETY: the operation is alive, and its name lives as long as the context.
        str::from_utf8(unsafe { mlirIdentifierStr(mlirOperationGetName(self.raw)).bytes() })
            .unwrap_or_default()
    }

    pub(crate) fn dialect(self) -> &'m str {
        self.name().split('.').next().unwrap_or_default()
    }

    pub(crate) fn location(self) -> Location<'m> {
        // SAFETY: the operation is alive.
        unsafe { Location::from_raw(mlirOperationGetLocation(self.raw)) }
    }

    pub(crate) fn set_location(self, location: Location<'_>) {
        // SAFETY: the operation is alive, and so is the location's context.
        unsafe { mlirOperationSetLocation(self.raw, location.to_raw()) }
    }

    pub(crate) fn operands(self) -> Vec<Value<'m>> {
        // SAFETY: the indices are below the number of operands.
        unsafe {
            (0..mlirOperationGetNumOperands(self.raw))
                .map(|at| Value::new(mlirOperationGetOperand(self.raw, at), self.module))
                .collect()
        }
    }

    pub(crate) fn results(self) -> Vec<Value<'m>> {
        // SAFETY: the indices are below the number of results.
        unsafe {
            (0..mlirOperationGetNumResults(self.raw))
                .map(|at| Value::new(mlirOperationGetResult(self.raw, at), self.module))
                .collect()
        }
    }

    pub(crate) fn regions(self) -> Vec<Region<'m>> {
        // SAFETY: the indices are below the number of regions.
        unsafe {
            (0..mlirOperationGetNumRegions(self.raw))
                .map(|at| Region::new(mlirOperationGetRegion(self.raw, at), self.module))
                .collect()
        }
    }

    /// The first block of the first region.
    pub(crate) fn body(self) -> Option<Block<'m>> {
        self.regions().first()?.blocks().first().copied()
    }

    pub(crate) fn children(self) -> Vec<Self> {
        self.regions().into_iter().flat_map(Region::blocks).flat_map(Block::ops).collect()
    }

    /// This operation and all inside it, in the order of the text.
    pub(crate) fn walk(self) -> Vec<Self> {
        let (mut found, mut pending) = (Vec::new(), vec![self]);
        while let Some(op) = pending.pop() {
            found.push(op);
            pending.extend(op.children().into_iter().rev());
        }
        found
    }

    /// The operations of this name, among this one and all inside it.
    pub(crate) fn find(self, name: &str) -> Vec<Self> {
        self.walk().into_iter().filter(|op| op.name() == name).collect()
    }

    pub(crate) fn block(self) -> Option<Block<'m>> {
        // SAFETY: the operation is alive.
        Block::non_null(unsafe { mlirOperationGetBlock(self.raw) }, self.module)
    }

    pub(crate) fn parent(self) -> Option<Self> {
        self.block()?.parent()
    }

    /// The operations around this one, innermost first.
    pub(crate) fn ancestors(self) -> impl Iterator<Item = Self> {
        successors(self.parent(), |op| op.parent())
    }

    pub(crate) fn attribute(self, name: &str) -> Option<Attribute<'m>> {
        // SAFETY: the operation is alive, and a missing attribute is null.
        unsafe {
            Attribute::from_option_raw(mlirOperationGetAttributeByName(self.raw, name.into()))
        }
    }

    /// The attributes that any operation may have, as against those of its definition.
    pub(crate) fn discardable_attributes(self) -> Vec<(String, Attribute<'m>)> {
        // SAFETY: the indices are below the number of such attributes.
        unsafe {
            let named = (0..mlirOperationGetNumDiscardableAttributes(self.raw))
                .map(|at| mlirOperationGetDiscardableAttribute(self.raw, at));
            named.map(|it| entry(it)).collect()
        }
    }

    pub(crate) fn text(self, name: &str) -> Option<String> {
        text_of(self.attribute(name)?)
    }

    pub(crate) fn symbol(self) -> Option<String> {
        self.text("sym_name")
    }

    pub(crate) fn integer(self, name: &str) -> Option<i64> {
        self.attribute(name)?.as_integer()
    }

    pub(crate) fn integers(self, name: &str) -> Option<Vec<i32>> {
        self.attribute(name)?.as_dense()?.into_iter().map(|it| it.try_into().ok()).collect()
    }

    /// A list of 64-bit numbers, whether it is dense or not.
    pub(crate) fn longs(self, name: &str) -> Vec<i64> {
        let listed = || self.array(name).into_iter().filter_map(Attribute::as_integer).collect();
        self.attribute(name).and_then(Attribute::as_dense).unwrap_or_else(listed)
    }

    pub(crate) fn array(self, name: &str) -> Vec<Attribute<'m>> {
        self.attribute(name).map(items).unwrap_or_default()
    }

    /// The case of an enumeration: `x` for `#gpu<dim x>`.
    pub(crate) fn keyword(self, name: &str) -> Option<String> {
        keyword_of(self.attribute(name)?)
    }

    pub(crate) fn set_attribute(self, name: &str, attribute: Attribute<'m>) {
        // SAFETY: the operation is alive, and so is the attribute's context.
        unsafe { mlirOperationSetAttributeByName(self.raw, name.into(), attribute.to_raw()) }
    }

    pub(crate) fn set_text(self, name: &str, text: &str) {
        self.set_attribute(name, self.module.context().string(text));
    }

    pub(crate) fn remove_attribute(self, name: &str) {
        // SAFETY: the operation is alive.
        unsafe { mlirOperationRemoveAttributeByName(self.raw, name.into()) };
    }

    pub(crate) fn set_operand(self, index: usize, value: Value<'m>) {
        assert!(index < self.operands().len());
        // SAFETY: the operation has this operand.
        unsafe { mlirOperationSetOperand(self.raw, index as isize, value.raw) }
    }

    /// Takes this out of its block, if it is in one.
    fn detach(self) {
        if self.block().is_some() {
            // SAFETY: it is in a block, and the module owns it from here on.
            unsafe { mlirOperationRemoveFromParent(self.raw) };
            self.module.keep(self.raw);
        }
    }

    pub(crate) fn move_before(self, other: Self) {
        let block = other.block().expect("the place is in a block");
        self.detach();
        // SAFETY: this is in no block, and `other` is in `block`.
        unsafe { mlirBlockInsertOwnedOperationBefore(block.raw, other.raw, self.raw) }
    }

    pub(crate) fn move_to_end(self, block: Block<'m>) {
        self.detach();
        // SAFETY: this is in no block.
        unsafe { mlirBlockAppendOwnedOperation(block.raw, self.raw) }
    }

    pub(super) fn drop_operands(self) {
        for op in self.walk().into_iter().filter(|op| !op.operands().is_empty()) {
            // SAFETY: an operation that has operands can have fewer.
            unsafe { mlirOperationSetOperands(op.raw, 0, std::ptr::null()) }
        }
    }

    /// Removes an operation whose results have no users left.
    pub(crate) fn erase(self) {
        assert!(
            self.results().iter().all(|result| result.users().is_empty()),
            "`{}` is still used",
            self.name()
        );
        self.detach();
        self.drop_operands();
    }

    pub(crate) fn replace(self, with: &[Value<'m>]) {
        self.results().into_iter().zip(with).for_each(|(result, &with)| result.replace_uses(with));
        self.erase();
    }
}

impl<'m> Region<'m> {
    pub(crate) fn blocks(self) -> Vec<Block<'m>> {
        // SAFETY: the region is alive, and the list ends in null.
        unsafe {
            let first = Block::non_null(mlirRegionGetFirstBlock(self.raw), self.module);
            successors(first, |block| {
                Block::non_null(mlirBlockGetNextInRegion(block.raw), self.module)
            })
            .collect()
        }
    }

    /// Moves a block of another region to the end of this one.
    pub(crate) fn append(self, block: Block<'m>) {
        // SAFETY: every block that has a handle is in a region, and this one is again at once.
        unsafe {
            mlirBlockDetach(block.raw);
            mlirRegionAppendOwnedBlock(self.raw, block.raw);
        }
    }
}

impl<'m> Block<'m> {
    pub(crate) fn ops(self) -> Vec<Op<'m>> {
        // SAFETY: the block is alive, and the list ends in null.
        unsafe {
            let first = Op::non_null(mlirBlockGetFirstOperation(self.raw), self.module);
            successors(first, |op| Op::non_null(mlirOperationGetNextInBlock(op.raw), self.module))
                .collect()
        }
    }

    pub(crate) fn arguments(self) -> Vec<Value<'m>> {
        // SAFETY: the indices are below the number of arguments.
        unsafe {
            (0..mlirBlockGetNumArguments(self.raw))
                .map(|at| Value::new(mlirBlockGetArgument(self.raw, at), self.module))
                .collect()
        }
    }

    pub(crate) fn parent(self) -> Option<Op<'m>> {
        // SAFETY: the block is alive.
        Op::non_null(unsafe { mlirBlockGetParentOperation(self.raw) }, self.module)
    }

    pub(crate) fn region(self) -> Option<Region<'m>> {
        // SAFETY: the block is alive.
        Region::non_null(unsafe { mlirBlockGetParentRegion(self.raw) }, self.module)
    }
}

impl<'m> Value<'m> {
    pub(crate) fn ty(self) -> Type<'m> {
        // SAFETY: the value is alive.
        unsafe { Type::from_raw(mlirValueGetType(self.raw)) }
    }

    pub(crate) fn location(self) -> Location<'m> {
        // SAFETY: the value is alive.
        unsafe { Location::from_raw(mlirValueGetLocation(self.raw)) }
    }

    /// Sets the location of a block's argument. A result has its operation's.
    pub(crate) fn set_location(self, location: Location<'_>) {
        if self.block().is_some() {
            // SAFETY: it is an argument.
            unsafe { mlirBlockArgumentSetLocation(self.raw, location.to_raw()) }
        }
    }

    /// The operation that this is a result of.
    pub(crate) fn definer(self) -> Option<Op<'m>> {
        // SAFETY: only a result is asked for its owner.
        unsafe {
            mlirValueIsAOpResult(self.raw)
                .then(|| Op::non_null(mlirOpResultGetOwner(self.raw), self.module))?
        }
    }

    /// The block that this is an argument of.
    pub(crate) fn block(self) -> Option<Block<'m>> {
        // SAFETY: only an argument is asked for its owner.
        unsafe {
            mlirValueIsABlockArgument(self.raw)
                .then(|| Block::new(mlirBlockArgumentGetOwner(self.raw), self.module))
        }
    }

    /// The number, if this is a constant integer or index.
    pub(crate) fn constant(self) -> Option<i64> {
        self.definer()
            .filter(|op| {
                matches!(op.name(), "arith.constant" | "index.constant" | "llvm.mlir.constant")
            })?
            .integer("value")
    }

    pub(crate) fn users(self) -> Vec<Op<'m>> {
        // SAFETY: the value is alive, and the list ends in null.
        unsafe {
            let non_null = |operand: MlirOpOperand| (!operand.ptr.is_null()).then_some(operand);
            let uses = successors(non_null(mlirValueGetFirstUse(self.raw)), |&at| {
                non_null(mlirOpOperandGetNextUse(at))
            });
            uses.map(|at| Op::new(mlirOpOperandGetOwner(at), self.module)).collect()
        }
    }

    pub(crate) fn replace_uses(self, with: Self) {
        // SAFETY: both are alive.
        unsafe { mlirValueReplaceAllUsesOfWith(self.raw, with.raw) }
    }
}
