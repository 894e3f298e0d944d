//! A table for each label.

use reenact_analysis::{SliceDoubt, Summary};
use reenact_document::{Document, EFFECT, Table, effect, grouped, known, p_value};

use crate::words::or_empty;

pub fn layout(document: &mut Document, summary: &Summary) {
    if summary.slices.is_empty() {
        return;
    }
    document.heading("Slices (exploratory)");
    document.paragraph(
        "Each interval is for its slice alone. p, the findings and the verdicts allow for all the \
         slices, arms and instruments together. A slice has one verdict, by all its instruments.",
    );
    // With one variant, the column of arms is left out.
    let first = usize::from(summary.declared().count() <= 2);
    for slices in summary.slices.chunk_by(|a, b| a.label == b.label) {
        let mut table = Table::new()
            .named(&format!("slices {}", slices[0].label))
            .text(&["Arm", &slices[0].label, "Instrument"][first..])
            .figures(&["n", "Mean", EFFECT, "p"])
            .text(&["Finding", "Verdict"]);
        for slice in slices {
            let cells = [
                slice.arm.clone(),
                (slice.value.clone()).unwrap_or_else(|| "(no label)".to_owned()),
                slice.instrument.clone(),
                grouped(slice.n),
                known(slice.mean, |mean| format!("{mean:.2}")),
                effect(slice.effect, slice.low, slice.high),
                p_value(slice.p),
                match slice.doubt() {
                    Some(SliceDoubt::TooFew) => "too few".to_owned(),
                    Some(SliceDoubt::Unmeasured) => "not measured".to_owned(),
                    _ => slice.finding.to_string(),
                },
                or_empty(slice.verdict),
            ];
            table.row(cells.into_iter().skip(first));
        }
        document.table(table);
    }
}
