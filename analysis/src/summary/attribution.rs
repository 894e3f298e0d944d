//! What attribution adds to a summary.

use std::collections::BTreeMap;

use reenact_records::{InstrumentSpec, LoggedGroup};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::metric::Finding;

/// One instrument's change, split among the factors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Attribution {
    /// Conversations scored in every cell.
    pub n: u64,
    /// All the factors together against the control. Its p is not adjusted.
    pub total: Contrast,
    /// Each factor's Shapley effect. They sum to the total.
    pub factors: Vec<FactorEffect>,
    /// Each pair's interaction.
    pub interactions: Vec<Interaction>,
}

/// A weighted sum of the cells' scores, over conversations.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Contrast {
    /// Its mean.
    pub effect: Option<f64>,
    /// The low end of its 95% interval.
    pub low: Option<f64>,
    /// The high end.
    pub high: Option<f64>,
    /// Holm-adjusted across the instrument's factors and interactions together.
    pub p: Option<f64>,
    /// None until every cell has been run on some event.
    pub finding: Option<Finding>,
    /// Whether a `worse` or `better` has its whole interval inside the margin.
    pub within_margin: bool,
    /// Why the finding is `inconclusive` or `withheld`.
    pub reason: Option<String>,
    /// About how many more events would settle an `inconclusive`.
    pub more_events: Option<u64>,
    /// The least and greatest effect that the unscored trials allow.
    pub effect_bounds: Option<[f64; 2]>,
    /// The 95% interval that allows for them; `low` and `high` speak only of the scored trials.
    pub interval_bounds: Option<[f64; 2]>,
}

/// What a factor adds, averaged over every order in which the factors could be added.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FactorEffect {
    /// The variant's name.
    pub name: String,
    /// Its Shapley effect.
    #[serde(flatten)]
    pub contrast: Contrast,
    /// That effect over the total, given only when the total is `worse` or `better`.
    pub share: Option<f64>,
}

/// What two factors do together beyond the sum of what each does, averaged over the others' levels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Interaction {
    /// The two variants' names.
    pub names: [String; 2],
    /// It is `worse` if they score lower together than their separate effects add up to.
    #[serde(flatten)]
    pub contrast: Contrast,
}

/// The change in the log, beside the replayed one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct LoggedChange {
    /// The events of the model that answered the crossed events.
    pub baseline: LoggedGroup,
    /// Those of the model that a factor swaps in.
    pub candidate: LoggedGroup,
    /// Fisher's p for their flag rates.
    pub flags_p: Option<f64>,
    /// The p for their recall of `expected`.
    pub recall_p: Option<f64>,
    /// `worse` or `better` if the log shows the candidate to be so, and else `inconclusive`.
    pub finding: Finding,
    /// What replay says of that; none if the log shows no change, or replay has no finding.
    pub replay: Option<Reproduction>,
}

/// Whether the factors together move the way that the log did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reproduction {
    /// The verdict on all of them together does.
    Reproduced,
    /// Replay does not show the log's change.
    Unexplained,
}

impl Contrast {
    /// Its finding, if that is `worse` or `better`.
    pub(crate) fn direction(&self) -> Option<Finding> {
        self.finding
            .filter(|finding| matches!(finding, Finding::Worse | Finding::Better))
    }

    #[doc(hidden)]
    pub fn is_withheld(&self) -> bool {
        self.finding == Some(Finding::Withheld)
    }
}

/// The attributions that have a finding, with grades and recall first. An instrument that had
/// nothing to measure is left out if another had something.
pub fn reported(all: &BTreeMap<String, Attribution>) -> Vec<(&str, &Attribution)> {
    let all = all.iter().map(|(name, split)| (name.as_str(), split));
    let mut all: Vec<_> = all
        .filter(|split| split.1.total.finding.is_some())
        .collect();
    all.sort_by_cached_key(|(name, _)| InstrumentSpec::named(name, None).order());
    let applies = |split: &Attribution| split.n > 0 || split.total.is_withheld();
    if all.iter().any(|(_, split)| applies(split)) {
        all.retain(|(_, split)| applies(split));
    }
    all
}
