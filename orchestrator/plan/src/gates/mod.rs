//! The gates of an experiment, and the check of each trial against them.

pub(crate) mod settings;
mod survey;

use std::collections::HashMap;

use reenact_events::Event;
use reenact_records::{Breach, BreachKind, InstrumentSpec, Rule, Study, TrialRow};
use regex::Regex;

use self::settings::Gate;
use self::survey::SeenLabels;
use crate::error::Error;
use crate::experiment::Experiment;
use crate::experiment::source::At;

/// An experiment's gates, with the labels that planning found for them and for the slices.
#[derive(Debug, Default)]
pub struct Gates {
    gates: Vec<Gate>,
    seen: SeenLabels,
}

impl Gates {
    pub fn resolve(experiment: &Experiment) -> Result<Self, Error> {
        let gates = settings::resolve(&experiment.source, &experiment.settings.gates)?;
        Ok(Self {
            seen: SeenLabels::new(&experiment.settings.slices, &gates),
            gates,
        })
    }

    /// Notes a sampled event's labels. A comparison passes the events of both logs.
    pub fn survey(&mut self, event: &Event) {
        self.seen.add(event);
    }

    /// Checks the slices and gates against the rest of the plan, and puts them in the study.
    pub fn design(
        &self,
        experiment: &Experiment,
        instruments: &[InstrumentSpec],
        study: &mut Study,
    ) -> Result<(), Error> {
        let (Experiment { source, settings }, Self { gates, seen }) = (experiment, self);
        for (index, label) in settings.slices.iter().enumerate() {
            seen.check_slice(label, &settings.slices[..index])
                .map_err(|message| source.error(&At::top("slices").then(index), message))?;
        }
        if !gates.is_empty() && study.arms.len() < 2 {
            let message = "gates judge variants, and there is none; add a [[variants]] table";
            return Err(source.error(&At::top("gates").then(0), message));
        }
        for (index, gate) in gates.iter().enumerate() {
            let at = At::top("gates").then(index);
            seen.check_gate(&gate.design.rule, instruments, study)
                .map_err(|(key, message)| source.error(&at.then(key), message))?;
        }
        study.slices.clone_from(&settings.slices);
        study.gates = gates.iter().map(|gate| gate.design.clone()).collect();
        Ok(())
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
                    let is_in_doubt =
                        baseline.is_some_and(|other| is_relabelled(event, other, label));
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
        .filter_map(|chunk| chunk.labels.get(label))
        .peekable();
    match (owners.peek().is_some(), event.labels.get(label)) {
        (false, _) => Some(BreachKind::Inapplicable),
        (true, None) => Some(BreachKind::Unchecked),
        (true, Some(own)) => owners
            .any(|owner| owner != own)
            .then_some(BreachKind::Broken),
    }
}

/// Whether the label differs between the two logs, so that a match would prove nothing.
fn is_relabelled(event: &Event, baseline: &Event, label: &str) -> bool {
    let values = event.labels.get(label).zip(baseline.labels.get(label));
    let before = baseline.retrieved.iter().flatten();
    let had_label: HashMap<&str, bool> =
        (before.map(|chunk| (&*chunk.id, chunk.labels.contains_key(label)))).collect();
    let chunks = || event.retrieved.iter().flatten();
    let are_all_bare = had_label.values().any(|had| *had)
        && !chunks().any(|chunk| chunk.labels.contains_key(label));
    let mut bare = chunks().filter(|chunk| !chunk.labels.contains_key(label));
    values.is_some_and(|(own, other)| own != other)
        || bare.any(|chunk| had_label.get(&*chunk.id).copied().unwrap_or(are_all_bare))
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
