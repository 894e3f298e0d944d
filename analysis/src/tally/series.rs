//! One instrument's readings of one arm, an event at a time.

use std::collections::BTreeMap;

use reenact_records::{Score, TrialRow};
use reenact_stats::{Mean, mean};

const OUT_OF_RANGE: &str = "the score is not from 0 to 1";
const ONE_SIDED_NULL: &str = "the scorer gave null where another trial of the event has a score";
const CONTROL_UNSCORED: &str = "its control has no score";

/// An event's conversation and stratum, and whether its logged answer was flagged.
#[derive(Clone, Copy, Debug)]
pub struct Unit {
    /// The index of its conversation's first event.
    pub conversation: u32,
    pub stratum: Option<u32>,
    pub flagged: bool,
}

/// Averages `(event, value)` within each conversation.
pub fn by_conversation(
    units: &[Unit],
    values: impl IntoIterator<Item = (usize, f64)>,
) -> Vec<(usize, f64)> {
    let mut keyed: Vec<(usize, f64)> = values
        .into_iter()
        .map(|(event, value)| (units[event].conversation as usize, value))
        .collect();
    keyed.sort_by_key(|pair| pair.0);
    keyed
        .chunk_by(|a, b| a.0 == b.0)
        .filter_map(|group| Some((group[0].0, mean(group.iter().map(|pair| pair.1))?)))
        .collect()
}

/// A score's value, `None` if there was nothing to measure, or why it is unscored.
pub fn score_value(score: &Score) -> Result<Option<f64>, &str> {
    match score {
        Score::Value(value) if (0.0..=1.0).contains(value) => Ok(Some(*value)),
        Score::Value(_) => Err(OUT_OF_RANGE),
        Score::NotApplicable => Ok(None),
        Score::Unscored(reason) => Err(reason),
    }
}

/// An arm's repeats of one event.
#[derive(Debug, Default)]
pub struct Repeats<'a> {
    scored: Mean,
    /// The sum of the scores' squared distances from their mean.
    squares: f64,
    unscored: Vec<&'a str>,
    not_applicable: u64,
}

impl<'a> Repeats<'a> {
    pub fn of_scores(rows: &[&'a TrialRow], name: &str) -> Self {
        let mut repeats = Self::default();
        for row in rows {
            repeats.add(row.scores.get(name).map_or(Ok(None), score_value));
        }
        repeats
    }

    pub fn add(&mut self, reading: Result<Option<f64>, &'a str>) {
        match reading {
            Ok(None) => self.not_applicable += 1,
            Ok(Some(value)) => {
                let before = self.scored.get().unwrap_or(value);
                self.scored.add(Some(value));
                self.squares += (value - before) * (value - self.scored.get().unwrap_or(value));
            }
            Err(reason) => self.unscored.push(reason),
        }
    }

    pub fn with_inapplicable_at(mut self, value: f64) -> Self {
        for _ in 0..std::mem::take(&mut self.not_applicable) {
            self.add(Ok(Some(value)));
        }
        self
    }

    pub fn with_nulls_unscored(mut self) -> Self {
        for _ in 0..std::mem::take(&mut self.not_applicable) {
            self.add(Err(ONE_SIDED_NULL));
        }
        self
    }

    fn applicable(&self) -> u64 {
        self.scored.count + self.unscored.len() as u64
    }

    /// The mean with the unscored repeats at 0, and at 1.
    fn bounds(&self) -> [f64; 2] {
        match self.applicable() {
            0 => [0.0, 1.0],
            all => {
                [0, self.unscored.len()].map(|ones| (self.scored.sum + ones as f64) / all as f64)
            }
        }
    }
}

/// How scores vary between the repeats of an event, pooled over the events that have several.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scatter {
    pub events: u64,
    /// Those whose scores are not all the same.
    pub differing: u64,
    squares: f64,
    freedom: u64,
}

impl Scatter {
    fn add(&mut self, repeats: &Repeats) {
        if repeats.scored.count < 2 {
            return;
        }
        self.events += 1;
        self.freedom += repeats.scored.count - 1;
        // Equal scores can leave a rounding error.
        if repeats.squares > 1e-18 {
            self.differing += 1;
            self.squares += repeats.squares;
        }
    }

    pub fn variance(&self) -> Option<f64> {
        (self.freedom > 0).then(|| self.squares / self.freedom as f64)
    }
}

/// An event that was scored. Packed, since these are most of a large run's memory.
#[derive(Clone, Copy, Debug)]
#[repr(C, packed(4))]
pub struct Reading {
    event: u32,
    pub value: f64,
    /// The value minus the control's, or minus a fixed level.
    pub difference: f64,
}

impl Reading {
    pub fn event(&self) -> usize {
        self.event as usize
    }
}

/// An event with an unscored trial: the least and the most that it could have read.
#[derive(Clone, Copy, Debug)]
pub struct Gap {
    pub event: usize,
    pub value: [f64; 2],
    pub difference: [f64; 2],
}

/// One instrument's readings of one arm. `readings` and `gaps` are in event order, and an event
/// with only some repeats scored is in both.
#[derive(Clone, Debug, Default)]
pub struct Series {
    pub readings: Vec<Reading>,
    pub gaps: Vec<Gap>,
    pub scatter: Scatter,
    /// The control's, on the same events.
    pub control_scatter: Scatter,
    pub scored: u64,
    pub unscored: BTreeMap<String, u64>,
    pub not_applicable: u64,
    /// Trials with nothing to measure, on events where the control had something.
    pub skipped_by_arm: u64,
    /// Those trials' events, each with its lowest possible difference if they score 0.
    pub skipped_events: Vec<(usize, f64)>,
}

impl Series {
    /// Adds an event that is compared to a fixed level.
    pub fn add_against(&mut self, event: usize, own: &Repeats, level: f64) {
        let mut control = Repeats::default();
        control.add(Ok(Some(level)));
        self.add_pair(event, own, &control);
    }

    /// Adds an event of which only the difference from the control is known.
    pub fn add_difference(&mut self, event: usize, difference: f64) {
        self.scored += 1;
        self.readings.push(Reading {
            event: event as u32,
            value: difference,
            difference,
        });
    }

    /// The same readings, each set against 0 in place of the control's.
    pub fn against_zero(&self) -> Self {
        let mut own = self.clone();
        (own.readings.iter_mut()).for_each(|reading| reading.difference = reading.value);
        (own.gaps.iter_mut()).for_each(|gap| gap.difference = gap.value);
        own
    }

    pub fn add_pair(&mut self, event: usize, own: &Repeats, control: &Repeats) {
        self.not_applicable += own.not_applicable;
        if own.not_applicable > 0 && control.scored.count > 0 {
            let least = own.scored.sum / (own.applicable() + own.not_applicable) as f64;
            self.skipped_by_arm += own.not_applicable;
            self.skipped_events
                .push((event, least - control.bounds()[1]));
        }
        if own.applicable() == 0 || (control.applicable() == 0 && control.not_applicable > 0) {
            self.not_applicable += own.applicable();
            return;
        }
        own.unscored
            .iter()
            .for_each(|reason| self.count_unscored(reason, 1));
        match (own.scored.get(), control.scored.get()) {
            (Some(value), Some(base)) => {
                self.scored += own.scored.count;
                self.scatter.add(own);
                self.control_scatter.add(control);
                self.readings.push(Reading {
                    event: event as u32,
                    value,
                    difference: value - base,
                });
            }
            (Some(_), None) => self.count_unscored(CONTROL_UNSCORED, own.scored.count),
            (None, _) => {}
        }
        let (value, base) = (own.bounds(), control.bounds());
        if value[0] < value[1] || base[0] < base[1] {
            let difference = [value[0] - base[1], value[1] - base[0]];
            self.gaps.push(Gap {
                event,
                value,
                difference,
            });
        }
    }

    fn count_unscored(&mut self, reason: &str, trials: u64) {
        *self.unscored.entry(reason.to_owned()).or_default() += trials;
    }

    /// Each event's difference, with the trials that had nothing to measure at 0 and the unscored
    /// ones at their worst.
    pub fn floor(&self) -> BTreeMap<usize, f64> {
        let mut floor: BTreeMap<_, _> = self.differences().collect();
        floor.extend(self.gaps.iter().map(|gap| (gap.event, gap.difference[0])));
        floor.extend(self.skipped_events.iter().copied());
        floor
    }

    pub fn values(&self) -> impl Iterator<Item = (usize, f64)> {
        self.readings
            .iter()
            .map(|reading| (reading.event(), reading.value))
    }

    pub fn differences(&self) -> impl Iterator<Item = (usize, f64)> {
        let readings = self.readings.iter();
        readings.map(|reading| (reading.event(), reading.difference))
    }

    /// Each event's value, with its unscored trials at 0 (`end` 0) or at 1 (`end` 1).
    pub fn values_at(&self, end: usize) -> impl Iterator<Item = (usize, f64)> {
        let whole = self
            .whole_readings()
            .map(|reading| (reading.event(), reading.value));
        whole.chain(self.gaps.iter().map(move |gap| (gap.event, gap.value[end])))
    }

    /// The index in `readings` of this event, if it was scored.
    pub fn position(&self, event: usize) -> Option<usize> {
        self.readings
            .binary_search_by_key(&event, Reading::event)
            .ok()
    }

    /// The readings of events that have no unscored trial.
    pub fn whole_readings(&self) -> impl Iterator<Item = &Reading> {
        self.readings.iter().filter(|reading| {
            self.gaps
                .binary_search_by_key(&reading.event(), |gap| gap.event)
                .is_err()
        })
    }
}

/// Averages `(event, value)` within conversations, and gives the averages alone.
pub fn averages(units: &[Unit], values: impl Iterator<Item = (usize, f64)>) -> Vec<f64> {
    by_conversation(units, values)
        .into_iter()
        .map(|pair| pair.1)
        .collect()
}

/// The sign as −1, 0 or 1. A difference as small as a rounding error gives 0.
pub fn sign(difference: f64) -> f64 {
    if difference.abs() < 1e-9 {
        0.0
    } else {
        difference.signum()
    }
}
