//! Holds: reasons not to promote although the interval is within the margin. They can only delay a
//! promotion, so they need not be valid under repeated looks.

use std::collections::{BTreeMap, BTreeSet};

use reenact_stats::{Rate, Z, exceeds, share};

use super::e_value::ln_e_value;
use super::flags::ActiveFlag;
use super::input::{Ending, HOUR};
use super::result::Hold;
use super::units::{Cohort, PROMPT, UnitCounts};

/// Flags count as stopped when this many were expected and none came.
const FLAGS_MISSED: f64 = 10.0;
/// A promotion needs this many flagged units, and more if the candidate looks worse.
const FEWEST_FLAGGED: f64 = 5.0;
const FEWEST_FLAGGED_IF_WORSE: f64 = 20.0;
/// The accepted chance of mistaking slow flags for prompt ones.
const SEEMS_PROMPT: f64 = 0.001;
/// The share of its turns that the candidate may fail, beyond the incumbent's and in all.
const EXTRA_FAILURES: f64 = 0.01;
const ALL_FAILURES: f64 = 0.1;
/// The share of its turns that clients may leave, beyond the incumbent's.
const EXTRA_ABANDONED: f64 = 0.01;
const DROPPED: f64 = 0.05;
/// The E-value at which an arm counts as too large for its share.
const IMBALANCE: f64 = 1000.0;

/// The turns that each arm's model did not answer, with the incumbent first.
#[derive(Clone, Copy, Debug, Default)]
pub struct Failures {
    failed: [Rate; 2],
    abandoned: [Rate; 2],
}

impl Failures {
    pub fn add(&mut self, is_candidate: bool, ending: Ending) {
        let kinds = [
            (&mut self.failed, Ending::Failed),
            (&mut self.abandoned, Ending::Abandoned),
        ];
        for (arms, kind) in kinds {
            let arm = &mut arms[usize::from(is_candidate)];
            arm.total += 1;
            arm.hits += u64::from(ending == kind);
        }
    }
}

/// The interval assumes that feedback arrived throughout, which a few flags cannot show.
pub fn are_too_few(flagged: f64, are_against_candidate: bool) -> bool {
    flagged < FEWEST_FLAGGED || (are_against_candidate && flagged < FEWEST_FLAGGED_IF_WORSE)
}

pub fn all(
    counts: &UnitCounts,
    flags: &[&ActiveFlag],
    failures: Failures,
    dropped_turns: u64,
    margin: f64,
) -> Vec<Hold> {
    let logged = failures.failed[0].total + failures.failed[1].total;
    let dropped = share(dropped_turns, logged.saturating_add(dropped_turns));
    let dropped = dropped.filter(|&share| exceeds(share, DROPPED));
    let holds = [
        (counts.first_flags == 0).then_some(Hold::NoFlags),
        flags_stopped(counts),
        candidate_failed(failures.failed),
        candidate_abandoned(failures.abandoned),
        dropped.map(|share| Hold::TurnsDropped { share }),
        counts.cohorts.iter().find_map(imbalance),
        more_flags(counts, flags, margin).or_else(|| more_flags(counts, &repeats(flags), margin)),
        still_arriving(counts),
    ];
    holds.into_iter().flatten().collect()
}

fn flags_stopped(counts: &UnitCounts) -> Option<Hold> {
    let units_since = counts.since_last_flag;
    let before = counts.count(|arm| arm.counted) - units_since;
    let rate = share(counts.count(|arm| arm.flagged), before)?;
    (rate * units_since as f64 > FLAGS_MISSED).then_some(Hold::FlagsStopped { units_since })
}

/// Holds a split that is too young to show how late flags come. A flag cannot be later than its unit
/// is old, so young units understate the lag. If flags were far slower, each would still fall within
/// the observed lag with the chance `within_lag`. For steady traffic that is 1 − (1 − p)², where p
/// is the lag as a share of the split's age. The hold ends when p is small enough to rule out slower
/// flags, and at most a half.
fn still_arriving(counts: &UnitCounts) -> Option<Hold> {
    let each = SEEMS_PROMPT.powf((counts.first_flags as f64).recip());
    let age_at = |chance: f64| counts.lag as f64 / (1.0 - (1.0 - chance).sqrt());
    let oldest = counts.age as f64;
    let age = (counts.within_lag).map_or(oldest, |chance| age_at(chance).min(oldest));
    let left = age_at(each.min(0.75)) - age;
    (counts.lag > PROMPT && left > 0.0).then_some(Hold::FlagsStillArriving {
        hours_left: left / HOUR as f64,
    })
}

/// A user who leaves has no answer to flag. Users also stop good answers, so the excess must be more
/// than noise.
fn candidate_abandoned([old, new]: [Rate; 2]) -> Option<Hold> {
    let (incumbent, candidate) = (old.share()?, new.share()?);
    let both = share(old.hits + new.hits, old.total + new.total)?;
    let scale = (old.total as f64).recip() + (new.total as f64).recip();
    let error = (both * (1.0 - both) * scale).sqrt();
    let is_more = exceeds(candidate - incumbent, EXTRA_ABANDONED.max(Z * error));
    is_more.then_some(Hold::CandidateAbandoned {
        candidate,
        incumbent,
    })
}

fn candidate_failed([old, new]: [Rate; 2]) -> Option<Hold> {
    let (incumbent, candidate) = (old.share()?, new.share()?);
    let is_often = exceeds(candidate, ALL_FAILURES.min(incumbent + EXTRA_FAILURES));
    is_often.then_some(Hold::CandidateFailed {
        candidate,
        incumbent,
    })
}

fn imbalance(cohort: &Cohort) -> Option<Hold> {
    let [new, old] = [cohort.candidate, cohort.incumbent].map(|arm| arm.counted + arm.waiting);
    let planned = cohort.share;
    let ln_e = ln_e_value(new, old, planned).max(ln_e_value(old, new, 1.0 - planned));
    let seen = share(new, new + old)?;
    (ln_e >= IMBALANCE.ln()).then_some(Hold::Imbalance {
        share: planned,
        seen,
    })
}

/// Every flag but each unit's first. In the total, a chance shortage of first flags can hide these.
fn repeats<'a>(flags: &[&'a ActiveFlag]) -> Vec<&'a ActiveFlag> {
    let mut seen = BTreeSet::new();
    let is_repeat = |flag: &&ActiveFlag| !seen.insert(flag.exposure.unit);
    flags.iter().copied().filter(is_repeat).collect()
}

/// Compares all flags, clustered by unit. The other tests count a unit once, so they miss units that
/// would flag anyway and now flag more. The interval also ignores turns after the first day.
fn more_flags(counts: &UnitCounts, flags: &[&ActiveFlag], margin: f64) -> Option<Hold> {
    let mut excess = 0.0;
    // The largest standard deviation of each unit's part of the excess, if the arms are equal.
    let mut deviations = BTreeMap::<u64, f64>::new();
    let turns = flags.iter().map(|flag| flag.exposure);
    for turn in turns.filter(|turn| !counts.silent_flaggers.contains(&turn.unit)) {
        let variance = turn.share * (1.0 - turn.share);
        excess += (f64::from(u8::from(turn.is_candidate)) - turn.share) / variance;
        *deviations.entry(turn.unit).or_default() += variance.sqrt().recip();
    }
    let error = deviations
        .values()
        .map(|deviation| deviation * deviation)
        .sum::<f64>()
        .sqrt();
    let units = counts.count(|arm| arm.counted + arm.waiting);
    let per_unit = excess / units.max(deviations.len() as u64) as f64;
    (per_unit > margin && excess > Z * error).then_some(Hold::MoreFlags { per_unit })
}
