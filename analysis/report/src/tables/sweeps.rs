//! A dose-response table for each sweep.

use reenact_analysis::{Summary, dose};
use reenact_document::{Document, EFFECT, Table, grouped, section};

use super::cell::{self, Shown};
use super::effects::finding;

pub fn tables(document: &mut Document, summary: &Summary) {
    for sweep in &summary.sweeps {
        let mut rows = Vec::new();
        for step in &sweep.doses {
            for arm in summary.arms_run().filter(|arm| arm.name == step.arm) {
                rows.extend(arm.findings().into_iter().enumerate().map(
                    |(order, (name, metric))| {
                        let shown = Shown::new(summary, arm, name);
                        let figures = [
                            dose(step.value),
                            grouped(metric.n),
                            shown.level(cell::score(metric.mean)),
                            shown.effect(metric),
                        ];
                        (
                            order,
                            [name.to_owned()].into_iter().chain(figures).chain([
                                finding(metric),
                                arm.verdict.map(|it| it.to_string()).unwrap_or_default(),
                            ]),
                        )
                    },
                ));
            }
        }
        rows.sort_by_key(|(order, _)| *order);
        let mut table = Table::new()
            .text(&["Instrument"])
            .figures(&[&sweep.setting, "n", "Mean", EFFECT])
            .text(&["Finding", "Verdict"]);
        rows.into_iter().for_each(|(_, cells)| table.row(cells));
        let caption = format!(
            "{}Doses between those tried were not measured, and a dose leaves out the events that it cannot change.",
            sweep
                .sentence()
                .map(|sentence| sentence + " ")
                .unwrap_or_default()
        );
        section(
            document,
            &format!("Dose and response: {}", sweep.name),
            table,
            &caption,
        );
    }
}
