//! Reads an event's answers as JSON or as labels.

use reenact_events::{Event, Expected};
use reenact_judges::fields::{
    Layout, Schemas, find_own_json, is_label, json_answer, label_key, label_text, last_match,
    marked_label,
};
use reenact_records::Basis;
use reenact_wire::{Params, Text, Tool, asks_for_json, forced_tool, reply_schema};
use regex::Regex;
use serde_json::Value;

use super::settings::FieldSettings;

/// How a plan scores answers by field.
#[derive(Debug)]
pub struct FieldRules {
    /// Whether the `fields` score is against `expected`, or may be against the log.
    pub basis: Basis,
    pub settings: FieldSettings,
    pub pattern: Option<Regex>,
    /// Whether answers that are not JSON are read as labels.
    pub has_labels: bool,
    /// Whether any of the baseline's answers is JSON. If none is, a candidate's JSON does not make JSON due.
    pub(super) baseline_has_json: bool,
    pub layout: Layout,
    pub schemas: Schemas,
    pub(super) has_unreadable_schema: bool,
}

/// What an event's answers should be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Json,
    Label,
}

impl FieldRules {
    /// The form of the answers to an event, which a comparison has two logs of. It is `None` for prose.
    ///
    /// `rivals` are the replayed answers that are compared with the logged one itself. They count as
    /// it does, since on events chosen by its form alone the logged answer could never fail.
    pub fn form(&self, logs: &[&Event], rivals: &[&str]) -> Option<Form> {
        if logs.iter().any(|event| event.answerable == Some(false)) {
            return None;
        }
        let texts = Vec::from_iter(logs.iter().filter_map(|event| answer_text(event)));
        let answers = || {
            texts
                .iter()
                .map(|text| &**text)
                .chain(rivals.iter().copied())
        };
        let is_json = |text: &str| self.part(text).and_then(json_answer).is_some();
        let expected = || logs.iter().flat_map(|event| accepted(event));
        let wants_json = |event: &&Event| event.ends_in_call() || asks_for_json(&event.params);
        if texts.len() < logs.len() {
            None
        } else if logs.iter().any(wants_json)
            || self.baseline_has_json && answers().any(is_json)
            || expected().any(|text| whole_json(text).is_some())
        {
            Some(Form::Json)
        } else {
            let is_one = |text: &str| self.pattern.is_some() || is_label(text);
            let has_one =
                answers().any(is_one) || expected().any(|text| self.layout.has_label(text));
            (self.has_labels && has_one).then_some(Form::Label)
        }
    }

    /// An answer's JSON, or its label as a JSON string. It is null if the answer has none.
    pub fn read(&self, form: Form, text: &str, logs: &[&Event]) -> Value {
        let value = match form {
            // A forced call's arguments are bare JSON, which a pattern for text would miss.
            Form::Json => whole_json(text).or_else(|| {
                let prompt = logs.first().map_or(&[][..], |event| event.prompt());
                find_own_json(self.part(text)?, prompt)
            }),
            Form::Label => self.part(text).and_then(|part| {
                let label = marked_label(part, |label| self.layout.has_label(label));
                let label =
                    label.or_else(|| marked_label(part, |label| has_own_label(logs, label)));
                let label = label.unwrap_or_else(|| label_text(part));
                (!label.is_empty()).then(|| label.into())
            }),
        };
        value.unwrap_or_default()
    }

    pub fn logged(&self, form: Form, event: &Event) -> Value {
        answer_text(event).map_or(Value::Null, |text| self.read(form, &text, &[event]))
    }

    /// The answers that an event accepts. It is empty unless `expected` has the answers' form.
    pub fn expected(&self, form: Form, logs: &[&Event]) -> Vec<Value> {
        let texts = logs.iter().find_map(|event| event.expected.as_ref());
        let texts = Vec::from_iter(texts.into_iter().flat_map(Expected::all));
        if form == Form::Label {
            let label = |text| self.part(text).unwrap_or(text);
            let labels = texts.into_iter().map(label);
            let labels = labels.filter(|text| is_label(text) || text.parse::<f64>().is_ok());
            return labels.map(|text| label_text(text).into()).collect();
        }
        let values = Vec::from_iter(texts.iter().filter_map(|text| json_answer(text)));
        let logged = Vec::from_iter(logs.iter().map(|event| self.logged(form, event)));
        let has_items = logged.iter().any(Value::is_array)
            && !logged.iter().any(Value::is_object)
            && !values.iter().any(Value::is_array);
        if !has_items || texts.is_empty() {
            return values;
        }
        // Where the answer is itself a list, a list in `expected` holds its items.
        let mut logged_items = logged.iter().filter_map(Value::as_array).flatten();
        let has_numbers = logged_items.any(Value::is_number);
        let item = |text: &&str| match serde_json::from_str::<Value>(text) {
            Ok(value) if value.is_object() || has_numbers => Some(value),
            _ => (texts.len() > 1 || is_label(text)).then(|| Value::from(*text)),
        };
        Vec::from_iter(texts.iter().map(item).collect::<Option<Value>>())
    }

    /// A caveat that must stay with the tables.
    pub(crate) fn note(&self) -> Option<String> {
        let note = "Some events have a schema that is invalid or refers to another document, so \
                    their answers are not checked against it.";
        self.has_unreadable_schema.then(|| note.to_owned())
    }

    /// The part of an answer that is scored.
    fn part<'t>(&self, text: &'t str) -> Option<&'t str> {
        (self.pattern.as_ref()).map_or(Some(text), |pattern| last_match(pattern, text))
    }
}

fn accepted(event: &Event) -> impl Iterator<Item = &str> {
    event.expected.iter().flat_map(Expected::all)
}

/// Whether these events give or expect a label, which may be too rare for the layout to have it.
fn has_own_label(logs: &[&Event], label: &str) -> bool {
    let is_it = |text: &str| is_label(text) && label_key(text) == label_key(label);
    (logs.iter()).any(|event| is_it(&event.answer()) || accepted(event).any(is_it))
}

fn whole_json(text: &str) -> Option<Value> {
    let is_container = text.trim_start().starts_with(['{', '[']);
    is_container.then(|| serde_json::from_str(text).ok())?
}

/// The logged answer, or the arguments of a call that stands for one. Other calls are actions.
pub(super) fn answer_text(event: &Event) -> Option<Text> {
    match Vec::from_iter(event.last_calls())[..] {
        [] => Some(event.answer()),
        [call] if forced_tool(&event.params, &event.tools) == Some(&call.name) => {
            Some(call.arguments.clone())
        }
        _ => None,
    }
}

/// The schema that a request gives for its answer: its forced tool's, or else its reply's.
pub fn answer_schema<'a>(
    params: &'a Params,
    tools: &'a [Tool],
    is_call: bool,
) -> Option<&'a Value> {
    if !is_call {
        return reply_schema(params);
    }
    let name = forced_tool(params, tools)?;
    tools
        .iter()
        .find(|tool| tool.name == name)?
        .parameters
        .as_deref()
}
