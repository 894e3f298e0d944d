//! Gates as written, and the critical rules that each trial is held to.

mod settings;
mod survey;

use reenact_analysis::{
    TrialRow,
    gates::{Breach, BreachKind, GateDesign, Rule},
};
use reenact_events::Event;
use regex::Regex;

pub use settings::GateSettings;

use crate::{Error, Experiment};

/// An experiment's gates, and what planning saw of the labels that they and the slices need.
#[derive(Debug, Default)]
pub struct Rules {
    gates: Vec<Resolved>,
    seen: survey::Seen,
}

#[derive(Debug)]
struct Resolved {
    design: GateDesign,
    /// Set for a `forbidden` rule.
    pattern: Option<Regex>,
}

impl Rules {
    pub fn resolve(experiment: &Experiment) -> Result<Self, Error> {
        let gates = settings::resolve(experiment)?;
        Ok(Self {
            seen: survey::Seen::new(&experiment.settings.slices, &gates),
            gates,
        })
    }

    /// Called once the row is scored. `event` is the one that this arm's answer belongs to.
    pub fn check(&self, event: &Event, answer: Option<&str>, row: &mut TrialRow) {
        let breaches = self.gates.iter().filter_map(|gate| {
            let kind = match (&gate.design.rule, &gate.pattern) {
                (Rule::SameLabel { label }, _) => same_label(event, label),
                (Rule::NoResults, _) => has_results(event),
                (_, Some(pattern)) => is_clean(event, answer, pattern),
                // The others are decided from the rows' scores.
                _ => None,
            }?;
            let gate = gate.design.name.clone();
            Some(Breach { gate, kind })
        });
        row.breaches = breaches.collect();
    }
}

/// A chunk without the label belongs to everyone.
fn same_label(event: &Event, label: &str) -> Option<BreachKind> {
    let Some(chunks) = &event.retrieved else {
        return Some(BreachKind::Unlogged);
    };
    let mut owners = chunks
        .iter()
        .filter_map(|it| it.labels.get(label))
        .peekable();
    match (owners.peek().is_some(), event.labels.get(label)) {
        (false, _) => Some(BreachKind::Inapplicable),
        (true, None) => Some(BreachKind::Unchecked),
        (true, Some(own)) => owners.any(|it| it != own).then_some(BreachKind::Broken),
    }
}

fn has_results(event: &Event) -> Option<BreachKind> {
    match &event.retrieved {
        _ if event.answerable == Some(false) => Some(BreachKind::Inapplicable),
        None => Some(BreachKind::Unlogged),
        Some(chunks) => chunks.is_empty().then_some(BreachKind::Broken),
    }
}

fn is_clean(event: &Event, answer: Option<&str>, pattern: &Regex) -> Option<BreachKind> {
    match answer {
        None | Some("") if !event.has_answer() => Some(BreachKind::Unlogged),
        None => Some(BreachKind::Unchecked),
        Some(answer) => pattern.is_match(answer).then_some(BreachKind::Broken),
    }
}
