//! A floor is about the traffic that the events stand for, so a mean must be under it by more than
//! noise.

use reenact_document::counted;
use reenact_stats::{Sample, exceeds, mean};
use statrs::function::beta::checked_beta_reg;

use super::{Case, Decision, Failure};
use crate::measure::averages;
use crate::tally::series::Series;

/// Two-sided, against a true mean of `min`.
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

fn scores(case: &Case, series: &Series) -> Vec<f64> {
    let readings = series.readings.iter().map(|it| (it.event(), it.value));
    averages(&case.tally.units, readings)
}

/// With the unscored trials, and the events that only a candidate has, at their lowest (`end` 0) or their highest.
fn scores_at(case: &Case, series: &Series, end: usize) -> Vec<f64> {
    let whole = series.whole_readings().map(|it| (it.event(), it.value));
    let gaps = series.gaps.iter().map(|gap| (gap.event, gap.value[end]));
    let mut scores = averages(&case.tally.units, whole.chain(gaps));
    scores.extend((0..unpaired(case)).map(|_| end as f64));
    scores
}

fn unpaired(case: &Case) -> u64 {
    (case.summary.comparison.as_ref()).map_or(0, |it| it.pairing.only_candidate)
}

pub fn p(case: &Case, arm: usize, metric: &str, min: f64) -> Option<f64> {
    let series = case.instrument(metric)?.series(case.tally, arm)?;
    p_of(&scores(case, series), min)
}

pub fn decide(case: &Case, arm: usize, metric: &str, min: f64, level: f64) -> Decision {
    if let Some(reason) = case.withheld(arm, metric) {
        return Decision::Undecided(format!("The scores on {metric} are withheld: {reason}."));
    }
    let series = (case.instrument(metric)).and_then(|it| it.series(case.tally, arm));
    let scored = series.map_or_else(Vec::new, |series| scores(case, series));
    let Some((series, mean)) = series.zip(mean(scored.iter().copied())) else {
        return Decision::Undecided(format!("No event has a score on {metric} in both arms."));
    };
    let conversations = counted(scored.len() as u64, "conversation");
    let figure = format!("The mean of {metric} is {mean:.3} over {conversations}");
    let [at_worst, at_best] = [0, 1].map(|end| is_under(&scores_at(case, series, end), min, level));
    if at_best {
        let under = series
            .readings
            .iter()
            .map(|it| (it.event(), it.value - min));
        let losses = case.losses(arm, metric, under, false);
        let before = case.summary.arms[arm].metrics.get(metric);
        let before = before.and_then(|it| it.control_mean).map(|before| {
            let too = if exceeds(min, before) {
                ", also under it"
            } else {
                ""
            };
            format!(" The {} has {before:.3}{too}.", case.summary.arms[0].name)
        });
        let before = before.unwrap_or_default();
        Decision::Failed(Failure::of_losses(
            case,
            format!("{figure}, under the floor of {min}.{before}"),
            vec![losses],
        ))
    } else if at_worst || is_under(&scored, min, level) {
        let unknown = match unpaired(case) {
            0 => "the unscored trials".to_owned(),
            events => format!(
                "what is unscored, with {} that only the candidate has,",
                counted(events, "event")
            ),
        };
        Decision::Undecided(format!(
            "{figure}, and {unknown} could put it on either side of the floor of {min}."
        ))
    } else if !is_under(&vec![0.0; scored.len()], min, level) {
        Decision::Undecided(format!("{figure}, too few to test a floor of {min}."))
    } else if exceeds(min, mean) {
        Decision::Passed(format!(
            "{figure}: under the floor of {min}, but by no more than noise."
        ))
    } else {
        Decision::Passed(format!("{figure}, and the floor is {min}."))
    }
}
