//! Figures as table cells. What is unknown is a dash.

use reenact_analysis::{Arm, Metric, Summary};
use reenact_document::{UNKNOWN, effect, grouped, known, percent};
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

    pub fn effect(self, metric: &Metric) -> String {
        self.result(effect(metric.effect, metric.low, metric.high))
    }
}
