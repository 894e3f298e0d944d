//! The gates on what an answer costs and how long it takes. They read the sample's own figure, with
//! no allowance for noise.

use std::collections::HashSet;

use reenact_document::{counted, duration, out_of};
use reenact_records::Limit;
use reenact_stats::{exceeds, min_conversations_for_difference, share};

use super::inputs::{Failure, GateInputs, GateOutcome};
use crate::summary::Stage;
use crate::tally::serving::{Figure, Serving};

const MOST_EVENTS: usize = 20;
const UNKNOWN_LOGGED_COST: &str = "The cost of the logged answers is unknown, since their model has no \
    `price` or the log does not count the tokens of all a turn's calls. Use `max_usd`, which needs neither.";

pub fn decide(inputs: &GateInputs, arm: usize, figure: Figure, limit: Limit) -> GateOutcome {
    let [whole, control] = [arm, 0].map(|at| &*inputs.tally.arms[at].serving);
    let first = format!("the {}", inputs.summary.control());
    // A ratio rests only on the events that both arms answered.
    let (own, scope) = match limit {
        Limit::Absolute(_) => (whole, String::new()),
        Limit::Ratio(_) => (&whole.shared_with(control), format!(" beside {first}'s")),
    };
    let (name, answers) = (name(figure), counted(own.answered(), "answer"));
    if own.answered() < fewest_answers(figure) {
        return GateOutcome::Undecided(format!(
            "There are too few answers{scope} ({}) to tell {name}.",
            own.answered()
        ));
    }
    let Some(value) = own.figure(figure) else {
        return GateOutcome::Undecided(unknown(figure, "this arm"));
    };
    let (most, basis) = match limit {
        Limit::Absolute(most) => (most, String::new()),
        Limit::Ratio(ratio) => {
            let Some(base) = control.shared_with(own).figure(figure) else {
                return GateOutcome::Undecided(match inputs.tally.study.logged_baseline {
                    true => UNKNOWN_LOGGED_COST.to_owned(),
                    false => unknown(figure, &first),
                });
            };
            let basis = format!(
                ", which is {ratio} times {first}'s {}",
                written(figure, base)
            );
            (base * ratio, basis)
        }
    };
    let found = format!("Over {answers}, {name} is {}", written(figure, value));
    let allowed = format!("the limit of {}{basis}", written(figure, most));
    // The tolerance is relative, since an answer can cost less than any fixed one.
    if value > most && exceeds(value / most, 1.0) {
        return GateOutcome::Failed(failure(
            inputs,
            own,
            figure,
            most,
            format!("{found}, over {allowed}."),
        ));
    }
    let trials = own.answered() + own.failed;
    let failed = share(own.failed, trials).unwrap_or(0.0);
    let could_be_over = match figure {
        Figure::MeanCost => exceeds(failed, inputs.tally.study.thresholds.missing_warn),
        // A failed call may have timed out, so it is counted among the slow ones.
        Figure::Latency(within) => {
            let quick = own.values(figure).filter(|&(_, ms)| ms <= most).count();
            own.failed > 0 && exceeds(within, quick as f64 / trials as f64)
        }
    };
    match could_be_over {
        true => GateOutcome::Undecided(format!(
            "{found}, but {} trials failed, and they could put it over {allowed}.",
            out_of(own.failed, trials)
        )),
        false => GateOutcome::Passed(format!("{found}, within {allowed}.")),
    }
}

/// A percentile needs enough answers for one of them to lie beyond it.
fn fewest_answers(figure: Figure) -> u64 {
    let for_percentile = match figure {
        Figure::MeanCost => 0,
        Figure::Latency(within) => (1.0 / (1.0 - within)).round() as u64,
    };
    for_percentile.max(min_conversations_for_difference())
}

/// Names the events whose own answers are over the limit, the furthest first.
fn failure(
    inputs: &GateInputs,
    own: &Serving,
    figure: Figure,
    most: f64,
    message: String,
) -> Failure {
    let mut over: Vec<_> = own
        .values(figure)
        .filter(|&(_, value)| value > most)
        .collect();
    over.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut seen = HashSet::new();
    over.retain(|&(event, _)| seen.insert(event));
    let ids = over
        .iter()
        .filter_map(|&(event, _)| inputs.tally.gates.losses.ids.get(event));
    Failure {
        message,
        stage: Stage::Generation,
        count: over.len() as u64,
        events: ids.take(MOST_EVENTS).map(|id| id.to_string()).collect(),
        in_baseline: None,
    }
}

fn name(figure: Figure) -> String {
    match figure {
        Figure::MeanCost => "the mean cost".to_owned(),
        Figure::Latency(0.5) => "the median latency".to_owned(),
        Figure::Latency(within) => {
            format!("the latency at percentile {}", (within * 1e6).round() / 1e4)
        }
    }
}

fn written(figure: Figure, value: f64) -> String {
    match figure {
        Figure::MeanCost => format!("${}", (value * 1e8).round() / 1e8),
        Figure::Latency(_) => duration(value),
    }
}

fn unknown(figure: Figure, arm: &str) -> String {
    match figure {
        Figure::MeanCost => format!(
            "The cost of {arm} is unknown, since its model has no `price` or an answer has no count of all its tokens."
        ),
        Figure::Latency(_) => format!(
            "The latency of {arm} is unknown, since an answer came from a batch, or from a log that gives none."
        ),
    }
}
