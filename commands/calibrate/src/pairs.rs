//! Pairs and their recorded verdicts, wherever they came from.

use reenact_judges::{Unreadable, family};
use reenact_records::Orders;
use reenact_wire::Text;
use serde::Serialize;

use crate::measure::judged_pairs::{Candidate, Case, JudgedPairs, PairVerdicts};

/// Every two are compared, and the tables have a row for each two.
pub const MOST_JUDGES: usize = 50;

/// Whether the pairs' text will be needed.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    Verdicts,
    Text,
}

#[derive(Default)]
pub struct Pairs {
    pub hearing: JudgedPairs,
    /// The pairs that a judge can be asked about.
    pub texts: Vec<PairText>,
    /// That of the run that they come from.
    pub locale: Option<String>,
}

#[derive(Clone, Serialize)]
pub struct PairText {
    /// Its index in the hearing's cases.
    pub case: usize,
    /// Its own id, or its event's.
    pub id: String,
    pub arm: Option<String>,
    /// The trial's, so that a judge that the run asked is not paid again.
    pub repeat: u32,
    pub question: Text,
    pub evidence: Text,
    pub answers: [Text; 2],
}

impl Pairs {
    /// Gives the case's index.
    pub fn add(&mut self, case: Case) -> usize {
        self.hearing.cases.push(case);
        self.hearing.cases.len() - 1
    }
}

/// A judge with no verdicts yet. Where its model is unknown, its name may give its family.
pub fn candidate(name: &str, model: Option<&str>) -> Candidate {
    Candidate {
        name: name.to_owned(),
        model: model.map(str::to_owned),
        family: family(model.unwrap_or(name)),
        ..Candidate::default()
    }
}

/// A verdict that is missing, but not for an unreadable reply, had no reply at all.
pub fn heard(orders: &Orders, cost_usd: Option<f64>) -> PairVerdicts {
    PairVerdicts::of_orders(orders, cost_usd, |why| {
        Unreadable::from_reason(why).is_none()
    })
}
