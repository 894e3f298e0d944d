//! Decides from the sampled events whether answers are scored by field, and learns their layout.

use std::collections::HashSet;

use reenact_events::Event;
use reenact_judges::fields::{Layout, is_closed_set, is_label, json_answer};
use reenact_records::Basis;
use regex::Regex;
use serde_json::Value;

use super::rules::{FieldRules, Form, answer_schema, answer_text};
use crate::error::Error;
use crate::experiment::Experiment;
use crate::experiment::source::{At, suggest};

/// The sample is in a random order, so its start shows what the rest is like.
const MOST_EVENTS: usize = 2000;
const MOST_BYTES: usize = 4 << 20;

pub struct FieldSurvey {
    rules: FieldRules,
    /// Whether the experiment has a `[fields]` table.
    is_asked_for: bool,
    events: usize,
    bytes: usize,
    /// For the baseline's log and the candidate's, each answer's label, which is blank for prose.
    labels: [Vec<Value>; 2],
    json_answers: [usize; 2],
    seen: Vec<Seen>,
    declared: HashSet<String>,
}

/// An event whose answers are JSON or may be labels.
struct Seen {
    form: Form,
    /// Its expected answers come first.
    values: Vec<Value>,
    has_expected: bool,
}

impl FieldSurvey {
    pub fn new(Experiment { source, settings }: &Experiment) -> Result<Self, Error> {
        let own = settings.fields.clone().unwrap_or_default();
        let pattern = own.pattern.as_deref().map(Regex::new).transpose();
        let pattern = pattern.map_err(|error| {
            let message = format!("`pattern` is not a regular expression: {error}");
            source.error(&At::top("fields").then("pattern"), message)
        })?;
        let paths = own.ignore.iter().chain(&own.ordered);
        let keys = paths.flat_map(|path| path.split(['.', '[', ']']));
        Ok(Self {
            declared: keys
                .filter(|key| !key.is_empty())
                .map(str::to_owned)
                .collect(),
            rules: FieldRules {
                basis: Basis::Likeness,
                settings: own,
                pattern,
                has_labels: true,
                baseline_has_json: true,
                layout: Layout::default(),
                schemas: Default::default(),
                has_unreadable_schema: false,
            },
            is_asked_for: settings.fields.is_some(),
            events: 0,
            bytes: 0,
            labels: Default::default(),
            json_answers: [0; 2],
            seen: Vec::new(),
        })
    }

    /// Adds an event, or a comparison's two logs of one.
    pub fn add(&mut self, logs: &[&Event]) {
        let is_off = self.rules.settings.enabled == Some(false);
        if is_off || self.events >= MOST_EVENTS || self.bytes >= MOST_BYTES {
            return;
        }
        self.events += 1;
        for (side, event) in logs.iter().enumerate() {
            let text = answer_text(event).unwrap_or_default();
            self.json_answers[side] += usize::from(json_answer(&text).is_some());
            let label = if is_label(&text) { &*text } else { "" };
            self.labels[side].push(label.into());
        }
        let Some(form) = self.rules.form(logs, &[]) else {
            return;
        };
        let mut values = self.rules.expected(form, logs);
        let has_expected = !values.is_empty();
        for event in logs {
            values.push(self.rules.logged(form, event));
            if let Some(schema) = answer_schema(&event.params, &event.tools, event.ends_in_call()) {
                add_properties(schema, &mut self.declared);
                self.rules.has_unreadable_schema |=
                    self.rules.schemas.allows(schema, &Value::Null).is_none();
            }
        }
        values.retain(|value| !value.is_null());
        self.bytes += values
            .iter()
            .map(|value| value.to_string().len())
            .sum::<usize>();
        self.seen.push(Seen {
            form,
            values,
            has_expected,
        });
    }

    /// The rules, if answers are to be scored by field.
    pub fn finish(mut self, experiment: &Experiment) -> Result<Option<FieldRules>, Error> {
        let mut rules = self.rules;
        let has_json = self
            .json_answers
            .iter()
            .any(|&count| 2 * count > self.events);
        // With a pattern, the JSON may be a part of an answer that is prose.
        rules.baseline_has_json = self.json_answers[0] > 0 || rules.pattern.is_some();
        let labels_asked_for = self.is_asked_for && (rules.pattern.is_some() || !has_json);
        rules.has_labels = labels_asked_for || self.labels.iter().any(|side| is_closed_set(side));
        if rules.settings.enabled == Some(false)
            || !(self.is_asked_for || has_json || rules.has_labels)
        {
            return Ok(None);
        }
        self.seen
            .retain(|seen| seen.form == Form::Json || rules.has_labels);
        let with_expected = self.seen.iter().filter(|seen| seen.has_expected).count();
        if 2 * with_expected >= self.seen.len() {
            rules.basis = Basis::Correctness;
        }
        let values = self.seen.iter().enumerate();
        let values = values.flat_map(|(at, seen)| seen.values.iter().map(move |value| (at, value)));
        rules.layout = Layout::learn(&Vec::from_iter(values), &self.declared);
        let has_answers = |seen: &Seen| seen.values.len() > usize::from(seen.has_expected);
        if self.is_asked_for {
            check(experiment, &rules, self.seen.iter().any(has_answers))?;
        }
        Ok(Some(rules))
    }
}

/// Refuses settings that would do nothing.
fn check(experiment: &Experiment, rules: &FieldRules, has_answers: bool) -> Result<(), Error> {
    let refuse = |key: &'static str, message: String| {
        Err(experiment
            .source
            .error(&At::top("fields").then(key), message))
    };
    if !has_answers {
        let message = match rules.pattern {
            Some(_) => {
                "the pattern matches no sampled answer; write it in single quotes, and start it with (?s) if it spans lines"
            }
            None => {
                "no sampled answer is JSON or a label; add a `pattern` that captures the label, or remove [fields]"
            }
        };
        return refuse("pattern", message.to_owned());
    }
    let settings = &rules.settings;
    for (key, paths) in [("ignore", &settings.ignore), ("ordered", &settings.ordered)] {
        let is_unknown = |path: &&String| !rules.layout.paths().any(|known| known == *path);
        if let Some(path) = paths.iter().find(is_unknown) {
            let advice = suggest(path, rules.layout.paths());
            return refuse(
                key,
                format!("no sampled answer has a field `{path}`; {advice}"),
            );
        }
    }
    Ok(())
}

fn add_properties(schema: &Value, names: &mut HashSet<String>) {
    let properties = schema["properties"].as_object().into_iter().flatten();
    names.extend(properties.map(|(name, _)| name.clone()));
    let inner = schema
        .as_object()
        .into_iter()
        .flat_map(|keys| keys.values());
    for inner in inner.chain(schema.as_array().into_iter().flatten()) {
        add_properties(inner, names);
    }
}
