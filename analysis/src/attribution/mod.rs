//! Splits a change among variants (factors) that were run in every combination (cell).
//!
//! `contrast` has the weights, and `grid` applies them to each event. Findings follow the same
//! rules as a variant's, and `chance` then withdraws those that could be chance. `logged` compares
//! the result with the log, and `words` puts it in sentences.

pub(crate) mod chance;
mod contrast;
mod grid;
pub(crate) mod logged;
pub(crate) mod words;

use std::cell::OnceCell;
use std::collections::BTreeMap;

use reenact_records::AttributionDesign;

use self::contrast::Term;
use crate::findings::{AdjustedTest, Decision};
use crate::measure::{Instrument, Measured};
use crate::summary::{
    Attribution, Check, Contrast, Ending, FactorEffect, Finding, Interaction, MIXED_JUDGES, Status,
    goes_by_position, has_mixed_judges, withheld,
};
use crate::tally::Tally;
use crate::{findings, measure};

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
        instruments,
        factors: &design.factors,
        arms: design.cells().iter().map(place).collect::<Option<_>>()?,
        checks,
        ending,
    };
    let deciding = instruments
        .iter()
        .filter(|instrument| instrument.spec.gives_finding);
    let split =
        deciding.map(|instrument| (instrument.spec.name.clone(), crossing.split(instrument)));
    Some(split.collect())
}

struct Crossing<'a> {
    tally: &'a Tally,
    instruments: &'a [Instrument],
    factors: &'a [String],
    /// Each cell's index among the study's arms.
    arms: Vec<usize>,
    checks: &'a [Check],
    ending: &'a Ending,
}

impl Crossing<'_> {
    fn split(&self, instrument: &Instrument) -> Attribution {
        let (n, mut total) = self.family(instrument, &[Term::Total]);
        let total = total.pop().unwrap_or_default();
        let whole = total.effect.filter(|_| total.direction().is_some());
        let terms = Term::parts(self.factors.len());
        let (mut factors, mut interactions) = (Vec::new(), Vec::new());
        for (term, contrast) in terms.iter().zip(self.family(instrument, &terms).1) {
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
    fn family(&self, instrument: &Instrument, terms: &[Term]) -> (u64, Vec<Contrast>) {
        let study = &self.tally.study;
        let measure = |instrument| grid::measure(self.tally, instrument, &self.arms, terms);
        let (measured, confirming) = (measure(instrument), OnceCell::new());
        let margin = instrument.margin(self.tally);
        let withheld = self.withheld(instrument);
        let position_biased = (self.cells(instrument))
            .any(|cell| goes_by_position(self.checks, cell, instrument.name()));
        let mixed = (self.cells(instrument))
            .any(|cell| has_mixed_judges(self.checks, cell, instrument.name()));
        let series = |&arm: &usize| self.tally.claimless_series(arm, instrument.name());
        let series = self.arms.iter().filter_map(series);
        let claimless: u64 = series.map(|series| series.skipped_by_arm).sum();
        let contrasts = terms.iter().enumerate().map(|(at, term)| {
            let own = AdjustedTest::among(&measured, at);
            let arm = self.arms[term.cell(self.factors.len())];
            let confirmer = instrument.confirmer(self.instruments, study, arm, &measured[at]);
            let confirmer =
                confirmer.map(|other| confirming.get_or_init(|| measure(&self.instruments[other])));
            let confirmer = confirmer.map(|confirmer| AdjustedTest::among(confirmer, at));
            let decision = match &withheld {
                Some(reason) => Decision::because(Finding::Withheld, reason),
                None if self.is_waiting() => Decision::default(),
                None if mixed => Decision::because(Finding::Inconclusive, MIXED_JUDGES),
                None => findings::weigh(&own, confirmer.as_ref(), margin, position_biased),
            };
            let decision = match decision.finding {
                Some(Finding::Equivalent | Finding::Better) if claimless > 0 => {
                    Decision::claimless(claimless, study.control())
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
            let reason = withheld(self.checks, cell, instrument.name(), self.ending)?;
            let is_own =
                |check: &Check| check.status == Status::Fail && check.arm.as_deref() == Some(cell);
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
    let (low, high) = measured.sample.and_then(|sample| sample.interval()).unzip();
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
