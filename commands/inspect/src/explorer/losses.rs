//! What `reenact explain` finds, in the form that the page's script reads.

use std::collections::HashMap;

use reenact_judges::Grade;
use reenact_records::{TrialRow, Verdict};
use reenact_runfolder::StoredEvent;
use serde::Serialize;

use super::story::{Diagnosis, Excerpt, QuotedCause, Reason};
use super::vanished::vanished_lines;
use crate::explain::{ArmExplanation, BrokenAnswer, CauseKind, Explanation, Measure};

/// How much of a judge's reason stands beside the causes. All of it is among the verdicts.
const REASON_CHARS: usize = 300;

/// What the list knows of a variant's losses. Events are given by their places in the list.
#[derive(Serialize)]
pub struct Losses<'a> {
    arm: &'a str,
    verdict: Option<Verdict>,
    failed_checks: &'a [String],
    broke_by: &'a Option<Measure>,
    searched_on: &'a Option<Measure>,
    broken_answers: u64,
    compared: u64,
    broke: Vec<Break>,
    scored_lower: Vec<Break>,
    groups: Vec<Group<'a>>,
}

#[derive(Serialize)]
struct Break {
    event: usize,
    /// The grade that the answer fell to.
    #[serde(skip_serializing_if = "Option::is_none")]
    grade: Option<Grade>,
}

#[derive(Serialize)]
struct Group<'a> {
    description: &'a str,
    events: Vec<usize>,
    effect: f64,
    low: Option<f64>,
    high: Option<f64>,
    rest: Option<f64>,
}

impl<'a> Losses<'a> {
    /// Every variant's, with the most urgent first. `places` has each event's place in the list.
    pub fn all(explanation: &'a Explanation, places: &HashMap<&str, usize>) -> Vec<Self> {
        let arms = explanation.worst_first().into_iter();
        arms.map(|arm| Self::of(arm, places)).collect()
    }

    fn of(arm: &'a ArmExplanation, places: &HashMap<&str, usize>) -> Self {
        let place = |id: &String| places.get(id.as_str()).copied();
        let breaks = |answers: &[BrokenAnswer]| {
            let breaks = answers.iter().filter_map(|answer| {
                Some(Break {
                    event: place(&answer.event)?,
                    grade: answer.grades.map(|grades| grades.after),
                })
            });
            breaks.collect()
        };
        let groups = arm.groups.iter().map(|group| Group {
            description: &group.description,
            events: group.events.iter().filter_map(place).collect(),
            effect: group.effect,
            low: group.low,
            high: group.high,
            rest: group.rest,
        });
        Self {
            arm: &arm.name,
            verdict: arm.verdict,
            failed_checks: &arm.failed_checks,
            broke_by: &arm.broke_by,
            searched_on: &arm.searched_on,
            broken_answers: arm.broken_answers,
            compared: arm.compared,
            broke: breaks(&arm.answers),
            scored_lower: breaks(&arm.scored_lower),
            groups: groups.collect(),
        }
    }
}

/// The answers that lost, by their arm, event and repeat.
pub struct LostAnswers<'a>(HashMap<(&'a str, &'a str, u32), &'a BrokenAnswer>);

impl<'a> LostAnswers<'a> {
    pub fn of(explanation: &'a Explanation) -> Self {
        let answers = explanation.arms.iter().flat_map(|arm| {
            let own = arm.answers.iter().chain(&arm.scored_lower);
            own.map(|answer| ((&*arm.name, &*answer.event, answer.repeat), answer))
        });
        Self(answers.collect())
    }

    pub fn diagnosis(&self, stored: &StoredEvent, row: &TrialRow) -> Option<Diagnosis> {
        let answer = self.0.get(&(&*row.arm, &*row.event, row.repeat))?;
        let causes = answer.causes.iter().map(|cause| QuotedCause {
            lines: match (&cause.kind, &stored.candidate) {
                (CauseKind::VanishedLine { line, .. }, Some(candidate)) => {
                    vanished_lines(line, &stored.event, candidate)
                }
                _ => Vec::new(),
            },
            cause: cause.clone(),
        });
        Some(Diagnosis {
            grades: answer.grades,
            causes: causes.collect(),
            reason: answer.reasons.first().map(|given| Reason {
                judge: given.judge.clone(),
                shown: given.shown,
                text: Excerpt::cut(&given.reason, REASON_CHARS),
            }),
        })
    }
}
