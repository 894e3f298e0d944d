//! Checks that enough trials were scored. Those that fail would often have scored worst.

use reenact_document::{out_of, percent, reasons};
use reenact_records::Thresholds;
use reenact_stats::{exceeds, share};

use super::remarks::Remarks;
use crate::summary::Metric;

pub fn check(metric: &Metric, limits: &Thresholds) -> Remarks {
    let mut remarks = Remarks::default();
    let trials = metric.scored + metric.unscored;
    let Some(unscored) = share(metric.unscored, trials) else {
        return remarks;
    };
    let figure = format!(
        "{} trials are unscored ({})",
        out_of(metric.unscored, trials),
        percent(unscored)
    );
    let over = |limit: f64| {
        format!(
            "{figure}, over {} ({}). Fix the cause and run again; what was answered is cached.",
            percent(limit),
            reasons(&metric.unscored_reasons)
        )
    };
    if exceeds(unscored, limits.missing_fail) {
        remarks.fail(over(limits.missing_fail));
    } else if exceeds(unscored, limits.missing_warn) {
        remarks.warn(over(limits.missing_warn));
    } else {
        remarks.pass(format!("{figure}."));
    }
    remarks
}
