//! Judges side by side, on the pairs that they share.

use reenact_analysis::decided_median;
use reenact_stats::{mean, median};

use super::estimate::share;
use crate::judged_pairs::{Case, JudgeVerdicts, JudgedPairs, Verdicts, Winner};
use crate::result::{Agreement, Basis, JudgeResult, Panel, Standing};

/// Each pair that all these judges were given and no call failed on, with their verdicts.
pub fn shared<'a>(
    cases: &'a [Case],
    judges: &[&JudgeVerdicts],
) -> impl Iterator<Item = (&'a Case, Vec<Verdicts>)> {
    let indexes = judges
        .first()
        .into_iter()
        .flat_map(|judge| judge.by_case.keys());
    indexes.filter_map(move |index| {
        let verdicts = judges.iter().map(|judge| {
            let on_pair = judge.by_case.get(index)?;
            on_pair.is_answered().then_some(on_pair.verdicts)
        });
        Some((cases.get(*index)?, verdicts.collect::<Option<_>>()?))
    })
}

fn twos<T>(items: &[T]) -> impl Iterator<Item = [&T; 2]> {
    let firsts = items.iter().enumerate();
    firsts.flat_map(|(index, a)| items[index + 1..].iter().map(move |b| [a, b]))
}

pub fn agreement(judged: &JudgedPairs) -> Vec<Agreement> {
    let of_two = |judges: [&JudgeVerdicts; 2]| {
        let given = shared(&judged.cases, &judges).filter(|(case, _)| case.planted.is_none());
        let same = share(given.filter_map(|(case, verdicts)| {
            let orders = verdicts[0].both().into_iter().zip(verdicts[1].both());
            let alike = orders.filter_map(|(a, b)| Some(f64::from(a? == b?)));
            Some((case, mean(alike)?))
        }))?;
        Some(Agreement {
            judges: judges.map(|judge| judge.name.clone()),
            same,
        })
    };
    twos(&judged.judges).filter_map(of_two).collect()
}

pub fn panel(judged: &JudgedPairs, results: &[JudgeResult], basis: Option<Basis>) -> Option<Panel> {
    let judges: Vec<_> = (judged.judges.iter().zip(results))
        .filter_map(|(judge, result)| (result.standing != Standing::Fails).then_some(judge))
        .collect();
    let shared: Vec<_> = shared(&judged.cases, &judges).collect();
    if judges.len() < 2 || shared.is_empty() {
        return None;
    }
    let known: Vec<_> = (shared.iter())
        .filter_map(|(case, verdicts)| Some((*case, basis?.label(case)?, verdicts)))
        .collect();
    let hits_of = |judge: usize| -> Vec<f64> {
        let of_pair = |&(_, label, verdicts): &(_, Winner, &Vec<Verdicts>)| {
            verdicts[judge]
                .both()
                .map(|winner| f64::from(winner == Some(label)))
        };
        known.iter().flat_map(of_pair).collect()
    };
    let hits: Vec<_> = (0..judges.len()).map(hits_of).collect();
    let correlations: Option<Vec<_>> = twos(&hits).map(|[a, b]| correlation(a, b)).collect();
    let (k, rho) = (judges.len() as f64, correlations.and_then(mean));
    let own = hits.iter().filter_map(|hits| mean(hits.iter().copied()));
    let together = (known.iter())
        .map(|&(case, label, verdicts)| (case, median_verdicts(verdicts).accuracy(label)));
    Some(Panel {
        judges: judges.len() as u64,
        pairs: shared
            .iter()
            .filter(|pair| pair.0.planted.is_none())
            .count() as u64,
        unscored: (known
            .iter()
            .filter(|pair| !median_verdicts(pair.2).is_scored()))
        .count() as u64,
        accuracy: share(together),
        median_accuracy: median(own.collect()),
        error_correlation: rho,
        // A negative correlation counts as 0, so that a panel is never worth more judges than it
        // has.
        worth: rho.map(|rho| k / (1.0 + (k - 1.0) * rho.max(0.0))),
    })
}

/// The panel's median verdicts. As in a run, a judge needs both orders to count, and there is no
/// median if it depends on a missing score.
fn median_verdicts(verdicts: &[Verdicts]) -> Verdicts {
    let [ab, ba] = [0, 1].map(|order| {
        let scores = verdicts.iter().map(|both| {
            let winner = both.both()[order].filter(|_| both.is_scored())?;
            Some(winner.score_for(Winner::A))
        });
        decided_median(scores).map(Winner::of_score)
    });
    let (ab, ba) = ab.zip(ba).unzip();
    Verdicts { ab, ba }
}

/// Pearson's correlation. There is none for a judge that is always right, or always wrong.
fn correlation(a: &[f64], b: &[f64]) -> Option<f64> {
    let (p, q) = (mean(a.iter().copied())?, mean(b.iter().copied())?);
    let both = mean(a.iter().zip(b).map(|(a, b)| a * b))?;
    let spread = (p * (1.0 - p) * q * (1.0 - q)).sqrt();
    (spread > 0.0).then(|| ((both - p * q) / spread).clamp(-1.0, 1.0))
}
