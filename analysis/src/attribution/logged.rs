//! The change in the log, and whether replay goes the same way. The two are on different scales,
//! so only their directions are compared.

use reenact_records::{LoggedRecall, Study, Verdict};
use reenact_stats::{ALPHA, fisher, holm};
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::summary::{Finding, LoggedChange, Reproduction, Summary};

pub fn compare(study: &Study, summary: &Summary) -> Option<LoggedChange> {
    let groups = study.attribution.as_ref()?.log.as_ref()?;
    let (before, after) = (&groups.baseline, &groups.candidate);
    let recalls = before.recall.zip(after.recall);
    let flags_p = fisher(before.flags(), after.flags());
    let recall_p = recalls.and_then(|(before, after)| recall_test(before, after));
    let is_worse = [
        after.flags().share() > before.flags().share(),
        recalls.is_some_and(|(before, after)| after.mean < before.mean),
    ];
    let tests = holm(&[flags_p, recall_p]).into_iter().zip(is_worse);
    let shown = tests.filter(|(p, _)| p.is_some_and(|p| p < ALPHA));
    let direction = agreed(shown.map(|(_, is_worse)| match is_worse {
        true => Finding::Worse,
        false => Finding::Better,
    }));
    Some(LoggedChange {
        baseline: before.clone(),
        candidate: after.clone(),
        flags_p,
        recall_p,
        finding: direction.unwrap_or(Finding::Inconclusive),
        replay: direction
            .and_then(|direction| reproduction(direction, summary.full_combination()?.verdict?)),
    })
}

fn reproduction(logged: Finding, replayed: Verdict) -> Option<Reproduction> {
    match (logged, replayed) {
        (_, Verdict::Withheld) => None,
        (Finding::Worse, Verdict::Worse | Verdict::Mixed) | (Finding::Better, Verdict::Better) => {
            Some(Reproduction::Reproduced)
        }
        _ => Some(Reproduction::Unexplained),
    }
}

/// The direction, if there is one and none contradicts it.
fn agreed(mut directions: impl Iterator<Item = Finding>) -> Option<Finding> {
    let first = directions.next()?;
    directions.all(|other| other == first).then_some(first)
}

/// An unpaired t test, with each variance guarded and the smaller group's degrees of freedom.
fn recall_test(one: LoggedRecall, other: LoggedRecall) -> Option<f64> {
    let freedom = one.n.min(other.n).checked_sub(1)?;
    let student = StudentsT::new(0.0, 1.0, freedom as f64).ok()?;
    let variance = |LoggedRecall {
                        n, mean, squares, ..
                    }| {
        (squares + mean.powi(2) + (1.0 - mean).powi(2)) / (n as f64 * (n - 1) as f64)
    };
    let t = (one.mean - other.mean).abs() / (variance(one) + variance(other)).sqrt();
    Some((2.0 * student.sf(t)).min(1.0))
}
