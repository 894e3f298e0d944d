//! A split's units: who began when, under which share, and who flagged.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use reenact_stats::sequence::Bin;

use super::flags::ActiveFlag;
use super::input::{DAY, Exposure};
use super::result::ArmUnits;
use super::silence::TurnsPerSecond;

/// Only a unit's first day counts, since its outcome would otherwise never be final.
const WINDOW: i64 = DAY;
/// Flags that come within this many seconds are prompt.
pub const PROMPT: i64 = 60;
/// Units wait until this share of first flags has come.
const ARRIVED: f64 = 0.95;

/// A unit's first turn, in eight bytes.
#[derive(Clone, Copy, Debug)]
struct Entry {
    second: u32,
    /// An index into `Units::shares`.
    share: u16,
    is_candidate: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Units {
    shares: Vec<f64>,
    entries: BTreeMap<u64, Entry>,
    traffic: TurnsPerSecond,
}

/// The units that began under one share.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cohort {
    pub share: f64,
    pub incumbent: ArmUnits,
    pub candidate: ArmUnits,
}

impl Cohort {
    fn arm(&mut self, is_candidate: bool) -> &mut ArmUnits {
        if is_candidate {
            &mut self.candidate
        } else {
            &mut self.incumbent
        }
    }

    pub fn bins(&self) -> [Bin; 3] {
        let all = self.candidate.counted + self.incumbent.counted;
        let flagged = [self.candidate.flagged, self.incumbent.flagged];
        bins(self.share, all as f64, flagged.map(|count| count as f64))
    }
}

/// Turns units into values whose mean is the difference between the arms, at any share. A flagged
/// unit is weighted by the inverse of its arm's chance. `flagged` has the candidate's count first.
pub fn bins(share: f64, all: f64, flagged: [f64; 2]) -> [Bin; 3] {
    let (least, most) = (-(1.0 - share).recip(), share.recip());
    let unflagged = all - flagged[0] - flagged[1];
    [(most, flagged[0]), (least, flagged[1]), (0.0, unflagged)].map(|(value, count)| Bin {
        value,
        count,
        least,
        most,
    })
}

/// The units at one moment. Times are in seconds.
#[derive(Clone, Debug, Default)]
pub struct UnitCounts {
    pub cohorts: Vec<Cohort>,
    /// The time from a unit's first turn until nearly all first flags have come.
    pub lag: i64,
    /// How many units, counted or waiting, have a first flag.
    pub first_flags: usize,
    /// How old a unit had to be to count.
    pub wait: i64,
    /// The time since the first unit began.
    pub age: i64,
    /// Of all the time that units have had in which to flag, the part that lies within `lag`.
    pub within_lag: Option<f64>,
    /// Units that have flagged a turn which is old enough to count.
    pub settled_flaggers: u64,
    pub recent: u64,
    /// Counted units that began after the last flagged turn that is old enough to count.
    pub since_last_flag: u64,
    /// Units that are left out, since they began while feedback was not coming.
    pub silent: u64,
    /// The silent units that flagged later.
    pub silent_flaggers: BTreeSet<u64>,
}

impl UnitCounts {
    pub fn total(&self, arm: fn(&Cohort) -> ArmUnits) -> ArmUnits {
        let arms = self.cohorts.iter().map(arm);
        arms.fold(ArmUnits::default(), |sum, units| ArmUnits {
            counted: sum.counted + units.counted,
            flagged: sum.flagged + units.flagged,
            waiting: sum.waiting + units.waiting,
        })
    }

    /// Sums a count over both arms.
    pub fn count(&self, of: fn(ArmUnits) -> u64) -> u64 {
        let both = |cohort: &Cohort| of(cohort.incumbent) + of(cohort.candidate);
        self.cohorts.iter().map(both).sum()
    }

    pub fn bins(&self) -> Vec<Bin> {
        self.cohorts.iter().flat_map(Cohort::bins).collect()
    }
}

impl Units {
    /// Takes turns in any order.
    pub fn add(&mut self, turn: Exposure) {
        let known = self.shares.iter().rposition(|&share| share == turn.share);
        let index = u16::try_from(known.unwrap_or(self.shares.len()));
        let (Ok(share), Ok(second)) = (index, u32::try_from(turn.time.as_second())) else {
            return;
        };
        if known.is_none() {
            self.shares.push(turn.share);
        }
        self.traffic.add(second);
        let entry = Entry {
            second,
            share,
            is_candidate: turn.is_candidate,
        };
        let first = self.entries.entry(turn.unit).or_insert(entry);
        if second < first.second {
            *first = entry;
        }
    }

    pub fn counts(&self, flags: &[&ActiveFlag], wait: i64, now: Timestamp) -> UnitCounts {
        let now = now.as_second();
        let flagged = self.flagged(flags);
        let lag = lag_percentile(flagged.iter().map(|(_, lag)| *lag).collect());
        let cohort = |&share| Cohort {
            share,
            ..Cohort::default()
        };
        let mut counts = UnitCounts {
            cohorts: self.shares.iter().map(cohort).collect(),
            lag,
            first_flags: flagged.len(),
            wait: if lag > PROMPT { wait.max(lag) } else { wait },
            ..UnitCounts::default()
        };
        // A younger flag does not end a silence yet, so it must not make earlier units count either.
        let until = now.saturating_sub(counts.wait);
        let turns = flags.iter().map(|flag| flag.exposure);
        let settled: Vec<_> = turns
            .filter(|turn| turn.time.as_second() <= until)
            .collect();
        let flaggers: BTreeSet<_> = settled.iter().map(|turn| turn.unit).collect();
        counts.settled_flaggers = flaggers.len() as u64;
        let silences = self.traffic.silences(&settled, flaggers.len(), until);
        let last_flag = settled.iter().map(|turn| turn.time.as_second()).max();
        let last_flag = last_flag.unwrap_or(i64::MAX);
        let mut ages = Vec::new();
        for entry in self.entries.values() {
            let began = i64::from(entry.second);
            let age = now - began;
            let arm = counts.cohorts[usize::from(entry.share)].arm(entry.is_candidate);
            counts.recent += u64::from(age < DAY);
            counts.age = counts.age.max(age);
            if silences.cover(began) {
                counts.silent += 1;
                continue;
            }
            ages.push(age.max(0));
            if age >= counts.wait {
                arm.counted += 1;
                counts.since_last_flag += u64::from(began > last_flag);
            } else {
                arm.waiting += 1;
            }
        }
        counts.within_lag = part_within(lag, ages);
        if counts.silent > 0 {
            let began = |unit: &u64| self.entries.get(unit).map(|entry| i64::from(entry.second));
            let units = flags.iter().map(|flag| flag.exposure.unit);
            let silent =
                units.filter(|unit| began(unit).is_some_and(|second| silences.cover(second)));
            counts.silent_flaggers = silent.collect();
        }
        for (entry, _) in flagged {
            let arm = counts.cohorts[usize::from(entry.share)].arm(entry.is_candidate);
            let began = i64::from(entry.second);
            arm.flagged += u64::from(now - began >= counts.wait && !silences.cover(began));
        }
        counts
    }

    /// Each unit that flagged in its window, and how long after its first turn that flag came.
    /// A change of share may move a unit, so it closes the window, for both arms alike.
    fn flagged(&self, flags: &[&ActiveFlag]) -> Vec<(Entry, i64)> {
        let in_window = |flag: &&ActiveFlag| {
            let turn = flag.exposure;
            let entry = *self.entries.get(&turn.unit)?;
            let began = i64::from(entry.second);
            let is_inside = turn.time.as_second() - began < WINDOW
                && turn.share == self.shares[usize::from(entry.share)];
            is_inside.then(|| (turn.unit, flag.came.as_second() - began, entry))
        };
        let mut found: Vec<_> = flags.iter().filter_map(in_window).collect();
        found.sort_unstable_by_key(|&(unit, lag, _)| (unit, lag));
        found.dedup_by_key(|(unit, ..)| *unit);
        let lags = found.into_iter().map(|(_, lag, entry)| (entry, lag));
        lags.collect()
    }
}

/// The share of the summed ages that lies within `lag`. Each age is capped at twice the median, the
/// oldest age in steady traffic, so that a few early test calls do not outweigh a young split.
fn part_within(lag: i64, mut ages: Vec<i64>) -> Option<f64> {
    let middle = ages.len().checked_sub(1)?.div_ceil(2);
    let most = (*ages.select_nth_unstable(middle).1 * 2).max(1);
    let sum_up_to = |end: i64| ages.iter().map(|&age| age.min(end) as f64).sum::<f64>();
    let all = sum_up_to(most);
    (all > 0.0).then(|| sum_up_to(lag.clamp(0, most)) / all)
}

fn lag_percentile(mut lags: Vec<i64>) -> i64 {
    let rank = ((lags.len() + 1) as f64 * ARRIVED).ceil() as usize;
    let at = rank.min(lags.len()).checked_sub(1);
    at.map_or(0, |at| *lags.select_nth_unstable(at).1)
}
