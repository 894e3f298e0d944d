//! Checks slices and gates against the events and instruments, so that a typo never passes silently.

use std::collections::{BTreeMap, BTreeSet};

use reenact_events::Event;
use reenact_records::{CORRECT, Direction, InstrumentSpec, PANEL, Rule, Source, Study};

use super::{Resolved, Rules};
use crate::error::Error;
use crate::experiment::Experiment;
use crate::experiment::source::{At, suggest};
use crate::trial_plan::TrialPlan;

const MOST_SLICED_LABELS: usize = 10;
const MOST_VALUES: usize = 50;
/// At most this many label names are kept for suggestions.
const MOST_NAMES: usize = 1000;

/// The labels and searches that the sampled events hold.
#[derive(Debug, Default)]
pub struct Seen {
    /// Each sliced label's values, up to one more than the limit.
    values: BTreeMap<String, BTreeSet<String>>,
    wanted: BTreeSet<String>,
    event_labels: BTreeSet<String>,
    chunk_labels: BTreeSet<String>,
    has_searches: bool,
}

impl Seen {
    pub fn new(slices: &[String], gates: &[Resolved]) -> Self {
        let gated = gates.iter().filter_map(|gate| match &gate.design.rule {
            Rule::SameLabel { label } => Some(label),
            _ => None,
        });
        let values = slices.iter().map(|label| (label.clone(), BTreeSet::new()));
        Self {
            values: values.collect(),
            wanted: slices.iter().chain(gated).cloned().collect(),
            ..Self::default()
        }
    }

    fn add(&mut self, event: &Event) {
        self.has_searches |= event.retrieved.is_some();
        let note = |names: &mut BTreeSet<String>, name: &String| {
            if !names.contains(name) && (names.len() < MOST_NAMES || self.wanted.contains(name)) {
                names.insert(name.clone());
            }
        };
        for (name, value) in &event.labels {
            note(&mut self.event_labels, name);
            let values = self.values.get_mut(name);
            if let Some(values) = values.filter(|it| it.len() <= MOST_VALUES) {
                values.insert(value.clone());
            }
        }
        for chunk in event.retrieved.iter().flatten() {
            (chunk.labels.keys()).for_each(|name| note(&mut self.chunk_labels, name));
        }
    }

    fn check_slice(&self, label: &str, earlier: &[String]) -> Result<(), String> {
        require(&self.event_labels, "event", label)?;
        if earlier.iter().any(|it| it == label) {
            Err(format!("`{label}` is in `slices` twice; remove one"))
        } else if earlier.len() == MOST_SLICED_LABELS {
            Err(format!(
                "`slices` may name at most {MOST_SLICED_LABELS} labels"
            ))
        } else if self
            .values
            .get(label)
            .is_some_and(|it| it.len() > MOST_VALUES)
        {
            Err(format!(
                "`{label}` has over {MOST_VALUES} values, the most that can be sliced; use a coarser label"
            ))
        } else {
            Ok(())
        }
    }

    fn check_gate(
        &self,
        rule: &Rule,
        recipe: &TrialPlan,
        study: &Study,
    ) -> Result<(), (&'static str, String)> {
        match rule {
            Rule::SameLabel { .. } | Rule::NoResults if !self.has_searches => {
                let message =
                    "no event has `retrieved`, which this rule reads; log it, or remove the gate";
                Err(("rule", message.into()))
            }
            Rule::SameLabel { label } => require(&self.event_labels, "event", label)
                .and_then(|()| require(&self.chunk_labels, "retrieved chunk", label))
                .map_err(|message| ("label", message)),
            Rule::Worse {
                metric: Some(metric),
            } if !study.instrument(metric).gives_finding => {
                let message = format!("`{metric}` gives no finding; use `rule = \"floor\"` for it");
                Err(("metric", message))
            }
            Rule::Floor { metric, .. }
                if study.instrument(metric).direction == Direction::Lower =>
            {
                let message = format!(
                    "a lower `{metric}` is better, so it has no floor; set one on `{}`",
                    CORRECT
                );
                Err(("metric", message))
            }
            Rule::Worse {
                metric: Some(metric),
            }
            | Rule::Floor { metric, .. } => {
                let known = metrics(recipe);
                if known.contains(metric) {
                    return Ok(());
                }
                let nearest = suggest(metric, known.iter().map(String::as_str));
                Err((
                    "metric",
                    format!("nothing here measures `{metric}`; {nearest}"),
                ))
            }
            _ => Ok(()),
        }
    }
}

fn require(names: &BTreeSet<String>, holder: &str, label: &str) -> Result<(), String> {
    if names.contains(label) {
        return Ok(());
    }
    let nearest = suggest(label, names.iter().map(String::as_str));
    Err(format!("no {holder} has the label `{label}`; {nearest}"))
}

/// The name of every score that a variant can have.
fn metrics(recipe: &TrialPlan) -> Vec<String> {
    let mut specs = recipe.instruments();
    let pairwise = specs
        .iter()
        .filter(|spec| spec.source == Source::PairwiseJudge);
    let panel = InstrumentSpec::built_in(PANEL).filter(|_| pairwise.count() > 1);
    specs.extend(panel);
    specs.into_iter().map(|spec| spec.name).collect()
}

impl Rules {
    /// Notes a sampled event's labels. A comparison passes the events of both logs.
    pub fn survey(&mut self, event: &Event) {
        self.seen.add(event);
    }

    /// Checks the slices and gates against the rest of the plan, and puts them in the study.
    pub fn design(
        experiment: &Experiment,
        recipe: &TrialPlan,
        study: &mut Study,
    ) -> Result<(), Error> {
        let (Experiment { source, settings }, Self { gates, seen }) = (experiment, &recipe.rules);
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
            seen.check_gate(&gate.design.rule, recipe, study)
                .map_err(|(key, message)| source.error(&at.then(key), message))?;
        }
        study.slices.clone_from(&settings.slices);
        study.gates = gates.iter().map(|gate| gate.design.clone()).collect();
        Ok(())
    }
}
