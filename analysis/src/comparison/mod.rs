//! Two logged pipelines side by side: how their events pair off, and what the losers lost.
//!
//! The effects and findings are those of any run, with the baseline as the control.

mod layout;
mod losers;
mod result;
pub(crate) mod words;

pub(crate) use layout::layout;
pub use result::*;

use crate::measure::{Instrument, averages};
use crate::stats::{exceeds, mean, share};
use crate::tally::Tally;
use crate::{Finding, Score, TrialRow, score};

/// The name of the arm that a comparison measures from.
pub const BASELINE: &str = "baseline";
/// The name of the arm that it measures.
pub const CANDIDATE: &str = "candidate";

/// The candidate's rows, folded.
#[derive(Clone, Debug, Default)]
pub(crate) struct ComparisonTally {
    /// By event, for those that lost any line.
    losses: Vec<(usize, ComparedRow)>,
    agreements: Vec<(usize, f64)>,
    without_expected: u64,
    with_recall: u64,
    swapped: u64,
}

impl ComparisonTally {
    pub fn add_event(&mut self, event: usize, rows: &[TrialRow]) {
        for row in rows {
            let Some(compared) = &row.compared else {
                continue;
            };
            let is_pooled = row.reference != crate::Reference::Expected;
            self.without_expected += u64::from(is_pooled && row.answer_chars.is_some());
            self.with_recall += u64::from(matches!(
                row.scores.get(score::RECALL),
                Some(Score::Value(_))
            ));
            self.swapped += u64::from(is_pooled && rows.iter().all(|it| it.facts.removed > 0));
            self.agreements
                .extend(compared.agreement.map(|share| (event, share)));
            if !compared.vanished.is_empty() || compared.lost_other_lines {
                self.losses.push((event, compared.clone()));
            }
        }
    }
}

/// Answers that follow different evidence tie on pooled facts, whichever of them is right. A loss
/// still stands, since the evidence that it comes from was lost.
pub(crate) fn doubt_swapped_facts(tally: &Tally, instruments: &mut [Instrument]) {
    let own = &tally.comparison;
    let swapped = share(own.swapped, own.with_recall);
    if !swapped.is_some_and(|share| exceeds(share, tally.study.margin)) {
        return;
    }
    let recall = instruments.iter_mut().filter(|it| it.name == score::RECALL);
    for metric in recall.flat_map(|it| &mut it.arms).map(|it| &mut it.metric) {
        if !matches!(
            metric.finding,
            None | Some(Finding::Withheld | Finding::Worse)
        ) {
            metric.finding = Some(Finding::Inconclusive);
            metric.within_margin = false;
            metric.more_events = None;
            metric.reason = Some(words::swapped(own.swapped, own.with_recall));
        }
    }
}

/// `None` for a replay.
pub(crate) fn conclude(tally: &Tally, instruments: &[Instrument]) -> Option<Comparison> {
    let design = tally.study.comparison.as_ref()?;
    let own = &tally.comparison;
    Some(Comparison {
        pairing: design.pairing,
        without_expected: own.without_expected,
        agreement: mean(averages(&tally.units, own.agreements.iter().copied())),
        swapped: own.swapped,
        losers: losers::find(tally, instruments, &design.shapes),
    })
}
