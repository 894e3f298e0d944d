//! Finds an event's fields in a record: where `--map` says, or under their usual names.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde_json::{Value, json};

use super::error::ImportError;
use super::node::Metadata;
use super::place::Place;
use super::report::Reporter;
use super::search::Search;
use super::value::{Found, as_text, decoded, is_given};
use crate::Expected;
use crate::cell::text::CellError;
use crate::cell::{self, DateOrder, Decimal, Numbers, Times};
use crate::fields::Fields;
use crate::json::scalar_text;
use crate::table::key;

/// Each field, and its usual names without letter case or punctuation, best first.
#[rustfmt::skip]
const FIELDS: &[(&str, &[&str])] = &[
    ("id", &["id", "eventid", "turnid", "requestid", "messageid", "responseid", "traceid"]),
    ("conversation", &["conversation", "conversationid", "sessionid", "session", "threadid", "chatid"]),
    ("time", &["time", "timestamp", "ts", "createdat", "created", "datetime", "date", "starttime"]),
    ("corrected", &["corrected", "iscorrected", "usercorrected", "flagged", "isflagged", "thumbsdown"]),
    ("expected", &["expected", "expectedanswer", "expectedoutput", "groundtruth", "correctanswer"]),
    ("latency_ms", &["latencyms", "durationms", "elapsedms", "responsetimems"]),
    ("labels", &["labels"]),
    ("retrieved", &["retrieved", "retrievedids", "retrievedcontextids"]),
    ("relevant", &["relevant", "relevantids", "referencecontextids"]),
    ("answerable", &["answerable", "isanswerable"]),
    ("model", &["model", "modelname", "modelid"]),
    ("input_tokens", &["inputtokens", "prompttokens", "tokensin"]),
    ("output_tokens", &["outputtokens", "completiontokens", "tokensout"]),
    ("messages", &["messages", "traj", "trajectory", "conversations", "chathistory", "history"]),
    ("question", &["question", "usermessage", "userinput", "query", "prompt", "input"]),
    ("answer", &["answer", "assistantmessage", "response", "completion", "output", "reply"]),
    ("system", &["system", "systemprompt", "systemmessage"]),
    ("tools", &["tools", "functions"]),
    ("context", &["context", "contexts", "retrievedcontext", "retrievedcontexts", "retrievalcontext"]),
];
const MEASURES: [&str; 3] = ["latency_ms", "input_tokens", "output_tokens"];

/// One `--map FIELD=PATH`.
#[derive(Clone, Debug)]
pub struct Rule {
    field: String,
    path: String,
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (field, path) = (text.split_once('='))
            .map(|(field, path)| (field.trim(), path.trim()))
            .filter(|(_, path)| !path.is_empty())
            .ok_or("write FIELD=PATH, as in question=request.text")?;
        let names: Vec<&str> = FIELDS.iter().map(|(name, _)| *name).collect();
        let is_label = (field.strip_prefix("labels.")).is_some_and(|name| !name.is_empty());
        if !is_label && !names.contains(&field) {
            let names = names.join(", ");
            return Err(format!("the field is one of {names} or labels.NAME"));
        }
        let (field, path) = (field.into(), path.into());
        Ok(Self { field, path })
    }
}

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
    /// Each rule, and whether any record has matched it.
    rules: Vec<(Rule, bool)>,
    first_names: Option<String>,
    conventions: (Option<Decimal>, Option<DateOrder>),
    measures: [Numbers; 3],
    times: Times,
}

impl Mapping {
    pub fn new(rules: &[Rule], decimal: Option<Decimal>, dates: Option<DateOrder>) -> Self {
        let mut mapping = Self {
            rules: rules.iter().map(|rule| (rule.clone(), false)).collect(),
            first_names: None,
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
        self.rules.iter().any(|(rule, _)| rule.field == field)
    }

    /// The first name in each path.
    pub fn roots(&self) -> Vec<String> {
        let paths = self.rules.iter().map(|(rule, _)| dotted(&rule.path));
        (paths.filter_map(|path| path.split('.').next().map(String::from))).collect()
    }

    /// The names by which a CSV file's header is known.
    pub fn column_names(&self) -> Vec<String> {
        let usual = FIELDS.iter().flat_map(|(_, names)| *names).copied();
        let mapped = self.rules.iter().map(|(rule, _)| rule.path.as_str());
        usual.chain(mapped).map(String::from).collect()
    }

    pub fn find(&mut self, record: &Value, usual: UsualNames) -> Found {
        self.first_names.get_or_insert_with(|| names(record));
        let mut found = Found::new();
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
            found.extend(value.map(|value| ((*field).into(), value.clone())));
        }
        for (rule, was_found) in &mut self.rules {
            let value = (child(record, &rule.path).cloned())
                .or_else(|| follow(record, &dotted(&rule.path)));
            *was_found |= value.is_some();
            if let Some(value) = value.filter(|value| holds(&rule.field, value)) {
                found.entry(rule.field.clone()).or_insert(value);
            }
        }
        found
    }

    /// Notes how a row writes its numbers and dates.
    pub fn learn(&mut self, row: &Value) {
        let found = self.find(row, UsualNames::All);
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
            expected: found.get("expected").and_then(|value| {
                Expected::new(Expected::texts(value).unwrap_or_else(|| vec![as_text(value).into()]))
            }),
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

    pub fn check_all_found(&self) -> Result<(), ImportError> {
        let missed = self.rules.iter().find(|(_, was_found)| !was_found);
        match (missed, &self.first_names) {
            (Some((Rule { field, path }, _)), Some(names)) => Err(ImportError::NeverFound(
                format!("{field}={path}"),
                names.clone(),
            )),
            _ => Ok(()),
        }
    }
}

/// An empty list says that a search found nothing, or that nothing is relevant.
fn holds(field: &str, value: &Value) -> bool {
    let is_list = value.is_array() || value.is_object();
    is_given(value) || (is_list && matches!(field, "retrieved" | "relevant"))
}

/// Whether a key, without letter case or punctuation, is one of a field's usual names.
pub(super) fn is_name_of(field: &str, key: &str) -> bool {
    (FIELDS.iter()).any(|(name, usual)| *name == field && usual.contains(&key))
}

/// A record's keys, for a message. A long one, or a sentence, may be logged text.
pub(super) fn names(record: &Value) -> String {
    let keys = record
        .as_object()
        .into_iter()
        .flat_map(|object| object.keys());
    let is_name = |key: &&String| key.len() <= 32 && key.split(' ').count() <= 2;
    let quoted = keys.filter(is_name).take(20);
    let quoted: Vec<_> = (quoted.map(|key| format!("`{}`", key.escape_debug()))).collect();
    if quoted.is_empty() {
        return "no names".into();
    }
    quoted.join(", ")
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

/// `$.a[0].b` and `a[].b` as `a.0.b` and `a.*.b`.
fn dotted(path: &str) -> String {
    let path = path.replace("[]", ".*").replace('[', ".").replace(']', "");
    let path = path.strip_prefix("$.").unwrap_or(&path);
    path.trim_start_matches('.').into()
}

fn child<'a>(value: &'a Value, name: &str) -> Option<&'a Value> {
    match value {
        Value::Object(fields) => fields.get(name).or_else(|| {
            let is_name = |candidate: &&String| {
                candidate.contains('.') == name.contains('.') && key(candidate) == key(name)
            };
            fields.get(fields.keys().find(is_name)?)
        }),
        Value::Array(items) => match name.strip_prefix('-') {
            Some(back) => items.get(items.len().checked_sub(back.parse().ok()?)?),
            None => items.get(name.parse::<usize>().ok()?),
        },
        _ => None,
    }
}

/// Follows a path, through JSON held in strings and through keys that have dots of their own.
fn follow(value: &Value, path: &str) -> Option<Value> {
    let value = decoded(value);
    if let (Some(rest), Some(items)) = (path.strip_prefix("*."), value.as_array()) {
        return Some(items.iter().filter_map(|item| follow(item, rest)).collect());
    }
    if let Some(whole) = child(&value, path) {
        return Some(whole.clone());
    }
    (path.match_indices('.'))
        .find_map(|(at, _)| follow(child(&value, &path[..at])?, &path[at + 1..]))
}
