//! Which variants are run in every combination, and what the log says about their models.

use reenact_stats::Rate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::row::CONTROL;

/// Variants that are run in every combination.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AttributionDesign {
    /// Their names. The study has an arm for each of [`cells`](Self::cells).
    pub factors: Vec<String>,
    /// The logged events of the old model and of the one that a factor swaps in, if there are both.
    pub log: Option<LoggedGroups>,
}

impl AttributionDesign {
    /// The limit on factors. Each one doubles the number of arms.
    pub const MOST_FACTORS: usize = 5;

    /// The arm of every cell: `control`, `a`, `b`, `a+b`, `c`, `a+c` and so on. Cell `i` has
    /// factor `j` if bit `j` of `i` is set.
    pub fn cells(&self) -> Vec<String> {
        let mut cells = vec![CONTROL.to_owned()];
        for factor in self.factors.iter().take(Self::MOST_FACTORS) {
            let joined: Vec<String> = cells[1..]
                .iter()
                .map(|cell| format!("{cell}+{factor}"))
                .collect();
            cells.push(factor.clone());
            cells.extend(joined);
        }
        cells
    }

    /// Whether this arm is a cell with two or more factors.
    pub fn is_combination(&self, arm: &str) -> bool {
        let cell = self.cells().iter().position(|cell| cell == arm);
        cell.is_some_and(|cell| cell.count_ones() > 1)
    }
}

/// Two groups of events, over the whole log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoggedGroups {
    /// The events of the model that answered the sampled events.
    pub baseline: LoggedGroup,
    /// The events of the model that a factor swaps in.
    pub candidate: LoggedGroup,
}

/// What a log holds of one model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct LoggedGroup {
    /// Its names in the log.
    pub models: Vec<String>,
    /// Its events.
    pub events: u64,
    /// Its conversations that say whether a user flagged them.
    pub rated: u64,
    /// Those in which a user flagged any answer.
    pub flagged: u64,
    /// The logged answers' recall of `expected`, where events have it.
    pub recall: Option<LoggedRecall>,
}

/// Recall scores, one a conversation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct LoggedRecall {
    /// Conversations.
    pub n: u64,
    /// Their mean.
    pub mean: f64,
    /// The sum of their squared distances from it.
    pub squares: f64,
}

impl LoggedRecall {
    /// `None` if there are no scores.
    #[doc(hidden)]
    pub fn of(scores: &[f64]) -> Option<Self> {
        let mean = reenact_stats::mean(scores.iter().copied())?;
        Some(Self {
            n: scores.len() as u64,
            mean,
            squares: scores.iter().map(|score| (score - mean).powi(2)).sum(),
        })
    }
}

impl LoggedGroup {
    #[doc(hidden)]
    pub fn flags(&self) -> Rate {
        Rate {
            hits: self.flagged.min(self.rated),
            total: self.rated,
        }
    }

    #[doc(hidden)]
    pub fn name(&self) -> String {
        self.models.join(" or ")
    }
}
