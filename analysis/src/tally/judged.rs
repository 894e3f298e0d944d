//! A judge's verdicts: on each arm, and on the planted pairs.

use std::collections::{BTreeMap, BTreeSet};

use reenact_judges::{Grade, SmallError};
use reenact_records::{
    Against, Graded, JudgeDesign, JudgeKind, Judged, Orders, RECALL, Score, SmallProbe, Thresholds,
    TrialRow,
};
use reenact_stats::{Mean, exceeds, share};

use super::series::{Repeats, Series, score_value};
use crate::summary::are_different_models;

/// A judge that answers at random gets 70% of this many right in about one run of seven.
const FEWEST_PROBE_VERDICTS: u64 = 8;

/// One judge's verdicts on one arm.
#[derive(Clone, Debug, Default)]
pub struct Judgements {
    pub series: Series,
    /// The details of each of the series' readings.
    pub details: Vec<Detail>,
    /// Scored trials whose two answers differ. Only these can show how the judge treats position.
    pub differing: u64,
    /// Those whose two orders picked opposite sides.
    pub opposed: u64,
    /// Events whose scores here and in the control were not all given by one served model.
    pub mixed: u64,
}

/// Means over an event's scored repeats.
#[derive(Clone, Copy, Debug)]
pub struct Detail {
    /// The score in each position, and the gap between the two, where the answers differ.
    pub first: Option<f64>,
    pub second: Option<f64>,
    pub disagreement: Option<f64>,
    /// How many more characters the answer has than the control's.
    pub length_gap: Option<f32>,
    /// Whether the longer answer also recalls more facts, and so may deserve to win.
    pub longer_says_more: bool,
}

/// The scores in both orders. One order alone does not count.
pub fn both_orders(orders: &Orders) -> Result<Option<(f64, f64)>, &str> {
    Ok(score_value(&orders.first)?.zip(score_value(&orders.second)?))
}

/// How much more of something a trial has than the control of the same repeat.
fn gap(
    row: &TrialRow,
    control: Option<&[&TrialRow]>,
    of: fn(&TrialRow) -> Option<f64>,
) -> Option<f64> {
    let other = control?.iter().find(|other| other.repeat == row.repeat)?;
    Some(of(row)? - of(other)?)
}

fn characters(row: &TrialRow) -> Option<f64> {
    row.answer_chars.map(|chars| chars as f64)
}

fn recalled(row: &TrialRow) -> Option<f64> {
    score_value(row.scores.get(RECALL)?).ok()?
}

/// The served models behind the scores that a judge gave these trials.
fn graders<'a>(rows: &[&'a TrialRow], judge: &str) -> Vec<&'a String> {
    let scored = |row: &&&TrialRow| matches!(row.scores.get(judge), Some(Score::Value(_)));
    let models = rows.iter().filter(scored);
    let models = models.filter_map(|row| row.graded.get(judge)?.served_model.as_ref());
    models.collect::<BTreeSet<_>>().into_iter().collect()
}

impl Judgements {
    pub fn add(
        &mut self,
        event: usize,
        judge: &JudgeDesign,
        own: &[&TrialRow],
        control: Option<&[&TrialRow]>,
    ) {
        if judge.kind == JudgeKind::Pairwise {
            let control = control.filter(|_| judge.against == Against::Control);
            self.add_pairs(event, &judge.name, own, control);
        } else if let Some(control) = control {
            let (ours, theirs) = (graders(own, &judge.name), graders(control, &judge.name));
            let is_paired = !ours.is_empty() && !theirs.is_empty();
            self.mixed += u64::from(is_paired && are_different_models(&[ours, theirs].concat()));
        }
    }

    fn add_pairs(
        &mut self,
        event: usize,
        judge: &str,
        own: &[&TrialRow],
        control: Option<&[&TrialRow]>,
    ) {
        let mut repeats = Repeats::default();
        let [mut as_first, mut as_second, mut disagreement] = [Mean::default(); 3];
        let [mut length, mut recall] = [Mean::default(); 2];
        let mut is_scored = false;
        for row in own {
            let judged = row.judges.get(judge);
            let orders = judged.map_or(Ok(None), |judged| both_orders(&judged.orders));
            repeats.add(orders.map(|orders| orders.map(|(first, second)| first.midpoint(second))));
            let Ok(Some((first, second))) = orders else {
                continue;
            };
            is_scored = true;
            length.add(gap(row, control, characters));
            recall.add(gap(row, control, recalled));
            if judged.is_some_and(|judged| !judged.identical) {
                as_first.add(Some(first));
                as_second.add(Some(second));
                disagreement.add(Some((first - second).abs()));
                self.differing += 1;
                self.opposed += u64::from((first - 0.5) * (second - 0.5) < 0.0);
            }
        }
        self.series.add_against(event, &repeats, 0.5);
        if is_scored {
            let length_gap = length.get().map(|gap| gap as f32);
            self.details.push(Detail {
                first: as_first.get(),
                second: as_second.get(),
                disagreement: disagreement.get(),
                length_gap,
                longer_says_more: length
                    .get()
                    .zip(recall.get())
                    .is_some_and(|(length, recall)| length * recall > 0.0),
            });
        }
    }
}

/// What is known of a judge itself.
#[derive(Clone, Debug, Default)]
pub struct JudgeRecord {
    /// Verdicts on planted pairs that preferred the intact answer.
    pub right: u64,
    /// All verdicts asked for on planted pairs.
    pub asked: u64,
    pub ties: u64,
    pub picked_first: u64,
    pub picked_second: u64,
    pub unscored: BTreeMap<String, u64>,
    pub served_models: BTreeSet<String>,
    /// Whether any of its verdicts came with grades.
    has_graded: bool,
    /// Planted pairs in which it graded the faulty answer lower, and those in which it could have.
    graded_right: u64,
    graded_asked: u64,
    pub small_probes: Vec<SmallProbe>,
    /// Its ties on planted pairs whose intact answer it also graded wrong.
    fair_ties: u64,
}

impl JudgeRecord {
    /// Takes the fair ties out of the probe, if enough other verdicts are left to test it. A logged
    /// answer may well be wrong, and a judge may then call its copy no worse.
    pub fn excuse_fair_ties(&mut self) {
        if self.asked - self.fair_ties >= FEWEST_PROBE_VERDICTS {
            self.asked -= self.fair_ties;
            self.ties -= std::mem::take(&mut self.fair_ties);
        }
    }

    /// Whether it was probed, and passed.
    pub fn is_sound(&self, limits: &Thresholds) -> bool {
        share(self.right, self.asked).is_some_and(|right| !exceeds(limits.judge_fail, right))
    }

    /// Whether it grades answers, and its grades tell planted pairs apart as its verdicts must.
    pub fn grades(&self, limits: &Thresholds) -> bool {
        let right = share(self.graded_right, self.graded_asked);
        self.has_graded && right.is_none_or(|right| !exceeds(limits.judge_fail, right))
    }

    /// The small errors of one kind, or of all, that its grades or else its scores caught, and
    /// how many there were.
    pub fn caught(&self, kind: Option<SmallError>, by_grade: bool) -> (u64, u64) {
        let probes = self.small_probes.iter();
        let probes = probes.filter(|probe| kind.is_none_or(|kind| probe.error == kind));
        let is_caught = |probe: &&SmallProbe| match by_grade {
            true => probe.graded_lower,
            false => probe.scored_lower,
        };
        (
            probes.clone().filter(is_caught).count() as u64,
            probes.count() as u64,
        )
    }

    fn add_served<'a>(&mut self, models: impl IntoIterator<Item = &'a String>) {
        for model in models {
            if !self.served_models.contains(model) {
                self.served_models.insert(model.clone());
            }
        }
    }

    pub fn add_graded(&mut self, graded: &Graded) {
        self.add_served(&graded.served_model);
        let Some(probe) = &graded.probe else { return };
        self.add_served(&probe.served_models);
        self.small_probes.extend(probe.small);
        match (score_value(&probe.intact), score_value(&probe.faulty)) {
            (Err(reason), _) | (_, Err(reason)) => {
                *self.unscored.entry(reason.to_owned()).or_default() += 1;
            }
            (Ok(Some(intact)), Ok(Some(faulty))) => {
                self.right += u64::from(intact > faulty);
                self.ties += u64::from(intact == faulty);
            }
            _ => return,
        }
        self.asked += 1;
    }

    pub fn add(&mut self, judged: &Judged) {
        self.add_served(&judged.served_models);
        self.has_graded |= judged.grades.is_some();
        self.small_probes.extend(judged.small_probe);
        if let Some(grades) = judged.probe_grades.filter(|pair| pair.own != Grade::Wrong) {
            self.graded_asked += 1;
            self.graded_right += u64::from(grades.order().is_some_and(|order| order.is_gt()));
        }
        let Some(probe) = &judged.probe else { return };
        let is_intact_wrong = judged
            .probe_grades
            .is_some_and(|pair| pair.own == Grade::Wrong);
        self.fair_ties +=
            2 * u64::from(is_intact_wrong && both_orders(probe) == Ok(Some((0.5, 0.5))));
        for (score, intact_is_first) in [(&probe.first, true), (&probe.second, false)] {
            match score_value(score) {
                Ok(None) => continue,
                Ok(Some(value)) => self.add_verdict(value, intact_is_first),
                Err(reason) => *self.unscored.entry(reason.to_owned()).or_default() += 1,
            }
            self.asked += 1;
        }
    }

    fn add_verdict(&mut self, intact_score: f64, intact_is_first: bool) {
        let right = intact_score > 0.5;
        self.right += u64::from(right);
        if intact_score == 0.5 {
            self.ties += 1;
        } else if right == intact_is_first {
            self.picked_first += 1;
        } else {
            self.picked_second += 1;
        }
    }
}
