//! A variant's results event by event, for a reader who wants more than their totals.

use reenact_records::{GradePair, InstrumentSpec, Source};

use super::Tally;
use super::series::Series;

impl Tally {
    /// Each of an arm's events, with each repeat's grade beside its control's. These are the grades
    /// that the verdict counts, if the tally is settled.
    pub fn grade_pairs(&self, arm: usize) -> Vec<(usize, Vec<Option<GradePair>>)> {
        let graders = self.grading_judges();
        let events = self.arms[arm].trial_grades.events();
        let graded = events.map(|(event, trials)| {
            let trials = trials.iter();
            let pairs = trials.map(|(entry, opinions)| Some(entry.grades(opinions, &graders)?.0));
            (event, pairs.collect())
        });
        graded.collect()
    }

    /// An arm's readings on one instrument, if the tally is settled.
    pub fn readings(&self, arm: usize, spec: &InstrumentSpec) -> Option<&Series> {
        let judge = match spec.source {
            Source::Panel => self.study.judges.len(),
            Source::PairwiseJudge | Source::LoggedJudge => self.judge_position(&spec.name)?,
            _ => return self.arms[arm].series(&spec.name),
        };
        Some(&self.arms[arm].judges.get(judge)?.series)
    }
}
