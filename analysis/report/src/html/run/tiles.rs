//! The tiles under a run's results: its gates, checks, size and spend.

use reenact_analysis::{Arm, Status, Summary};
use reenact_document::{counted, dollars, grouped, out_of};

use crate::html::page::Tile;
use crate::html::tone::Tone;

pub fn tiles(summary: &Summary) -> Vec<Tile> {
    let tiles = [
        gates(summary),
        checks(summary),
        Some(trials(summary)),
        spend(summary),
    ];
    tiles.into_iter().flatten().collect()
}

fn gates(summary: &Summary) -> Option<Tile> {
    let holding = summary.gates.iter().filter(|gate| gate.holds()).count() as u64;
    let all = summary.gates.len() as u64;
    let (value, tone) = match holding {
        1.. => ("Release held", Tone::Bad),
        0 if summary.valid && summary.complete => ("Passed", Tone::Good),
        0 => ("Not settled", Tone::Unsure),
    };
    (all > 0).then(|| Tile {
        name: "Gates".into(),
        value: value.into(),
        detail: format!("{} passed", out_of(all - holding, all)),
        tone: Some(tone),
        section: "Gates",
    })
}

fn checks(summary: &Summary) -> Option<Tile> {
    let count = |status| {
        summary
            .checks
            .iter()
            .filter(|check| check.status == status)
            .count() as u64
    };
    let (value, tone) = match (count(Status::Fail), count(Status::Warn)) {
        // A passed check says that the measurement is sound, and nothing about the variant.
        (0, 0) => ("Passed".to_owned(), Tone::Muted),
        (0, warned) => (counted(warned, "warning"), Tone::Unsure),
        (failed, _) => (format!("{} failed", grouped(failed)), Tone::Bad),
    };
    (!summary.checks.is_empty()).then(|| Tile {
        name: "Checks".into(),
        value,
        detail: format!(
            "{} passed",
            out_of(count(Status::Pass), summary.checks.len() as u64)
        ),
        tone: Some(tone),
        section: "Checks",
    })
}

fn trials(summary: &Summary) -> Tile {
    let arms = counted(summary.arms.len() as u64, "arm");
    Tile {
        name: if summary.comparison.is_some() {
            "Answers"
        } else {
            "Trials"
        }
        .into(),
        value: grouped(summary.arms.iter().map(Arm::trials).sum()),
        detail: match summary.complete {
            true => format!("in {arms}"),
            false => format!("in {arms}; incomplete"),
        },
        tone: (!summary.complete).then_some(Tone::Unsure),
        section: "Trials",
    }
}

fn spend(summary: &Summary) -> Option<Tile> {
    let calls = summary.calls;
    let is_unconfirmed = summary.unconfirmed_usd.is_some_and(|usd| usd > 0.0);
    (calls.sent > 0 || calls.cached > 0).then(|| Tile {
        name: match (summary.simulated, is_unconfirmed) {
            (true, _) => "Spent, as simulated",
            (false, true) => "Spent, at least",
            (false, false) => "Spent",
        }
        .into(),
        value: summary
            .spent_usd
            .map_or_else(|| "Unknown".into(), |usd| dollars(Some(usd))),
        detail: format!(
            "{} sent, {} cached",
            counted(calls.sent, "call"),
            grouped(calls.cached)
        ),
        tone: None,
        section: "Notes",
    })
}
