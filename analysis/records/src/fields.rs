//! What scoring by fields adds to a row.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One answer that should be JSON or a label.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FieldsRow {
    /// The fields behind its `fields` score, by path.
    pub paths: BTreeMap<String, FieldCount>,
    /// Its wrong labels.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub confusions: Vec<Confusion>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub invalid: Option<Invalid>,
}

/// Why an answer is wrong, whatever its fields hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Invalid {
    NotJson,
    OffSchema,
}

/// How often one field matched its reference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FieldCount {
    /// The times that it matched.
    pub right: u64,
    /// The times that it was scored.
    pub total: u64,
}

/// One label that was given in place of another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Confusion {
    /// The field's path.
    pub field: String,
    /// The reference's label.
    pub wanted: String,
    /// The answer's label. It is `(other)` for one outside the field's set, and `(none)` for none.
    pub given: String,
    /// How often that happened.
    pub count: u64,
}

impl Confusion {
    #[doc(hidden)]
    pub fn once(field: &str, wanted: &str, given: &str) -> Self {
        let [field, wanted, given] = [field, wanted, given].map(str::to_owned);
        Self {
            field,
            wanted,
            given,
            count: 1,
        }
    }
}
