//! Rewords the checks that are about live turns for which the candidate has no answer.

use reenact_analysis::{Check, Status, Summary};
use reenact_records::CANDIDATE;
use reenact_trials::NO_CANDIDATE_EVENT;

const PAIRING: &str = "pairing";
const MISSING: &str = "missing";

/// A comparison's advice, to run the missing questions again, cannot be followed in a shadow.
/// Returns the reworded checks that failed.
pub fn explain(summary: &mut Summary) -> Vec<Check> {
    let counts: Vec<_> = (summary.checks.iter().map(|check| count(summary, check))).collect();
    let mut failed = Vec::new();
    for (check, counts) in summary.checks.iter_mut().zip(counts) {
        if let Some((lacking, all)) = counts {
            check.message = format!(
                "In {lacking} of {all} turns the candidate missed the tape or its calls failed, so \
                 they are unscored."
            );
            failed.extend((check.status == Status::Fail).then(|| check.clone()));
        }
    }
    failed
}

/// Counts the unpaired turns and all turns, if unpaired turns are why the check did not pass.
fn count(summary: &Summary, check: &Check) -> Option<(u64, u64)> {
    match check.name.as_str() {
        _ if check.status == Status::Pass => None,
        PAIRING => {
            let pairing = summary.comparison.as_ref()?.pairing;
            let lacking = pairing.only_baseline;
            (lacking > 0).then_some((lacking, lacking + pairing.pairs + pairing.other_question))
        }
        MISSING if check.arm.as_deref().is_none_or(|arm| arm == CANDIDATE) => {
            let arm = summary.arms.iter().find(|arm| arm.name == CANDIDATE)?;
            let metric = arm.metrics.get(check.instrument.as_ref()?)?;
            let lacking = *metric.unscored_reasons.get(NO_CANDIDATE_EVENT)?;
            (2 * lacking > metric.unscored).then_some((lacking, metric.scored + metric.unscored))
        }
        _ => None,
    }
}
