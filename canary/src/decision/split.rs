//! Turns a split's turns and flags into evidence.

use jiff::Timestamp;
use reenact_stats::{ALPHA, Mean, sequence, share};

use super::flags::Flags;
use super::forecast::{self, Pace};
use super::holds::{self, Failures};
use super::input::{Circumstances, Ending, Exposure, Feedback, HOUR, SplitDesign, is_randomising};
use super::result::{Difference, Forecast, Hold, SplitEvidence};
use super::units::{UnitCounts, Units, bins};

/// A forecast needs at least this many flagged units.
const FLAGGED_TO_LOOK_AHEAD: u64 = 5;

/// Collects a split's turns and feedback. It keeps about 30 bytes for each unit, and 20 for each
/// second that has a turn.
#[derive(Clone, Debug)]
pub struct Split {
    design: SplitDesign,
    units: Units,
    flags: Flags,
    failures: Failures,
}

impl Split {
    pub fn new(design: SplitDesign) -> Self {
        Self {
            design,
            units: Units::default(),
            flags: Flags::new(&design),
            failures: Failures::default(),
        }
    }

    /// Takes turns in any order.
    pub fn add_turn(&mut self, turn: Exposure, ending: Ending) {
        if !is_randomising(turn.share) {
            return;
        }
        self.units.add(turn);
        self.failures.add(turn.is_candidate, ending);
    }

    /// Takes feedback in the order that it was given, before or after its turn.
    pub fn add_feedback(&mut self, feedback: Feedback) {
        self.flags.add(feedback);
    }

    pub fn evidence(&mut self, now: Timestamp, circumstances: Circumstances) -> SplitEvidence {
        let harm = self.flags.harm(now);
        let flags: Vec<_> = self.flags.active(now).collect();
        let (margin, wait) = (self.design.margin, self.design.wait.as_secs());
        let counts = self.units.counts(&flags, wait, now);
        let dropped = circumstances.dropped_turns;
        let mut evidence = SplitEvidence {
            harm,
            incumbent: counts.total(|cohort| cohort.incumbent),
            candidate: counts.total(|cohort| cohort.candidate),
            silent_units: counts.silent,
            difference: difference(&counts),
            margin,
            longer_wait_hours: (counts.wait > wait).then_some(counts.wait as f64 / HOUR as f64),
            holds: holds::all(&counts, &flags, self.failures, dropped, margin),
            has_fallen_back: circumstances.has_fallen_back,
            forecast: None,
        };
        let flagged = counts.count(|arm| arm.flagged).min(counts.settled_flaggers);
        let would_promote =
            harm.shown_at.is_none() && evidence.is_within_margin() && evidence.holds.is_empty();
        if would_promote && holds::are_too_few(flagged as f64, evidence.leans_against()) {
            evidence.holds.push(Hold::FewFlags { flagged });
        }
        let is_settled = harm.shown_at.is_some()
            || evidence.has_fallen_back
            || (evidence.is_within_margin() && evidence.holds.is_empty());
        if !is_settled {
            evidence.forecast = self.forecast(&counts, &evidence);
        }
        evidence
    }

    fn forecast(&self, counts: &UnitCounts, evidence: &SplitEvidence) -> Option<Forecast> {
        let (planned, new, old) = (self.design.share, evidence.candidate, evidence.incumbent);
        if new.flagged + old.flagged < FLAGGED_TO_LOOK_AHEAD || !is_randomising(planned) {
            return None;
        }
        let rates = [
            planned * share(new.flagged, new.counted)?,
            (1.0 - planned) * share(old.flagged, old.counted)?,
        ];
        let (mut can_promote, mut least_days) = (true, 0.0);
        for hold in &evidence.holds {
            match hold {
                Hold::FlagsStillArriving { hours_left } => least_days = hours_left / 24.0,
                // Real harm raises this hold well before it is shown, so harm is still forecast.
                Hold::MoreFlags { .. } => can_promote = false,
                Hold::FewFlags { .. } => {}
                _ => return None,
            }
        }
        let (test, seen) = (self.flags.test(), counts.bins());
        let shows_harm = |units: f64| test.would_show(units * rates[0], units * rates[1], planned);
        let clears = |units: f64| {
            let more = bins(planned, units, rates.map(|rate| rate * units));
            let flagged = (new.flagged + old.flagged) as f64 + units * (rates[0] + rates[1]);
            can_promote
                && !holds::are_too_few(flagged, evidence.leans_against())
                && sequence::is_below(&[&seen[..], &more].concat(), evidence.margin, ALPHA)
        };
        let pace = Pace {
            age: counts.age,
            recent: counts.recent,
            waiting: new.waiting + old.waiting,
            wait: counts.wait,
        };
        let mut forecast = forecast::estimate(pace, shows_harm, clears)?;
        if !forecast.ends_in_harm {
            forecast.days = forecast.days.map(|days| days.max(least_days));
        }
        Some(forecast)
    }
}

/// The estimate compares the arms within each share, since rates may drift while shares change.
fn difference(counts: &UnitCounts) -> Option<Difference> {
    let mut mean = Mean::default();
    for cohort in &counts.cohorts {
        let (new, old) = (cohort.candidate, cohort.incumbent);
        let rates = share(new.flagged, new.counted).zip(share(old.flagged, old.counted));
        if let Some((higher, lower)) = rates {
            // The smaller arm sets the precision.
            let weight = new.counted.min(old.counted);
            mean.sum += weight as f64 * (higher - lower);
            mean.count += weight;
        }
    }
    let estimate = mean.get()?;
    let bins = counts.bins();
    Some(Difference {
        estimate,
        low: sequence::lower_end(&bins, ALPHA).min(estimate),
        high: sequence::upper_end(&bins, ALPHA).max(estimate),
    })
}
