//! What a comparison of two logs adds to a summary: how their events pair up, and which prompt
//! lines are missing where the candidate lost most.
//!
//! The effects and findings are those of any run, with the baseline as the control.

mod losers;
pub(crate) mod words;

use reenact_records::Source;
use reenact_stats::{exceeds, mean, share};

use crate::measure::Instrument;
use crate::summary::{Comparison, Finding, Summary};
use crate::tally::Tally;
use crate::tally::series::averages;

/// An excess of earlier or of later facts counts as real above this many standard deviations.
const MOST_CHANCE_EXCESS: f64 = 3.0;

fn is_over_margin(tally: &Tally, events: u64) -> bool {
    let share = share(events, tally.comparison.with_recall);
    share.is_some_and(|share| exceeds(share, tally.study.margin))
}

/// Whether so many answers state conflicting facts that recall cannot clear the candidate.
pub fn has_swapped_facts(tally: &Tally) -> bool {
    is_over_margin(tally, tally.comparison.swapped)
}

/// Why recall cannot clear the candidate, unless a redraw of one pipeline would look the same.
pub fn swapped_beyond_noise(tally: &Tally) -> Option<String> {
    let own = &tally.comparison;
    let [earlier, later] = own.earlier_and_later;
    let spread = ((earlier + later) as f64).sqrt();
    let events = match earlier.abs_diff(later) as f64 > MOST_CHANCE_EXCESS * spread {
        true => own.swapped,
        false => own.other_evidence,
    };
    is_over_margin(tally, events).then(|| words::swapped(own.swapped, own.with_recall))
}

/// Makes recall inconclusive if many answers state conflicting facts, since those tie whichever is
/// right. A finding of `worse` stands, because it comes from evidence that was lost.
pub fn doubt_swapped_facts(tally: &Tally, instruments: &mut [Instrument]) {
    let own = &tally.comparison;
    if !has_swapped_facts(tally) {
        return;
    }
    let recall = instruments
        .iter_mut()
        .filter(|instrument| instrument.spec.source == Source::Facts);
    for metric in recall
        .flat_map(|instrument| &mut instrument.arms)
        .map(|measured| &mut measured.metric)
    {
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

/// The comparison's part of the summary, or `None` for a replay.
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
