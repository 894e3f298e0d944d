//! What a tally keeps for a study that may stop early.

use std::fmt;

use reenact_document::{counted, signed};
use reenact_records::{Judged, TrialRow, Verdict};

/// How one variant stood at a look. It displays as a line.
#[derive(Clone, Debug, PartialEq)]
pub struct Look {
    pub arm: String,
    /// Its leading instrument, once that has an interval.
    pub lead: Option<Lead>,
    /// Its verdict, if this look settled it.
    pub settled: Option<Verdict>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Lead {
    pub instrument: String,
    pub conversations: u64,
    pub interval: (f64, f64),
}

impl fmt::Display for Look {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.settled {
            Some(verdict) => write!(f, "{} stops as {verdict}", self.arm)?,
            None => write!(f, "{} is open", self.arm)?,
        }
        let Some(lead) = &self.lead else {
            return Ok(());
        };
        write!(
            f,
            ": {} {} to {} after {}",
            lead.instrument.replace('_', " "),
            signed(lead.interval.0),
            signed(lead.interval.1),
            counted(lead.conversations, "conversation")
        )
    }
}

/// A row's replay, a call for each grade, and one for each order that a pairwise judge was asked in.
pub fn calls_behind(row: &TrialRow) -> u64 {
    let orders = |judged: &Judged| match judged.cost_usd {
        // The answer shares the control's grade.
        Some(0.0) if judged.identical => 0,
        _ if judged.identical => 1,
        cost if !judged.served_models.is_empty() || cost.is_some_and(|usd| usd > 0.0) => 2,
        _ => 0,
    };
    u64::from(row.usage.calls)
        + row.judges.values().map(orders).sum::<u64>()
        + row.graded.len() as u64
}
