//! The candidates from best to worst, beside the control.

use reenact_analysis::{Ranked, Summary};
use reenact_document::{Document, Table, UNKNOWN, dollars, duration, known, section};

pub const COST: &str = "Cost per 1,000";

/// The price of a thousand answers, which is easier to read than that of one.
pub fn cost(entry: &Ranked) -> String {
    dollars(entry.cost_usd.map(|usd| usd * 1000.0))
}

pub fn layout(document: &mut Document, summary: &Summary) {
    let mut table = Table::new().text(&["Rank", "Arm", "Verdict"]).figures(&[
        COST,
        "Cost ratio",
        "Median latency",
        "95th percentile",
    ]);
    for entry in &summary.ranking {
        let held = if entry.held && summary.complete {
            " (held)"
        } else {
            ""
        };
        table.row([
            entry
                .rank
                .map_or(UNKNOWN.to_owned(), |rank| rank.to_string()),
            entry.arm.clone(),
            entry
                .verdict
                .map_or(UNKNOWN.to_owned(), |verdict| format!("{verdict}{held}")),
            cost(entry),
            known(entry.cost_ratio, |ratio| format!("{ratio:.2}")),
            known(entry.latency_ms, duration),
            known(entry.p95_latency_ms, duration),
        ]);
    }
    let mut caption = "By verdict, then cost, then latency. A candidate that a gate holds comes after those that \
                       may be released, and those that do harm go by how much. Cost is the list price of 1,000 answers, \
                       with no judge and no discount for a cache or a batch; its ratio is to the \
                       control's on the same events. Latency is the time that the model's calls took \
                       when they were made, without tools or failed attempts, and is unknown for a batch."
        .to_owned();
    if summary.logged_baseline {
        caption += " The control's cost comes from the logged tokens, and its logged latency is left \
                    out, since it was measured in another way.";
    }
    let heading = if summary.complete {
        "Ranking"
    } else {
        "Provisional ranking"
    };
    section(document, heading, table.named("ranking"), &caption);
}
