//! Which lanes of a subgroup meet, and what each gets. Nothing here runs code.

use super::abi::Wait;
use super::fault::{Cause, Problem};

/// Where a thread is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    /// It can go on, with this as the result of the call that it waited in.
    Ready(u64),
    Waiting {
        site: u32,
        wait: Wait,
    },
    Returned,
}

/// The lanes whose bits are set in `mask`.
fn lanes_in(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

fn mask_where(lanes: &[Status], test: impl Fn(Status) -> bool) -> u64 {
    lanes.iter().rev().fold(0, |mask, &lane| mask << 1 | u64::from(test(lane)))
}

impl Status {
    /// What lanes must have in common to meet: whether they shuffle, and the lanes that they name.
    fn meeting(self) -> Option<(bool, u64)> {
        match self {
            Self::Waiting { wait: Wait::Shuffle { lanes, .. }, .. } => Some((true, lanes)),
            Self::Waiting { wait: Wait::Ballot { lanes, .. }, .. } => Some((false, lanes)),
            _ => None,
        }
    }

    fn asks_for_active_lanes(self) -> Option<u32> {
        if let Self::Waiting { site, wait: Wait::ActiveLanes } = self { Some(site) } else { None }
    }
}

/// Lets go the lanes that meet, in a subgroup where none is ready. Says whether none could, since all
/// have returned or wait for the block. The first lane is the thread `first`.
pub(super) fn settle(lanes: &mut [Status], first: usize) -> Result<bool, Cause> {
    let waiting = lanes.iter().enumerate().find_map(|(lane, status)| match *status {
        Status::Waiting { wait: Wait::Barrier | Wait::Turn { .. }, .. } => None,
        Status::Waiting { site, .. } => Some((lane, site)),
        _ => None,
    });
    let Some((lane, site)) = waiting else { return Ok(true) };
    if release(lanes) {
        return Ok(false);
    }
    // One that watches memory may yet come.
    if lanes.iter().any(|it| matches!(it, Status::Waiting { wait: Wait::Turn { .. }, .. })) {
        return Ok(true);
    }
    let other = missing(lanes, lane).unwrap_or(lane);
    Err(Cause::At {
        site,
        thread: first + lane,
        problem: Problem::Stuck { other: first + other, status: lanes[other] },
    })
}

/// Lets go the lanes that have all that they wait for. Says whether there were any.
fn release(lanes: &mut [Status]) -> bool {
    let mut released = false;
    let mut unseen = mask_where(lanes, |lane| lane.meeting().is_some());
    while let Some(first) = lanes_in(unseen).next() {
        let meeting = lanes[first].meeting();
        let group = mask_where(lanes, |lane| lane.meeting() == meeting);
        unseen &= !group;
        if missing(lanes, first).is_none() {
            answer(lanes, group);
            released = true;
        }
    }
    released || release_active_lanes(lanes)
}

/// A lane that the shuffle or ballot of `lane` still waits for.
fn missing(lanes: &[Status], lane: usize) -> Option<usize> {
    let meeting @ (_, named) = lanes[lane].meeting()?;
    let elsewhere = |other: Status| other != Status::Returned && other.meeting() != Some(meeting);
    lanes_in(named & mask_where(lanes, elsewhere)).next()
}

fn answer(lanes: &mut [Status], group: u64) {
    let (mut values, mut votes) = ([0; 64], 0);
    for lane in lanes_in(group) {
        match lanes[lane] {
            Status::Waiting { wait: Wait::Shuffle { value, .. }, .. } => values[lane] = value,
            Status::Waiting { wait: Wait::Ballot { vote: true, .. }, .. } => votes |= 1 << lane,
            _ => {}
        }
    }
    for lane in lanes_in(group) {
        lanes[lane] = Status::Ready(match lanes[lane] {
            Status::Waiting { wait: Wait::Shuffle { from, .. }, .. } => {
                let took_part = group.checked_shr(from).is_some_and(|rest| rest & 1 == 1);
                values[if took_part { from as usize } else { lane }].into()
            }
            _ => votes,
        });
    }
}

fn release_active_lanes(lanes: &mut [Status]) -> bool {
    let Some(site) = lanes.iter().filter_map(|lane| lane.asks_for_active_lanes()).min() else {
        return false;
    };
    let group = mask_where(lanes, |lane| lane.asks_for_active_lanes() == Some(site));
    lanes_in(group).for_each(|lane| lanes[lane] = Status::Ready(group));
    true
}

#[cfg(test)]
mod tests {
    use Status::{Ready, Returned};

    use super::*;

    const BARRIER: Status = Status::Waiting { site: 9, wait: Wait::Barrier };

    fn shuffle(lanes: u64, value: u32, from: u32) -> Status {
        Status::Waiting { site: value, wait: Wait::Shuffle { lanes, value, from } }
    }

    fn ballot(lanes: u64, vote: bool) -> Status {
        Status::Waiting { site: 0, wait: Wait::Ballot { lanes, vote } }
    }

    fn active(site: u32) -> Status {
        Status::Waiting { site, wait: Wait::ActiveLanes }
    }

    #[track_caller]
    fn check<const N: usize>(mut lanes: [Status; N], expected: [Status; N]) {
        let changes = lanes != expected;
        assert_eq!((release(&mut lanes), lanes), (changes, expected));
    }

    #[test]
    fn a_lane_that_takes_no_part_gives_the_callers_own_value() {
        check(
            [shuffle(!0, 10, 1), shuffle(!0, 11, 2), Returned, shuffle(!0, 13, 200)],
            [Ready(11), Ready(11), Returned, Ready(13)],
        );
    }

    #[test]
    fn groups_with_their_own_masks_meet_apart() {
        check(
            [ballot(0b11, true), ballot(0b11, false), ballot(0b1100, true), BARRIER],
            [Ready(0b1), Ready(0b1), ballot(0b1100, true), BARRIER],
        );
    }

    #[test]
    fn different_calls_never_meet() {
        let lanes = [shuffle(0b11, 1, 0), ballot(0b11, true)];
        check(lanes, lanes);
        assert_eq!(missing(&lanes, 0), Some(1));
    }

    #[test]
    fn active_lanes_go_last_and_by_site() {
        check(
            [active(5), active(2), BARRIER, active(2)],
            [active(5), Ready(0b1010), BARRIER, Ready(0b1010)],
        );
        check([active(1), ballot(0b10, true)], [active(1), Ready(0b10)]);
    }
}
