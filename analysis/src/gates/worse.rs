//! The gate on one instrument's finding of `worse`, overall or in a slice.

use reenact_document::{effect, list, signed};
use reenact_records::{Direction, Source};

use super::inputs::{Failure, GateInputs, GateOutcome, watched};
use crate::comparison;
use crate::measure::{Instrument, Measured, could_show_a_loss};
use crate::summary::{Finding, MIXED_JUDGES, Slice, SliceDoubt, has_mixed_judges};
use crate::words::at_most;

pub fn decide(inputs: &GateInputs, arm: usize, metric: &str, level: f64) -> GateOutcome {
    let Some(instrument) = watched(inputs, arm, metric) else {
        return GateOutcome::Undecided(format!("No event has a score on {metric} in both arms."));
    };
    let slices = (inputs.summary.slices.iter())
        .filter(|slice| slice.arm == inputs.summary.arms[arm].name && slice.instrument == metric);
    let review = WorseGate {
        inputs,
        arm,
        level,
        instrument,
        measured: &instrument.arms[arm],
        slices: slices.collect(),
    };
    if let Some(failure) = review.failure() {
        GateOutcome::Failed(failure)
    } else if let Some(doubt) = review.doubt() {
        GateOutcome::Undecided(doubt)
    } else {
        GateOutcome::Passed(review.assurance())
    }
}

struct WorseGate<'a> {
    inputs: &'a GateInputs<'a>,
    arm: usize,
    level: f64,
    instrument: &'a Instrument,
    measured: &'a Measured,
    slices: Vec<&'a Slice>,
}

impl WorseGate<'_> {
    fn slices_with(&self, doubt: SliceDoubt) -> impl Iterator<Item = &Slice> {
        self.slices
            .iter()
            .copied()
            .filter(move |slice| slice.doubt() == Some(doubt))
    }

    fn failure(&self) -> Option<Failure> {
        let (inputs, name, own) = (self.inputs, self.instrument.name(), &self.measured.metric);
        let (mut places, mut losses) = (Vec::new(), Vec::new());
        if own.finding == Some(Finding::Worse) && self.measured.is_a_loss(self.level) {
            places.push(format!(
                "overall: {name} {}",
                effect(own.effect, own.low, own.high)
            ));
            losses.push(inputs.paired_losses(self.arm, name, |_| true));
        }
        for slice in (self.slices.iter()).filter(|slice| slice.finding == Finding::Worse) {
            let size = effect(slice.effect, slice.low, slice.high);
            places.push(format!("with {}: {name} {size}", slice.name()));
            let members = inputs.tally.slice_members(&slice.label, &slice.value);
            losses.push(inputs.paired_losses(self.arm, name, members));
        }
        let message = format!("Worse {}.", at_most(places).join("; "));
        (!losses.is_empty()).then(|| Failure::of_losses(inputs, message, losses))
    }

    /// Why the gate cannot pass even though nothing was found `worse`, if it cannot.
    fn doubt(&self) -> Option<String> {
        let (summary, name, own) = (
            self.inputs.summary,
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
        if let Some(slice) = self.slices_with(SliceDoubt::MayBeLost).next() {
            let place = slice.name();
            return Some(format!(
                "The unscored trials could make it worse on {name} with {place}."
            ));
        }
        let swapped = comparison::swapped_beyond_noise(self.inputs.tally);
        if let Some(reason) = swapped.filter(|_| self.instrument.spec.source == Source::Facts) {
            return Some(format!("Recall cannot clear it: {reason}."));
        }
        if !could_show_a_loss(own.n, self.level) {
            return Some("There are too few events: even a total loss could be chance.".into());
        }
        untested_label(self.inputs, &self.slices)
    }

    /// What a pass does and does not show.
    fn assurance(&self) -> String {
        let (name, own) = (self.instrument.name(), &self.measured.metric);
        let [unmeasured, small] = [SliceDoubt::Unmeasured, SliceDoubt::TooFew]
            .map(|doubt| at_most(self.slices_with(doubt).map(Slice::name).collect()));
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
        let has_swapped_facts = self.instrument.spec.source == Source::Facts
            && comparison::has_swapped_facts(self.inputs.tally);
        sentences.extend(match (own.finding, worst) {
            (Some(Finding::Worse), _) => Some(format!(
                "Taken alone {name} is worse, but among all that the gates test this could be chance."
            )),
            _ if self.measured.is_a_loss(self.level) => (own.reason.as_ref())
                .map(|reason| format!("The drop in {name} is no finding: {reason}.")),
            _ if has_swapped_facts => (own.reason.as_ref())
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

/// A message, if some label has no slice that is large enough to test.
fn untested_label(inputs: &GateInputs, slices: &[&Slice]) -> Option<String> {
    let is_tested = |slice: &Slice| {
        !matches!(
            slice.doubt(),
            Some(SliceDoubt::Unmeasured | SliceDoubt::TooFew)
        )
    };
    let is_tested = |label: &String| {
        slices
            .iter()
            .any(|slice| slice.label == *label && is_tested(slice))
    };
    let label = (inputs.tally.study.slices.iter()).find(|label| !is_tested(label))?;
    Some(format!(
        "Every slice of {label} has too few events to test."
    ))
}
