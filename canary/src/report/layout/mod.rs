//! Lays out a report as a document. `split` and `shadow` add their tables, and `page` makes the HTML
//! page.

pub mod page;
mod shadow;
mod split;

use reenact_document::{Document, Table, grouped, section};
use reenact_observe::{measures, rate_cells};

use super::content::Report;
use super::phrases::moment;

/// The verdict, the next steps, then the figures.
pub fn document(report: &Report) -> Document {
    let mut document = Document::new(match report.simulated {
        true => format!("{} (simulated)", report.canary),
        false => report.canary.clone(),
    });
    document.paragraph(&report.headline);
    document.list(report.next_steps.clone());
    if let Some(split) = &report.split {
        split::tables(&mut document, report, split);
    }
    if let Some(shadow) = &report.shadow {
        shadow::evidence(&mut document, shadow);
    }
    models(&mut document, report);
    dropped(&mut document, report);
    document.heading("Notes");
    let time = format!("This is as of {}.", moment(report.time));
    document.list(report.notes.iter().cloned().chain([time]).collect());
    if let Some(summary) = report
        .shadow
        .as_ref()
        .and_then(|shadow| shadow.summary.as_ref())
    {
        shadow::usual_tables(&mut document, summary);
    }
    document
}

fn models(document: &mut Document, report: &Report) {
    let mut table =
        Table::new()
            .text(&["model"])
            .figures(&["answers", "flagged", "rate [95% interval]"]);
    for flags in report.models.iter().map(|group| &group.flags) {
        let [flagged, rate] = rate_cells(flags);
        let flagged = if flags.rated > 0 { &flagged } else { &rate };
        table.row([&flags.name, &grouped(flags.events), flagged, &rate]);
    }
    if report.split.is_some() {
        let caption = "Chance did not choose these turns' model, so they are in no figure above. They came \
            before the split, at a share of 0 or 1, after a fall-back, for another model, or with no unit.";
        return section(document, "Outside the comparison", table, caption);
    }
    let caption = "This compares nothing: chance did not choose each turn's model, so the rates may differ \
        for any reason. An answer with no feedback counts as not flagged, however young.";
    section(document, "Flags by model", table, caption);
    let measures = measures("model", &report.models);
    if !measures.rows.is_empty() {
        document.heading("Per answer");
        document.table(measures);
    }
}

fn dropped(document: &mut Document, report: &Report) {
    let mut table = Table::new()
        .text(&["reason"])
        .figures(&["count"])
        .text(&["meaning"]);
    for loss in &report.dropped {
        table.row([&loss.reason, &grouped(loss.count), loss.meaning]);
    }
    section(
        document,
        "Dropped",
        table,
        "Users were served all the same.",
    );
}
