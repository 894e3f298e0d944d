//! A dose-response table for each sweep.

use reenact_analysis::{Summary, dose};
use reenact_document::{Document, EFFECT, Table, grouped, section};

use super::cell::CellWriter;
use super::effects::finding;
use crate::words::or_empty;

pub fn tables(document: &mut Document, summary: &Summary) {
    for sweep in &summary.sweeps {
        let mut rows = Vec::new();
        for step in &sweep.doses {
            for arm in summary.arms_run().filter(|arm| arm.name == step.arm) {
                for (order, (name, metric)) in arm.findings().into_iter().enumerate() {
                    let writer = CellWriter::new(summary, arm, name);
                    let cells = [
                        name.to_owned(),
                        dose(step.value),
                        grouped(metric.n),
                        writer.score(metric.mean),
                        writer.effect(metric),
                        finding(metric),
                        or_empty(arm.verdict),
                    ];
                    rows.push((order, cells));
                }
            }
        }
        rows.sort_by_key(|(order, _)| *order);
        let mut table = Table::new()
            .named(&format!("sweep {}", sweep.name))
            .text(&["Instrument"])
            .figures(&[&sweep.setting, "n", "Mean", EFFECT])
            .text(&["Finding", "Verdict"]);
        rows.into_iter().for_each(|(_, cells)| table.row(cells));
        let opening = or_empty(sweep.sentence().map(|sentence| sentence + " "));
        let caption = opening
            + "Doses between those tried were not measured, and a dose leaves out the events that it cannot change.";
        let heading = format!("Dose and response: {}", sweep.name);
        section(document, &heading, table, &caption);
    }
}
