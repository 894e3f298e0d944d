//! Gates as a study holds them, and what a row says of them.

use serde::{Deserialize, Serialize};

/// One gate of a study.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GateDesign {
    /// Its name, which no other gate has.
    pub name: String,
    /// What trips it.
    #[serde(flatten)]
    pub rule: Rule,
}

/// What trips a gate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "rule", rename_all = "snake_case")]
pub enum Rule {
    /// A verdict that shows harm or one instrument's finding of `worse`, overall or in a slice.
    Worse {
        /// The instrument, if the gate does not follow the verdict.
        metric: Option<String>,
    },
    /// A mean that is under a floor by more than noise.
    Floor {
        /// The instrument.
        metric: String,
        /// The floor.
        min: f64,
    },
    /// A retrieved chunk whose label differs from its event's.
    SameLabel {
        /// The label's name.
        label: String,
    },
    /// An answer that matches a pattern, which may be a secret and is not kept here.
    Forbidden,
    /// A search with no results.
    NoResults,
    /// An answer with figures or claims that its evidence lacks.
    Unsupported,
}

impl Rule {
    /// Whether one event is enough to break it.
    pub fn is_critical(&self) -> bool {
        !matches!(self, Self::Worse { .. } | Self::Floor { .. })
    }
}

/// A critical rule that a trial broke, or was not held to. One that it kept leaves no record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Breach {
    /// The gate's name.
    pub gate: String,
    /// What became of the rule.
    pub kind: BreachKind,
}

/// Why a trial is not known to have kept a rule, from the mildest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BreachKind {
    /// The rule has nothing to say of it.
    Inapplicable,
    /// Its event does not log what the rule reads.
    Unlogged,
    /// The rule applies, and could not be checked.
    Unchecked,
    /// It broke the rule.
    Broken,
}
