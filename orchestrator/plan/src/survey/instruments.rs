//! Estimates the judges' calls on one event.

use reenact_records::JudgeKind;

use crate::estimate::{Estimate, Sizes};
use crate::resolve::judge::Judge;

/// The sizes in tokens of what a judge reads for one event, and the number of trials.
pub struct JudgeWorkload {
    pub question: u64,
    pub with_evidence: u64,
    pub expected: Option<u64>,
    pub answer: u64,
    pub trials: u64,
    pub repeats: u64,
    pub is_probed: bool,
    /// Trials that a pairwise judge skips, such as a comparison's baseline.
    pub unpaired: u64,
}

impl Judge {
    /// The size of one request, without the built-in instructions.
    pub fn input_tokens(&self, workload: &JudgeWorkload, sizes: &Sizes) -> u64 {
        let rubric = self.rubric.as_ref().map_or(0, String::len);
        let beside_answer = match self.kind {
            JudgeKind::Pairwise => {
                workload.with_evidence + workload.expected.unwrap_or(0) + workload.answer
            }
            JudgeKind::Absolute => workload.question + workload.expected.unwrap_or(workload.answer),
            JudgeKind::Support => workload.with_evidence,
        };
        sizes.tokens(rubric as u64) + beside_answer + workload.answer
    }

    /// Adds its calls on one event. At best every arm gives the same answer and they share a call.
    pub fn add_calls(&self, estimate: &mut Estimate, workload: &JudgeWorkload, input_tokens: u64) {
        let (per_trial, restated) = match self.kind {
            JudgeKind::Pairwise => (2, 0),
            JudgeKind::Absolute => (u64::from(workload.expected.is_some()), 0),
            JudgeKind::Support => (1, workload.answer),
        };
        let trials = match self.kind {
            JudgeKind::Pairwise => workload.trials - workload.unpaired,
            _ => workload.trials,
        };
        // A probe is two planted pairs in both orders, or an intact answer and two faulty copies.
        let planted = if self.kind == JudgeKind::Pairwise {
            4
        } else {
            3
        };
        let probe = planted * u64::from(workload.is_probed);
        estimate.add_shared(
            Estimate::restating(&self.model, input_tokens, restated),
            per_trial * trials + probe,
            per_trial.min(1) * workload.repeats + probe,
        );
    }
}
