//! A comparison's own sentences and notes.

use reenact_document::{counted, out_of, percent};
use reenact_stats::share;

use crate::summary::{Comparison, Finding, Summary};

/// What follows the findings in the headline.
pub fn sentences(summary: &Summary) -> Vec<String> {
    let Some(comparison) = &summary.comparison else {
        return Vec::new();
    };
    let sentences = [cause(summary, comparison), unpaired(comparison)];
    sentences.into_iter().flatten().collect()
}

fn cause(summary: &Summary, comparison: &Comparison) -> Option<String> {
    let losers = comparison.losers.as_ref()?;
    let metric = summary.variants().next()?.metrics.get(&losers.instrument)?;
    let first = losers.lines.first()?;
    let (among_losers, among_others) = (
        share(first.losers, losers.events)?,
        share(first.others, losers.others).unwrap_or(0.0),
    );
    let stands_out = among_losers >= 0.5 && among_losers >= 2.0 * among_others;
    // A line that is gone from every prompt does not single out the losers, but may be the cause.
    let is_suspect = stands_out || among_losers >= 0.9;
    let tied = losers.lines[1..].iter();
    let tied = tied.filter(|line| (line.losers, line.others) == (first.losers, first.others));
    let tied = match tied.count() {
        0 => String::new(),
        lines => format!(" So did {}.", counted(lines as u64, "other listed line")),
    };
    (metric.finding == Some(Finding::Worse) && is_suspect).then(|| {
        format!(
            "The line `{}` vanished from the {} in {} biggest losers, and in {} other events.{tied}",
            first.line.shape,
            first.line.place,
            out_of(first.losers, losers.events),
            out_of(first.others, losers.others)
        )
    })
}

fn unpaired(comparison: &Comparison) -> Option<String> {
    let pairing = comparison.pairing;
    let events = pairing.only_baseline + pairing.other_question + pairing.only_candidate;
    (events > 0).then(|| format!("{} could not be paired.", counted(events, "event")))
}

pub fn swapped(events: u64, scored: u64) -> String {
    format!(
        "in {} events the two answers state different facts, each with evidence for it, and only \
         an `expected` text can say which is right",
        out_of(events, scored)
    )
}

pub fn notes(summary: &Summary) -> Vec<String> {
    let Some(comparison) = &summary.comparison else {
        return Vec::new();
    };
    let mut notes = Vec::new();
    if comparison.without_expected > 0 {
        let agreement = comparison.agreement.map(|agreement| {
            format!(
                " There the candidate repeats {} of the baseline's facts; that has no finding, since \
                 any redraw lowers it.",
                percent(agreement)
            )
        });
        notes.push(format!(
            "In {} with no `expected` text, recall counts the facts that either answer states and \
             the logged evidence supports, so it rewards saying more.{}",
            counted(comparison.without_expected, "pair"),
            agreement.unwrap_or_default()
        ));
    }
    if comparison.pairing.reworded > 0 {
        notes.push(format!(
            "In {}, the user messages differ around the question. What differs is read as that \
             pipeline's evidence.",
            counted(comparison.pairing.reworded, "pair")
        ));
    }
    notes
}
