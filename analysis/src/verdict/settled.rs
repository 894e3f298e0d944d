//! Says whether a verdict on the first conversations of a sample is safe to stop at.
//!
//! The usual rules give the verdict, from intervals that hold at any look. Some of those rules rest
//! on finding nothing, which says little in a small sample, so a stop asks for more.

use reenact_records::{CORRECT, Verdict};
use reenact_stats::{ALPHA, min_conversations_for_difference};

use super::conclusion::Conclusion;
use super::evidence::{Evidence, Role, Test, VerdictInputs};
use crate::summary::Finding;
use crate::tally::stops::{Lead, Look};

impl VerdictInputs<'_> {
    /// One variant's part of the error rate.
    pub fn alpha_of_one(self) -> f64 {
        let study = &self.tally.study;
        let variants = study.arms.iter().skip(1);
        ALPHA / variants.filter(|arm| !study.is_combination(arm)).count() as f64
    }

    /// Decides on a variant at a look. The others have no say, so it stands whatever they do later.
    pub fn decide_alone(self, evidence: &Evidence) -> Option<Conclusion> {
        (self.decide(std::slice::from_ref(evidence), self.alpha_of_one())).pop()
    }

    pub fn look(self, arm: usize) -> Look {
        let evidence = self.evidence(arm);
        let conclusion = evidence.as_ref().and_then(|own| self.decide_alone(own));
        let both = evidence.as_ref().zip(conclusion.as_ref());
        Look {
            arm: self.tally.study.arms[arm].name.clone(),
            lead: both.and_then(|(evidence, conclusion)| lead(evidence, conclusion)),
            settled: both
                .filter(|(evidence, conclusion)| self.is_settled(evidence, conclusion))
                .map(|(_, conclusion)| conclusion.verdict),
        }
    }

    fn is_settled(self, evidence: &Evidence, conclusion: &Conclusion) -> bool {
        let study = &self.tally.study;
        let of_harm = || (evidence.tests.iter()).filter(|test| self.can_find_harm(evidence, test));
        let mut bounding = (evidence.with(Role::Whole))
            .filter(|test| test.is_grade() || !test.is_covered_by_grades(evidence));
        // Where many answers have no grade, a change in them would undo a verdict of no harm.
        let is_partly_graded = !self.sees_nearly_all(evidence);
        let heads_for_harm = || {
            let of_likeness = evidence.with(Role::Likeness).filter(|_| is_partly_graded);
            (of_harm().chain(of_likeness)).any(|test| self.heads_for_harm(evidence.arm, test))
        };
        let is_inside = |test: &Test| {
            let margin = study.margin * test.instrument.caught;
            test.is_bounded(study) && test.measured.moves_few_answers(margin)
        };
        let has_correctness = (study.stop_early.as_ref()).is_some_and(|own| own.has_correctness);
        let is_clear = evidence.withheld.is_none() && conclusion.doubt.is_none();
        is_clear
            && match conclusion.verdict {
                Verdict::Worse => true,
                // Answers that broke and were mended, or refusals that became wrong answers, may yet
                // turn out to be a net loss.
                Verdict::Mixed => {
                    let levels = self.levels(std::slice::from_ref(evidence), self.alpha_of_one());
                    let finds = |side| !evidence.found(side, levels).is_empty();
                    let keeps_right_answers = |test: &Test| {
                        test.instrument.name() == CORRECT
                            && test.is_bounded(study)
                            && !self.heads_for_harm(evidence.arm, test)
                    };
                    finds(Finding::Worse)
                        && (finds(Finding::Better) || bounding.any(keeps_right_answers))
                }
                Verdict::Better => bounding.all(|test| test.is_bounded(study)) && !heads_for_harm(),
                // Both ends must be inside the margin, or a gain would stop as `equivalent`.
                Verdict::Equivalent => bounding.all(is_inside) && !heads_for_harm(),
                Verdict::Same => {
                    let has_begun =
                        |test: &Test| test.measured.metric.n >= min_conversations_for_difference();
                    (!has_correctness || of_harm().any(has_begun))
                        && !of_harm().any(|test| self.heads_for_harm(evidence.arm, test))
                }
                Verdict::Differs => {
                    !has_correctness && !study.arms[evidence.arm].changes_only_context()
                }
                _ => false,
            }
    }

    /// Whether the whole sample would show a loss, if the mean and the spread so far held.
    fn heads_for_harm(self, arm: usize, test: &Test) -> bool {
        let study = &self.tally.study;
        let planned = study.arms[arm].events as f64 * f64::from(study.repeats);
        let growth = planned / self.tally.arms[arm].totals.trials() as f64;
        test.measured.sample.is_some_and(|sample| {
            let whole = sample.grown_to((sample.n as f64 * growth) as u64);
            test.measured.side(sample) == Finding::Worse
                && whole.and_then(|whole| whole.p()).is_some_and(|p| p < ALPHA)
        })
    }
}

/// The instrument that decided, or else the first that could.
fn lead(evidence: &Evidence, conclusion: &Conclusion) -> Option<Lead> {
    let decided = conclusion.by.first().map(String::as_str);
    let rank = |test: &&Test| {
        (
            Some(test.instrument.name()) != decided,
            test.role != Role::Whole,
        )
    };
    let test = evidence.tests.iter().min_by_key(rank)?;
    let sample = test.measured.sample?;
    Some(Lead {
        instrument: test.instrument.name().to_owned(),
        conversations: sample.n,
        interval: sample.interval()?,
    })
}
