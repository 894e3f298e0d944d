//! Figures as table cells. What is unknown is a dash.

use reenact_analysis::{Arm, Metric, Summary};
use reenact_document::{Table, UNKNOWN, effect, grouped, known, percent};
use reenact_stats::share;

pub const WITHHELD: &str = "withheld";

pub fn score(value: Option<f64>) -> String {
    known(value, |value| format!("{:.2}", value.abs()))
}

pub fn whole(value: Option<f64>) -> String {
    known(value, |value| grouped(value.round() as u64))
}

pub fn part(part: u64, whole: u64) -> String {
    known(share(part, whole), percent)
}

/// Writes one arm's figures on one instrument, as results or, if withheld, as diagnostics.
#[derive(Clone, Copy)]
pub struct CellWriter {
    pub withheld: bool,
}

impl CellWriter {
    pub fn new(summary: &Summary, arm: &Arm, instrument: &str) -> Self {
        Self {
            withheld: summary.withholds(arm, instrument),
        }
    }

    /// A mean or a count. If it is withheld, it is shown in parentheses, since it may help to find
    /// the fault.
    pub fn level(self, text: String) -> String {
        if self.withheld && text != UNKNOWN {
            format!("({text})")
        } else {
            text
        }
    }

    /// An effect or another result. If it is withheld, it is hidden.
    pub fn result(self, text: String) -> String {
        if self.withheld && text != UNKNOWN {
            WITHHELD.to_owned()
        } else {
            text
        }
    }

    pub fn score(self, value: Option<f64>) -> String {
        self.level(score(value))
    }

    pub fn count(self, count: u64) -> String {
        self.level(grouped(count))
    }

    pub fn effect(self, metric: &Metric) -> String {
        self.result(effect(metric.effect, metric.low, metric.high))
    }
}

/// Adds an arm's row of figures, each given with its heading. The first row sets the columns.
pub fn arm_row<'a>(
    table: &mut Table,
    arm: &Arm,
    cells: impl IntoIterator<Item = (&'a str, String)>,
) {
    let (headings, cells): (Vec<&str>, Vec<String>) = cells.into_iter().unzip();
    if table.rows.is_empty() {
        *table = Table::new().text(&["Arm"]).figures(&headings);
    }
    table.row([arm.label()].into_iter().chain(cells));
}
