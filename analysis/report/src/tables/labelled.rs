//! The effects as people's marks give them.

use reenact_analysis::{Finding, Summary};
use reenact_document::{Document, EFFECT, Table, UNKNOWN, grouped, section};

use super::cell;

/// Adds the label-corrected effects, if the run has marks.
pub fn labelled_effects(document: &mut Document, summary: &Summary) {
    let mut table = Table::new()
        .text(&["Variant", "From"])
        .figures(&["Marked", "Skipped", "Others", "Weight", EFFECT])
        .text(&["Finding"]);
    for estimate in &summary.labelled {
        let (from, weight) = match &estimate.judge {
            Some(judge) => (
                format!("marks and {judge}"),
                cell::score(Some(estimate.weight)),
            ),
            None => ("marks alone".to_owned(), UNKNOWN.to_owned()),
        };
        let effect = Some(estimate.effect).filter(|_| estimate.finding != Finding::Withheld);
        table.row([
            estimate.arm.clone(),
            from,
            grouped(estimate.n),
            grouped(estimate.skipped),
            grouped(estimate.unlabelled - estimate.skipped),
            weight,
            reenact_document::effect(effect, estimate.low, estimate.high),
            estimate.finding.to_string(),
        ]);
    }
    let caption = "The variant's score by people's marks, less 0.5. A judge's verdicts on the other conversations \
                   narrow the interval as far as they predict the marks (the weight), and cannot bias it. \
                   A finding must hold however the skipped pairs would have been marked.";
    section(document, "Label-corrected effects", table, caption);
}
