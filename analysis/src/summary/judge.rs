//! What makes a judge the same judge: its served model, its prompt and its settings.

use reenact_document::list;
use reenact_records::{Against, JudgeKind, same_model};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A judge, as far as that decides the scale of its scores.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct JudgeIdentity {
    /// The key of its metric.
    pub name: String,
    /// What it is asked.
    #[doc(hidden)]
    pub kind: JudgeKind,
    /// What it compares a variant with, if it is pairwise.
    pub against: Option<Against>,
    /// The model name that was sent.
    pub model: String,
    /// The models that the server says it used.
    pub served_models: Vec<String>,
    /// A hash of its prompt and settings.
    pub hash: String,
}

impl JudgeIdentity {
    /// The served models, or the requested one if the server named none.
    fn models(&self) -> Vec<&String> {
        match self.served_models.is_empty() {
            true => vec![&self.model],
            false => self.served_models.iter().collect(),
        }
    }

    /// How the two judges differ, if they do.
    #[doc(hidden)]
    pub fn difference(&self, other: &Self) -> Option<String> {
        let (ours, theirs) = (self.models(), other.models());
        if are_different_models(&[&ours[..], &theirs[..]].concat()) {
            let (ours, theirs) = (list(&ours), list(&theirs));
            Some(format!(
                "was served by {ours} in one run and by {theirs} in the other"
            ))
        } else if self.hash != other.hash {
            Some("has another prompt or other settings".to_owned())
        } else {
            None
        }
    }
}

/// Whether any two of these names are of different models.
pub fn are_different_models(models: &[&String]) -> bool {
    let differs = |one: &&String| models.iter().any(|other| !same_model(one, other));
    models.iter().any(differs)
}
