//! The device interface: what a [`Program`](crate::Program) may call without naming a vendor.
//!
//! Front ends declare these functions from their [`Definition`]s, each program is [`check`]ed
//! against them, and every back end defines all of them.
//!
//! Besides these, a program may call LLVM's own intrinsics. Its shared memory is variables in the
//! address space [`SHARED`], of which one that is external or empty starts the dynamic part.

mod math;

use std::collections::HashMap;
use std::fmt;
use std::sync::LazyLock;

pub(crate) use self::math::{Float, Math};
use crate::llvm::{Type, TypeKind, Unit, Value};

/// How every name starts that is ours and not the source's.
pub(crate) const PREFIX: &str = "__gpukernel_";

/// The address space of shared memory, for every back end.
pub(crate) const SHARED: u32 = 3;

/// A function of the interface. A parameter called `lanes` has a bit for each lane of the subgroup
/// that makes the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Function {
    /// One number of the thread's position.
    Position(Position, Axis),
    /// The thread's linear index, modulo the subgroup size.
    LaneId,
    /// The dynamic shared memory that the launch asked for.
    DynamicSharedBytes,
    /// The generic address of the place in shared memory whose own address has these lowest bits.
    SharedToGeneric,
    /// Whether a generic address is in shared memory.
    IsShared,
    /// Whether an instruction for global memory can take it. On the cpu, that of a local will do.
    IsGlobal,
    /// A count of some kind of ticks, which only grows.
    Clock,
    /// Waits for the block.
    Barrier,
    /// Waits for the grid. It is the same code on every chip, and makes its kernel cooperative.
    GridBarrier,
    /// Waits for `lanes`.
    SubgroupBarrier,
    /// Another lane's `value`. By distance, a lane gets its own from past the subgroup's ends.
    Shuffle(Shuffle),
    /// A bit for each of `lanes` that votes yes.
    Ballot,
    /// The lanes that happen to be here together.
    ActiveLanes,
    /// The `lanes` for a shuffle whose source names none: the active ones where lanes stay
    /// together, and all where they may drift apart.
    ImpliedLanes,
    /// As in C, with a constant format.
    Printf,
    /// Stops the launch.
    AssertFail,
    /// The same, with a message and a place that need not be constants. Only the cpu reads them.
    Panic,
    /// Stops the launch unless `holds`. Like the next two, it does nothing on a GPU.
    Check,
    /// Stops the launch unless `0 <= index < size`.
    CheckIndex,
    /// Stops the launch unless the `bytes` at `offset` lie within `size`.
    CheckView,
    /// A function of C's `math.h`.
    Math(Math, Float),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Position {
    ThreadId,
    BlockId,
    BlockDim,
    GridDim,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Axis {
    X,
    Y,
    Z,
}

/// How a shuffle's last parameter names the other lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shuffle {
    Idx,
    Xor,
    Up,
    Down,
}

/// The type of a parameter or a result. It is displayed as LLVM spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Passed {
    Bool,
    I32,
    I64,
    /// A pointer to a C string.
    Text,
    Float(Float),
}

/// The threads that a call waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Group {
    Subgroup,
    Block,
    Grid,
}

/// What a function takes and gives, and what a call of it means to other threads.
#[derive(Default)]
pub(crate) struct Definition {
    pub(crate) params: Vec<(&'static str, Passed)>,
    pub(crate) is_variadic: bool,
    pub(crate) result: Option<Passed>,
    /// Such a call must not be copied into the sides of a branch, or moved out of one.
    pub(crate) waits_for: Option<Group>,
    /// Whether the threads that meet here then see each other's earlier writes.
    pub(crate) orders_memory: bool,
    pub(crate) can_fail: bool,
}

impl Function {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        use Function::*;
        let others = [
            LaneId,
            DynamicSharedBytes,
            SharedToGeneric,
            IsShared,
            IsGlobal,
            Clock,
            Barrier,
            GridBarrier,
            SubgroupBarrier,
            Ballot,
            ActiveLanes,
            ImpliedLanes,
            Printf,
            AssertFail,
            Panic,
            Check,
            CheckIndex,
            CheckView,
        ];
        let math = self::Math::all().flat_map(|math| Float::ALL.map(|float| Math(math, float)));
        (self::Position::each_axis().map(|(position, axis)| Position(position, axis)))
            .chain(self::Shuffle::ALL.map(Shuffle))
            .chain(others)
            .chain(math)
    }

    pub(crate) fn definition(self) -> Definition {
        use Passed::{Bool, I32, I64, Text};
        let of = |params: &[_], result| Definition {
            params: params.to_vec(),
            result,
            ..Definition::default()
        };
        let among_lanes = |params: &[_], result| Definition {
            waits_for: Some(Group::Subgroup),
            ..of(params, result)
        };
        let meeting = |params: &[_], result| Definition {
            orders_memory: true,
            ..among_lanes(params, result)
        };
        let failing = |params: &[_]| Definition { can_fail: true, ..of(params, None) };
        let lanes = ("lanes", I64);
        match self {
            Self::Position(..) | Self::LaneId | Self::DynamicSharedBytes => of(&[], Some(I32)),
            Self::SharedToGeneric => of(&[("address", I32)], Some(I64)),
            Self::IsShared | Self::IsGlobal => of(&[("address", I64)], Some(Bool)),
            Self::Clock => of(&[], Some(I64)),
            Self::Barrier => {
                Definition { waits_for: Some(Group::Block), orders_memory: true, ..of(&[], None) }
            }
            Self::GridBarrier => {
                Definition { waits_for: Some(Group::Grid), orders_memory: true, ..of(&[], None) }
            }
            Self::SubgroupBarrier => meeting(&[lanes], None),
            Self::Shuffle(_) => meeting(&[lanes, ("value", I32), ("other", I32)], Some(I32)),
            Self::Ballot => meeting(&[lanes, ("vote", Bool)], Some(I64)),
            Self::ActiveLanes | Self::ImpliedLanes => among_lanes(&[], Some(I64)),
            Self::Printf => Definition { is_variadic: true, ..of(&[("format", Text)], Some(I32)) },
            Self::AssertFail => {
                failing(&[("message", Text), ("file", Text), ("line", I32), ("function", Text)])
            }
            Self::Panic => failing(&[("message", Text), ("file", Text), ("line", I32)]),
            Self::Check => failing(&[("message", Text), ("holds", Bool)]),
            Self::CheckIndex => failing(&[("dimension", I32), ("index", I64), ("size", I64)]),
            Self::CheckView => failing(&[("offset", I64), ("bytes", I64), ("size", I64)]),
            Self::Math(math, float) => {
                let ty = Passed::Float(float);
                of(&[("x", ty), ("y", ty)][..math.arity()], Some(ty))
            }
        }
    }

    pub(crate) fn symbol(self) -> String {
        let name = match self {
            Self::Position(position, axis) => &format!("{}_{}", position.name(), axis.name()),
            Self::LaneId => "lane_id",
            Self::DynamicSharedBytes => "dynamic_shared_bytes",
            Self::SharedToGeneric => "shared_to_generic",
            Self::IsShared => "is_shared",
            Self::IsGlobal => "is_global",
            Self::Clock => "clock",
            Self::Barrier => "barrier",
            Self::GridBarrier => "grid_barrier",
            Self::SubgroupBarrier => "subgroup_barrier",
            Self::Shuffle(shuffle) => &format!("shuffle_{}", shuffle.name()),
            Self::Ballot => "ballot",
            Self::ActiveLanes => "active_lanes",
            Self::ImpliedLanes => "implied_lanes",
            Self::Printf => "printf",
            Self::AssertFail => "assert_fail",
            Self::Panic => "panic",
            Self::Check => "check",
            Self::CheckIndex => "check_index",
            Self::CheckView => "check_view",
            Self::Math(math, float) => &format!("math_{}_{}", math.name(), float.name()),
        };
        format!("{PREFIX}{name}")
    }

    /// The function that has the name of `global`.
    pub(crate) fn of(global: Value<'_>) -> Option<Self> {
        static BY_SYMBOL: LazyLock<HashMap<String, Function>> =
            LazyLock::new(|| Function::all().map(|it| (it.symbol(), it)).collect());
        BY_SYMBOL.get(&global.name()).copied()
    }

    /// The calls of it in `unit`.
    pub(crate) fn calls<'u>(self, unit: &'u Unit<'_>) -> Vec<Value<'u>> {
        unit.function(&self.symbol()).map(Value::calls).unwrap_or_default()
    }
}

impl Definition {
    /// Whether `ty` is the type of such a function.
    pub(crate) fn has_type(&self, ty: Type<'_>) -> bool {
        let TypeKind::Function { result, params, is_variadic } = ty.kind() else { return false };
        let is_right = |(ty, &(_, wanted)): (Type<'_>, _)| Passed::of(ty) == Some(wanted);
        is_variadic == self.is_variadic
            && self.result.map_or(result.is_void(), |wanted| Passed::of(result) == Some(wanted))
            && params.len() == self.params.len()
            && params.into_iter().zip(&self.params).all(is_right)
    }
}

/// As LLVM spells its type.
impl fmt::Display for Definition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut params: Vec<_> = self.params.iter().map(|(_, ty)| ty.to_string()).collect();
        params.extend(self.is_variadic.then(|| "...".to_owned()));
        let result = self.result.map_or("void".to_owned(), |ty| ty.to_string());
        write!(f, "{result} ({})", params.join(", "))
    }
}

impl Position {
    pub(crate) const ALL: [Self; 4] =
        [Self::ThreadId, Self::BlockId, Self::BlockDim, Self::GridDim];

    pub(crate) fn each_axis() -> impl Iterator<Item = (Self, Axis)> {
        Self::ALL.into_iter().flat_map(|position| Axis::ALL.map(|axis| (position, axis)))
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|position| position.name() == name)
    }

    fn name(self) -> &'static str {
        ["thread_id", "block_id", "block_dim", "grid_dim"][self as usize]
    }

    /// Whether it counts blocks, and not threads.
    pub(crate) fn is_of_grid(self) -> bool {
        matches!(self, Self::BlockId | Self::GridDim)
    }

    /// Whether it is a size, and not an index.
    pub(crate) fn is_size(self) -> bool {
        matches!(self, Self::BlockDim | Self::GridDim)
    }
}

impl Axis {
    pub(crate) const ALL: [Self; 3] = [Self::X, Self::Y, Self::Z];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|axis| axis.name() == name)
    }

    pub(crate) fn name(self) -> &'static str {
        ["x", "y", "z"][self as usize]
    }
}

impl Shuffle {
    pub(crate) const ALL: [Self; 4] = [Self::Idx, Self::Xor, Self::Up, Self::Down];

    pub(crate) fn name(self) -> &'static str {
        ["idx", "xor", "up", "down"][self as usize]
    }
}

impl Passed {
    fn of(ty: Type<'_>) -> Option<Self> {
        Some(match ty.kind() {
            TypeKind::Integer { bits: 1 } => Self::Bool,
            TypeKind::Integer { bits: 32 } => Self::I32,
            TypeKind::Integer { bits: 64 } => Self::I64,
            TypeKind::Pointer { address_space: 0 } => Self::Text,
            _ => Self::Float(Float::of(ty)?),
        })
    }
}

impl fmt::Display for Passed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Bool => "i1",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::Text => "ptr",
            Self::Float(float) => ["half", "bfloat", "float", "double"][*float as usize],
        })
    }
}

/// Holds `unit` to the interface. An error is the function at fault, and what is wrong with it.
pub(crate) fn check<'u>(unit: &'u Unit<'_>) -> Result<(), (Value<'u>, String)> {
    for global in unit.functions().into_iter().filter(|it| it.name().starts_with(PREFIX)) {
        let problem = match (Function::of(global), global.is_declaration()) {
            (None, false) => continue,
            (None, true) => "is no function of the device interface".to_owned(),
            (Some(_), false) => "is defined by gpukernel, and cannot be defined again".to_owned(),
            (Some(function), true) => {
                let (wanted, calls) = (function.definition(), global.calls());
                let called = calls.iter().map(|call| call.called_type());
                match called.chain([global.content_type()]).find(|&ty| !wanted.has_type(ty)) {
                    Some(ty) => format!("has the type `{wanted}`, but is used as `{ty}`"),
                    None if calls.len() < global.users().len() => "can only be called".to_owned(),
                    None => continue,
                }
            }
        };
        return Err((global, problem));
    }
    Ok(())
}
