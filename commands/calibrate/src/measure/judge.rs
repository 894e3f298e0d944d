//! One judge's figures.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use reenact_stats::mean;

use super::choice::{bar, standing};
use super::estimate::{kappa, share};
use super::judged_pairs::{Candidate, Case, PairVerdicts, Verdicts, Winner};
use crate::result::{
    Basis, Estimate, Fault, Habit, JudgeResult, OnTies, Preference, Sensitivity, Standing,
};

/// A judge that tosses a coin picks the first answer throughout so many pairs once in 256 times.
const FEWEST_FOR_HABIT: usize = 4;

type Seen<'a> = (&'a Case, &'a PairVerdicts);

pub fn measure(judge: &Candidate, cases: &[Case], basis: Option<Basis>) -> JudgeResult {
    let all: Vec<Seen> = (judge.heard.iter())
        .filter_map(|(&index, heard)| Some((cases.get(index)?, heard)))
        .collect();
    let asked: Vec<Seen> = (all.iter().copied().filter(|it| it.0.planted.is_none())).collect();
    let answered: Vec<Seen> = (all.iter().copied().filter(|it| it.1.is_answered())).collect();
    let (planted, given): (Vec<Seen>, Vec<Seen>) = answered
        .iter()
        .partition(|(case, _)| case.planted.is_some());
    let verdicts = || given.iter().map(|(_, heard)| heard.verdicts);
    let count = |habit| verdicts().filter(|&it| habit_in(it) == Some(habit)).count() as u64;
    let labelled: Vec<_> = (given.iter().filter(|(case, _)| case.label.is_some()))
        .map(|&(case, heard)| (case, heard.verdicts.ab))
        .collect();
    let (on_labels, kappa) = (accuracy(&given, |case| case.label), kappa(&labelled));
    let tested = basis.and_then(|basis| accuracy(&answered, |case| basis.winner(case)));
    let always = habit(&all);
    let [(worst, _), (best, fault)] = [0.0, 1.0].map(|failed| assess(judge, &all, basis, failed));
    JudgeResult {
        name: judge.name.clone(),
        model: judge.model.clone(),
        pairs: asked.len() as u64,
        labelled: asked.iter().filter(|it| it.0.label.is_some()).count() as u64,
        accuracy: on_labels.map(|it| it.value),
        accuracy_interval: on_labels.map(|it| [it.low, it.high]),
        kappa: kappa.map(|(kappa, _)| kappa),
        kappa_interval: kappa.and_then(|(_, interval)| interval),
        consistency: mean(verdicts().map(|it| f64::from(it.ab == it.ba))),
        first: count(Habit::First),
        second: count(Habit::Second),
        on_ties: on_ties(&given),
        always,
        stability: mean(given.iter().flat_map(|(_, heard)| stability(heard))),
        length: preference(&given, |case| case.chars.and_then(|[a, b]| greater(a, b))),
        own_family: preference(&given, |case| {
            let [a, b] = case.families.as_ref()?;
            greater(*a == judge.family, *b == judge.family)
        }),
        sensitivity: Some(sensitivity(&planted)).filter(|sizes| !sizes.is_empty()),
        unscored: asked.iter().filter(|it| !it.1.verdicts.is_scored()).count() as u64,
        failed: (all.len() - answered.len()) as u64,
        unscored_reasons: reasons(&asked),
        usd_per_thousand: cost(&given).map(|usd| usd * 1000.0),
        tested,
        standing: if worst == best {
            best
        } else {
            Standing::Unproven
        },
        unsettled: worst != best,
        fault,
    }
}

/// A judge's standing, had each of its failed calls earned `failed`.
fn assess(
    judge: &Candidate,
    seen: &[Seen],
    basis: Option<Basis>,
    failed: f64,
) -> (Standing, Option<Fault>) {
    let right = |label: &dyn Fn(&Case) -> Option<Winner>| {
        share(seen.iter().filter_map(|&(case, heard)| {
            let lost = heard.failed.map(f64::from).iter().sum::<f64>() / 2.0;
            Some((case, heard.verdicts.accuracy(label(case)?) + failed * lost))
        }))
    };
    let mut largest = BTreeMap::new();
    for (case, _) in seen {
        let size = largest.entry(&case.group).or_insert(None);
        *size = case.planted.max(*size);
    }
    let is_gross = |case: &Case| !case.unaided && largest.get(&case.group) == Some(&case.planted);
    let gross = right(&|case| Basis::Planted.winner(case).filter(|_| is_gross(case)));
    let few_labels = right(&|case| {
        Basis::Labels
            .winner(case)
            .filter(|_| basis == Some(Basis::Planted))
    });
    let is_under = |estimate: &Estimate| estimate.high < bar();
    let fault = (judge.dropped.clone().map(Fault::Unreadable))
        .or(gross.filter(is_under).map(Fault::Blind))
        .or(few_labels.filter(is_under).map(Fault::Labels));
    match fault {
        Some(_) => (Standing::Fails, fault),
        None => (
            standing(right(&|case| basis?.winner(case)), habit(seen)),
            None,
        ),
    }
}

fn on_ties(seen: &[Seen]) -> OnTies {
    use super::judged_pairs::Winner::{A, B, Tie};
    let ties = || seen.iter().filter(|(case, _)| case.label == Some(Tie));
    let count = |winners: [Winner; 2]| {
        (ties().filter(|(_, it)| it.verdicts.both() == winners.map(Some))).count() as u64
    };
    OnTies {
        pairs: ties().count() as u64,
        first: count([A, B]),
        second: count([B, A]),
        a: count([A, A]),
        b: count([B, B]),
    }
}

fn accuracy(seen: &[Seen], label: impl Fn(&Case) -> Option<Winner>) -> Option<Estimate> {
    share((seen.iter()).filter_map(|&(case, it)| Some((case, it.verdicts.accuracy(label(case)?)))))
}

fn habit_in(verdicts: Verdicts) -> Option<Habit> {
    match (verdicts.ab?, verdicts.ba?) {
        (Winner::A, Winner::B) => Some(Habit::First),
        (Winner::B, Winner::A) => Some(Habit::Second),
        (Winner::Tie, Winner::Tie) => Some(Habit::Tie),
        _ => None,
    }
}

fn habit(seen: &[Seen]) -> Option<Habit> {
    let scored = seen.iter().filter(|(_, it)| it.verdicts.is_scored());
    let habits: Vec<_> = scored.map(|(_, it)| habit_in(it.verdicts)).collect();
    let first = (*habits.first()?)?;
    (habits.len() >= FEWEST_FOR_HABIT && habits.iter().all(|&it| it == Some(first)))
        .then_some(first)
}

/// For each order with two verdicts or more, the share of twos among them that agree.
fn stability(heard: &PairVerdicts) -> impl Iterator<Item = f64> {
    (0..2).filter_map(|order| {
        let askings = [&heard.verdicts].into_iter().chain(&heard.repeats);
        let mut counts = [0.0; 3];
        for winner in askings.filter_map(|it| it.both()[order]) {
            counts[winner as usize] += 1.0;
        }
        let twos = |count: f64| count * (count - 1.0);
        let all = twos(counts.iter().sum());
        (all > 0.0).then(|| counts.map(twos).iter().sum::<f64>() / all)
    })
}

fn greater<T: Ord>(a: T, b: T) -> Option<Winner> {
    match a.cmp(&b) {
        Ordering::Greater => Some(Winner::A),
        Ordering::Less => Some(Winner::B),
        Ordering::Equal => None,
    }
}

/// Comparing the judge's share with the labels' would find bias in mere noise, which pulls any
/// share towards a half. Noise lowers both of these accuracies alike.
fn preference(seen: &[Seen], side: impl Fn(&Case) -> Option<Winner>) -> Option<Preference> {
    let wins = seen.iter().filter_map(|&(case, heard)| {
        let (side, verdicts) = (side(case)?, heard.verdicts.both().into_iter().flatten());
        Some((case, mean(verdicts.map(|winner| winner.score_for(side)))?))
    });
    let where_it_is = |right: bool| {
        accuracy(seen, |case| {
            let label = Basis::Labels.winner(case)?;
            ((side(case)? == label) == right).then_some(label)
        })
    };
    Some(Preference {
        wins: share(wins)?,
        beyond_labels: (where_it_is(true).zip(where_it_is(false)))
            .map(|(right, wrong)| right.less(wrong)),
    })
}

fn sensitivity(planted: &[Seen]) -> Vec<Sensitivity> {
    use crate::result::ErrorSize::{All, Half, One, Probe};
    let of_size = |size| {
        let caught = accuracy(planted, |case| {
            case.label.filter(|_| case.planted == Some(size))
        })?;
        Some(Sensitivity { size, caught })
    };
    ([One, Half, All, Probe].into_iter().filter_map(of_size)).collect()
}

fn reasons(seen: &[Seen]) -> BTreeMap<String, u64> {
    let mut counts = BTreeMap::new();
    for reason in seen.iter().flat_map(|(_, heard)| &heard.reasons) {
        *counts.entry(reason.clone()).or_default() += 1;
    }
    counts
}

/// Of one pair. Calls that failed were free, and would make a judge look cheap.
fn cost(seen: &[Seen]) -> Option<f64> {
    let answered = (seen.iter().map(|(_, heard)| heard))
        .filter(|heard| heard.verdicts.is_scored() || heard.cost_usd != Some(0.0));
    let costs: Option<Vec<_>> = answered.map(|heard| heard.cost_usd).collect();
    mean(costs?)
}
