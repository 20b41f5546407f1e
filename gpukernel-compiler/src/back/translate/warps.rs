//! What the lanes of a warp do together.

use super::Attempt;
use super::code::{Code, Val};
use super::routine::Routine;
use super::step::Step;
use super::types::Type;
use crate::interface::{Function, Shuffle};

/// The 32 lanes around a thread, which may be half of its subgroup.
#[derive(Clone, Copy)]
pub(super) struct Warp<'c> {
    code: &'c Code,
    is_half: bool,
    /// The lanes that take part, of 32 bits.
    members: Val<'c>,
}

impl<'c> Warp<'c> {
    pub(super) fn of(routine: &Routine<'c>) -> Self {
        let Routine { code, setting, .. } = *routine;
        Self { code, is_half: setting.subgroup_size == 64, members: code.int(32, -1) }
    }

    /// The lanes that an instruction names at `at`, or without `.sync` those that are here.
    fn named(step: &Step<'_, 'c>, at: usize) -> Attempt<Self> {
        let all = Self::of(step.routine);
        Ok(all.among(if step.has("sync") { step.read(at, Type::WORD)? } else { all.active() }))
    }

    pub(super) fn among(self, members: Val<'c>) -> Self {
        Self { members, ..self }
    }

    pub(super) fn lane(self) -> Val<'c> {
        self.code.ask(Function::LaneId, &[]) & 31
    }

    /// The lane of the subgroup at which it starts.
    fn start(self) -> Val<'c> {
        if self.is_half { self.code.ask(Function::LaneId, &[]) & 32 } else { self.code.int(32, 0) }
    }

    fn lanes(self) -> Val<'c> {
        self.members.to(64) << self.start().to(64)
    }

    fn own_part(self, of_subgroup: Val<'c>) -> Val<'c> {
        (of_subgroup >> self.start().to(64)).to(32)
    }

    fn active(self) -> Val<'c> {
        self.own_part(self.code.ask(Function::ActiveLanes, &[]))
    }

    pub(super) fn sync(self) {
        self.code.tell(Function::SubgroupBarrier, &[self.lanes()]);
    }

    pub(super) fn ballot(self, vote: Val<'c>) -> Val<'c> {
        self.own_part(self.code.ask(Function::Ballot, &[self.lanes(), vote]))
    }

    /// The members that have not returned.
    pub(super) fn present(self) -> Val<'c> {
        self.ballot(self.code.int(1, 1))
    }

    /// The `value` of the lane `from`, which has one word or two.
    pub(super) fn read(self, value: Val<'c>, from: Val<'c>) -> Val<'c> {
        let (lanes, from) = (self.lanes(), self.start() + from);
        let shuffle = |word| self.code.ask(Function::Shuffle(Shuffle::Idx), &[lanes, word, from]);
        Val::join(value.as_int().parts(32).into_iter().map(shuffle)).cast("bitcast", value.ty)
    }
}

/// `shfl`.
pub(super) fn shuffle(step: &Step<'_, '_>) -> Attempt<()> {
    let (warp, [value, which, limits]) = (Warp::named(step, 4)?, step.sources(step.word()?)?);
    let (lane, which, segment) = (warp.lane(), which & 31, (limits >> 8) & 31);
    let furthest = (lane & segment) | (limits & 31 & !segment);
    let (from, relation) = match step.one_of(&["up", "down", "bfly", "idx"])? {
        "up" => (lane - which, "sge"),
        "down" => (lane + which, "sle"),
        "bfly" => (lane ^ which, "sle"),
        _ => ((lane & segment) | (which & !segment), "sle"),
    };
    let (exists, (result, flag)) = (from.is(relation, furthest), step.pair(0)?);
    step.write(result, warp.read(value, exists.select(from, lane)), false)?;
    flag.map_or(Ok(()), |flag| step.write(flag, exists, false))
}

/// `vote`.
pub(super) fn vote(step: &Step<'_, '_>) -> Attempt<()> {
    let (warp, vote) = (Warp::named(step, 2)?, step.read(1, Type::PREDICATE)?);
    step.ty()?;
    step.give(match step.one_of(&["ballot", "any", "all", "uni"])? {
        "ballot" => warp.ballot(vote),
        "any" => warp.ballot(vote).is("ne", 0),
        "all" => warp.ballot(!vote).is("eq", 0),
        _ => warp.ballot(vote).is("eq", 0) | warp.ballot(!vote).is("eq", 0),
    })
}

/// `activemask`.
pub(super) fn active(step: &Step<'_, '_>) -> Attempt<()> {
    step.word().and_then(|_| step.give(Warp::of(step.routine).active()))
}

/// `match`. It votes on one bit after another, and so never reads a lane that is not there.
pub(super) fn matching(step: &Step<'_, '_>) -> Attempt<()> {
    let (warp, ty) = (Warp::named(step, 2)?, step.integer()?);
    let (value, present) = (step.read(1, ty)?, warp.present());
    let alike = step.code.local(present);
    step.code.repeat(ty.bits, |at| {
        let bit = (value >> at.to(ty.bits)).to(1);
        let ones = warp.ballot(bit);
        alike.set(alike.get() & bit.select(ones, !ones));
    });
    if step.one_of(&["any", "all"])? == "any" {
        return step.give(alike.get());
    }
    let (agree, (result, flag)) = (alike.get().is("eq", present), step.pair(0)?);
    step.write(result, agree.select(present, 0), false)?;
    flag.map_or(Ok(()), |flag| step.write(flag, agree, false))
}

/// `redux`.
pub(super) fn reduce<'c>(step: &Step<'_, 'c>) -> Attempt<()> {
    let (code, warp, ty) = (step.code, Warp::named(step, 2)?, step.word()?);
    let operation = step.one_of(&["add", "min", "max", "and", "or", "xor"])?;
    let combine = |a: Val<'c>, b| match operation {
        "min" | "max" => a.with(&ty.signed(operation), b),
        _ => a.binary(operation, b),
    };
    let (value, present) = (step.read(1, ty)?, warp.present());
    let in_halves = || {
        let result = code.local(value);
        code.repeat(5, |round| {
            let other = warp.read(result.get(), warp.lane() ^ (code.int(32, 1) << round));
            result.set(combine(result.get(), other));
        });
        vec![result.get()]
    };
    let one_by_one = || {
        let (result, left) = (code.local(value), code.local(present));
        code.until(|| {
            let (lanes, from) = (left.get(), left.get().total("cttz"));
            let combined = combine(result.get(), warp.read(value, from));
            result.set(result.get().unless(from.is("ne", warp.lane()), combined));
            left.set(lanes & (lanes - 1));
            left.get().is("eq", 0)
        });
        vec![result.get()]
    };
    step.give(code.either(present.is("eq", -1), in_halves, one_by_one)[0])
}
