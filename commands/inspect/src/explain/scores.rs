//! Chooses the paired scores of a variant as its verdict does, and reads them event by event.

use std::collections::BTreeMap;

use reenact_analysis::{Arm, Finding, Summary, Tally};
use reenact_records::{Basis, GradePair, InstrumentSpec, Measures, Source};
use reenact_stats::mean;

use super::result::Measure;

/// A smaller difference is a rounding error.
const ROUNDING: f64 = 1e-9;

/// One variant's differences from the control.
#[derive(Clone)]
pub struct PairedScores {
    pub measure: Measure,
    /// The furthest that a difference can be from 0.
    pub range: f64,
    /// The scored events, by their places in the run.
    pub events: BTreeMap<usize, EventScore>,
}

#[derive(Clone)]
pub struct EventScore {
    /// The variant's score less the control's. A loss is negative.
    pub difference: f64,
    /// How far it fell, for ranking.
    pub loss: f64,
    /// The answers that were compared, and those that broke or were mended.
    pub compared: u64,
    pub broke: u64,
    pub mended: u64,
    /// By grades, the pair of each repeat in order.
    pub grades: Vec<Option<GradePair>>,
}

/// The scores that tell which answers broke, and those on which groups are searched.
pub struct Chosen {
    pub counted: PairedScores,
    pub searched: PairedScores,
}

/// Answers break by their grades, or else by the first instrument of correctness, as the summary
/// counts them. Groups are searched on the same score, unless only another one found the harm.
pub fn choose(tally: &Tally, summary: &Summary, at: usize) -> Option<Chosen> {
    let arm = summary.arms.get(at)?;
    let read = |spec| by_instrument(tally, at, spec);
    let counted = by_grades(tally, at).or_else(|| {
        let usable = summary.instruments.iter().filter_map(|spec| {
            let scores = read(spec)?;
            let total: f64 = scores.events.values().map(|event| event.difference).sum();
            Some((priority(summary, arm, spec)?, total, scores))
        });
        // Of two equal instruments of likeness, the one that lost more has more to show.
        let lost = |scores: &PairedScores, total: f64| match scores.measure.basis {
            Basis::Correctness => 0.0,
            _ => total,
        };
        let best = usable.min_by(|a, b| {
            a.0.cmp(&b.0)
                .then(lost(&a.2, a.1).total_cmp(&lost(&b.2, b.1)))
        });
        best.map(|(_, _, scores)| scores)
    })?;
    let spec_of = |name: &String| summary.instruments.iter().find(|spec| spec.name == *name);
    let is_harm = |spec: &&InstrumentSpec| {
        let effect = arm.metrics.get(&spec.name).and_then(|metric| metric.effect);
        arm.verdict.is_some_and(|verdict| verdict.shows_harm())
            && effect.is_some_and(|effect| spec.direction.gain(effect) < 0.0)
    };
    let harmed = Vec::from_iter(arm.decided_by.iter().filter_map(spec_of).filter(is_harm));
    let is_counted = |spec: &&InstrumentSpec| match &counted.measure.instrument {
        Some(name) => spec.name == *name,
        None => spec.is_grade(),
    };
    let other = harmed.first().filter(|_| !harmed.iter().any(is_counted));
    Some(Chosen {
        searched: other
            .and_then(|spec| read(spec))
            .unwrap_or_else(|| counted.clone()),
        counted,
    })
}

/// A sort key that puts the best instrument first, or `None` for one that no verdict rests on.
fn priority(summary: &Summary, arm: &Arm, spec: &InstrumentSpec) -> Option<[bool; 4]> {
    let metric = arm.metrics.get(&spec.name);
    let has_decided = arm.decided_by.contains(&spec.name)
        || metric.is_some_and(|metric| metric.finding == Some(Finding::Worse));
    // A valid answer may still be wrong, so validity would hide the losses that others can show.
    if spec.source == Source::Validity && !has_decided {
        return None;
    }
    let is_correctness = spec.measures == Measures::Correctness && spec.gives_finding;
    // Any change of wording may move this one, so it says least about what was lost.
    let is_any_change = spec.source == Source::Substance;
    let is_withheld =
        summary.withholds(arm, &spec.name) || metric.is_some_and(|metric| metric.is_withheld());
    (spec.gives_finding || has_decided || is_any_change).then_some([
        is_withheld,
        !is_correctness,
        !is_correctness && !has_decided,
        is_any_change,
    ])
}

/// How far a grade fell, where 1 is from correct to wrong.
pub fn fall(pair: GradePair) -> Option<f64> {
    Some((f64::from(pair.other.rank()?) - f64::from(pair.own.rank()?)) / 2.0)
}

/// An event's difference is the share of its answers that were mended, less the share that broke.
fn by_grades(tally: &Tally, arm: usize) -> Option<PairedScores> {
    let score = |(event, grades): (usize, Vec<Option<GradePair>>)| {
        let orders = || grades.iter().flatten().filter_map(|pair| pair.order());
        let score = EventScore {
            difference: mean(orders().map(|order| f64::from(order as i8)))?,
            loss: mean(grades.iter().flatten().copied().filter_map(fall))?,
            compared: orders().count() as u64,
            broke: orders().filter(|order| order.is_lt()).count() as u64,
            mended: orders().filter(|order| order.is_gt()).count() as u64,
            grades,
        };
        Some((event, score))
    };
    let events = BTreeMap::from_iter(tally.grade_pairs(arm).into_iter().filter_map(score));
    (!events.is_empty()).then_some(PairedScores {
        measure: Measure {
            instrument: None,
            basis: Basis::Correctness,
        },
        range: 1.0,
        events,
    })
}

fn by_instrument(tally: &Tally, arm: usize, spec: &InstrumentSpec) -> Option<PairedScores> {
    let score = |(event, difference)| {
        let difference = spec.direction.gain(difference);
        let score = EventScore {
            difference,
            loss: -difference / spec.range(),
            compared: 1,
            broke: u64::from(difference <= -ROUNDING),
            mended: u64::from(difference >= ROUNDING),
            grades: Vec::new(),
        };
        (event, score)
    };
    let events = BTreeMap::from_iter(tally.readings(arm, spec)?.differences().map(score));
    (!events.is_empty()).then(|| PairedScores {
        measure: Measure {
            instrument: Some(spec.name.clone()),
            basis: match spec.measures {
                Measures::Likeness => Basis::Likeness,
                _ => Basis::Correctness,
            },
        },
        range: spec.range(),
        events,
    })
}
