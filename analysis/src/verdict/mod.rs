//! Gives each variant one verdict from all the instruments together.
//!
//! `evidence` collects the instruments' figures, `rules` reaches a `conclusion` from them, and
//! `words` puts it in sentences. `settled` says whether a variant may stop early at it.

pub(crate) mod conclusion;
pub(crate) mod evidence;
pub(crate) mod rules;
mod settled;
pub(crate) mod words;

use reenact_records::{Measures, Source, Verdict};
use reenact_stats::ALPHA;

use self::conclusion::Conclusion;
use self::evidence::VerdictInputs;
use self::rules::alpha_of_extras;
use crate::measure::Instrument;
use crate::summary::{Ending, Paired, Summary};
use crate::tally::Tally;
use crate::tally::series::sign;

/// Gives each arm its verdict, and returns the conclusions in the order of the arms.
pub fn conclude(
    tally: &Tally,
    instruments: &[Instrument],
    summary: &mut Summary,
) -> Vec<Option<Conclusion>> {
    let inputs = VerdictInputs {
        tally,
        instruments,
        summary,
    };
    let mut conclusions = vec![None; summary.arms.len()];
    let is_due = |&at: &usize| {
        summary.arms[at].trials() > 0
            || summary.complete
            || summary.ending == Ending::Pilot && !summary.valid
    };
    // A variant that stopped early has used its own part of the error rate.
    let mut left = ALPHA;
    for at in (1..summary.arms.len()).filter(|&at| tally.arms[at].stopped_after.is_some()) {
        conclusions[at] = (inputs.evidence(at)).and_then(|own| inputs.decide_alone(&own));
        left -= inputs.alpha_of_one();
    }
    for (are_combinations, alpha) in [(false, left), (true, alpha_of_extras(&tally.study))] {
        let arms = (1..summary.arms.len())
            .filter(|at| is_due(at) && tally.arms[*at].stopped_after.is_none());
        let arms = arms.filter(|&at| summary.arms[at].combination == are_combinations);
        let family: Vec<_> = arms.filter_map(|at| inputs.evidence(at)).collect();
        for (evidence, conclusion) in family.iter().zip(inputs.decide(&family, alpha)) {
            conclusions[evidence.arm] = Some(conclusion);
        }
    }
    for (at, (arm, conclusion)) in summary.arms.iter_mut().zip(&conclusions).enumerate() {
        let Some(conclusion) = conclusion else {
            continue;
        };
        (arm.verdict, arm.basis) = (Some(conclusion.verdict), Some(conclusion.basis));
        arm.decided_by.clone_from(&conclusion.by);
        arm.reason = conclusion.doubt.as_ref().map(words::reason);
        arm.paired = paired(tally, instruments, at, &conclusion.by)
            .filter(|_| conclusion.verdict != Verdict::Withheld);
    }
    conclusions
}

/// Counts the answers that broke or were mended: by grade, or else by the first instrument of
/// correctness. A valid answer may still be wrong, so validity counts only if it decided.
fn paired(
    tally: &Tally,
    instruments: &[Instrument],
    arm: usize,
    decided_by: &[String],
) -> Option<Paired> {
    let by_grades = tally.arms[arm].graded.paired;
    if by_grades.total() > 0 {
        return Some(by_grades);
    }
    let lead = instruments.iter().find(|instrument| {
        let metric = &instrument.arms[arm].metric;
        instrument.spec.measures == Measures::Correctness
            && instrument.spec.gives_finding
            && (instrument.spec.source != Source::Validity
                || decided_by.contains(&instrument.spec.name))
            && metric.n > 0
            && !metric.is_withheld()
    })?;
    let mut paired = Paired::default();
    for reading in &lead.series(tally, arm)?.readings {
        paired.add(sign(reading.difference).total_cmp(&0.0));
    }
    Some(paired)
}
