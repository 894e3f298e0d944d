//! The steps that must wait until it is known which judges passed their probe.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use reenact_records::{Against, DECLINED, InstrumentSpec, JudgeKind, PREFERENCE, Source};
use reenact_stats::{mean, share};

use super::grades::{Graded, GradedTrial};
use super::judged::JudgeRecord;
use super::panel::candidates;
use super::{ArmTally, Tally};
use crate::summary::GradedBy;

impl Tally {
    /// A copy with the panel and the grades filled in.
    pub fn settled(&self) -> Self {
        let mut tally = self.clone();
        tally
            .judges
            .iter_mut()
            .for_each(JudgeRecord::excuse_fair_ties);
        tally.form_panel();
        tally.settle_grades();
        tally
    }

    /// The indexes of the judges whose opinions count towards a verdict.
    fn sound_judges(&self) -> impl Iterator<Item = usize> {
        (0..self.judges.len()).filter(|&at| {
            self.study.judges[at].against == Against::Control
                && self.judges[at].is_sound(&self.study.thresholds)
                && self.arms.iter().all(|arm| arm.judges[at].mixed == 0)
        })
    }

    /// The sound judges that compare pairs.
    pub fn comparing_judges(&self) -> Vec<usize> {
        let is_pairwise = |&at: &usize| self.study.judges[at].kind == JudgeKind::Pairwise;
        self.sound_judges().filter(is_pairwise).collect()
    }

    /// The sound judges that grade answers.
    pub(super) fn grading_judges(&self) -> Vec<usize> {
        let grades = |&at: &usize| match self.study.judges[at].kind {
            JudgeKind::Pairwise => self.judges[at].grades(&self.study.thresholds),
            kind => kind == JudgeKind::Absolute,
        };
        self.sound_judges().filter(grades).collect()
    }

    /// The lowest share of small planted errors caught by any judge behind this instrument.
    pub fn caught(&self, spec: &InstrumentSpec) -> Option<f64> {
        let is_judged = |arm: &ArmTally| arm.graded.by == Some(GradedBy::Judge);
        let (judges, by_grade) = match spec.source {
            _ if spec.is_preference() => (self.comparing_judges(), false),
            Source::Grades if self.arms.iter().any(is_judged) => (self.grading_judges(), true),
            Source::Panel => (self.panel.clone(), false),
            _ => (Vec::from_iter(self.judge_position(&spec.name)), false),
        };
        let caught = |record: &JudgeRecord| {
            let (caught, planted) = record.caught(None, by_grade);
            share(caught, planted).unwrap_or(0.0)
        };
        judges
            .iter()
            .map(|&at| caught(&self.judges[at]))
            .reduce(f64::min)
    }

    fn settle_grades(&mut self) {
        let (graders, comparers) = (self.grading_judges(), self.comparing_judges());
        // By event: the share of the control's answers whose grade is not the logged answer's.
        let mut redraws: BTreeMap<usize, f64> = BTreeMap::new();
        for (at, arm) in self.arms.iter_mut().enumerate() {
            let (mut graded, mut by_judge) = (Graded::default(), 0_i64);
            graded.has_redraw = !redraws.is_empty();
            for (event, trials) in arm.trial_grades.events() {
                let trials = trials.into_iter().map(|(entry, opinions)| GradedTrial {
                    entry,
                    opinions,
                    grades: entry.grades(opinions, &graders),
                });
                let trials: Vec<GradedTrial> = trials.collect();
                for (_, by) in trials.iter().filter_map(|trial| trial.grades) {
                    by_judge += if by == GradedBy::Judge { 1 } else { -1 };
                    graded.by = Some(if by_judge > 0 {
                        GradedBy::Judge
                    } else {
                        GradedBy::Rules
                    });
                }
                graded.add_shares(event, &trials, at > 0);
                let moved = |way: fn(Ordering) -> bool| {
                    let orders = trials.iter().filter_map(GradedTrial::order);
                    mean(orders.map(|order| f64::from(way(order))))
                };
                if at > 0 {
                    graded.add_pairs(event, &trials, &comparers);
                    let redraw = redraws.get(&event).copied();
                    let redraw = redraw.or((!graded.has_redraw).then_some(0.0));
                    let ways = [Ordering::is_lt, Ordering::is_gt];
                    for (series, way) in graded.moves.iter_mut().zip(ways) {
                        if let Some((moved, redraw)) = moved(way).zip(redraw) {
                            series.add_difference(event, moved - redraw / 2.0);
                        }
                    }
                } else if !self.study.has_logged_baseline() && !self.units[event].flagged {
                    redraws.extend(moved(Ordering::is_ne).map(|moved| (event, moved)));
                }
            }
            arm.graded = graded;
        }
        self.drop_empty_metrics();
    }

    /// A run in which nothing is graded, or nothing declines, has no metric for that.
    fn drop_empty_metrics(&mut self) {
        let is_graded = self.arms.iter().any(|arm| arm.graded.by.is_some());
        let has_refusals = self.arms.iter().any(|arm| arm.graded.counts.declined > 0);
        for arm in &mut self.arms {
            arm.graded.metrics.retain(|&name, _| match name {
                DECLINED => has_refusals,
                PREFERENCE => true,
                _ => is_graded,
            });
        }
    }

    /// Adds the panel's medians after each arm's last judge, if at least two judges qualify.
    fn form_panel(&mut self) {
        let mut members = candidates(&self.study);
        members.retain(|&at| self.judges[at].is_sound(&self.study.thresholds));
        if members.len() < 2 {
            return;
        }
        for arm in &mut self.arms {
            let panel = arm.trial_grades.panel_medians(&members);
            arm.judges.push(panel.into());
        }
        self.panel = members;
    }
}
