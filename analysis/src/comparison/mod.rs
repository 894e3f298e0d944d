//! Two logged pipelines side by side: how their events pair off, and what the losers lost.
//!
//! The effects and findings are those of any run, with the baseline as the control.

mod losers;
pub(crate) mod result;
pub(crate) mod words;

use reenact_records::{ComparedRow, Conflict, RECALL, Reference, Score, TrialRow};
use reenact_stats::{exceeds, mean, share};

use self::result::Comparison;
use crate::measure::{Instrument, averages};
use crate::summary::{Finding, Summary};
use crate::tally::Tally;

/// A lean of more standard deviations than this is not put down to chance.
const MOST_CHANCE_LEAN: f64 = 3.0;

/// The candidate's rows, folded.
#[derive(Clone, Debug, Default)]
pub struct ComparisonTally {
    /// By event, for those that lost any line.
    losses: Vec<(usize, ComparedRow)>,
    agreements: Vec<(usize, f64)>,
    without_expected: u64,
    with_recall: u64,
    swapped: u64,
    /// Those of them in which each answer follows evidence that the other pipeline lacked.
    other_evidence: u64,
    /// Those of the rest in which the candidate took the earlier fact, and the later.
    leans: [u64; 2],
}

impl ComparisonTally {
    pub fn add_event(&mut self, event: usize, rows: &[TrialRow]) {
        for row in rows {
            let Some(compared) = &row.compared else {
                continue;
            };
            let is_pooled = row.reference != Reference::Expected;
            self.without_expected += u64::from(is_pooled && row.answer_chars.is_some());
            self.with_recall += u64::from(matches!(row.scores.get(RECALL), Some(Score::Value(_))));
            if is_pooled && rows.iter().all(|it| it.facts.removed > 0) {
                self.swapped += 1;
                self.other_evidence += 1;
            } else if let Some(conflict) = compared.conflict {
                self.swapped += 1;
                self.leans[0] += u64::from(conflict == Conflict::Earlier);
                self.leans[1] += u64::from(conflict == Conflict::Later);
            }
            self.agreements
                .extend(compared.agreement.map(|share| (event, share)));
            if !compared.vanished.is_empty() || compared.lost_other_lines {
                self.losses.push((event, compared.clone()));
            }
        }
    }
}

fn is_over_margin(tally: &Tally, events: u64) -> bool {
    let share = share(events, tally.comparison.with_recall);
    share.is_some_and(|share| exceeds(share, tally.study.margin))
}

/// Whether so many answers state rival facts that recall cannot clear the candidate.
pub fn has_swapped_facts(tally: &Tally) -> bool {
    is_over_margin(tally, tally.comparison.swapped)
}

/// Why recall cannot clear the candidate, unless a redraw of one pipeline would look the same.
pub fn swapped_beyond_noise(tally: &Tally) -> Option<String> {
    let own = &tally.comparison;
    let [earlier, later] = own.leans;
    let spread = ((earlier + later) as f64).sqrt();
    let events = match earlier.abs_diff(later) as f64 > MOST_CHANCE_LEAN * spread {
        true => own.swapped,
        false => own.other_evidence,
    };
    is_over_margin(tally, events).then(|| words::swapped(own.swapped, own.with_recall))
}

/// Answers that state rival facts tie on pooled facts, whichever of them is right. A loss
/// still stands, since the evidence that it comes from was lost.
pub fn doubt_swapped_facts(tally: &Tally, instruments: &mut [Instrument]) {
    let own = &tally.comparison;
    if !has_swapped_facts(tally) {
        return;
    }
    let recall = instruments.iter_mut().filter(|it| it.name() == RECALL);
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
pub fn conclude(
    tally: &Tally,
    instruments: &[Instrument],
    summary: &Summary,
) -> Option<Comparison> {
    let design = tally.study.comparison.as_ref()?;
    let own = &tally.comparison;
    Some(Comparison {
        pairing: design.pairing,
        without_expected: own.without_expected,
        agreement: mean(averages(&tally.units, own.agreements.iter().copied())),
        swapped: own.swapped,
        losers: losers::find(tally, instruments, summary, &design.shapes),
    })
}
