//! Figures as table cells. What is unknown is a dash.

use crate::phrase::{grouped, percent, signed};
use crate::stats::share;
use crate::{Arm, Metric, Summary};

pub(crate) const UNKNOWN: &str = "-";
pub(super) const WITHHELD: &str = "withheld";

pub(crate) fn known(value: Option<f64>, write: impl Fn(f64) -> String) -> String {
    value.map_or_else(|| UNKNOWN.to_owned(), write)
}

pub(super) fn score(value: Option<f64>) -> String {
    known(value, |value| format!("{:.2}", value.abs()))
}

pub(super) fn whole(value: Option<f64>) -> String {
    known(value, |value| grouped(value.round() as u64))
}

pub(super) fn part(part: u64, whole: u64) -> String {
    known(share(part, whole), percent)
}

pub(crate) fn dollars(value: Option<f64>) -> String {
    known(value, |usd| match usd {
        _ if usd <= 0.0 || usd >= 0.1 => format!("${:.2}", usd.abs()),
        _ if usd >= 0.0001 => format!("${usd:.4}"),
        _ => "<$0.0001".to_owned(),
    })
}

pub(crate) fn p_value(p: Option<f64>) -> String {
    known(p, |p| {
        if p < 0.001 {
            "<0.001".to_owned()
        } else {
            format!("{p:.3}")
        }
    })
}

/// An effect and its interval.
pub(crate) fn effect(effect: Option<f64>, low: Option<f64>, high: Option<f64>) -> String {
    known(effect, |effect| match low.zip(high) {
        Some((low, high)) => format!("{} [{}, {}]", signed(effect), signed(low), signed(high)),
        None => format!("{} [no interval]", signed(effect)),
    })
}

/// Writes one arm's figures on one instrument, as results or, if withheld, as diagnostics.
#[derive(Clone, Copy)]
pub(crate) struct Shown {
    pub withheld: bool,
}

impl Shown {
    pub fn new(summary: &Summary, arm: &Arm, instrument: &str) -> Self {
        Self {
            withheld: summary.withholds(arm, instrument),
        }
    }

    /// A figure that may help to find the fault is kept, in parentheses.
    pub fn level(self, text: String) -> String {
        if self.withheld && text != UNKNOWN {
            format!("({text})")
        } else {
            text
        }
    }

    /// A figure that would be read as the result is not.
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
