//! The `[fields]` table of an experiment.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FieldSettings {
    /// Set it to false to score JSON and labels as prose.
    pub enabled: Option<bool>,
    /// A regular expression whose last match captures the label or the JSON in a longer answer.
    pub pattern: Option<String>,
    /// The paths of fields that are not scored.
    pub ignore: Vec<String>,
    /// The paths of lists whose order matters.
    pub ordered: Vec<String>,
}
