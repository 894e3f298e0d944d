//! Splits a change among variants that were run in every combination.
//!
//! `contrast` has the weights and `grid` applies them to each event. The findings follow a
//! variant's rules, and then pass the `gate`.
//! `logged` sets the result beside the log, and `words` and `layout` present it.

mod contrast;
pub(crate) mod gate;
mod grid;
pub(crate) mod logged;
pub(crate) mod result;
pub(crate) mod words;

use std::collections::BTreeMap;

use reenact_records::{AttributionDesign, ChangeKind, InstrumentSpec};

use self::contrast::Term;
use self::result::{Attribution, Contrast, FactorEffect, Interaction};
use crate::findings::{self, Comparison, Decision, MIXED_JUDGES};
use crate::measure::{self, Instrument, Measured};
use crate::summary::{Check, Ending, Finding, Status};
use crate::tally::Tally;

/// The attribution on each instrument that gives findings, if the study crosses variants.
pub fn attribute(
    tally: &Tally,
    instruments: &[Instrument],
    checks: &[Check],
    ending: &Ending,
) -> Option<BTreeMap<String, Attribution>> {
    let design = tally.study.attribution.as_ref()?;
    let place = |cell: &String| tally.study.arms.iter().position(|arm| arm.name == *cell);
    let factors = design.factors.len();
    if !(2..=AttributionDesign::MOST_FACTORS).contains(&factors) {
        return None;
    }
    let crossing = Crossing {
        tally,
        factors: &design.factors,
        arms: design.cells().iter().map(place).collect::<Option<_>>()?,
        checks,
        ending,
    };
    let deciding = instruments.iter().filter(|it| it.spec.gives_finding);
    let split = deciding.map(|it| {
        (
            it.spec.name.clone(),
            crossing.split(it, it.confirming(instruments)),
        )
    });
    Some(split.collect())
}

struct Crossing<'a> {
    tally: &'a Tally,
    factors: &'a [String],
    /// Each cell's place among the study's arms.
    arms: Vec<usize>,
    checks: &'a [Check],
    ending: &'a Ending,
}

impl Crossing<'_> {
    fn split(&self, instrument: &Instrument, f1: Option<&Instrument>) -> Attribution {
        let (n, mut total) = self.family(instrument, f1, &[Term::Total]);
        let total = total.pop().unwrap_or_default();
        let whole = total.effect.filter(|_| total.direction().is_some());
        let terms = Term::parts(self.factors.len());
        let (mut factors, mut interactions) = (Vec::new(), Vec::new());
        for (term, contrast) in terms.iter().zip(self.family(instrument, f1, &terms).1) {
            match *term {
                Term::Factor(factor) => factors.push(FactorEffect {
                    name: self.factors[factor].clone(),
                    share: contrast.effect.zip(whole).map(|(own, all)| own / all),
                    contrast,
                }),
                Term::Pair(a, b) => interactions.push(Interaction {
                    names: [a, b].map(|factor| self.factors[factor].clone()),
                    contrast,
                }),
                Term::Total => {}
            }
        }
        Attribution {
            n,
            total,
            factors,
            interactions,
        }
    }

    /// The count of conversations, and these terms' contrasts with p adjusted across them.
    fn family(
        &self,
        instrument: &Instrument,
        f1: Option<&Instrument>,
        terms: &[Term],
    ) -> (u64, Vec<Contrast>) {
        let study = &self.tally.study;
        let measure = |instrument| grid::measure(self.tally, instrument, &self.arms, terms);
        let (measured, f1) = (measure(instrument), f1.map(measure));
        let margin = instrument.margin(self.tally);
        let withheld = self.withheld(instrument);
        let swayed = (self.cells(instrument))
            .any(|cell| findings::goes_by_position(self.checks, cell, instrument.name()));
        let mixed = (self.cells(instrument))
            .any(|cell| findings::has_mixed_judges(self.checks, cell, instrument.name()));
        let silent: u64 = (self.arms.iter())
            .filter_map(|&arm| Some(self.tally.silences(arm, instrument.name())?.forfeited))
            .sum();
        let contrasts = terms.iter().enumerate().map(|(at, term)| {
            let own = Comparison::among(&measured, at);
            let arm = &study.arms[self.arms[term.cell(self.factors.len())]];
            let f1 = f1
                .as_ref()
                .filter(|_| arm.changes_any(&ChangeKind::RESTYLING));
            let f1 = f1.map(|f1| Comparison::among(f1, at));
            let decision = match &withheld {
                Some(reason) => Decision::because(Finding::Withheld, reason),
                None if self.is_waiting() => Decision::default(),
                None if mixed => Decision::because(Finding::Inconclusive, MIXED_JUDGES),
                None => findings::weigh(&own, f1.as_ref(), margin, swayed),
            };
            let decision = match decision.finding {
                Some(Finding::Equivalent | Finding::Better) if silent > 0 => {
                    Decision::silent(silent)
                }
                _ => decision,
            };
            let p = measured[at].sample.and_then(|sample| own.adjusted(sample));
            contrast(&measured[at], p, decision)
        });
        let sample = measured.first().and_then(|first| first.sample);
        (sample.map_or(0, |sample| sample.n), contrasts.collect())
    }

    /// The arms whose scores are used. The control's judge score is against the log, and is not.
    fn cells(&self, instrument: &Instrument) -> impl Iterator<Item = &str> {
        let unused = usize::from(instrument.judge.is_some());
        let arms = self.arms.iter().skip(unused);
        arms.map(|&arm| self.tally.study.arms[arm].name.as_str())
    }

    fn withheld(&self, instrument: &Instrument) -> Option<String> {
        self.cells(instrument).find_map(|cell| {
            let reason = findings::withheld(self.checks, cell, instrument.name(), self.ending)?;
            let is_own = |it: &Check| it.status == Status::Fail && it.arm.as_deref() == Some(cell);
            Some(match self.checks.iter().any(is_own) {
                true => format!("{reason} in {cell}"),
                false => reason,
            })
        })
    }

    /// Whether the run stopped before some cell had a trial.
    fn is_waiting(&self) -> bool {
        let is_empty = |&arm: &usize| self.tally.arms[arm].totals.trials() == 0;
        *self.ending != Ending::Complete && self.arms.iter().any(is_empty)
    }
}

fn contrast(measured: &Measured, p: Option<f64>, decision: Decision) -> Contrast {
    let (low, high) = measured.sample.and_then(|it| it.interval()).unzip();
    Contrast {
        effect: measured.sample.map(|sample| sample.mean),
        low,
        high,
        p,
        finding: decision.finding,
        within_margin: decision.within_margin,
        reason: decision.reason,
        more_events: decision.more_events,
        effect_bounds: measured.extremes.map(|ends| ends.map(|end| end.mean)),
        interval_bounds: measured.extremes.and_then(measure::spanning),
    }
}

impl Contrast {
    /// Its finding, if that is `worse` or `better`.
    fn direction(&self) -> Option<Finding> {
        self.finding
            .filter(|finding| matches!(finding, Finding::Worse | Finding::Better))
    }

    pub fn is_withheld(&self) -> bool {
        self.finding == Some(Finding::Withheld)
    }
}

/// The instruments that have a finding, grades and recall first. One that had nothing to measure is left out
/// if another had something.
pub fn reported(all: &BTreeMap<String, Attribution>) -> Vec<(&str, &Attribution)> {
    let all = all.iter().map(|(name, split)| (name.as_str(), split));
    let mut all: Vec<_> = all.filter(|it| it.1.total.finding.is_some()).collect();
    all.sort_by_cached_key(|(name, _)| InstrumentSpec::named(name, None).order());
    let applies = |split: &Attribution| split.n > 0 || split.total.is_withheld();
    if all.iter().any(|(_, split)| applies(split)) {
        all.retain(|(_, split)| applies(split));
    }
    all
}
