//! An experiment's `where` table.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Event;
use crate::json::{flatten, parse_flag, scalar_text};

/// Conditions that an event must all meet. With none, every event does.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(try_from = "Map<String, Value>", into = "Map<String, Value>")]
pub struct Filter {
    conditions: Vec<Condition>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Condition {
    key: Key,
    any_of: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Key {
    Id,
    Model,
    Conversation,
    Corrected,
    Label(String),
}

impl Filter {
    pub fn matches(&self, event: &Event) -> bool {
        self.conditions.iter().all(|Condition { key, any_of }| {
            key.value_in(event)
                .is_some_and(|value| any_of.iter().any(|wanted| wanted == value))
        })
    }

    /// Whether it chooses events by users' flags.
    pub fn reads_flags(&self) -> bool {
        (self.conditions.iter()).any(|condition| condition.key == Key::Corrected)
    }

    /// The labels that it names.
    pub fn label_keys(&self) -> impl Iterator<Item = &str> {
        self.conditions.iter().filter_map(|c| match &c.key {
            Key::Label(name) => Some(name.as_str()),
            _ => None,
        })
    }
}

impl Key {
    fn new(path: &str) -> Self {
        match path {
            "id" => Self::Id,
            "model" => Self::Model,
            "conversation" => Self::Conversation,
            "corrected" => Self::Corrected,
            _ => Self::Label(path.strip_prefix("labels.").unwrap_or(path).to_owned()),
        }
    }

    fn value_in<'a>(&self, event: &'a Event) -> Option<&'a str> {
        match self {
            Self::Id => Some(&event.id),
            Self::Model => event.model.as_deref(),
            Self::Conversation => event.conversation.as_deref(),
            Self::Corrected => Some(if event.is_flagged() { "true" } else { "false" }),
            Self::Label(name) => event.labels.get(name).map(String::as_str),
        }
    }
}

impl Condition {
    fn new(path: &str, value: &Value) -> Result<Self, String> {
        // This is how a TOML date reaches a deserializer.
        if let Some((key, _)) = path.split_once(".$__toml") {
            return Err(format!("`{key}` is compared as text; put it in quotes"));
        }
        let key = Key::new(path);
        let values = match value {
            Value::Array(values) => &values[..],
            one => std::slice::from_ref(one),
        };
        let texts = values.iter().map(scalar_text);
        let (any_of, wanted): (Option<Vec<String>>, _) = match key {
            Key::Corrected => (
                texts.map(|t| Some(parse_flag(&t?)?.to_string())).collect(),
                "true or false",
            ),
            _ => (texts.collect(), "a value, or a list of one or more"),
        };
        match any_of {
            Some(any_of) if !any_of.is_empty() => Ok(Self { key, any_of }),
            _ => Err(format!("`{key}` cannot be compared; give it {wanted}")),
        }
    }
}

impl TryFrom<Map<String, Value>> for Filter {
    type Error = String;

    fn try_from(table: Map<String, Value>) -> Result<Self, String> {
        let mut conditions: Vec<Condition> = Vec::new();
        for (path, value) in flatten(&table) {
            let condition = Condition::new(&path, value)?;
            if conditions.iter().any(|other| other.key == condition.key) {
                let key = condition.key;
                return Err(format!("`{key}` is named twice; give it a list of values"));
            }
            conditions.push(condition);
        }
        Ok(Self { conditions })
    }
}

impl From<Filter> for Map<String, Value> {
    fn from(filter: Filter) -> Self {
        (filter.conditions.into_iter())
            .map(|Condition { key, any_of }| (key.to_string(), any_of.into()))
            .collect()
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id => f.write_str("id"),
            Self::Model => f.write_str("model"),
            Self::Conversation => f.write_str("conversation"),
            Self::Corrected => f.write_str("corrected"),
            Self::Label(name) => write!(f, "labels.{name}"),
        }
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.conditions.is_empty() {
            return f.pad("all events");
        }
        let conditions: Vec<String> = (self.conditions.iter())
            .map(|Condition { key, any_of }| format!("{key} = {}", any_of.join(" or ")))
            .collect();
        f.pad(&conditions.join(", "))
    }
}
