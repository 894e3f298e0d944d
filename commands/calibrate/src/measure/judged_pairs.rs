//! What judges said about pairs, with none of the pairs' text.

use std::collections::BTreeMap;

use reenact_analysis::RunFacts;
use reenact_records::{Orders, Score};

use super::choice::bar;
use super::estimate::share;
use crate::result::{Basis, ErrorSize};

/// Pairs, and each judge's verdicts on them.
#[derive(Clone, Debug, Default)]
pub struct JudgedPairs {
    /// The name of the file, study or run.
    pub name: String,
    /// Whether any judge is the simulator's.
    pub simulated: bool,
    /// The pairs, planted ones included.
    pub cases: Vec<Case>,
    /// The judges.
    pub judges: Vec<Candidate>,
    /// How the calls went, if any judge was asked.
    pub asking: Option<RunFacts>,
    /// Caveats that must stay with the tables.
    pub notes: Vec<String>,
}

/// One pair.
#[derive(Clone, Debug, Default)]
pub struct Case {
    /// Pairs that share this, such as those of one conversation, are one observation in an interval.
    pub group: String,
    /// The right verdict.
    pub label: Option<Winner>,
    /// Set where answer B is answer A with errors planted.
    pub planted: Option<ErrorSize>,
    /// Whether those errors come with no evidence to find them by.
    pub unaided: bool,
    /// The lengths of answers A and B.
    pub chars: Option<[u64; 2]>,
    /// The families of the models that wrote them.
    pub families: Option<[String; 2]>,
}

/// One judge.
#[derive(Clone, Debug, Default)]
pub struct Candidate {
    /// Its name.
    pub name: String,
    /// Its model.
    pub model: Option<String>,
    /// Its model's family.
    pub family: String,
    /// What it said, by index in [`JudgedPairs::cases`].
    pub heard: BTreeMap<usize, PairVerdicts>,
    /// Why its first replies could not be read, and the remedy, if it was asked no further.
    pub dropped: Option<String>,
}

/// One judge's verdicts on one pair.
#[derive(Clone, Debug, Default)]
pub struct PairVerdicts {
    /// The first time that it was asked.
    pub verdicts: Verdicts,
    /// The later times.
    pub repeats: Vec<Verdicts>,
    /// Why any of the first verdicts is missing.
    pub reasons: Vec<String>,
    /// In each order, whether the call failed, which says nothing about the judge.
    pub failed: [bool; 2],
    /// The price of the first verdicts.
    pub cost_usd: Option<f64>,
}

/// The winner in each order. `None` is a verdict that could not be had.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Verdicts {
    /// With answer A shown first.
    pub ab: Option<Winner>,
    /// With answer B shown first.
    pub ba: Option<Winner>,
}

/// The better answer, wherever it was shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Winner {
    /// Answer A.
    A,
    /// Answer B.
    B,
    /// Neither.
    Tie,
}

impl Winner {
    /// The winner, given answer A's score from 0 to 1.
    pub fn of_score(score: f64) -> Self {
        match score {
            _ if score > 0.5 => Self::A,
            _ if score < 0.5 => Self::B,
            _ => Self::Tie,
        }
    }

    pub fn score_for(self, side: Self) -> f64 {
        match self {
            Self::Tie => 0.5,
            _ => f64::from(self == side),
        }
    }
}

impl Verdicts {
    /// From answer A's scores.
    pub fn of_orders(orders: &Orders) -> Self {
        let winner = |score: &Score| match score {
            Score::Value(score) => Some(Winner::of_score(*score)),
            _ => None,
        };
        Self {
            ab: winner(&orders.first),
            ba: winner(&orders.second),
        }
    }

    pub fn both(self) -> [Option<Winner>; 2] {
        [self.ab, self.ba]
    }

    pub fn is_scored(self) -> bool {
        self.ab.is_some() && self.ba.is_some()
    }

    pub fn accuracy(self, label: Winner) -> f64 {
        (f64::from(self.ab == Some(label)) + f64::from(self.ba == Some(label))) / 2.0
    }
}

impl PairVerdicts {
    /// From answer A's scores, their price, and which reasons for a missing one are a failed call's.
    pub fn of_orders(orders: &Orders, cost_usd: Option<f64>, is_failure: fn(&str) -> bool) -> Self {
        let reason = |score: &Score| match score {
            Score::Unscored(reason) => Some(reason.clone()),
            _ => None,
        };
        let scores = [&orders.first, &orders.second];
        Self {
            verdicts: Verdicts::of_orders(orders),
            repeats: Vec::new(),
            reasons: scores.into_iter().filter_map(reason).collect(),
            failed: scores.map(|it| matches!(it, Score::Unscored(why) if is_failure(why))),
            cost_usd,
        }
    }

    pub fn is_answered(&self) -> bool {
        self.failed == [false; 2]
    }
}

impl Basis {
    /// Labels too few for even a perfect judge to pass give way to planted pairs.
    pub fn of(cases: &[Case]) -> Option<Self> {
        let perfect = |basis: Self| {
            share((cases.iter()).filter_map(|case| basis.winner(case).map(|_| (case, 1.0))))
        };
        match (perfect(Self::Labels), perfect(Self::Planted)) {
            (Some(labels), _) if labels.low >= bar() => Some(Self::Labels),
            (_, Some(_)) => Some(Self::Planted),
            (labels, None) => labels.map(|_| Self::Labels),
        }
    }

    /// The right verdict, if this is one of the pairs that it rests on.
    pub fn label(self, case: &Case) -> Option<Winner> {
        case.label
            .filter(|_| case.planted.is_some() == (self == Self::Planted))
    }

    /// Ties are left out, or a judge that never decides would pass wherever most pairs are ties.
    pub fn winner(self, case: &Case) -> Option<Winner> {
        self.label(case).filter(|&label| label != Winner::Tie)
    }
}
