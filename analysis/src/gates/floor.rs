//! The gate on a minimum mean score. The events are a sample of the traffic, so the gate fails only
//! if the mean is significantly under the floor.

use reenact_document::counted;
use reenact_stats::{Sample, exceeds, mean};
use statrs::function::beta::checked_beta_reg;

use super::inputs::{Failure, GateInputs, GateOutcome};
use crate::tally::series::{Series, averages};

/// The two-sided p that the true mean is `min`.
fn p_of(scores: &[f64], min: f64) -> Option<f64> {
    let (n, sum) = (scores.len() as f64, scores.iter().sum::<f64>());
    let binomial = match exceeds(min, mean(scores.iter().copied())?) {
        true => checked_beta_reg(n - sum, sum + 1.0, 1.0 - min),
        false => checked_beta_reg(sum, n - sum + 1.0, min),
    };
    let binomial = binomial.map_or(1.0, |tail| (2.0 * tail).min(1.0));
    // The binomial tail is exact for passes and fails, and too wide for grades that vary less.
    if scores.iter().all(|score| score.fract() == 0.0) {
        return Some(binomial);
    }
    let above: Vec<f64> = scores.iter().map(|score| score - min).collect();
    let graded = Sample::of(&above, 1.0)?.p();
    Some(graded.map_or(binomial, |p| p.min(binomial)))
}

fn is_under(scores: &[f64], min: f64, level: f64) -> bool {
    mean(scores.iter().copied()).is_some_and(|mean| exceeds(min, mean))
        && p_of(scores, min).is_some_and(|p| p < level)
}

fn scores(inputs: &GateInputs, series: &Series) -> Vec<f64> {
    averages(&inputs.tally.units, series.values())
}

/// The scores, with the unscored trials and the unpaired events at 0 (`end` 0) or at 1 (`end` 1).
fn scores_at(inputs: &GateInputs, series: &Series, end: usize) -> Vec<f64> {
    let mut scores = averages(&inputs.tally.units, series.values_at(end));
    scores.extend((0..inputs.unpaired_events()).map(|_| end as f64));
    scores
}

pub fn p(inputs: &GateInputs, arm: usize, metric: &str, min: f64) -> Option<f64> {
    let series = inputs.instrument(metric)?.series(inputs.tally, arm)?;
    p_of(&scores(inputs, series), min)
}

pub fn decide(inputs: &GateInputs, arm: usize, metric: &str, min: f64, level: f64) -> GateOutcome {
    if let Some(reason) = inputs.withheld(arm, metric) {
        return GateOutcome::Undecided(format!("The scores on {metric} are withheld: {reason}."));
    }
    let series =
        (inputs.instrument(metric)).and_then(|instrument| instrument.series(inputs.tally, arm));
    let scored = series.map_or_else(Vec::new, |series| scores(inputs, series));
    let Some((series, mean)) = series.zip(mean(scored.iter().copied())) else {
        return GateOutcome::Undecided(format!("No event has a score on {metric} in both arms."));
    };
    let conversations = counted(scored.len() as u64, "conversation");
    let figure = format!("The mean of {metric} is {mean:.3} over {conversations}");
    let [at_worst, at_best] =
        [0, 1].map(|end| is_under(&scores_at(inputs, series, end), min, level));
    if at_best {
        let under = series.values().map(|(event, value)| (event, value - min));
        let losses = inputs.losses(arm, metric, under, false);
        let before = inputs.summary.arms[arm].metrics.get(metric);
        let before = before.and_then(|metric| metric.control_mean).map(|before| {
            let too = if exceeds(min, before) {
                ", also under it"
            } else {
                ""
            };
            format!(" The {} has {before:.3}{too}.", inputs.summary.arms[0].name)
        });
        let before = before.unwrap_or_default();
        GateOutcome::Failed(Failure::of_losses(
            inputs,
            format!("{figure}, under the floor of {min}.{before}"),
            vec![losses],
        ))
    } else if at_worst || is_under(&scored, min, level) {
        let unknown = match inputs.unpaired_events() {
            0 => "the unscored trials".to_owned(),
            events => format!(
                "what is unscored, with {} that only the candidate has,",
                counted(events, "event")
            ),
        };
        GateOutcome::Undecided(format!(
            "{figure}, and {unknown} could put it on either side of the floor of {min}."
        ))
    } else if !is_under(&vec![0.0; scored.len()], min, level) {
        GateOutcome::Undecided(format!("{figure}, too few to test a floor of {min}."))
    } else if exceeds(min, mean) {
        GateOutcome::Passed(format!(
            "{figure}: under the floor of {min}, but by no more than noise."
        ))
    } else {
        GateOutcome::Passed(format!("{figure}, and the floor is {min}."))
    }
}
