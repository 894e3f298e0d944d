//! Finds an event's fields in a record: where `--map` says, or under their usual names.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::error::ImportError;
use super::fields::{FIELDS, holds};
use super::node::Metadata;
use super::place::Place;
use super::report::Reporter;
use super::rules::Rule;
use super::search::Search;
use super::value::{Found, as_text, decoded, only_field};
use crate::Expected;
use crate::cell::text::CellError;
use crate::cell::{self, DateOrder, Decimal, Numbers, Times};
use crate::fields::Fields;
use crate::json::scalar_text;
use crate::table::key;

const MEASURES: [&str; 3] = ["latency_ms", "input_tokens", "output_tokens"];

/// How many of `FIELDS`, from the first, are looked for under their usual names.
#[derive(Clone, Copy)]
pub(super) enum UsualNames {
    /// A format with its own names.
    None = 0,
    /// The fields that a team logs around a request and its response, up to `answerable`.
    Envelope = 10,
    /// All but `context`, for a line that is already an event and whose prompt must not change.
    Event = 18,
    All = 19,
}

pub(super) struct Mapping {
    rules: Vec<Rule>,
    conventions: (Option<Decimal>, Option<DateOrder>),
    measures: [Numbers; 3],
    times: Times,
}

impl Mapping {
    pub fn new(rules: &[Rule], decimal: Option<Decimal>, dates: Option<DateOrder>) -> Self {
        let mut mapping = Self {
            rules: rules.to_vec(),
            conventions: (decimal, dates),
            measures: [Numbers::new(None); 3],
            times: Times::new(None),
        };
        mapping.start_file();
        mapping
    }

    pub fn start_file(&mut self) {
        let (decimal, dates) = self.conventions;
        let counts = Numbers::counts(decimal);
        self.measures = [Numbers::new(decimal), counts, counts];
        self.times = Times::new(dates);
    }

    pub fn maps(&self, field: &str) -> bool {
        self.rules.iter().any(|rule| rule.field == field)
    }

    /// Whether the user said where the text is, so that no format is recognised.
    pub fn maps_text(&self) -> bool {
        ["messages", "question", "answer"]
            .iter()
            .any(|field| self.maps(field))
    }

    /// The first name in each path.
    pub fn roots(&self) -> Vec<String> {
        self.paths()
            .into_iter()
            .filter_map(|steps| steps.into_iter().next())
            .collect()
    }

    /// The names and indexes in each path.
    pub fn paths(&self) -> Vec<Vec<String>> {
        self.rules.iter().map(Rule::steps).collect()
    }

    /// The names by which a CSV file's header is known.
    pub fn column_names(&self) -> Vec<String> {
        let usual = FIELDS.iter().flat_map(|(_, names)| *names).copied();
        let mapped = self.rules.iter().map(|rule| rule.path.as_str());
        usual
            .chain(["instruction", "reference"])
            .chain(mapped)
            .map(String::from)
            .collect()
    }

    /// Adds the fields that have their usual names to those that were mapped.
    pub fn find(&self, record: &Value, usual: UsualNames, mut found: Found) -> Found {
        let fields = &FIELDS[..usual as usize];
        let entries = record.as_object().filter(|_| !fields.is_empty());
        let keys: Vec<_> = (entries.into_iter().flatten())
            .map(|(name, value)| (key(name), value))
            .collect();
        for (field, names) in fields.iter().filter(|(field, _)| !self.maps(field)) {
            let given = || keys.iter().filter(|(_, value)| holds(field, value));
            let loose = |name: &&str| Some(given().find(|(key, _)| key == name)?.1);
            let exact = record.get(field).filter(|value| holds(field, value));
            let value = exact.or_else(|| names.iter().find_map(loose));
            // An object named `context` describes the caller, and is no retrieved text.
            let value = value.filter(|value| *field != "context" || !decoded(value).is_object());
            found.extend(value.map(|value| ((*field).into(), value.clone())));
        }
        found
    }

    /// Notes how a row writes its numbers and dates.
    pub fn learn(&mut self, row: &Value) {
        let mapped =
            (self.rules.iter()).filter_map(|rule| Some((rule.field.clone(), rule.value_in(row)?)));
        let found = self.find(row, UsualNames::All, mapped.collect());
        let cell = |field: &str| found.get(field).and_then(Value::as_str).unwrap_or_default();
        for (numbers, field) in self.measures.iter_mut().zip(MEASURES) {
            numbers.learn(cell(field));
        }
        self.times.learn(cell("time"));
    }

    /// Reads the plain fields. The inner error is a reason to skip the record.
    pub fn metadata(
        &mut self,
        found: &Found,
        place: Place,
        reporter: &mut Reporter,
    ) -> Result<Result<Metadata, String>, ImportError> {
        let text = |field: &str| found.get(field).and_then(scalar_text);
        let Ok(corrected) = cell::flag(&found.get("corrected").map(as_text).unwrap_or_default())
        else {
            let reason = "`corrected` is not a flag; write true or false, yes or no, or 1 or 0";
            return Ok(Err(reason.into()));
        };
        let [latency_ms, input_tokens, output_tokens] =
            [0, 1, 2].map(|index| self.measure(index, found, place, reporter));
        let time = match self.times.read(&text("time").unwrap_or_default()) {
            Ok(time) => time.map(|time| time.to_string()),
            Err(error @ CellError::AmbiguousDate(_)) => return Err(reporter.stop(place, error)),
            Err(_) => text("time"),
        };
        Ok(Ok(Metadata {
            id: text("id"),
            model: text("model"),
            conversation: text("conversation"),
            time,
            corrected,
            expected: found.get("expected").and_then(expected),
            labels: labels(found),
            search: Search::read(found, |problem| reporter.repair(place, problem)),
            latency_ms: latency_ms?,
            input_tokens: input_tokens?.map(|count| count as u64),
            output_tokens: output_tokens?.map(|count| count as u64),
        }))
    }

    fn measure(
        &mut self,
        index: usize,
        found: &Found,
        place: Place,
        reporter: &mut Reporter,
    ) -> Result<Option<f64>, ImportError> {
        let columns = self.measures;
        let (field, numbers) = (MEASURES[index], &mut self.measures[index]);
        numbers.learn_from(&columns);
        let amount = match found.get(field) {
            None => return Ok(None),
            Some(Value::Number(number)) => Ok(number.as_f64()),
            Some(other) => numbers.read(&as_text(other)),
        };
        match amount {
            Ok(amount) if amount.is_none_or(|amount| amount >= 0.0) => Ok(amount),
            Err(error @ CellError::AmbiguousNumber(_)) => Err(reporter.stop(place, error)),
            _ => {
                reporter.repair(place, &format!("`{field}` is no amount, and was left out"));
                Ok(None)
            }
        }
    }
}

/// A right answer, or a list of them, alone or as an object's only field. Anything else is its JSON.
pub(super) fn expected(logged: &Value) -> Option<Expected> {
    let logged = only_field(logged, &["answer", "output", "text", "expected"]).unwrap_or(logged);
    Expected::new(Expected::texts(logged).unwrap_or_else(|| vec![as_text(logged).into()]))
}

fn labels(found: &Found) -> BTreeMap<String, String> {
    let mut all = json!({});
    if let Some(logged) = found
        .get("labels")
        .map(decoded)
        .filter(|value| value.is_object())
    {
        all = logged.into_owned();
    }
    for (field, value) in found {
        if let Some(name) = field.strip_prefix("labels.") {
            all[name] = value.clone();
        }
    }
    all.as_object()
        .map(|all| Fields(all).to_labels())
        .unwrap_or_default()
}
