//! The gates of an experiment, and the check of each trial against them.

pub(crate) mod settings;
mod survey;

use std::collections::HashMap;

use reenact_events::Event;
use reenact_records::{Breach, BreachKind, GateDesign, Rule, TrialRow};
use regex::Regex;

use self::survey::Seen;
use crate::error::Error;
use crate::experiment::Experiment;

/// An experiment's gates, with the labels that planning found for them and for the slices.
#[derive(Debug, Default)]
pub struct Rules {
    gates: Vec<Resolved>,
    seen: Seen,
}

#[derive(Debug)]
pub struct Resolved {
    design: GateDesign,
    /// Set for a `forbidden` rule.
    pattern: Option<Regex>,
}

impl Rules {
    pub fn resolve(experiment: &Experiment) -> Result<Self, Error> {
        let gates = settings::resolve(experiment)?;
        Ok(Self {
            seen: Seen::new(&experiment.settings.slices, &gates),
            gates,
        })
    }

    /// Records the gates that a scored row breaks. `event` is the one that the row's answer belongs
    /// to. `baseline` is given when the arm is a comparison's candidate.
    pub fn check(
        &self,
        event: &Event,
        baseline: Option<&Event>,
        answer: Option<&str>,
        row: &mut TrialRow,
    ) {
        let breaches = self.gates.iter().filter_map(|gate| {
            let kind = match (&gate.design.rule, &gate.pattern) {
                (Rule::SameLabel { label }, _) => {
                    let is_in_doubt = baseline.is_some_and(|it| is_relabelled(event, it, label));
                    same_label(event, label).max(is_in_doubt.then_some(BreachKind::Unchecked))
                }
                (Rule::NoResults, _) => has_results(event),
                (_, Some(pattern)) => is_clean(event, answer, pattern),
                // The other rules are decided later, from the rows' scores.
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

/// Whether the label differs between the two logs, so that a match would prove nothing.
fn is_relabelled(event: &Event, baseline: &Event, label: &str) -> bool {
    let values = event.labels.get(label).zip(baseline.labels.get(label));
    let before = baseline.retrieved.iter().flatten();
    let had_label: HashMap<&str, bool> =
        (before.map(|it| (&*it.id, it.labels.contains_key(label)))).collect();
    let chunks = || event.retrieved.iter().flatten();
    let are_all_bare =
        had_label.values().any(|had| *had) && !chunks().any(|it| it.labels.contains_key(label));
    let mut bare = chunks().filter(|it| !it.labels.contains_key(label));
    values.is_some_and(|(own, other)| own != other)
        || bare.any(|it| had_label.get(&*it.id).copied().unwrap_or(are_all_bare))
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
        // An event that logged neither a search nor an answer gave an empty answer.
        None if !event.has_answer() && event.retrieved.is_none() => None,
        None | Some("") if !event.has_answer() => Some(BreachKind::Unlogged),
        None => Some(BreachKind::Unchecked),
        Some(answer) => pattern.is_match(answer).then_some(BreachKind::Broken),
    }
}
