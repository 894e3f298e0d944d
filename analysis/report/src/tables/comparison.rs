//! The table of vanished lines.

use reenact_analysis::{Summary, instrument_phrase};
use reenact_document::{Document, Table, counted, out_of, section};

pub fn layout(document: &mut Document, summary: &Summary) {
    let comparison = summary.comparison.as_ref();
    let Some(losers) = comparison.and_then(|comparison| comparison.losers.as_ref()) else {
        return;
    };
    let mut table = Table::new()
        .text(&["Line", "In"])
        .figures(&["Biggest losers", "Other events"]);
    for vanished in &losers.lines {
        table.row([
            vanished.line.shape.clone(),
            vanished.line.place.clone(),
            out_of(vanished.losers, losers.events),
            out_of(vanished.others, losers.others),
        ]);
    }
    let heading = "Lines that vanished";
    let ranked = format!(
        "the {} on which the candidate lost most on {}",
        counted(losers.events, "event"),
        instrument_phrase(&losers.instrument)
    );
    if losers.lines.is_empty() {
        document.heading(heading);
        document.paragraph(format!("No common line sets apart {ranked}."));
    }
    let caption = format!(
        "Prompt lines, with their values masked, that the candidate has fewer of than the baseline: \
         in {ranked}, and in the rest. They suggest a cause, and do not prove one."
    );
    section(document, heading, table, &caption);
    if losers.unlisted > 0 {
        document.paragraph(format!(
            "{} losers lack lines that too few events share to be listed; `reenact show` prints them.",
            out_of(losers.unlisted, losers.events)
        ));
    }
}
