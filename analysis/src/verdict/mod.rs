//! One verdict for each variant: is it worse, or only different?
//!
//! `evidence` gathers what each instrument may say, and `rules` decides. `words` and `layout`
//! present the result, and `outlook` says beforehand which verdicts a variant can get.

pub(crate) mod evidence;
pub(crate) mod result;
pub(crate) mod rules;
pub(crate) mod words;

use reenact_records::{Measures, Study, Verdict};
use reenact_stats::ALPHA;

use self::evidence::Case;
use self::result::Paired;
use self::rules::Ruling;
use crate::measure::{Instrument, sign};
use crate::summary::{Ending, Summary};
use crate::tally::Tally;

/// Verdicts are two-sided, so the variants' spend half of the 5% on `worse`. Combinations and
/// slices share the other half, and this is the level of each.
pub fn alpha_of_extras(study: &Study) -> f64 {
    match study.attribution.is_some() && !study.slices.is_empty() {
        true => ALPHA / 2.0,
        false => ALPHA,
    }
}

/// Gives each arm its verdict, and returns the rulings in the order of the arms.
pub fn conclude(
    tally: &Tally,
    instruments: &[Instrument],
    summary: &mut Summary,
) -> Vec<Option<Ruling>> {
    let case = Case {
        tally,
        instruments,
        summary,
    };
    let mut rulings = vec![None; summary.arms.len()];
    let is_due = |&at: &usize| {
        summary.arms[at].trials() > 0
            || summary.complete
            || summary.ending == Ending::Pilot && !summary.valid
    };
    for (are_combinations, alpha) in [(false, ALPHA), (true, alpha_of_extras(&tally.study))] {
        let arms = (1..summary.arms.len()).filter(is_due);
        let arms = arms.filter(|&at| summary.arms[at].combination == are_combinations);
        let family: Vec<_> = arms.filter_map(|at| case.evidence(at)).collect();
        for (evidence, ruling) in family.iter().zip(case.rule(&family, alpha)) {
            rulings[evidence.arm] = Some(ruling);
        }
    }
    for (at, (arm, ruling)) in summary.arms.iter_mut().zip(&rulings).enumerate() {
        let Some(ruling) = ruling else { continue };
        (arm.verdict, arm.basis) = (Some(ruling.verdict), Some(ruling.basis));
        arm.decided_by.clone_from(&ruling.by);
        arm.reason = ruling.doubt.as_ref().map(words::reason);
        arm.paired = paired(tally, instruments, at).filter(|_| ruling.verdict != Verdict::Withheld);
    }
    rulings
}

/// By the grades, or else by the events on which the first instrument of correctness moved.
fn paired(tally: &Tally, instruments: &[Instrument], arm: usize) -> Option<Paired> {
    let by_grades = tally.arms[arm].graded.paired;
    if by_grades.total() > 0 {
        return Some(by_grades);
    }
    let lead = instruments.iter().find(|instrument| {
        let metric = &instrument.arms[arm].metric;
        instrument.spec.measures == Measures::Correctness
            && instrument.spec.gives_finding
            && metric.n > 0
            && !metric.is_withheld()
    })?;
    let mut paired = Paired::default();
    for reading in &lead.series(tally, arm)?.readings {
        paired.add(sign(reading.difference).total_cmp(&0.0));
    }
    Some(paired)
}
