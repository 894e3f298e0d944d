//! Each trial's grades and judges' scores, kept until it is known which judges passed their probe.
//!
//! A variant's grade is paired with the grade that the control's answer got in the same call, since
//! a judge grades an answer more kindly beside a poor one.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use reenact_judges::Grade;
use reenact_records::{
    CORRECT, DECLINED, GradePair, JudgeDesign, Outcome, PREFERENCE, Study, TrialRow, WRONG,
    grade_of_score,
};
use reenact_stats::mean;

use super::judged::{Judgements, both_orders};
use super::panel::{UNDECIDED, decided_median};
use super::series::{Repeats, Series, score_value, sign};
use crate::summary::{GradedBy, Grades, Paired};

const FAILED: &str = "the trial failed";
const NO_GRADE: &str = "the judge gave no grade";
const UNREAD: &str = "the rules cannot tell whether the answer gives what is expected";

/// One arm's trials, in the order of their events.
#[derive(Clone, Debug, Default)]
pub struct TrialGrades {
    trials: Vec<Entry>,
    /// One opinion from each of the study's judges, for each trial.
    opinions: Vec<Opinion>,
}

/// One trial. Each array holds the trial's value, then its control's.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    event: u32,
    has_failed: [bool; 2],
    declines: [bool; 2],
    is_invalid: [bool; 2],
    by_rules: Option<GradePair>,
    /// Whether it makes more unsupported claims than its control, or fewer.
    claims: Option<Ordering>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Opinion {
    grades: Option<GradePair>,
    /// A pairwise judge's mean over both orders.
    score: Option<f32>,
    is_unscored: bool,
}

/// The counts and series that follow from an arm's grades.
#[derive(Clone, Debug, Default)]
pub struct Graded {
    pub counts: Grades,
    pub paired: Paired,
    pub by: Option<GradedBy>,
    /// The readings of the instruments that follow from grades, by name.
    pub metrics: BTreeMap<&'static str, Series>,
    /// The shares of answers that got a lower grade and a higher one, each minus the share that
    /// moves that way when the control is merely drawn again.
    pub moves: [Series; 2],
    /// Whether the control's grades could be compared with the log's, which measures that chance
    /// movement.
    pub has_redraw: bool,
    /// Where rules gave the grade, whether the answer makes more unsupported claims than the control's.
    pub added_claims: Series,
}

impl TrialGrades {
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
            let claims =
                control.and_then(|control| row.unsupported_claims.zip(control.unsupported_claims));
            self.trials.push(Entry {
                event: event as u32,
                has_failed: both(|row| matches!(row.outcome, Outcome::Failed(_))),
                declines: both(|row| row.declines),
                is_invalid: both(TrialRow::is_invalid),
                by_rules: row.by_rules,
                claims: claims.map(|(own, control)| own.cmp(&control)),
            });
            let judges = study.judges.iter();
            (self.opinions).extend(judges.map(|judge| Opinion::of(judge, row, control)));
        }
    }

    /// The median of these judges' scores on each trial.
    pub fn panel_medians(&self, members: &[usize]) -> Judgements {
        let mut panel = Judgements::default();
        for (event, trials) in self.events() {
            let mut repeats = Repeats::default();
            for (_, opinions) in trials {
                let scores = members.iter().map(|&at| opinions[at].score.map(f64::from));
                repeats.add(decided_median(scores).map(Some).ok_or(UNDECIDED));
            }
            panel.series.add_against(event, &repeats, 0.5);
        }
        panel
    }

    /// Each event with its trials, and each trial with its judges' opinions.
    pub fn events(&self) -> impl Iterator<Item = (usize, Vec<(&Entry, &[Opinion])>)> {
        let judges = self.opinions.len() / self.trials.len().max(1);
        let mut opinions = self.opinions.chunks(judges.max(1));
        self.trials
            .chunk_by(|a, b| a.event == b.event)
            .map(move |trials| {
                let with_opinions = trials
                    .iter()
                    .map(|entry| (entry, opinions.next().unwrap_or_default()));
                (trials[0].event as usize, with_opinions.collect())
            })
    }
}

impl Opinion {
    /// Its score, except that two correct answers are a tie.
    fn preference(self) -> Option<f64> {
        let are_correct = self
            .grades
            .is_some_and(|pair| [pair.own, pair.other] == [Grade::Correct; 2]);
        self.score
            .map(|score| if are_correct { 0.5 } else { f64::from(score) })
    }

    fn of(judge: &JudgeDesign, row: &TrialRow, control: Option<&TrialRow>) -> Self {
        if let Some(judged) = row.judges.get(&judge.name) {
            let orders = both_orders(&judged.orders);
            let score = orders.ok().flatten();
            return Self {
                grades: judged.grades,
                score: score.map(|(first, second)| first.midpoint(second) as f32),
                is_unscored: orders.is_err(),
            };
        }
        let grade = |row: &TrialRow| {
            let score = row.scores.get(&judge.name).map_or(Ok(None), score_value);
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

/// A variant's trial's score on `judged_preference`, by these judges.
pub fn judged_preference(row: &TrialRow, judges: &[JudgeDesign]) -> Option<f64> {
    decided_median((judges.iter()).map(|judge| Opinion::of(judge, row, None).preference()))
}

impl Entry {
    /// The grades by the `graders` or else by rules, if either was to give any.
    pub fn grades(&self, opinions: &[Opinion], graders: &[usize]) -> Option<(GradePair, GradedBy)> {
        let opinions = graders.iter().map(|&at| opinions[at]);
        let by_judges = GradePair::median(opinions.clone().filter_map(|opinion| opinion.grades));
        let ungraded = GradePair {
            own: Grade::Ungraded,
            other: Grade::Ungraded,
        };
        let unscored = opinions
            .clone()
            .any(|opinion| opinion.is_unscored)
            .then_some(ungraded);
        (by_judges.map(|pair| (pair, GradedBy::Judge)))
            .or(self.by_rules.map(|pair| (pair, GradedBy::Rules)))
            .or(unscored.map(|pair| (pair, GradedBy::Judge)))
            .map(|(pair, by)| {
                let [own, other] = [(pair.own, 0), (pair.other, 1)]
                    .map(|(grade, side)| self.if_invalid(side).unwrap_or(grade));
                (GradePair { own, other }, by)
            })
    }

    /// An answer that is not the JSON that was due is wrong, whatever else is said of it.
    fn if_invalid(&self, side: usize) -> Option<Grade> {
        self.is_invalid[side].then_some(Grade::Wrong)
    }
}

/// One trial, once its grades are settled.
pub struct GradedTrial<'a> {
    pub entry: &'a Entry,
    pub opinions: &'a [Opinion],
    pub grades: Option<(GradePair, GradedBy)>,
}

impl GradedTrial<'_> {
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

    /// The grade for the tables. A refusal counts as declined even when nothing grades answers.
    fn shown_grade(&self, side: usize) -> Grade {
        let by_wording = self.entry.declines[side].then_some(Grade::Declined);
        self.grade(side)
            .ok()
            .flatten()
            .or(self.entry.if_invalid(side))
            .or(by_wording)
            .unwrap_or_default()
    }

    pub fn order(&self) -> Option<Ordering> {
        self.grades?.0.order()
    }
}

impl Graded {
    pub fn add_shares(&mut self, event: usize, trials: &[GradedTrial], is_variant: bool) {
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

    pub fn add_pairs(&mut self, event: usize, trials: &[GradedTrial], comparers: &[usize]) {
        (trials.iter().filter_map(GradedTrial::order)).for_each(|order| self.paired.add(order));
        let by_rules = trials
            .iter()
            .filter(|trial| matches!(trial.grades, Some((_, GradedBy::Rules))));
        let claims =
            by_rules.map(|trial| trial.entry.claims.map_or(0.0, |more| f64::from(more as i8)));
        if let Some(claims) = mean(claims) {
            self.added_claims.add_difference(event, sign(claims));
        }
        if comparers.is_empty() {
            return;
        }
        let mut repeats = Repeats::default();
        for GradedTrial { opinions, .. } in trials {
            let each = comparers.iter().map(|&at| opinions[at]);
            repeats.add(
                match decided_median(each.clone().map(Opinion::preference)) {
                    None if each.clone().any(|opinion| opinion.is_unscored) => Err(UNDECIDED),
                    median => Ok(median),
                },
            );
        }
        let series = self.metrics.entry(PREFERENCE).or_default();
        series.add_against(event, &repeats, 0.5);
    }
}
