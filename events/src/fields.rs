//! Reads an event's plain fields, in the spellings that logs really have.

use std::collections::BTreeMap;

use reenact_wire::{Params, merge_params};
use serde_json::{Map, Value};

use crate::json::{flatten, json_flag, scalar_text, value_text};
use crate::{EventError, Expected, settings};

/// A JSON object in which a null or a blank string counts as left out.
#[derive(Clone, Copy)]
pub(crate) struct Fields<'a>(pub &'a Map<String, Value>);

impl<'a> Fields<'a> {
    /// Most keys that are asked for are absent, and comparing lengths is quicker than hashing.
    pub fn get(self, key: &str) -> Option<&'a Value> {
        let (_, value) = self.0.iter().find(|(name, _)| *name == key)?;
        is_given(value).then_some(value)
    }

    fn read<T>(
        self,
        field: &'static str,
        wanted: &'static str,
        convert: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<Option<T>, EventError> {
        self.get(field)
            .map(|value| convert(value).ok_or(EventError::Field { field, wanted }))
            .transpose()
    }

    pub fn expected(self) -> Option<Expected> {
        Expected::new(Expected::accepted(self.get("expected")?))
    }

    pub fn text(self, field: &'static str) -> Result<Option<String>, EventError> {
        self.read(field, "text in quotes", scalar_text)
    }

    pub fn flag(self, field: &'static str) -> Result<Option<bool>, EventError> {
        self.read(field, "true, false or null", json_flag)
    }

    pub fn amount(self, field: &'static str) -> Result<Option<f64>, EventError> {
        self.read(field, "a number that is not negative", |value| {
            let amount: f64 = scalar_text(value)?.trim().parse().ok()?;
            (amount.is_finite() && amount >= 0.0).then_some(amount)
        })
    }

    pub fn count(self, field: &'static str) -> Result<Option<u64>, EventError> {
        self.read(field, "a whole number that is not negative", |value| {
            scalar_text(value)?.trim().parse().ok()
        })
    }

    fn object(self, field: &'static str) -> Result<Option<Self>, EventError> {
        self.read(field, "an object of names and values", |value| {
            value.as_object().map(Fields)
        })
    }

    pub fn labels(self) -> Result<BTreeMap<String, String>, EventError> {
        Ok(self
            .object("labels")?
            .map(Self::to_labels)
            .unwrap_or_default())
    }

    /// Logs use `scores` for other things too, so whatever is not a number or a boolean is ignored.
    pub fn scores(self) -> BTreeMap<String, f64> {
        let named = self.get("scores").and_then(Value::as_object);
        let score = |(name, value): (&String, &Value)| {
            let number = value.as_f64().or(value.as_bool().map(f64::from))?;
            Some((name.clone(), number))
        };
        named.into_iter().flatten().filter_map(score).collect()
    }

    /// A chunk's labels, from `labels`, `metadata` and its other scalar keys, in that order of
    /// priority.
    pub fn chunk_labels(self) -> Result<BTreeMap<String, String>, EventError> {
        let loose = self.select(|key, value| {
            !["id", "score", "text", "labels"].contains(&key) && scalar_text(value).is_some()
        });
        let mut labels = Fields(&loose).to_labels();
        let metadata = self.get("metadata").and_then(Value::as_object);
        labels.extend(metadata.map(Fields).into_iter().flat_map(Fields::to_labels));
        labels.extend(self.labels()?);
        Ok(labels)
    }

    pub fn to_labels(self) -> BTreeMap<String, String> {
        flatten(self.0.iter())
            .into_iter()
            .filter(|(_, value)| is_given(value))
            .map(|(key, value)| (key, value_text(value)))
            .collect()
    }

    /// The `params` object, merged over any settings at the top level.
    pub fn params(self) -> Result<Params, EventError> {
        let loose = settings::among_columns(self.0);
        Ok(match self.object("params")? {
            Some(params) => merge_params(&loose, &params.select(|_, _| true)),
            None => loose,
        })
    }

    fn select(self, wanted: impl Fn(&str, &Value) -> bool) -> Params {
        self.0
            .iter()
            .filter(|(key, value)| !value.is_null() && wanted(key, value))
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect()
    }

    pub fn usage(self) -> Result<Option<LoggedUsage>, EventError> {
        let Some(usage) = self.object("usage")? else {
            return Ok(None);
        };
        // Anthropic's `input_tokens` leaves out the prompt cache; `prompt_tokens` never does.
        let read = usage.count("cache_read_input_tokens")?.unwrap_or(0);
        let written = usage.count("cache_creation_input_tokens")?.unwrap_or(0);
        let with_cache = |input: u64| input.saturating_add(read).saturating_add(written);
        let input_tokens =
            (usage.count("prompt_tokens")?).or(usage.count("input_tokens")?.map(with_cache));
        let output_tokens = (usage.count("completion_tokens")?).or(usage.count("output_tokens")?);
        Ok(input_tokens.or(output_tokens).map(|_| LoggedUsage {
            input_tokens,
            output_tokens,
        }))
    }
}

fn is_given(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::String(text) => !text.trim().is_empty(),
        _ => true,
    }
}

/// The token counts of a logged turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LoggedUsage {
    /// Input, cached tokens included.
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
}
