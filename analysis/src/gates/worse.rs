//! The gate on one instrument's finding of `worse`, overall or in a slice.

use reenact_document::{effect, list, signed};
use reenact_records::{Direction, Source};

use super::level::could_show_a_loss;
use super::{Case, Decision, Failure};
use crate::comparison;
use crate::findings::{MIXED_JUDGES, has_mixed_judges};
use crate::measure::{Instrument, Measured};
use crate::slices::result::Slice;
use crate::slices::weigh::MAY_BE_LOST;
use crate::summary::Finding;

/// A message spells out no more places than this.
const MOST_PLACES: usize = 5;

/// The instrument that a gate names, if it had something to measure.
pub fn watched<'a>(case: &'a Case, arm: usize, metric: &str) -> Option<&'a Instrument> {
    case.instrument(metric).filter(|instrument| {
        let own = &instrument.arms[arm].metric;
        own.finding.is_some() && own.scored + own.unscored > 0
    })
}

pub fn decide(case: &Case, arm: usize, metric: &str, level: f64) -> Decision {
    let Some(instrument) = watched(case, arm, metric) else {
        return Decision::Undecided(format!("No event has a score on {metric} in both arms."));
    };
    let slices = (case.summary.slices.iter())
        .filter(|slice| slice.arm == case.summary.arms[arm].name && slice.instrument == metric);
    let review = Review {
        case,
        arm,
        level,
        instrument,
        measured: &instrument.arms[arm],
        slices: slices.collect(),
    };
    if let Some(failure) = review.failure() {
        Decision::Failed(failure)
    } else if let Some(doubt) = review.doubt() {
        Decision::Undecided(doubt)
    } else {
        Decision::Passed(review.assurance())
    }
}

struct Review<'a> {
    case: &'a Case<'a>,
    arm: usize,
    level: f64,
    instrument: &'a Instrument,
    measured: &'a Measured,
    slices: Vec<&'a Slice>,
}

impl Review<'_> {
    fn failure(&self) -> Option<Failure> {
        let (case, name, own) = (self.case, self.instrument.name(), &self.measured.metric);
        let (mut places, mut losses) = (Vec::new(), Vec::new());
        if own.finding == Some(Finding::Worse) && self.measured.is_a_loss(self.level) {
            places.push(format!(
                "overall: {name} {}",
                effect(own.effect, own.low, own.high)
            ));
            losses.push(case.paired_losses(self.arm, name, |_| true));
        }
        for slice in (self.slices.iter()).filter(|it| it.finding == Finding::Worse) {
            let size = effect(slice.effect, slice.low, slice.high);
            places.push(format!("with {}: {name} {size}", slice.name()));
            let members = case
                .tally
                .slices
                .members(&case.tally.study, &slice.label, &slice.value);
            losses.push(case.paired_losses(self.arm, name, members));
        }
        let message = format!("Worse {}.", at_most(places).join("; "));
        (!losses.is_empty()).then(|| Failure::of_losses(case, message, losses))
    }

    /// Why the lack of a finding of `worse` proves nothing.
    fn doubt(&self) -> Option<String> {
        let (summary, name, own) = (
            self.case.summary,
            self.instrument.name(),
            &self.measured.metric,
        );
        if own.is_withheld() {
            let reason = own.reason.as_deref().unwrap_or_default();
            return Some(format!("There is no finding on {name}: {reason}."));
        }
        if has_mixed_judges(&summary.checks, &summary.arms[self.arm].name, name) {
            return Some(format!("There is no finding on {name}: {MIXED_JUDGES}."));
        }
        if self.measured.may_be_a_loss(self.level) {
            return Some(format!(
                "The unscored trials could make it worse on {name}."
            ));
        }
        let mut open = (self.slices.iter()).filter(|it| it.reason.as_deref() == Some(MAY_BE_LOST));
        if let Some(slice) = open.next() {
            let place = slice.name();
            return Some(format!(
                "The unscored trials could make it worse on {name} with {place}."
            ));
        }
        let swapped = comparison::swapped_beyond_noise(self.case.tally);
        if let Some(reason) = swapped.filter(|_| self.instrument.spec.source == Source::Facts) {
            return Some(format!("Recall cannot clear it: {reason}."));
        }
        if !could_show_a_loss(own.n, self.level) {
            return Some("There are too few events: even a total loss could be chance.".into());
        }
        untested_label(self.case, &self.slices)
    }

    /// What a pass does and does not show.
    fn assurance(&self) -> String {
        let (name, own) = (self.instrument.name(), &self.measured.metric);
        let named = |keep: fn(&Slice) -> bool| {
            at_most(
                self.slices
                    .iter()
                    .filter(|it| keep(it))
                    .map(|it| it.name())
                    .collect(),
            )
        };
        let (unmeasured, small) = (named(Slice::is_unmeasured), named(Slice::is_too_small));
        let scope = match (self.slices.is_empty(), unmeasured.is_empty()) {
            (true, _) => "",
            (false, true) => ", overall or in a slice",
            (false, false) => ", overall or in a slice that was measured",
        };
        let mut sentences = vec![format!("No loss was established on {name}{scope}.")];
        let direction = self.instrument.spec.direction;
        let worst = if direction == Direction::Higher {
            own.low
        } else {
            own.high
        };
        let has_rivals = self.instrument.spec.source == Source::Facts
            && comparison::has_swapped_facts(self.case.tally);
        sentences.extend(match (own.finding, worst) {
            (Some(Finding::Worse), _) => Some(format!(
                "Taken alone {name} is worse, but among all that the gates test this could be chance."
            )),
            _ if self.measured.is_a_loss(self.level) => (own.reason.as_ref())
                .map(|reason| format!("The drop in {name} is no finding: {reason}.")),
            _ if has_rivals => (own.reason.as_ref())
                .map(|reason| format!("Recall has no finding, as may happen in a redraw: {reason}.")),
            (Some(Finding::Inconclusive), Some(worst)) if direction.gain(worst) < 0.0 => {
                Some(format!("An effect of {} on {name} is not ruled out.", signed(worst)))
            }
            _ => None,
        });
        if !unmeasured.is_empty() {
            sentences.push(format!(
                "Nothing was measured on {name} with {}.",
                list(&unmeasured)
            ));
        }
        if !small.is_empty() {
            sentences.push(format!("Too few events to test: {}.", list(&small)));
        }
        sentences.join(" ")
    }
}

/// Says so if some label has no slice among these that is large enough to test.
fn untested_label(case: &Case, slices: &[&Slice]) -> Option<String> {
    let is_tested = |label: &String| slices.iter().any(|it| it.label == *label && it.is_tested());
    let label = (case.tally.study.slices.iter()).find(|label| !is_tested(label))?;
    Some(format!(
        "Every slice of {label} has too few events to test."
    ))
}

pub fn at_most(mut places: Vec<String>) -> Vec<String> {
    if places.len() > MOST_PLACES {
        let rest = places.split_off(MOST_PLACES).len();
        places.push(format!("{rest} more"));
    }
    places
}
