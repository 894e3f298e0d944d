//! Pairs and their recorded verdicts, wherever they came from.

use reenact_wire::Text;
use serde::Serialize;

use crate::judged_pairs::{Case, JudgedPairs};

/// The limit on judges. Each is compared with every other, so the tables grow quickly.
pub const MOST_JUDGES: usize = 50;

/// Whether the pairs' text will be needed.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    Verdicts,
    Text,
}

#[derive(Default)]
pub struct Pairs {
    pub judged: JudgedPairs,
    /// The pairs that a judge can be asked about.
    pub texts: Vec<PairText>,
    /// The locale of the run that the pairs come from.
    pub locale: Option<String>,
}

#[derive(Clone, Serialize)]
pub struct PairText {
    /// Its index in [`JudgedPairs::cases`].
    pub case: usize,
    /// Its own id, or its event's.
    pub id: String,
    pub arm: Option<String>,
    /// The trial's repeat. Using the same one lets the cache answer for a judge that the run has
    /// already asked.
    pub repeat: u32,
    pub question: Text,
    pub evidence: Text,
    pub answers: [Text; 2],
}

impl Pairs {
    /// Adds a case, and gives its index.
    pub fn add(&mut self, case: Case) -> usize {
        self.judged.cases.push(case);
        self.judged.cases.len() - 1
    }
}
