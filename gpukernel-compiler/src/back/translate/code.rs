//! Writes the body of a function as LLVM IR, with Rust's operators for its instructions.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::{fmt, ops};

use crate::interface::{Float, Function, Passed};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ty {
    Int(u32),
    Float(Float),
    Pointer(u32),
}

pub(super) const F32: Ty = Ty::Float(Float::F32);
pub(super) const F64: Ty = Ty::Float(Float::F64);

impl Ty {
    pub(super) fn bits(self) -> u32 {
        match self {
            Self::Int(bits) => bits,
            Self::Float(Float::F16 | Float::Bf16) => 16,
            Self::Float(Float::F32) => 32,
            Self::Float(Float::F64) | Self::Pointer(_) => 64,
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::Float(float) => Passed::Float(float).fmt(f),
            Self::Pointer(space) => write!(f, "ptr addrspace({space})"),
        }
    }
}

#[derive(Default)]
pub(super) struct Code {
    /// What comes before all of `body`.
    start: RefCell<String>,
    body: RefCell<String>,
    /// How each value is spelled.
    names: RefCell<Vec<String>>,
    declarations: RefCell<BTreeSet<String>>,
}

/// A value. It is displayed with its type.
#[derive(Clone, Copy)]
pub(super) struct Val<'c> {
    pub(super) code: &'c Code,
    pub(super) ty: Ty,
    index: usize,
}

/// A local variable.
#[derive(Clone, Copy)]
pub(super) struct Local<'c> {
    pub(super) address: Val<'c>,
    pub(super) ty: Ty,
}

impl Code {
    /// The whole function, and the declarations that it needs.
    pub(super) fn finish(self, head: &str) -> (String, BTreeSet<String>) {
        let (start, body) = (self.start.into_inner(), self.body.into_inner());
        let text = format!("define {head} alwaysinline convergent nounwind {{\n{start}{body}}}\n");
        (text, self.declarations.into_inner())
    }

    pub(super) fn declare(&self, declaration: String) {
        self.declarations.borrow_mut().insert(declaration + "\n");
    }

    /// An instruction with no result.
    pub(super) fn line(&self, text: impl fmt::Display) {
        self.body.borrow_mut().push_str(&format!("{text}\n"));
    }

    /// A name that nothing else has.
    pub(super) fn fresh(&self) -> String {
        let mut names = self.names.borrow_mut();
        names.push(String::new());
        format!("v{}", names.len())
    }

    /// A constant, a parameter or a global, as LLVM spells it.
    pub(super) fn named(&self, ty: Ty, name: impl fmt::Display) -> Val<'_> {
        let name = name.to_string();
        let mut names = self.names.borrow_mut();
        names.push(name);
        Val { code: self, ty, index: names.len() - 1 }
    }

    /// An instruction whose result is of no [`Ty`]. Gives the name of that.
    pub(super) fn untyped(&self, text: impl fmt::Display) -> String {
        let name = format!("%{}", self.fresh());
        self.line(format_args!("{name} = {text}"));
        name
    }

    pub(super) fn value(&self, ty: Ty, text: impl fmt::Display) -> Val<'_> {
        self.named(ty, self.untyped(text))
    }

    /// An integer, which is cut to `bits`.
    pub(super) fn int(&self, bits: u32, number: impl Into<i128>) -> Val<'_> {
        let unused = 128u32.saturating_sub(bits);
        self.named(Ty::Int(bits), number.into() << unused >> unused)
    }

    /// A number that `ty` has exactly.
    pub(super) fn number(&self, ty: Ty, number: f64) -> Val<'_> {
        match ty {
            Ty::Float(_) => self.named(ty, format_args!("0x{:016X}", number.to_bits())),
            _ => self.int(ty.bits(), number as i128),
        }
    }

    /// A call of one of LLVM's intrinsics.
    pub(super) fn intrinsic(&self, ty: Ty, name: &str, arguments: &[Val<'_>]) -> Val<'_> {
        self.value(ty, format_args!("call {ty} @llvm.{name}({})", list(arguments)))
    }

    /// A call of a function of the device interface that has a result.
    pub(super) fn ask(&self, function: Function, arguments: &[Val<'_>]) -> Val<'_> {
        let ty = match function.definition().result {
            Some(Passed::Bool) => Ty::Int(1),
            Some(Passed::I32) => Ty::Int(32),
            Some(Passed::I64) => Ty::Int(64),
            Some(Passed::Float(float)) => Ty::Float(float),
            Some(Passed::Text) | None => unreachable!("{function:?} gives no number"),
        };
        self.value(ty, self.call_of(function, &ty.to_string(), arguments))
    }

    /// A call of one that has none.
    pub(super) fn tell(&self, function: Function, arguments: &[Val<'_>]) {
        self.line(self.call_of(function, "void", arguments));
    }

    fn call_of(&self, function: Function, result: &str, arguments: &[Val<'_>]) -> String {
        let (symbol, definition) = (function.symbol(), function.definition());
        let params = list(definition.params.iter().map(|it| it.1));
        let waits = if definition.waits_for.is_some() { " convergent" } else { "" };
        self.declare(format!("declare {result} @{symbol}({params}) nounwind{waits}"));
        format!("call {result} @{symbol}({})", list(arguments))
    }

    pub(super) fn local<'c>(&'c self, first: Val<'c>) -> Local<'c> {
        let name = self.fresh();
        self.start.borrow_mut().push_str(&format!("%{name} = alloca {}\n", first.ty));
        let address = self.named(Ty::Pointer(0), format_args!("%{name}"));
        let local = Local { address, ty: first.ty };
        local.set(first);
        local
    }

    /// Starts the block `label`, which the one before it runs into.
    pub(super) fn enter(&self, label: &str) {
        self.line(format_args!("br label %{label}\n{label}:"));
    }

    /// Ends a block with `terminator`. Nothing leads to what follows.
    pub(super) fn leave(&self, terminator: impl fmt::Display) {
        let next = self.fresh();
        self.line(format_args!("{terminator}\n{next}:"));
    }

    pub(super) fn when<T>(&self, condition: Val<'_>, then: impl FnOnce() -> T) -> T {
        let (yes, after) = (self.fresh(), self.fresh());
        self.line(format_args!("br {condition}, label %{yes}, label %{after}\n{yes}:"));
        let outcome = then();
        self.enter(&after);
        outcome
    }

    /// The values of `yes` or of `no`, of which only one runs.
    pub(super) fn either<'c>(
        &'c self,
        condition: Val<'c>,
        yes: impl FnOnce() -> Vec<Val<'c>>,
        no: impl FnOnce() -> Vec<Val<'c>>,
    ) -> Vec<Val<'c>> {
        let [first, second, after] = [(); 3].map(|()| self.fresh());
        self.line(format_args!("br {condition}, label %{first}, label %{second}\n{first}:"));
        let results = Vec::from_iter(yes().into_iter().map(|it| self.local(it)));
        self.line(format_args!("br label %{after}\n{second}:"));
        results.iter().zip(no()).for_each(|(result, value)| result.set(value));
        self.enter(&after);
        results.into_iter().map(Local::get).collect()
    }

    /// A loop that ends once `round` gives true. It is never unrolled, which on the cpu would
    /// multiply the places at which threads wait.
    pub(super) fn until<'c>(&'c self, round: impl FnOnce() -> Val<'c>) {
        let (again, after) = (self.fresh(), self.fresh());
        self.enter(&again);
        let is_done = round();
        self.declare("!0 = distinct !{!0, !{!\"llvm.loop.unroll.disable\"}}".to_owned());
        self.line(format_args!(
            "br {is_done}, label %{after}, label %{again}, !llvm.loop !0\n{after}:"
        ));
    }

    /// A loop of `count` rounds, which are numbered from 0.
    pub(super) fn repeat<'c>(&'c self, count: u32, round: impl FnOnce(Val<'c>)) {
        let counter = self.local(self.int(32, 0));
        self.until(|| {
            let number = counter.get();
            round(number);
            counter.set(number + 1);
            number.is("eq", count - 1)
        });
    }
}

pub(super) fn list(items: impl IntoIterator<Item = impl fmt::Display>) -> String {
    Vec::from_iter(items.into_iter().map(|it| it.to_string())).join(", ")
}

impl<'c> Local<'c> {
    pub(super) fn get(self) -> Val<'c> {
        self.address.code.value(self.ty, format_args!("load {}, {}", self.ty, self.address))
    }

    pub(super) fn set(self, value: Val<'c>) {
        self.address.code.line(format_args!("store {value}, {}", self.address));
    }
}

/// The second operand of an operation: a value, or a number that takes the type of the first.
pub(super) trait Like<'c> {
    fn like(self, first: Val<'c>) -> Val<'c>;
}

impl<'c> Like<'c> for Val<'c> {
    fn like(self, _: Val<'c>) -> Val<'c> {
        self
    }
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl<'c> Like<'c> for $number {
            fn like(self, first: Val<'c>) -> Val<'c> {
                first.code.number(first.ty, self.into())
            }
        }
    )*};
}

numbers!(i32, u32, f64);

impl<'c> Like<'c> for i128 {
    fn like(self, first: Val<'c>) -> Val<'c> {
        first.code.int(first.bits(), self)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident: $of_integers:literal $of_floats:literal;)*) => {$(
        impl<'c, T: Like<'c>> ops::$operator<T> for Val<'c> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(if self.is_float() { $of_floats } else { $of_integers }, other)
            }
        }
    )*};
}

// Integers count as unsigned.
operators! {
    Add add: "add" "fadd";
    Sub sub: "sub" "fsub";
    Mul mul: "mul" "fmul";
    Div div: "udiv" "fdiv";
    Rem rem: "urem" "frem";
    BitAnd bitand: "and" "and";
    BitOr bitor: "or" "or";
    BitXor bitxor: "xor" "xor";
    Shl shl: "shl" "shl";
    Shr shr: "lshr" "lshr";
}

impl ops::Not for Val<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.binary("xor", -1)
    }
}

impl ops::Neg for Val<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        match self.is_float() {
            true => self.code.value(self.ty, format_args!("fneg {self}")),
            false => 0.like(self) - self,
        }
    }
}

impl fmt::Display for Val<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name())
    }
}

impl<'c> Val<'c> {
    pub(super) fn name(self) -> String {
        self.code.names.borrow()[self.index].clone()
    }

    pub(super) fn bits(self) -> u32 {
        self.ty.bits()
    }

    fn is_float(self) -> bool {
        matches!(self.ty, Ty::Float(_))
    }

    pub(super) fn binary(self, opcode: &str, other: impl Like<'c>) -> Self {
        let other = other.like(self).name();
        self.code.value(self.ty, format_args!("{opcode} {self}, {other}"))
    }

    /// A comparison, by one of the names that `icmp` or `fcmp` has for it.
    pub(super) fn is(self, how: &str, other: impl Like<'c>) -> Self {
        let (kind, other) = (if self.is_float() { 'f' } else { 'i' }, other.like(self).name());
        self.code.value(Ty::Int(1), format_args!("{kind}cmp {how} {self}, {other}"))
    }

    pub(super) fn is_nan(self) -> Self {
        self.is("uno", self)
    }

    pub(super) fn select(self, yes: Self, no: impl Like<'c>) -> Self {
        let no = no.like(yes);
        self.code.value(yes.ty, format_args!("select {self}, {yes}, {no}"))
    }

    /// This value, but `other` where `condition` holds.
    pub(super) fn unless(self, condition: Self, other: impl Like<'c>) -> Self {
        condition.select(other.like(self), self)
    }

    /// An intrinsic that gives the type of its one operand.
    pub(super) fn apply(self, name: &str) -> Self {
        self.code.intrinsic(self.ty, name, &[self])
    }

    /// The same, of two.
    pub(super) fn with(self, name: &str, other: impl Like<'c>) -> Self {
        self.code.intrinsic(self.ty, name, &[self, other.like(self)])
    }

    pub(super) fn fma(self, factor: Self, addend: Self) -> Self {
        self.code.intrinsic(self.ty, "fma", &[self, factor, addend])
    }

    /// `ctlz`, `cttz` or `abs`, for every value.
    pub(super) fn total(self, name: &str) -> Self {
        self.with(name, self.code.int(1, 0))
    }

    /// A signed integer, brought into the range of one of `bits`.
    pub(super) fn saturate(self, bits: u32, is_signed: bool) -> Self {
        let end = 1i128 << (bits - u32::from(is_signed));
        self.with("smin", end - 1).with("smax", if is_signed { -end } else { 0 })
    }

    pub(super) fn cast(self, opcode: &str, to: Ty) -> Self {
        if self.ty == to {
            return self;
        }
        self.code.value(to, format_args!("{opcode} {self} to {to}"))
    }

    /// The same bits as a float.
    pub(super) fn as_float(self, float: Float) -> Self {
        self.cast("bitcast", Ty::Float(float))
    }

    /// The same bits as an integer.
    pub(super) fn as_int(self) -> Self {
        self.cast("bitcast", Ty::Int(self.bits()))
    }

    pub(super) fn resize(self, bits: u32, is_signed: bool) -> Self {
        let widening = if is_signed { "sext" } else { "zext" };
        self.cast(if bits < self.bits() { "trunc" } else { widening }, Ty::Int(bits))
    }

    /// An unsigned integer in another width.
    pub(super) fn to(self, bits: u32) -> Self {
        self.resize(bits, false)
    }

    /// A float as the nearest of another type.
    pub(super) fn convert(self, to: Ty) -> Self {
        match self.bits().cmp(&to.bits()) {
            std::cmp::Ordering::Less => self.cast("fpext", to),
            std::cmp::Ordering::Equal if self.ty != to => self.convert(F32).convert(to),
            _ => self.cast("fptrunc", to),
        }
    }

    /// An integer cut into parts of `bits`, the lowest first.
    pub(super) fn parts(self, bits: u32) -> Vec<Self> {
        let part = |at| if at == 0 { self } else { self >> (at * bits) };
        (0..self.bits() / bits).map(|at| part(at).to(bits)).collect()
    }

    /// The reverse, for at least one part.
    pub(super) fn join(parts: impl IntoIterator<Item = Self>) -> Self {
        let parts = Vec::from_iter(parts.into_iter().map(Self::as_int));
        let whole = parts.iter().map(|it| it.bits()).sum();
        let later = (1u32..).zip(&parts[1..]);
        later.fold(parts[0].to(whole), |all, (at, part)| {
            all | (part.to(whole) << (at * part.bits()))
        })
    }

    /// The address `bytes` after this one.
    pub(super) fn offset(self, bytes: Self) -> Self {
        self.code.value(self.ty, format_args!("getelementptr i8, {self}, {bytes}"))
    }

    /// A load of a number that is aligned to its size.
    pub(super) fn load(self, ty: Ty) -> Self {
        self.code.value(ty, format_args!("load {ty}, {self}, align {}", ty.bits() / 8))
    }

    pub(super) fn store(self, value: Self) {
        self.code.line(format_args!("store {value}, {self}, align {}", value.bits() / 8));
    }
}
