//! The canary's decision.
#![cfg(test)]

mod arithmetic;
mod harm;
mod promotion;
mod shadows;

use jiff::{SignedDuration, Timestamp};
use reenact_canary::{
    Circumstances, Decision, Ending, Exposure, Feedback, Split, SplitDesign, SplitEvidence, decide,
};

const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;
const DESIGN: SplitDesign = SplitDesign {
    share: 0.5,
    margin: 0.02,
    wait: SignedDuration::from_hours(1),
    has_shadow: false,
};

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

/// A turn of an even split, where odd units are the candidate's.
fn turn(unit: u64, second: i64) -> Exposure {
    Exposure {
        unit,
        is_candidate: unit % 2 == 1,
        share: 0.5,
        time: at(second),
    }
}

/// A flag that comes at once.
fn flag(exposure: Exposure) -> Feedback {
    Feedback {
        turn: exposure.unit << 32 | exposure.time.as_second() as u64,
        exposure,
        corrected: true,
        time: exposure.time,
    }
}

/// An even split with a new unit every ten seconds.
fn split_of(units: u64, flags: impl Fn(u64) -> bool) -> Split {
    let mut split = Split::new(DESIGN);
    for unit in 0..units {
        let turn = turn(unit, unit as i64 * 10);
        split.add_turn(turn, Ending::Answered);
        if flags(unit) {
            split.add_feedback(flag(turn));
        }
    }
    split
}

fn evidence(split: &mut Split, second: i64) -> SplitEvidence {
    split.evidence(at(second), Circumstances::default())
}

fn decision(split: &mut Split, second: i64) -> Decision {
    decide(Some(evidence(split, second)), None)
}
