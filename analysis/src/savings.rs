//! Estimates what stopping early saved, and says what a stop means for the figures.

use reenact_document::{counted, grouped, list};

use crate::summary::{Saved, Summary};
use crate::tally::Tally;

/// It is `None` unless the run is finished and some arm stopped early.
pub fn of(tally: &Tally, summary: &Summary, batched: bool) -> Option<Saved> {
    let arms = summary.arms.iter().zip(&tally.arms).enumerate();
    let mut stopped = arms
        .filter(|(_, (arm, _))| arm.stopped_after.is_some())
        .peekable();
    stopped.peek().filter(|_| summary.complete)?;
    let (mut trials, mut calls, mut usd) = (0, 0.0, Some(0.0));
    for (at, (arm, own)) in stopped {
        let left = arm.planned.saturating_sub(arm.trials());
        trials += left;
        if at == 0 && summary.logged_baseline {
            continue;
        }
        let scale = left as f64 / arm.trials().max(1) as f64;
        calls += scale * own.calls as f64;
        let both = arm.usage.total_cost_usd.zip(arm.usage.judge_cost_usd);
        usd = (usd.zip(both)).map(|(sum, (replays, judged))| sum + scale * (replays + judged));
    }
    if batched {
        let used: u64 = tally.arms.iter().map(|arm| arm.calls).sum();
        let past_the_stops = (summary.calls.sent + summary.calls.cached).saturating_sub(used);
        let unbought = (calls - past_the_stops as f64).max(0.0);
        usd = usd.map(|usd| usd * unbought / calls.max(1.0) / 2.0);
        calls = unbought;
    }
    Some(Saved {
        trials,
        calls: calls.round() as u64,
        usd,
        batched,
    })
}

pub fn notes(tally: &Tally, summary: &Summary) -> Vec<String> {
    let (mut stopped, mut finished) = (Vec::new(), Vec::new());
    for (at, arm) in summary.arms.iter().enumerate() {
        match arm.stopped_after {
            _ if !tally.may_stop(at) => {}
            Some(_) => stopped.push(format!(
                "{} stopped after {} of {}",
                arm.name,
                grouped(arm.trials()),
                counted(arm.planned, "trial")
            )),
            None if summary.complete => finished.push(arm.name.as_str()),
            None => {}
        }
    }
    let stopped = (!stopped.is_empty()).then(|| {
        format!(
            "{}. The intervals allow for that, but an effect at a stop tends to be overstated, and a \
             harm inside the margin can be missed. A run with `--no-stop-early` buys only the rest.",
            list(&stopped)
        )
    });
    let finished = (!finished.is_empty()).then(|| {
        format!(
            "{} did not stop early. The looks used half of the error rate, so the intervals are a little wider.",
            list(&finished)
        )
    });
    stopped.into_iter().chain(finished).collect()
}
