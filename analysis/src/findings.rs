//! Decides each variant's finding from an instrument's figures and the checks.

use reenact_document::counted;
use reenact_records::Source;
use reenact_stats::{ALPHA, Sample, exceeds, holm, share};

use crate::measure::{Instrument, Measured};
use crate::summary::{
    Check, Ending, Finding, MISSING, MIXED_JUDGES, Metric, Status, goes_by_position,
    has_mixed_judges, withheld,
};
use crate::tally::Tally;
use crate::tally::series::averages;
use crate::words::{events_needed, misses};

/// The level that some p on an instrument must reach in a crossed run, which tests three families.
pub const CROSSED_ALPHA: f64 = ALPHA / 3.0;

const UNSCORED: &str = "the unscored trials could overturn it";

/// One variant's figures, with the other tests that its p is adjusted for.
pub struct AdjustedTest<'a> {
    measured: &'a Measured,
    /// The unadjusted p of every variant, by arm.
    family: Vec<Option<f64>>,
    arm: usize,
}

impl<'a> AdjustedTest<'a> {
    fn new(tally: &Tally, instrument: &'a Instrument, arm: usize) -> Self {
        let arms = instrument.arms.iter().zip(&tally.study.arms);
        let is_in_family = |arm| tally.study.is_variant(arm) && !tally.study.is_combination(arm);
        let family = arms.map(|(own, design)| own.sample.filter(|_| is_in_family(design))?.p());
        Self {
            measured: &instrument.arms[arm],
            family: family.collect(),
            arm,
        }
    }

    /// The test at index `at` of `family`.
    pub fn among(family: &'a [Measured], at: usize) -> Self {
        Self {
            measured: &family[at],
            family: family.iter().map(|own| own.sample?.p()).collect(),
            arm: at,
        }
    }

    /// The adjusted p that this variant would have with this sample.
    pub fn adjusted(&self, sample: Sample) -> Option<f64> {
        let mut family = self.family.clone();
        family[self.arm] = sample.p();
        holm(&family)[self.arm]
    }

    fn direction(&self, sample: Sample) -> Option<Finding> {
        let significant = self.adjusted(sample)? < ALPHA;
        significant.then(|| self.measured.side(sample))
    }

    fn holds_at_extremes(&self, finding: Finding) -> bool {
        self.measured
            .always(|sample| self.direction(sample) == Some(finding))
    }

    /// About how many more events would give a finding, if the mean and spread held.
    fn more_events(&self, sample: Sample, margin: f64) -> Option<u64> {
        let own = sample.p()?;
        let family = self.family.iter().flatten();
        let tests = family.filter(|p| **p >= own).count().max(1);
        let conversations = sample.settles_at(ALPHA / tests as f64, margin)? - sample.n;
        more_events(conversations, self.measured.events, sample.n)
    }
}

/// Converts conversations to events, given that `n` conversations hold `events`.
pub fn more_events(conversations: u64, events: u64, n: u64) -> Option<u64> {
    let events = conversations.checked_mul(events)?.div_ceil(n);
    // It is a rough guide, so two figures are enough.
    Some(events.next_multiple_of(10_u64.pow(events.checked_ilog10()?.saturating_sub(1))))
}

#[derive(Default)]
pub struct Decision {
    pub finding: Option<Finding>,
    pub within_margin: bool,
    pub reason: Option<String>,
    pub more_events: Option<u64>,
}

impl Decision {
    pub fn because(finding: Finding, reason: impl Into<String>) -> Self {
        Self {
            finding: Some(finding),
            reason: Some(reason.into()),
            ..Self::default()
        }
    }

    /// For a variant that made no claims in some trials, which a support judge cannot score.
    pub fn claimless(trials: u64, control: &str) -> Self {
        let trials = counted(trials, "trial");
        Self::inconclusive(format!(
            "it made no claims in {trials} where the {control} made some"
        ))
    }

    fn inconclusive(reason: impl Into<String>) -> Self {
        Self::because(Finding::Inconclusive, reason)
    }
}

/// Sets each variant's p and finding on every instrument.
pub fn decide(tally: &Tally, instruments: &mut [Instrument], checks: &[Check], ending: &Ending) {
    let variants = tally
        .study
        .arms
        .iter()
        .enumerate()
        .filter(|(_, arm)| tally.study.is_variant(arm));
    for (arm, design) in variants {
        // A combination's findings come from attribution instead.
        let is_combination = tally.study.is_combination(design);
        for at in 0..instruments.len() {
            let instrument = &instruments[at];
            let own = AdjustedTest::new(tally, instrument, arm);
            let p = own.measured.sample.and_then(|sample| own.adjusted(sample));
            let not_run = *ending != Ending::Complete && tally.arms[arm].totals.trials() == 0;
            let name = instrument.name();
            let decision = match withheld_in(tally, checks, instrument, arm, ending) {
                _ if !instrument.spec.gives_finding => Decision::default(),
                Some(reason) => Decision::because(Finding::Withheld, reason),
                None if not_run || is_combination => Decision::default(),
                None if has_mixed_judges(checks, &design.name, name) => {
                    Decision::inconclusive(MIXED_JUDGES)
                }
                None => {
                    let confirmer =
                        instrument.confirmer(instruments, &tally.study, arm, own.measured);
                    let confirmer =
                        confirmer.map(|at| AdjustedTest::new(tally, &instruments[at], arm));
                    let margin = instrument.margin(tally);
                    let position_biased = goes_by_position(checks, &design.name, name);
                    let mut decision = weigh(&own, confirmer.as_ref(), margin, position_biased);
                    let answers = tally.study.margin * instrument.caught;
                    decision.within_margin &= own.measured.moves_few_answers(answers);
                    let decision = allow_for_claimless(decision, tally, name, &own, margin);
                    explain_missed_errors(decision, tally, instrument, own.measured)
                }
            };
            let is_effect = !is_combination && instrument.spec.source != Source::LoggedJudge;
            let metric = &mut instruments[at].arms[arm].metric;
            metric.p = p.filter(|_| is_effect);
            metric.finding = decision.finding;
            metric.within_margin = decision.within_margin;
            metric.reason = decision.reason;
            metric.more_events = decision.more_events;
        }
    }
}

/// Gives the judge's missed errors as the reason, if only they keep a variant from `equivalent`.
fn explain_missed_errors(
    mut decision: Decision,
    tally: &Tally,
    instrument: &Instrument,
    measured: &Measured,
) -> Decision {
    let full_margin = tally.study.margin * instrument.spec.range();
    if decision.finding == Some(Finding::Inconclusive)
        && measured.always(|sample| sample.is_inside(full_margin))
        && !measured.always(|sample| sample.is_inside(instrument.margin(tally)))
    {
        decision.reason = Some(misses(instrument.caught));
    }
    decision
}

/// Keeps a finding only if it holds with the answers that make no claims scored 0. A support judge
/// cannot score those, so a variant could otherwise gain by giving up.
fn allow_for_claimless(
    decision: Decision,
    tally: &Tally,
    judge: &str,
    own: &AdjustedTest,
    margin: f64,
) -> Decision {
    let Some(series) = tally.claimless_series(own.arm, judge) else {
        return decision;
    };
    let floor = Sample::of(&averages(&tally.units, series.floor().into_iter()), 1.0);
    let inside = floor.is_some_and(|floor| floor.is_inside(margin));
    let stands = match decision.finding {
        Some(Finding::Equivalent) => inside,
        Some(Finding::Better) => floor.and_then(|floor| own.direction(floor)) == decision.finding,
        Some(Finding::Worse) => true,
        // More events would bring more answers with no claims, so none are suggested.
        _ => inside,
    };
    if !stands {
        return Decision::claimless(series.skipped_by_arm, tally.study.control());
    }
    Decision {
        within_margin: decision.within_margin && inside,
        ..decision
    }
}

/// Like [`withheld`]. Grades and changes of answer may have no `missing` check of their own, so
/// they are also withheld when another instrument's check fails on the same trials.
pub fn withheld_in(
    tally: &Tally,
    checks: &[Check],
    instrument: &Instrument,
    arm: usize,
    ending: &Ending,
) -> Option<String> {
    let name = &tally.study.arms[arm].name;
    let Metric {
        scored, unscored, ..
    } = instrument.arms[arm].metric;
    let is_lacking = matches!(instrument.spec.source, Source::Grades | Source::Substance)
        && share(unscored, scored + unscored)
            .is_some_and(|share| exceeds(share, tally.study.thresholds.missing_fail))
        && checks.iter().any(|check| {
            (check.name.as_str(), check.status) == (MISSING, Status::Fail)
                && check.arm.as_ref() == Some(name)
        });
    withheld(checks, name, instrument.spec.checked_as(), ending)
        .or_else(|| is_lacking.then(|| format!("the {MISSING} check failed")))
}

pub fn weigh(
    own: &AdjustedTest,
    confirmer: Option<&AdjustedTest>,
    margin: f64,
    position_biased: bool,
) -> Decision {
    let Some(sample) = own.measured.sample else {
        return Decision::inconclusive("no event could be scored");
    };
    let inside = own.measured.always(|sample| sample.is_inside(margin));
    if let Some(finding) = own.direction(sample) {
        return if !own.holds_at_extremes(finding) {
            Decision::inconclusive(UNSCORED)
        } else if let Some(confirmer) =
            confirmer.filter(|confirmer| !confirmer.holds_at_extremes(finding))
        {
            Decision::inconclusive(unconfirmed(confirmer.measured, finding))
        } else {
            Decision {
                finding: Some(finding),
                within_margin: inside,
                ..Decision::default()
            }
        };
    }
    match (sample.is_inside(margin), position_biased) {
        (true, true) => Decision::inconclusive("the judge's verdicts depend on the answers' order"),
        (true, false) if inside => Decision {
            finding: Some(Finding::Equivalent),
            ..Decision::default()
        },
        (true, false) => Decision::inconclusive(UNSCORED),
        // No number of events lets a judge that goes by position show equivalence.
        (false, _) => too_few(
            own.more_events(sample, if position_biased { 0.0 } else { margin }),
            sample,
        ),
    }
}

/// Why fact F1, with these figures, does not confirm a finding on recall.
fn unconfirmed(confirmer: &Measured, finding: Finding) -> String {
    let amount = if finding == Finding::Worse {
        "fewer"
    } else {
        "more"
    };
    let why = match confirmer
        .sample
        .filter(|&own| own.mean != 0.0 && confirmer.side(own) == finding)
    {
        None => "fact F1 does not agree, so this may be a different level of detail",
        Some(_) if confirmer.always(|sample| confirmer.side(sample) == finding) => {
            "the same change in fact F1, which must confirm it, could still be chance"
        }
        Some(_) => "the unscored trials could overturn the same change in fact F1",
    };
    format!("it states {amount} of the reference's facts, but {why}")
}

fn too_few(more_events: Option<u64>, sample: Sample) -> Decision {
    let reason = match more_events {
        None if sample.n < 2 => "one conversation gives no interval".to_owned(),
        events => events_needed(events),
    };
    Decision {
        more_events,
        ..Decision::inconclusive(reason)
    }
}
