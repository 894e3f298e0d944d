//! The answers that an event accepts.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use serde_json::Value;

use crate::json::{canonical_json, scalar_text};

/// The right answer, or several that are all accepted. They are never blank.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expected {
    first: String,
    others: Vec<String>,
}

impl Expected {
    /// Returns `None` if every answer is blank.
    pub fn new(answers: impl IntoIterator<Item = String>) -> Option<Self> {
        let mut answers = answers.into_iter().filter(|text| !text.trim().is_empty());
        Some(Self {
            first: answers.next()?,
            others: answers.collect(),
        })
    }

    /// The texts of a JSON scalar or list of scalars, or `None` for any other shape.
    pub(crate) fn texts(value: &Value) -> Option<Vec<String>> {
        match value {
            Value::Array(list) => (list.iter().filter(|item| !item.is_null()))
                .map(scalar_text)
                .collect(),
            _ => scalar_text(value).map(|text| vec![text]),
        }
    }

    /// The answers in an event's `expected`. An object, or a list inside the list, is kept as JSON.
    pub(crate) fn accepted(value: &Value) -> Vec<String> {
        let items = value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice);
        let text = |item: &Value| {
            let text = scalar_text(item).or_else(|| canonical_json(item));
            text.unwrap_or_else(|| item.to_string())
        };
        (items.iter().filter(|item| !item.is_null()))
            .map(text)
            .collect()
    }

    /// The first answer, which stands for them all where only one text will do.
    pub fn first(&self) -> &str {
        &self.first
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        [self.first()]
            .into_iter()
            .chain(self.others.iter().map(String::as_str))
    }

    /// All of them as one text, for a person or a model to read.
    pub fn text(&self) -> String {
        self.all().collect::<Vec<_>>().join("\nor: ")
    }
}

/// One answer is written as text, and several as a list.
impl Serialize for Expected {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.others.is_empty() {
            true => serializer.serialize_str(&self.first),
            false => serializer.collect_seq(self.all()),
        }
    }
}

impl<'de> Deserialize<'de> for Expected {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let texts = Self::accepted(&Value::deserialize(deserializer)?);
        Self::new(texts).ok_or_else(|| D::Error::custom("it holds no answer"))
    }
}
