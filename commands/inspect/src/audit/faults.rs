//! What an audit finds wrong, and where.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::Value;

/// The most faults listed for one file. The first are the causes, and the rest mostly follow from
/// them.
const MOST_LISTED: u64 = 20;
const LONGEST_VALUE: usize = 120;

/// One thing that an audit found wrong. It holds no logged or generated text.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Fault {
    pub file: &'static str,
    pub line: Option<u64>,
    pub event: Option<String>,
    pub arm: Option<String>,
    /// The call's key in the journal.
    pub key: Option<String>,
    pub field: Option<String>,
    pub problem: String,
    pub stored: Option<Value>,
    pub derived: Option<Value>,
}

/// Whether a file's strings may be quoted.
#[derive(Clone, Copy, PartialEq)]
pub enum Strings {
    Quoted,
    Withheld,
}

impl Fault {
    pub fn of(file: &'static str) -> Self {
        Self {
            file,
            ..Self::default()
        }
    }

    pub fn at(file: &'static str, line: u64) -> Self {
        Self {
            line: Some(line),
            ..Self::of(file)
        }
    }

    pub fn in_field(self, field: &str) -> Self {
        Self {
            field: Some(field.to_owned()),
            ..self
        }
    }
}

#[derive(Default)]
pub struct Faults(Mutex<Found>);

#[derive(Default)]
struct Found {
    listed: Vec<Fault>,
    by_file: BTreeMap<&'static str, u64>,
}

impl Faults {
    pub fn add(&self, place: Fault, problem: impl Into<String>) {
        let mut found = self.0.lock();
        let count = found.by_file.entry(place.file).or_default();
        *count += 1;
        if *count <= MOST_LISTED {
            let problem = problem.into();
            found.listed.push(Fault { problem, ..place });
        }
    }

    /// Adds a fault for each field in which the two differ, and says if there was any.
    pub fn compare(
        &self,
        place: &Fault,
        problem: &str,
        [stored, derived]: [&Value; 2],
        strings: Strings,
    ) -> bool {
        let path = place.field.clone().unwrap_or_default();
        each_difference(path, Some(stored), Some(derived), &mut |field, values| {
            let [stored, derived] = values.map(|value| value.map(|value| shown(value, strings)));
            let place = Fault {
                field: Some(field).filter(|field| !field.is_empty()),
                stored,
                derived,
                ..place.clone()
            };
            self.add(place, problem);
        });
        stored != derived
    }

    pub fn count(&self) -> u64 {
        self.0.lock().by_file.values().sum()
    }

    pub fn listed(&self) -> Vec<Fault> {
        self.0.lock().listed.clone()
    }
}

fn each_difference(
    path: String,
    stored: Option<&Value>,
    derived: Option<&Value>,
    visit: &mut impl FnMut(String, [Option<&Value>; 2]),
) {
    match (stored, derived) {
        _ if stored == derived => {}
        (Some(Value::Object(stored)), Some(Value::Object(derived))) => {
            let extra = stored.keys().filter(|key| !derived.contains_key(*key));
            for key in derived.keys().chain(extra) {
                let dot = if path.is_empty() { "" } else { "." };
                let path = format!("{path}{dot}{key:.LONGEST_VALUE$}");
                each_difference(path, stored.get(key), derived.get(key), visit);
            }
        }
        (Some(Value::Array(stored)), Some(Value::Array(derived))) => {
            for index in 0..stored.len().max(derived.len()) {
                let path = format!("{path}[{index}]");
                each_difference(path, stored.get(index), derived.get(index), visit);
            }
        }
        _ => visit(path, [stored, derived]),
    }
}

fn shown(value: &Value, strings: Strings) -> Value {
    match value {
        Value::String(text) if strings == Strings::Quoted => {
            match text.chars().nth(LONGEST_VALUE) {
                Some(_) => format!("{text:.LONGEST_VALUE$}…").into(),
                None => value.clone(),
            }
        }
        Value::String(_) => "(text)".into(),
        Value::Array(_) => "(a list)".into(),
        Value::Object(_) => "(a table)".into(),
        _ => value.clone(),
    }
}
