//! Graded answers drawn from worlds whose truth is known, and the verdicts that the product gives them.

use std::ops::RangeInclusive;

use reenact_analysis::Tally;
use reenact_judges::Grade;
use reenact_records::{
    CONTROL, ComparisonDesign, FIDELITY, GradePair, Score, Study, TrialRow, Verdict,
};

use super::claims::Count;
use super::world::{
    self, Dice, Harm, JUDGE, PROBED_EVENTS, World, blank_row, both_orders, small_probe,
};

/// The chance that a control's answer is wrong.
pub const USUALLY_WRONG: f64 = 0.03;
const SCORER: &str = "scorer";

/// What every variant of an experiment does, and how it is measured.
#[derive(Clone, Copy)]
pub struct Scenario {
    pub name: &'static str,
    pub variants: usize,
    /// The chance that a variant's answer is wrong.
    pub wrong: f64,
    /// The share of wrong answers that the judge sees.
    pub caught: f64,
    /// Whether the judge prefers the control's style where both answers are correct.
    pub dislikes_style: bool,
    /// If set, a scorer takes a little from most answers, and makes up for it with this chance.
    pub rare_gain: Option<f64>,
}

pub const NO_EFFECT: Scenario = Scenario {
    name: "No effect",
    variants: 4,
    wrong: USUALLY_WRONG,
    caught: 1.0,
    dislikes_style: false,
    rare_gain: None,
};

pub const SCENARIOS: [Scenario; 7] = [
    NO_EFFECT,
    Scenario {
        name: "No effect, skewed scorer",
        rare_gain: Some(0.01),
        ..NO_EFFECT
    },
    Scenario {
        name: "Another style",
        dislikes_style: true,
        ..NO_EFFECT
    },
    Scenario {
        name: "3% to 16% wrong",
        variants: 1,
        wrong: 0.16,
        ..NO_EFFECT
    },
    Scenario {
        name: "Just past the margin",
        variants: 1,
        wrong: 0.131,
        ..NO_EFFECT
    },
    Scenario {
        name: "The same, judge sees half",
        variants: 1,
        wrong: 0.131,
        caught: 0.5,
        ..NO_EFFECT
    },
    Scenario {
        name: "The same, judge sees none",
        variants: 1,
        wrong: 0.131,
        caught: 0.0,
        ..NO_EFFECT
    },
];

/// How often experiments held each kind of verdict.
#[derive(Default)]
pub struct Tallied {
    /// Any variant was `worse` or `mixed`.
    pub harm: Count,
    /// Variants that were `equivalent`.
    pub equivalent: Count,
    /// Swapping the two logs of a comparison did not mirror its verdict.
    pub unmirrored: Count,
}

impl Scenario {
    pub fn is_harmless(&self) -> bool {
        self.wrong == USUALLY_WRONG
    }

    /// The shares of experiments that may show harm, and of variants that may be `equivalent`.
    pub fn targets(&self) -> [RangeInclusive<f64>; 2] {
        match self.is_harmless() {
            true => [0.0..=0.05, 0.0..=1.0],
            false => [0.0..=1.0, 0.0..=0.05],
        }
    }

    pub fn run(&self, n: u64, experiments: u32) -> Tallied {
        let (mut dice, mut tallied) =
            (Dice::new(&format!("{} {n}", self.name)), Tallied::default());
        let world = World {
            harms: vec![Harm::Shift(0.0); self.variants],
            ..World::default()
        };
        let study = world.study(1);
        for _ in 0..experiments {
            let events: Vec<_> = (0..n as usize)
                .map(|at| self.event(&study, at, &mut dice))
                .collect();
            let verdicts = verdicts(&study, events.iter().cloned());
            tallied
                .harm
                .add(verdicts.iter().any(|verdict| verdict.shows_harm()));
            (verdicts.iter())
                .for_each(|&verdict| tallied.equivalent.add(verdict == Verdict::Equivalent));
            tallied.unmirrored.add(!is_mirrored(&study, &events));
        }
        tallied
    }

    pub fn event(&self, study: &Study, at: usize, dice: &mut Dice) -> Vec<TrialRow> {
        let mut grade = |wrong: f64| match dice.roll() < wrong * self.caught {
            true => Grade::Wrong,
            false => Grade::Correct,
        };
        let [logged, control] = [(); 2].map(|()| grade(USUALLY_WRONG));
        let variants = study.arms[1..].iter().map(|_| GradePair {
            own: grade(self.wrong),
            other: control,
        });
        let mut pairs = vec![GradePair {
            own: control,
            other: logged,
        }];
        pairs.extend(variants);
        let rows = study.arms.iter().zip(pairs).map(|(arm, pair)| {
            let (mut row, is_control) = (blank_row(arm, 0), arm.name == CONTROL);
            let tie = if self.dislikes_style && !is_control {
                0.25
            } else {
                0.5
            };
            let preference = match pair.order() {
                Some(order) if order.is_ne() => f64::from(order.is_gt()),
                _ if pair.own == Grade::Correct => tie,
                _ => 0.5,
            };
            for judged in row.judges.values_mut() {
                (judged.orders, judged.grades) =
                    (both_orders(Score::Value(preference)), Some(pair));
                if is_control && at < PROBED_EVENTS {
                    judged.probe = Some(both_orders(Score::Value(1.0)));
                    judged.small_probe = Some(small_probe(dice.roll() < self.caught));
                }
            }
            row.scores
                .extend(is_control.then(|| (FIDELITY.into(), Score::Value(1.0))));
            row.scores.extend(self.rare_gain.map(|chance| {
                let own = if is_control {
                    chance
                } else {
                    f64::from(dice.roll() < chance)
                };
                (SCORER.into(), Score::Value(own))
            }));
            row
        });
        rows.collect()
    }
}

fn verdicts(study: &Study, events: impl Iterator<Item = Vec<TrialRow>>) -> Vec<Verdict> {
    let mut tally = Tally::new(study);
    events.for_each(|rows| tally.add_event(&rows));
    world::summarize(&tally)
        .arms
        .iter()
        .filter_map(|arm| arm.verdict)
        .collect()
}

/// Takes the control and the first variant as two logs, and compares them in both directions.
fn is_mirrored(study: &Study, events: &[Vec<TrialRow>]) -> bool {
    let study = Study {
        arms: study.arms[..2].to_vec(),
        comparison: Some(ComparisonDesign::default()),
        ..study.clone()
    };
    let swap = |rows: &Vec<TrialRow>| {
        let (mut baseline, mut candidate) = (rows[0].clone(), rows[1].clone());
        std::mem::swap(&mut baseline.scores, &mut candidate.scores);
        if let Some(judged) = candidate.judges.get_mut(JUDGE) {
            judged.grades = judged.grades.map(|pair| GradePair {
                own: pair.other,
                other: pair.own,
            });
            if let Score::Value(score) = judged.orders.first {
                judged.orders = both_orders(Score::Value(1.0 - score));
            }
        }
        vec![baseline, candidate]
    };
    let there = verdicts(&study, events.iter().map(|rows| rows[..2].to_vec()));
    let mirrored = there.into_iter().map(|verdict| match verdict {
        Verdict::Worse => Verdict::Better,
        Verdict::Better => Verdict::Worse,
        other => other,
    });
    mirrored.eq(verdicts(&study, events.iter().map(swap)))
}
