//! Tells whether two runs' scores come from the same judges, and so can be compared.

use reenact_records::Source;

use crate::summary::{GradedBy, Summary};

impl Summary {
    /// Whether the metric of this name may be compared or pooled with another run's. A metric that
    /// is no judge's in either may be.
    ///
    /// # Errors
    ///
    /// The warning to re-baseline, if the judge or the panel is not shown to be the same in both.
    #[doc(hidden)]
    pub fn check_same_judge(&self, other: &Self, name: &str) -> Result<(), String> {
        let difference = match self.instrument(name) {
            spec if spec.source == Source::Panel => self.panel_difference(other),
            spec if spec.is_grade() => self.grading_difference(other),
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
                    .all(|run| !run.judges.iter().any(|judge| judge == name)) =>
            {
                return None;
            }
            _ => "is not recorded as a judge with an identity in both".to_owned(),
        };
        Some(format!("{name} {difference}"))
    }
}
