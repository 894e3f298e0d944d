//! What judges said about pairs, with none of the pairs' text.

use std::collections::BTreeMap;

use reenact_analysis::RunFacts;
use reenact_judges::{Unreadable, family};
use reenact_records::{Orders, Score};

use crate::result::{Basis, ErrorSize};

/// Pairs, and each judge's verdicts on them.
#[derive(Clone, Debug, Default)]
pub struct JudgedPairs {
    /// The name of the file, study or run.
    pub name: String,
    /// Whether any judge is the simulator's.
    pub simulated: bool,
    /// All the pairs, including the planted ones.
    pub cases: Vec<Case>,
    pub judges: Vec<JudgeVerdicts>,
    /// How the calls went, if any judge was asked.
    pub call_facts: Option<RunFacts>,
    /// Caveats that must stay with the tables.
    pub notes: Vec<String>,
}

/// What is known of one pair, apart from its text.
#[derive(Clone, Debug, Default)]
pub struct Case {
    /// Pairs of one group, such as a conversation, count as one observation in an interval.
    pub group: String,
    /// The right verdict, if it is known.
    pub label: Option<Winner>,
    /// The size of the errors, if answer B is answer A with errors planted.
    pub planted: Option<ErrorSize>,
    /// Whether those errors come with no evidence to find them by.
    pub lacks_evidence: bool,
    /// The lengths of answers A and B.
    pub chars: Option<[u64; 2]>,
    /// The families of the models that wrote them.
    pub families: Option<[String; 2]>,
}

/// One judge and all its verdicts.
#[derive(Clone, Debug, Default)]
pub struct JudgeVerdicts {
    pub name: String,
    pub model: Option<String>,
    pub family: String,
    /// Its verdicts, by index in [`JudgedPairs::cases`].
    pub by_case: BTreeMap<usize, PairVerdicts>,
    /// If it was dropped because its first replies could not be read, the cause and the remedy.
    pub dropped: Option<String>,
}

/// One judge's verdicts on one pair.
#[derive(Clone, Debug, Default)]
pub struct PairVerdicts {
    /// The verdicts from the first time that the judge was asked.
    pub verdicts: Verdicts,
    /// The verdicts from later times.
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
    /// The winner with answer A shown first.
    pub ab: Option<Winner>,
    /// The winner with answer B shown first.
    pub ba: Option<Winner>,
}

/// The better answer, wherever it was shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Winner {
    A,
    B,
    Tie,
}

impl JudgeVerdicts {
    /// A judge with no verdicts yet. If its model is unknown, the family is guessed from its name.
    pub fn new(name: &str, model: Option<&str>) -> Self {
        Self {
            name: name.to_owned(),
            model: model.map(str::to_owned),
            family: family(model.unwrap_or(name)),
            ..Self::default()
        }
    }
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
    /// Reads the winners from answer A's scores.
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
    /// Reads the verdicts from answer A's scores.
    pub fn of_orders(orders: &Orders, cost_usd: Option<f64>) -> Self {
        // A verdict that is missing for any reason but an unreadable reply had no reply at all.
        let is_failure = |reason: &str| Unreadable::from_reason(reason).is_none();
        let reason = |score: &Score| match score {
            Score::Unscored(reason) => Some(reason.clone()),
            _ => None,
        };
        let scores = [&orders.first, &orders.second];
        Self {
            verdicts: Verdicts::of_orders(orders),
            repeats: Vec::new(),
            reasons: scores.into_iter().filter_map(reason).collect(),
            failed: scores.map(|score| matches!(score, Score::Unscored(why) if is_failure(why))),
            cost_usd,
        }
    }

    pub fn is_answered(&self) -> bool {
        self.failed == [false; 2]
    }
}

impl Basis {
    /// The right verdict, if the pair is of the kind that this basis uses.
    pub fn label(self, case: &Case) -> Option<Winner> {
        case.label
            .filter(|_| case.planted.is_some() == (self == Self::Planted))
    }

    /// Like `label`, without ties. Otherwise a judge that always calls a tie would pass wherever
    /// most pairs are ties.
    pub fn winner(self, case: &Case) -> Option<Winner> {
        self.label(case).filter(|&label| label != Winner::Tie)
    }
}
