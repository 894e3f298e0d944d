//! How well a list of results is ranked, by trec_eval's definitions.

use std::collections::HashSet;
use std::str::FromStr;

use reenact_events::{Grades, Retrieved};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a grade is worth in nDCG.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Gain {
    /// The grade itself.
    #[default]
    Linear,
    /// Two to the power of the grade, less one.
    Exponential,
}

impl FromStr for Gain {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "linear" => Ok(Self::Linear),
            "exponential" => Ok(Self::Exponential),
            _ => Err("the gain is `linear` or `exponential`".into()),
        }
    }
}

impl Gain {
    /// Scaled by the best grade, which cancels in nDCG, so that no grade overflows.
    fn of(self, grade: f64, best: f64) -> f64 {
        match self {
            Self::Linear => grade / best,
            Self::Exponential => (grade - best).exp2() - (-best).exp2(),
        }
    }
}

/// One query's scores, each from 0 to 1. All are 0 if no document is relevant.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ranking {
    /// The share of the relevant documents that are in the top k.
    pub recall: f64,
    /// The top k's discounted gain, as a share of the most that the judgments allow.
    pub ndcg: f64,
    /// One over the rank of the first relevant document, however deep.
    pub reciprocal_rank: f64,
    /// The share of the top k, or of all if there are fewer, that is relevant.
    pub precision: f64,
    /// Whether the top k holds a relevant document.
    pub is_hit: bool,
}

/// Scores a ranking. An unjudged document is not relevant, and a repeated one takes a rank but
/// scores nothing.
pub fn score_ranking(results: &[Retrieved], grades: &Grades, k: usize, gain: Gain) -> Ranking {
    let Some(first) = results
        .iter()
        .position(|result| is_relevant(grades, &result.id))
    else {
        return Ranking::default();
    };
    let top = &results[..k.min(results.len())];
    let mut seen = HashSet::new();
    let found: Vec<(usize, f64)> = (top.iter().enumerate())
        .filter(|(_, result)| is_relevant(grades, &result.id) && seen.insert(&result.id))
        .map(|(place, result)| (place, grades[&result.id]))
        .collect();
    let mut ideal: Vec<f64> = grades
        .values()
        .copied()
        .filter(|grade| *grade > 0.0)
        .collect();
    ideal.sort_unstable_by(|a, b| b.total_cmp(a));
    let discounted = |(place, grade)| gain.of(grade, ideal[0]) / (place as f64 + 2.0).log2();
    let earned = found.iter().copied().map(discounted).sum();
    let most = (ideal.iter().copied().enumerate().take(k).map(discounted)).sum();
    Ranking {
        recall: share(found.len() as f64, ideal.len() as f64),
        ndcg: share(earned, most),
        reciprocal_rank: 1.0 / (first as f64 + 1.0),
        precision: share(found.len() as f64, top.len() as f64),
        is_hit: !found.is_empty(),
    }
}

/// A ratio that rounding cannot push past 1, and that is never -0.
fn share(part: f64, whole: f64) -> f64 {
    match part > 0.0 {
        true => (part / whole).min(1.0),
        false => 0.0,
    }
}

pub(super) fn is_relevant(grades: &Grades, id: &str) -> bool {
    grades.get(id).is_some_and(|grade| *grade > 0.0)
}
