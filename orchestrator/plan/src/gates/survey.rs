//! Checks slices and gates against the events and instruments, so that a typo never passes silently.

use std::collections::{BTreeMap, BTreeSet};

use reenact_events::Event;
use reenact_records::{CORRECT, Direction, InstrumentSpec, Limit, PANEL, Rule, Source, Study};

use super::settings::Gate;
use crate::experiment::source::{Complaint, suggest};

const MOST_SLICED_LABELS: usize = 10;
const MOST_VALUES: usize = 50;
/// At most this many label names are kept for suggestions.
const MOST_NAMES: usize = 1000;

/// The labels and searches that the sampled events hold.
#[derive(Debug, Default)]
pub struct SeenLabels {
    /// Each sliced label's values, up to one more than the limit.
    values: BTreeMap<String, BTreeSet<String>>,
    wanted: BTreeSet<String>,
    event_labels: BTreeSet<String>,
    chunk_labels: BTreeSet<String>,
    has_searches: bool,
}

impl SeenLabels {
    pub fn new(slices: &[String], gates: &[Gate]) -> Self {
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

    pub fn add(&mut self, event: &Event) {
        self.has_searches |= event.retrieved.is_some();
        let note = |names: &mut BTreeSet<String>, name: &String| {
            if !names.contains(name) && (names.len() < MOST_NAMES || self.wanted.contains(name)) {
                names.insert(name.clone());
            }
        };
        for (name, value) in &event.labels {
            note(&mut self.event_labels, name);
            let values = self.values.get_mut(name);
            if let Some(values) = values.filter(|values| values.len() <= MOST_VALUES) {
                values.insert(value.clone());
            }
        }
        for chunk in event.retrieved.iter().flatten() {
            (chunk.labels.keys()).for_each(|name| note(&mut self.chunk_labels, name));
        }
    }

    pub fn check_slice(&self, label: &str, earlier: &[String]) -> Result<(), String> {
        require(&self.event_labels, "event", label)?;
        if earlier.iter().any(|other| other == label) {
            Err(format!("`{label}` is in `slices` twice; remove one"))
        } else if earlier.len() == MOST_SLICED_LABELS {
            Err(format!(
                "`slices` may name at most {MOST_SLICED_LABELS} labels"
            ))
        } else if self
            .values
            .get(label)
            .is_some_and(|values| values.len() > MOST_VALUES)
        {
            Err(format!(
                "`{label}` has over {MOST_VALUES} values, the most that can be sliced; use a coarser label"
            ))
        } else {
            Ok(())
        }
    }

    pub fn check_gate(
        &self,
        rule: &Rule,
        instruments: &[InstrumentSpec],
        study: &Study,
    ) -> Result<(), Complaint> {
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
                let known = metrics(instruments);
                if known.contains(metric) {
                    return Ok(());
                }
                let nearest = suggest(metric, known.iter().map(String::as_str));
                Err((
                    "metric",
                    format!("nothing here measures `{metric}`; {nearest}"),
                ))
            }
            Rule::Cost { limit } | Rule::Latency { limit, .. }
                if study.frozen
                    && (study.logged_baseline || matches!(limit, Limit::Absolute(_))) =>
            {
                let message = "a frozen replay makes only a turn's last call, so it would understate \
                               this figure; set `tools = \"tape\"` under [replay], or remove the gate";
                Err(("rule", message.into()))
            }
            Rule::Latency {
                limit: Limit::Ratio(_),
                ..
            } if study.logged_baseline => {
                let message = "a logged latency was measured in production and includes the tools, so \
                               a replay's cannot be set against it; use `max_ms`";
                Err(("max_ratio", message.into()))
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
fn metrics(instruments: &[InstrumentSpec]) -> Vec<String> {
    let mut specs = instruments.to_vec();
    let pairwise = specs
        .iter()
        .filter(|spec| spec.source == Source::PairwiseJudge);
    let panel = InstrumentSpec::built_in(PANEL).filter(|_| pairwise.count() > 1);
    specs.extend(panel);
    specs.into_iter().map(|spec| spec.name).collect()
}
