//! A split's turns and flags, weighed.

use jiff::Timestamp;
use reenact_stats::{Mean, share};

use super::flags::Flags;
use super::holds::{self, Failures};
use super::input::{Circumstances, Ending, Exposure, Feedback, SplitDesign, is_randomising};
use super::left::{self, Pace};
use super::result::{Difference, Hold, Left, SplitEvidence};
use super::sequence;
use super::units::{Census, HOUR, Units, cells};

/// Fewer flagged units than this say too little of the rates to look ahead.
const FLAGGED_TO_LOOK_AHEAD: u64 = 5;

/// Takes a split's turns and feedback, and keeps some 30 bytes a unit and 20 a second with a turn.
#[derive(Clone, Debug)]
pub struct Split {
    design: SplitDesign,
    units: Units,
    flags: Flags,
    failures: Failures,
}

impl Split {
    /// No turns yet.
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
        if !turn.is_randomised() {
            return;
        }
        self.units.add(turn);
        self.failures.add(turn.is_candidate, ending);
    }

    /// Takes feedback in the order that it was given, before or after its turn.
    pub fn add_feedback(&mut self, feedback: Feedback) {
        self.flags.add(feedback);
    }

    /// What the split says as of `now`.
    pub fn evidence(&mut self, now: Timestamp, circumstances: Circumstances) -> SplitEvidence {
        let harm = self.flags.harm(now);
        let flags: Vec<_> = self.flags.standing(now).collect();
        let (margin, wait) = (self.design.margin, self.design.wait.as_secs());
        let census = self.units.census(&flags, wait, now);
        let dropped = circumstances.dropped_turns;
        let mut evidence = SplitEvidence {
            harm,
            incumbent: census.total(|cohort| cohort.incumbent),
            candidate: census.total(|cohort| cohort.candidate),
            silent_units: census.silent,
            difference: difference(&census),
            margin,
            longer_wait_hours: (census.wait > wait).then_some(census.wait as f64 / HOUR as f64),
            holds: holds::all(&census, &flags, self.failures, dropped, margin),
            has_fallen_back: circumstances.has_fallen_back,
            left: None,
        };
        let flagged = census.count(|arm| arm.flagged).min(census.settled_flaggers);
        let would_promote =
            harm.shown_at.is_none() && evidence.is_within_margin() && evidence.holds.is_empty();
        if would_promote && holds::are_too_few(flagged as f64, evidence.leans_against()) {
            evidence.holds.push(Hold::FewFlags { flagged });
        }
        let is_settled = harm.shown_at.is_some()
            || evidence.has_fallen_back
            || (evidence.is_within_margin() && evidence.holds.is_empty());
        if !is_settled {
            evidence.left = self.left(&census, &evidence);
        }
        evidence
    }

    fn left(&self, census: &Census, evidence: &SplitEvidence) -> Option<Left> {
        let (set, new, old) = (self.design.share, evidence.candidate, evidence.incumbent);
        if new.flagged + old.flagged < FLAGGED_TO_LOOK_AHEAD || !is_randomising(set) {
            return None;
        }
        let rates = [
            set * share(new.flagged, new.counted)?,
            (1.0 - set) * share(old.flagged, old.counted)?,
        ];
        let (mut can_promote, mut least_days) = (true, 0.0);
        for hold in &evidence.holds {
            match hold {
                Hold::FlagsStillArriving { hours_left } => least_days = hours_left / 24.0,
                // Plain harm raises this too, well before it is shown.
                Hold::MoreFlags { .. } => can_promote = false,
                Hold::FewFlags { .. } => {}
                _ => return None,
            }
        }
        let (test, seen) = (self.flags.test(), census.cells());
        let shows_harm = |units: f64| test.would_show(units * rates[0], units * rates[1], set);
        let clears = |units: f64| {
            let more = cells(set, units, rates.map(|rate| rate * units));
            let flagged = (new.flagged + old.flagged) as f64 + units * (rates[0] + rates[1]);
            can_promote
                && !holds::are_too_few(flagged, evidence.leans_against())
                && sequence::is_below(&[&seen[..], &more].concat(), evidence.margin)
        };
        let pace = Pace {
            age: census.age,
            recent: census.recent,
            waiting: new.waiting + old.waiting,
            wait: census.wait,
        };
        let mut left = left::estimate(pace, shows_harm, clears)?;
        if !left.ends_in_harm {
            left.days = left.days.map(|days| days.max(least_days));
        }
        Some(left)
    }
}

/// The estimate compares the arms within each share, since rates may drift while shares change.
fn difference(census: &Census) -> Option<Difference> {
    let mut mean = Mean::default();
    for cohort in &census.cohorts {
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
    let cells = census.cells();
    Some(Difference {
        estimate,
        low: sequence::lower_end(&cells).min(estimate),
        high: sequence::upper_end(&cells).max(estimate),
    })
}
