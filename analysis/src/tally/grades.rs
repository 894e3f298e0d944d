//! Each trial's grades, kept until it is known which judges passed their probe.
//!
//! A variant's grade is paired with the grade that the control's answer got beside it, since a
//! judge grades an answer more kindly beside a poor one.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use reenact_judges::Grade;
use reenact_records::{
    Against, CORRECT, DECLINED, GradePair, InstrumentSpec, JudgeDesign, JudgeKind, Outcome,
    PREFERENCE, Source, Study, TrialRow, WRONG, grade_of_score,
};
use reenact_stats::{mean, share};

use super::judged::{JudgeRecord, both};
use super::panel::{UNDECIDED, decided_median};
use super::series::{Repeats, Series, read};
use super::{ArmTally, Tally};
use crate::measure::sign;
use crate::verdict::result::{GradedBy, Grades, Paired};

const FAILED: &str = "the trial failed";
const NO_GRADE: &str = "the judge gave no grade";
const UNREAD: &str = "the rules cannot tell whether the answer gives what is expected";

/// One arm's trials, in the order of their events.
#[derive(Clone, Debug, Default)]
pub struct GradeBook {
    trials: Vec<Entry>,
    /// For each trial, one from each of the study's judges.
    opinions: Vec<Opinion>,
}

/// In each pair of figures, the trial's comes before its control's.
#[derive(Clone, Copy, Debug)]
struct Entry {
    event: u32,
    has_failed: [bool; 2],
    declines: [bool; 2],
    by_rules: Option<GradePair>,
    /// Whether it makes more unsupported claims than its control, or fewer.
    claims: Option<Ordering>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Opinion {
    grades: Option<GradePair>,
    preference: Option<f32>,
    is_unscored: bool,
}

/// What an arm's grades come to.
#[derive(Clone, Debug, Default)]
pub struct Graded {
    pub counts: Grades,
    pub paired: Paired,
    pub by: Option<GradedBy>,
    /// The readings of the instruments that follow from grades, by name.
    pub metrics: BTreeMap<&'static str, Series>,
    /// The shares of answers that broke and that were mended, each less what a redraw moves that way.
    pub moves: [Series; 2],
    /// Whether the control's grades could be set against the log's, which shows a redraw.
    pub has_redraw: bool,
    /// Where rules gave the grade, whether the answer makes more unsupported claims than the control's.
    pub added_claims: Series,
}

impl GradeBook {
    pub fn add(
        &mut self,
        study: &Study,
        event: usize,
        own: &[&TrialRow],
        control: Option<&[&TrialRow]>,
    ) {
        for &row in own {
            let mut control = control.into_iter().flatten().copied();
            let control = control.find(|other| other.repeat == row.repeat);
            let both = |of: fn(&TrialRow) -> bool| [of(row), control.is_some_and(of)];
            let claims = control.and_then(|it| row.unsupported_claims.zip(it.unsupported_claims));
            self.trials.push(Entry {
                event: event as u32,
                has_failed: both(|row| matches!(row.outcome, Outcome::Failed(_))),
                declines: both(|row| row.declines),
                by_rules: row.by_rules,
                claims: claims.map(|(own, control)| own.cmp(&control)),
            });
            let judges = study.judges.iter();
            (self.opinions).extend(judges.map(|judge| Opinion::of(judge, row, control)));
        }
    }

    /// Each event with its trials, and each trial with its judges' opinions.
    fn events(&self) -> impl Iterator<Item = (usize, Vec<(&Entry, &[Opinion])>)> {
        let judges = self.opinions.len() / self.trials.len().max(1);
        let mut opinions = self.opinions.chunks(judges.max(1));
        self.trials
            .chunk_by(|a, b| a.event == b.event)
            .map(move |trials| {
                let with_opinions = trials
                    .iter()
                    .map(|it| (it, opinions.next().unwrap_or_default()));
                (trials[0].event as usize, with_opinions.collect())
            })
    }
}

impl Opinion {
    fn of(judge: &JudgeDesign, row: &TrialRow, control: Option<&TrialRow>) -> Self {
        if let Some(judged) = row.judges.get(&judge.name) {
            let orders = both(&judged.orders);
            let are_correct = |pair: GradePair| [pair.own, pair.other] == [Grade::Correct; 2];
            let preference = orders.ok().flatten().map(|(first, second)| {
                match judged.grades.is_some_and(are_correct) {
                    true => 0.5,
                    false => first.midpoint(second) as f32,
                }
            });
            return Self {
                grades: judged.grades,
                preference,
                is_unscored: orders.is_err(),
            };
        }
        let grade = |row: &TrialRow| {
            let score = row.scores.get(&judge.name).map_or(Ok(None), read);
            score
                .map(|score| Some(grade_of_score(score?, row.declines)))
                .map_err(drop)
        };
        match (grade(row), control.map_or(Ok(None), grade)) {
            (Ok(own), Ok(other)) => Self {
                grades: own.map(|own| GradePair {
                    own,
                    other: other.unwrap_or_default(),
                }),
                ..Self::default()
            },
            _ => Self {
                is_unscored: true,
                ..Self::default()
            },
        }
    }
}

impl Entry {
    /// The grades by the `graders` or else by rules, if either was to give any.
    fn grades(&self, opinions: &[Opinion], graders: &[usize]) -> Option<(GradePair, GradedBy)> {
        let opinions = graders.iter().map(|&at| opinions[at]);
        let by_judges = GradePair::median(opinions.clone().filter_map(|it| it.grades));
        let ungraded = GradePair {
            own: Grade::Ungraded,
            other: Grade::Ungraded,
        };
        let unscored = opinions
            .clone()
            .any(|it| it.is_unscored)
            .then_some(ungraded);
        (by_judges.map(|pair| (pair, GradedBy::Judge)))
            .or(self.by_rules.map(|pair| (pair, GradedBy::Rules)))
            .or(unscored.map(|pair| (pair, GradedBy::Judge)))
    }
}

/// One trial, once its grades are settled.
struct Settled<'a> {
    entry: &'a Entry,
    opinions: &'a [Opinion],
    grades: Option<(GradePair, GradedBy)>,
}

impl Settled<'_> {
    /// The grade of the trial (`side` 0) or of its control (`side` 1), or why it has none.
    fn grade(&self, side: usize) -> Result<Option<Grade>, &'static str> {
        match self
            .grades
            .map(|(pair, by)| ([pair.own, pair.other][side], by))
        {
            Some((Grade::Ungraded, _)) if self.entry.has_failed[side] => Err(FAILED),
            Some((Grade::Ungraded, GradedBy::Judge)) => Err(NO_GRADE),
            Some((Grade::Ungraded, _)) => Err(UNREAD),
            graded => Ok(graded.map(|(grade, _)| grade)),
        }
    }

    /// A refusal is known with nothing to grade by.
    fn shown_grade(&self, side: usize) -> Grade {
        let by_cue = self.entry.declines[side].then_some(Grade::Declined);
        self.grade(side)
            .ok()
            .flatten()
            .or(by_cue)
            .unwrap_or_default()
    }

    fn order(&self) -> Option<Ordering> {
        self.grades?.0.order()
    }
}

impl Tally {
    /// The places in the study of the judges whose opinions count towards a verdict.
    fn sound_judges(&self) -> impl Iterator<Item = usize> {
        (0..self.judges.len()).filter(|&at| {
            self.study.judges[at].against == Against::Control
                && self.judges[at].is_sound(&self.study.thresholds)
                && self.arms.iter().all(|arm| arm.judges[at].mixed == 0)
        })
    }

    /// Those of them that compare pairs.
    pub fn comparing_judges(&self) -> Vec<usize> {
        let is_pairwise = |&at: &usize| self.study.judges[at].kind == JudgeKind::Pairwise;
        self.sound_judges().filter(is_pairwise).collect()
    }

    /// Those of them that grade answers.
    pub fn grading_judges(&self) -> Vec<usize> {
        let grades = |&at: &usize| match self.study.judges[at].kind {
            JudgeKind::Pairwise => self.judges[at].grades(&self.study.thresholds),
            kind => kind == JudgeKind::Absolute,
        };
        self.sound_judges().filter(grades).collect()
    }

    /// The least share of small planted errors that a judge behind this instrument caught, if any is.
    pub fn caught(&self, spec: &InstrumentSpec) -> Option<f64> {
        let is_judged = |arm: &ArmTally| arm.graded.by == Some(GradedBy::Judge);
        let (judges, by_grade) = match spec.source {
            Source::Grades if spec.name == PREFERENCE => (self.comparing_judges(), false),
            Source::Grades if self.arms.iter().any(is_judged) => (self.grading_judges(), true),
            Source::Panel => (self.panel.clone(), false),
            _ => {
                let own = self.study.judges.iter().position(|it| it.name == spec.name);
                (Vec::from_iter(own), false)
            }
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

    pub fn settle_grades(&mut self) {
        let (graders, comparers) = (self.grading_judges(), self.comparing_judges());
        // By event: the share of the control's answers whose grade is not the logged answer's.
        let mut redraws: BTreeMap<usize, f64> = BTreeMap::new();
        for (at, arm) in self.arms.iter_mut().enumerate() {
            let (mut graded, mut by_judge) = (Graded::default(), 0_i64);
            graded.has_redraw = !redraws.is_empty();
            for (event, trials) in arm.grade_book.events() {
                let trials = trials.into_iter().map(|(entry, opinions)| Settled {
                    entry,
                    opinions,
                    grades: entry.grades(opinions, &graders),
                });
                let trials: Vec<Settled> = trials.collect();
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
                    let orders = trials.iter().filter_map(Settled::order);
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
                } else if self.study.comparison.is_none() && !self.units[event].flagged {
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
}

impl Graded {
    fn add_shares(&mut self, event: usize, trials: &[Settled], is_variant: bool) {
        trials
            .iter()
            .for_each(|trial| self.counts.add(trial.shown_grade(0)));
        for (name, counted) in [
            (WRONG, Grade::Wrong),
            (CORRECT, Grade::Correct),
            (DECLINED, Grade::Declined),
        ] {
            let [own, control] = [0, 1].map(|side| {
                let mut repeats = Repeats::default();
                for trial in trials {
                    let grade = match counted {
                        Grade::Declined if trial.entry.has_failed[side] => Err(FAILED),
                        Grade::Declined => Ok(Some(trial.shown_grade(side))),
                        _ => trial.grade(side),
                    };
                    repeats.add(grade.map(|grade| Some(f64::from(grade? == counted))));
                }
                repeats
            });
            let series = self.metrics.entry(name).or_default();
            match is_variant {
                true => series.add_pair(event, &own, &control),
                false => series.add_against(event, &own, 0.0),
            }
        }
    }

    fn add_pairs(&mut self, event: usize, trials: &[Settled], comparers: &[usize]) {
        (trials.iter().filter_map(Settled::order)).for_each(|order| self.paired.add(order));
        let by_rules = trials
            .iter()
            .filter(|it| matches!(it.grades, Some((_, GradedBy::Rules))));
        let claims = by_rules.map(|it| it.entry.claims.map_or(0.0, |more| f64::from(more as i8)));
        if let Some(claims) = mean(claims) {
            self.added_claims.add_difference(event, sign(claims));
        }
        if comparers.is_empty() {
            return;
        }
        let mut repeats = Repeats::default();
        for Settled { opinions, .. } in trials {
            let each = comparers.iter().map(|&at| opinions[at]);
            repeats.add(
                match decided_median(each.clone().map(|it| it.preference.map(f64::from))) {
                    None if each.clone().any(|it| it.is_unscored) => Err(UNDECIDED),
                    median => Ok(median),
                },
            );
        }
        let series = self.metrics.entry(PREFERENCE).or_default();
        series.add_against(event, &repeats, 0.5);
    }
}
