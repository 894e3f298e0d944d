//! The `[retrieval]` table.

use reenact_judges::retrieval::Gain;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How retrieval is scored.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RetrievalSettings {
    /// How many results count as the top.
    pub k: u32,
    /// What a grade is worth in nDCG.
    pub gain: Gain,
    /// A regular expression whose group holds what an answer cites, in place of square brackets.
    pub citation_pattern: Option<String>,
    /// A regular expression that an abstaining answer matches, in place of the English phrases.
    pub abstention_pattern: Option<String>,
}

impl Default for RetrievalSettings {
    fn default() -> Self {
        Self {
            k: 10,
            gain: Gain::default(),
            citation_pattern: None,
            abstention_pattern: None,
        }
    }
}
