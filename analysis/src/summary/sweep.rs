//! A variant that was run at several doses.

use reenact_document::grouped;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One variant at several doses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Sweep {
    /// The variant's name, without a dose.
    pub name: String,
    /// What is varied, as in `pad.to_tokens`.
    pub setting: String,
    /// Whether its doses go from mild to strong. If not, it has no `harmless` or `hurts`.
    pub ranked: bool,
    /// In that order.
    pub doses: Vec<SweepDose>,
    /// The strongest dose, short of any that hurts, whose verdict is `equivalent`, `better` or `same`.
    pub harmless: Option<f64>,
    /// The mildest dose whose verdict is `worse` or `mixed`.
    pub hurts: Option<f64>,
}

impl Sweep {
    #[doc(hidden)]
    pub fn sentence(&self) -> Option<String> {
        let harmless = self.harmless.map_or_else(
            || "no dose is shown to be harmless".to_owned(),
            |value| format!("{} is the strongest dose shown to be harmless", dose(value)),
        );
        let hurts = self.hurts.map_or_else(
            || "none is shown to hurt".to_owned(),
            |value| format!("{} is the first shown to hurt", dose(value)),
        );
        self.ranked.then(|| {
            format!(
                "For {} ({}), {harmless}, and {hurts}.",
                self.name, self.setting
            )
        })
    }
}

/// One arm of a sweep.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SweepDose {
    /// The arm's name.
    pub arm: String,
    /// Its dose.
    pub value: f64,
}

pub fn dose(value: f64) -> String {
    if value >= 0.0 && value.fract() == 0.0 {
        grouped(value as u64)
    } else {
        value.to_string()
    }
}
