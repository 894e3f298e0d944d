//! The gates of a study, and the rules that a trial broke.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GateDesign {
    /// Its name, which no other gate has.
    pub name: String,
    #[serde(flatten)]
    pub rule: Rule,
}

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
        metric: String,
        min: f64,
    },
    /// A retrieved chunk whose label differs from its event's.
    SameLabel {
        label: String,
    },
    /// An answer that matches a pattern, which may be a secret and is not kept here.
    Forbidden,
    NoResults,
    /// An answer with figures or claims that its evidence lacks.
    Unsupported,
    /// A mean cost of an answer that is over a limit.
    Cost {
        limit: Limit,
    },
    /// A percentile of the answers' latency that is over a limit.
    Latency {
        limit: Limit,
        percentile: f64,
    },
}

/// The most that a cost or a latency may be.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    /// In US dollars or in milliseconds.
    Absolute(f64),
    /// As a multiple of the control's, on the same events.
    Ratio(f64),
}

impl Rule {
    /// Whether one event is enough to break it.
    pub fn is_critical(&self) -> bool {
        !matches!(
            self,
            Self::Worse { .. } | Self::Floor { .. } | Self::Cost { .. } | Self::Latency { .. }
        )
    }
}

/// A critical rule that a trial broke or could not be checked against. A kept rule is not recorded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Breach {
    pub gate: String,
    pub kind: BreachKind,
}

/// Why a trial is not known to have kept a rule, from the mildest to the most serious.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BreachKind {
    Inapplicable,
    /// Its event does not log what the rule reads.
    Unlogged,
    /// The rule applies, and could not be checked.
    Unchecked,
    Broken,
}
