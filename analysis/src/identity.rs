//! What makes a judge the same judge: its served model, its prompt and its settings.

use reenact_document::list;
use reenact_records::{Against, CORRECT, JudgeKind, PANEL, WRONG, same_model};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::summary::Summary;
use crate::tally::Tally;
use crate::verdict::result::GradedBy;

/// A judge, as far as that decides the scale of its scores.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct JudgeIdentity {
    /// The key of its metric.
    pub name: String,
    /// What it is asked.
    pub kind: JudgeKind,
    /// What it compares a variant with, if it is pairwise.
    pub against: Option<Against>,
    /// The model name that was sent.
    pub model: String,
    /// The models that the server says it used.
    pub served_models: Vec<String>,
    /// A hash of its prompt and settings.
    pub hash: String,
}

pub fn identities(tally: &Tally) -> Vec<JudgeIdentity> {
    let judges = tally.study.judges.iter().zip(&tally.judges);
    let identities = judges.map(|(design, record)| JudgeIdentity {
        name: design.name.clone(),
        kind: design.kind,
        against: (design.kind == JudgeKind::Pairwise).then_some(design.against),
        model: design.model.clone(),
        served_models: record.served_models.iter().cloned().collect(),
        hash: design.hash.clone(),
    });
    identities.collect()
}

/// Whether any two of these names are of different models.
pub fn are_mixed(models: &[&String]) -> bool {
    let differs = |one: &&String| models.iter().any(|other| !same_model(one, other));
    models.iter().any(differs)
}

impl JudgeIdentity {
    /// Where the server names no model, the name that was sent is all that is known.
    fn models(&self) -> Vec<&String> {
        match self.served_models.is_empty() {
            true => vec![&self.model],
            false => self.served_models.iter().collect(),
        }
    }

    /// Why the two are not shown to be one judge, if they are not.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let (ours, theirs) = (self.models(), other.models());
        if are_mixed(&[&ours[..], &theirs[..]].concat()) {
            let (ours, theirs) = (list(&ours), list(&theirs));
            Some(format!(
                "was served by {ours} in one run and by {theirs} in the other"
            ))
        } else if self.hash != other.hash {
            Some("has another prompt or other settings".to_owned())
        } else {
            None
        }
    }
}

impl Summary {
    /// Whether the metric of this name may be compared or pooled with another run's. A metric that
    /// is no judge's in either may be.
    ///
    /// # Errors
    ///
    /// The warning to re-baseline, if the judge or the panel is not shown to be the same in both.
    #[doc(hidden)]
    pub fn check_same_judge(&self, other: &Self, name: &str) -> Result<(), String> {
        let difference = match name {
            PANEL => self.panel_difference(other),
            CORRECT | WRONG => self.grading_difference(other),
            _ => self.judge_difference(other, name),
        };
        difference.map_or(Ok(()), |difference| {
            Err(format!(
                "The two runs' scores on {name} are not on one scale: {difference}. Re-baseline: run \
                 both experiments again with the same judges, pinned to dated model ids. Their \
                 replays come from the cache."
            ))
        })
    }

    fn grading_difference(&self, other: &Self) -> Option<String> {
        let by = |run: &Self| run.arms.iter().find_map(|arm| arm.graded_by);
        let mut judges = self.judge_identities.iter().chain(&other.judge_identities);
        match by(self).zip(by(other))? {
            (GradedBy::Rules, GradedBy::Rules) => None,
            (GradedBy::Judge, GradedBy::Judge) => {
                judges.find_map(|judge| self.judge_difference(other, &judge.name))
            }
            _ => Some("rules gave the grades in one run, and a judge in the other".to_owned()),
        }
    }

    fn panel_difference(&self, other: &Self) -> Option<String> {
        let shared = |name| other.panel.contains(name);
        if self.panel.len() != other.panel.len() || !self.panel.iter().all(shared) {
            return Some("the panel has other members".to_owned());
        }
        let mut members = self.panel.iter();
        members.find_map(|name| self.judge_difference(other, name))
    }

    fn judge_difference(&self, other: &Self, name: &str) -> Option<String> {
        let difference = match (self.identity(name), other.identity(name)) {
            (Some(ours), Some(theirs)) => ours.difference(theirs)?,
            (None, None)
                if [self, other]
                    .iter()
                    .all(|run| !run.judges.iter().any(|it| it == name)) =>
            {
                return None;
            }
            _ => "is not recorded as a judge with an identity in both".to_owned(),
        };
        Some(format!("{name} {difference}"))
    }

    pub fn identity(&self, name: &str) -> Option<&JudgeIdentity> {
        self.judge_identities
            .iter()
            .find(|judge| judge.name == name)
    }
}
