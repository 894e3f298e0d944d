//! From an instrument's figures and the checks to a finding for each variant.

use reenact_document::{counted, list, percent};
use reenact_records::{ArmDesign, CONTROL, ChangeKind, Source, Study};
use reenact_stats::{ALPHA, Sample, exceeds, holm, share};

use crate::checks::{JUDGE, MISSING, POSITION};
use crate::measure::{Instrument, Measured, averages};
use crate::summary::{Check, Ending, Finding, Metric, Status};
use crate::tally::Tally;

pub const MIXED_JUDGES: &str =
    "the judge's served model changed between the scores compared, so it needs a new baseline";

const UNSCORED: &str = "the unscored trials could overturn it";

/// A variant's figures among those of its instrument's other variants.
pub struct Comparison<'a> {
    measured: &'a Measured,
    /// The unadjusted p of every variant, by arm.
    family: Vec<Option<f64>>,
    arm: usize,
}

impl<'a> Comparison<'a> {
    fn new(tally: &Tally, instrument: &'a Instrument, arm: usize) -> Self {
        let arms = instrument.arms.iter().zip(&tally.study.arms);
        let is_rival = |arm| tally.study.is_variant(arm) && !tally.study.is_combination(arm);
        let family = arms.map(|(m, design)| m.sample.filter(|_| is_rival(design))?.p());
        Self {
            measured: &instrument.arms[arm],
            family: family.collect(),
            arm,
        }
    }

    /// One of a family of contrasts.
    pub fn among(family: &'a [Measured], at: usize) -> Self {
        Self {
            measured: &family[at],
            family: family.iter().map(|m| m.sample?.p()).collect(),
            arm: at,
        }
    }

    /// The adjusted p, had this variant's differences been these.
    pub fn adjusted(&self, sample: Sample) -> Option<f64> {
        let mut family = self.family.clone();
        family[self.arm] = sample.p();
        holm(&family)[self.arm]
    }

    fn direction(&self, sample: Sample) -> Option<Finding> {
        let significant = self.adjusted(sample)? < ALPHA;
        significant.then(|| self.measured.side(sample))
    }

    fn surely(&self, finding: Finding) -> bool {
        self.measured
            .always(|sample| self.direction(sample) == Some(finding))
    }

    /// About how many more events would give a finding, if the mean and spread held.
    fn more_events(&self, sample: Sample, margin: f64) -> Option<u64> {
        let own = sample.p()?;
        let rivals = self
            .family
            .iter()
            .flatten()
            .filter(|p| **p >= own)
            .count()
            .max(1);
        let conversations = sample.settles_at(ALPHA / rivals as f64, margin)? - sample.n;
        more_events(conversations, self.measured.events, sample.n)
    }
}

/// The events in so many more conversations, where `n` conversations hold `events`.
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

    /// For a variant whose trials without claims stand in the way of a finding.
    pub fn silent(trials: u64) -> Self {
        Self::silent_beside(trials, CONTROL)
    }

    fn silent_beside(trials: u64, control: &str) -> Self {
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
        // Attribution draws the conclusions from a combination.
        let is_combination = tally.study.is_combination(design);
        for at in 0..instruments.len() {
            let instrument = &instruments[at];
            let own = Comparison::new(tally, instrument, arm);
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
                    let f1 = instrument.confirming(instruments);
                    let f1 = f1.filter(|_| needs_f1(&tally.study, design, own.measured));
                    let f1 = f1.map(|f1| Comparison::new(tally, f1, arm));
                    let margin = instrument.margin(tally);
                    let swayed = goes_by_position(checks, &design.name, name);
                    let mut decision = weigh(&own, f1.as_ref(), margin, swayed);
                    let answers = tally.study.margin * instrument.caught;
                    decision.within_margin &= own.measured.moves_few_answers(answers);
                    let decision = unless_silent(decision, tally, name, &own, margin);
                    blaming_misses(decision, tally, instrument, own.measured)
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

/// Whether a finding on recall stands only if fact F1 agrees. A comparison's candidate may gain by
/// wordiness, but its loss is of facts that were expected or supported, and stands by itself.
pub fn needs_f1(study: &Study, design: &ArmDesign, recall: &Measured) -> bool {
    match study.comparison {
        Some(_) => recall.sample.is_some_and(|sample| sample.mean > 0.0),
        None => design.changes_any(&ChangeKind::RESTYLING),
    }
}

/// Says so where only the errors that a judge misses keep a variant from `equivalent`.
fn blaming_misses(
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

/// Why a judge that catches this share of small errors has not shown equivalence.
pub fn misses(caught: f64) -> String {
    match caught > 0.0 {
        true => format!(
            "the judge caught {} of the small errors planted to test it, so it may miss a harm \
             past the margin",
            percent(caught)
        ),
        false => {
            "the judge is not shown to catch any small error, so it cannot rule out harm".into()
        }
    }
}

/// A support judge cannot score an answer with no claims, so giving up would otherwise cost nothing.
fn unless_silent(
    decision: Decision,
    tally: &Tally,
    judge: &str,
    own: &Comparison,
    margin: f64,
) -> Decision {
    let Some(series) = tally.silences(own.arm, judge) else {
        return decision;
    };
    let floor = Sample::of(&averages(&tally.units, series.floor().into_iter()), 1.0);
    let inside = floor.is_some_and(|floor| floor.is_inside(margin));
    let stands = match decision.finding {
        Some(Finding::Equivalent) => inside,
        Some(Finding::Better) => floor.and_then(|floor| own.direction(floor)) == decision.finding,
        Some(Finding::Worse) => true,
        // More events would bring more such trials, so no number of them is promised.
        _ => inside,
    };
    if !stands {
        return Decision::silent_beside(series.forfeited, tally.study.control());
    }
    Decision {
        within_margin: decision.within_margin && inside,
        ..decision
    }
}

/// As [`withheld`]. Grades and changes have no `missing` check where another instrument's tells
/// of the same trials, so they follow that one.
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

/// Why this arm's figures on this instrument are not a result, if they are not.
pub fn withheld(checks: &[Check], arm: &str, instrument: &str, ending: &Ending) -> Option<String> {
    // A failed pilot ends the run, so its scope is everything.
    let failed = checks.iter().filter(|check| {
        check.status == Status::Fail && (*ending == Ending::Pilot || check.covers(arm, instrument))
    });
    let mut names: Vec<&str> = failed.map(|check| check.name.as_str()).collect();
    names.dedup();
    let noun = if names.len() == 1 { "check" } else { "checks" };
    (!names.is_empty()).then(|| format!("the {} {noun} failed", list(&names)))
}

/// Whether this arm's scores and the control's come from different identities of the judge.
pub fn has_mixed_judges(checks: &[Check], arm: &str, judge: &str) -> bool {
    let of_an_arm = |check: &Check| check.name == JUDGE && check.arm.is_some();
    checks
        .iter()
        .any(|check| of_an_arm(check) && check.covers(arm, judge))
}

pub fn goes_by_position(checks: &[Check], arm: &str, judge: &str) -> bool {
    position_warning(checks, arm, judge).is_some()
}

/// The check that says that this judge goes by position in this arm, if one does.
pub fn position_warning<'a>(checks: &'a [Check], arm: &str, judge: &str) -> Option<&'a Check> {
    let warned = |check: &Check| check.name == POSITION && check.status != Status::Pass;
    (checks.iter()).find(|check| warned(check) && check.covers(arm, judge))
}

pub fn weigh(own: &Comparison, f1: Option<&Comparison>, margin: f64, swayed: bool) -> Decision {
    let Some(sample) = own.measured.sample else {
        return Decision::inconclusive("no event could be scored");
    };
    let inside = own.measured.always(|sample| sample.is_inside(margin));
    if let Some(finding) = own.direction(sample) {
        return if !own.surely(finding) {
            Decision::inconclusive(UNSCORED)
        } else if let Some(f1) = f1.filter(|f1| !f1.surely(finding)) {
            Decision::inconclusive(unconfirmed(f1.measured, finding))
        } else {
            Decision {
                finding: Some(finding),
                within_margin: inside,
                ..Decision::default()
            }
        };
    }
    match (sample.is_inside(margin), swayed) {
        (true, true) => Decision::inconclusive("the judge's verdicts depend on the answers' order"),
        (true, false) if inside => Decision {
            finding: Some(Finding::Equivalent),
            ..Decision::default()
        },
        (true, false) => Decision::inconclusive(UNSCORED),
        // More events cannot make a swayed judge's 0.5 mean equivalence.
        (false, _) => too_few(
            own.more_events(sample, if swayed { 0.0 } else { margin }),
            sample,
        ),
    }
}

/// Why fact F1, with these figures, does not confirm a finding on recall.
fn unconfirmed(f1: &Measured, finding: Finding) -> String {
    let amount = if finding == Finding::Worse {
        "fewer"
    } else {
        "more"
    };
    let why = match f1
        .sample
        .filter(|&own| own.mean != 0.0 && f1.side(own) == finding)
    {
        None => "fact F1 does not agree, so this may be a different level of detail",
        Some(_) if f1.always(|sample| f1.side(sample) == finding) => {
            "the same change in fact F1, which must confirm it, could still be chance"
        }
        Some(_) => "the unscored trials could overturn the same change in fact F1",
    };
    format!("it states {amount} of the reference's facts, but {why}")
}

fn too_few(more_events: Option<u64>, sample: Sample) -> Decision {
    let reason = match more_events {
        Some(events) => format!("about {} would settle it", counted(events, "more event")),
        None if sample.n < 2 => "one conversation gives no interval".to_owned(),
        None => "more events alone would not settle it".to_owned(),
    };
    Decision {
        more_events,
        ..Decision::inconclusive(reason)
    }
}
