//! One judge's figures.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use reenact_stats::mean;

use super::choice::{bar, standing};
use super::estimate::{kappa, share};
use crate::judged_pairs::{Case, JudgeVerdicts, PairVerdicts, Verdicts, Winner};
use crate::result::{
    Basis, Estimate, Fault, FixedVerdict, JudgeResult, OnTies, Preference, Sensitivity, Standing,
};

/// The fewest pairs that show a fixed verdict. A judge that tosses a coin picks the first answer in
/// all of this many once in 256 times.
const FEWEST_FOR_FIXED_VERDICT: usize = 4;

type JudgedCase<'a> = (&'a Case, &'a PairVerdicts);

pub fn measure(judge: &JudgeVerdicts, cases: &[Case], basis: Option<Basis>) -> JudgeResult {
    let all: Vec<JudgedCase> = (judge.by_case.iter())
        .filter_map(|(&index, pair)| Some((cases.get(index)?, pair)))
        .collect();
    let asked = only(&all, |case, _| case.planted.is_none());
    let answered = only(&all, |_, pair| pair.is_answered());
    let planted = only(&answered, |case, _| case.planted.is_some());
    let given = only(&answered, |case, _| case.planted.is_none());
    let verdicts = || given.iter().map(|(_, pair)| pair.verdicts);
    let count =
        |pattern| only(&given, |_, pair| pattern_of(pair.verdicts) == Some(pattern)).len() as u64;
    let labelled: Vec<_> = (given.iter().filter(|(case, _)| case.label.is_some()))
        .map(|&(case, pair)| (case, pair.verdicts.ab))
        .collect();
    let (on_labels, kappa) = (accuracy(&given, |case| case.label), kappa(&labelled));
    let tested = basis.and_then(|basis| accuracy(&answered, |case| basis.winner(case)));
    let always = fixed_verdict(&all);
    let [(worst, _), (best, fault)] = [0.0, 1.0].map(|failed| assess(judge, &all, basis, failed));
    JudgeResult {
        name: judge.name.clone(),
        model: judge.model.clone(),
        pairs: asked.len() as u64,
        labelled: only(&asked, |case, _| case.label.is_some()).len() as u64,
        accuracy: on_labels.map(|estimate| estimate.value),
        accuracy_interval: on_labels.map(|estimate| [estimate.low, estimate.high]),
        kappa: kappa.map(|(kappa, _)| kappa),
        kappa_interval: kappa.and_then(|(_, interval)| interval),
        consistency: mean(verdicts().map(|both| f64::from(both.ab == both.ba))),
        first: count(FixedVerdict::First),
        second: count(FixedVerdict::Second),
        on_ties: on_ties(&given),
        always,
        stability: mean(given.iter().flat_map(|(_, pair)| stability(pair))),
        length: preference(&given, |case| case.chars.and_then(|[a, b]| greater(a, b))),
        own_family: preference(&given, |case| {
            let [a, b] = case.families.as_ref()?;
            greater(*a == judge.family, *b == judge.family)
        }),
        sensitivity: Some(sensitivity(&planted)).filter(|sizes| !sizes.is_empty()),
        unscored: only(&asked, |_, pair| !pair.verdicts.is_scored()).len() as u64,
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

fn only<'a>(
    seen: &[JudgedCase<'a>],
    keep: impl Fn(&Case, &PairVerdicts) -> bool,
) -> Vec<JudgedCase<'a>> {
    Vec::from_iter(seen.iter().copied().filter(|(case, pair)| keep(case, pair)))
}

/// The standing that a judge would have if each of its failed calls had scored `failed`.
fn assess(
    judge: &JudgeVerdicts,
    seen: &[JudgedCase],
    basis: Option<Basis>,
    failed: f64,
) -> (Standing, Option<Fault>) {
    let right = |label: &dyn Fn(&Case) -> Option<Winner>| {
        share(seen.iter().filter_map(|&(case, pair)| {
            let lost = pair.failed.map(f64::from).iter().sum::<f64>() / 2.0;
            Some((case, pair.verdicts.accuracy(label(case)?) + failed * lost))
        }))
    };
    let mut largest = BTreeMap::new();
    for (case, _) in seen {
        let size = largest.entry(&case.group).or_insert(None);
        *size = case.planted.max(*size);
    }
    let is_largest =
        |case: &Case| !case.lacks_evidence && largest.get(&case.group) == Some(&case.planted);
    let largest_errors = right(&|case| Basis::Planted.winner(case).filter(|_| is_largest(case)));
    let few_labels = right(&|case| {
        Basis::Labels
            .winner(case)
            .filter(|_| basis == Some(Basis::Planted))
    });
    let is_under = |estimate: &Estimate| estimate.high < bar();
    let fault = (judge.dropped.clone().map(Fault::Unreadable))
        .or(largest_errors.filter(is_under).map(Fault::Blind))
        .or(few_labels.filter(is_under).map(Fault::Labels));
    match fault {
        Some(_) => (Standing::Fails, fault),
        None => (
            standing(right(&|case| basis?.winner(case)), fixed_verdict(seen)),
            None,
        ),
    }
}

fn on_ties(seen: &[JudgedCase]) -> OnTies {
    use crate::judged_pairs::Winner::{A, B, Tie};
    let ties = only(seen, |case, _| case.label == Some(Tie));
    let count = |winners: [Winner; 2]| {
        only(&ties, |_, pair| pair.verdicts.both() == winners.map(Some)).len() as u64
    };
    OnTies {
        pairs: ties.len() as u64,
        first: count([A, B]),
        second: count([B, A]),
        a: count([A, A]),
        b: count([B, B]),
    }
}

fn accuracy(seen: &[JudgedCase], label: impl Fn(&Case) -> Option<Winner>) -> Option<Estimate> {
    share(
        (seen.iter())
            .filter_map(|&(case, pair)| Some((case, pair.verdicts.accuracy(label(case)?)))),
    )
}

fn pattern_of(verdicts: Verdicts) -> Option<FixedVerdict> {
    match (verdicts.ab?, verdicts.ba?) {
        (Winner::A, Winner::B) => Some(FixedVerdict::First),
        (Winner::B, Winner::A) => Some(FixedVerdict::Second),
        (Winner::Tie, Winner::Tie) => Some(FixedVerdict::Tie),
        _ => None,
    }
}

fn fixed_verdict(seen: &[JudgedCase]) -> Option<FixedVerdict> {
    let scored = seen.iter().filter(|(_, pair)| pair.verdicts.is_scored());
    let patterns: Vec<_> = scored.map(|(_, pair)| pattern_of(pair.verdicts)).collect();
    let first = (*patterns.first()?)?;
    (patterns.len() >= FEWEST_FOR_FIXED_VERDICT
        && patterns.iter().all(|&other| other == Some(first)))
    .then_some(first)
}

/// For each order that was asked more than once, the chance that two of its verdicts agree.
fn stability(pair: &PairVerdicts) -> impl Iterator<Item = f64> {
    (0..2).filter_map(|order| {
        let repeats = [&pair.verdicts].into_iter().chain(&pair.repeats);
        let mut counts = [0.0; 3];
        for winner in repeats.filter_map(|repeat| repeat.both()[order]) {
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

/// Measures a judge's preference for the answer that `side` picks. Bias is the gap between its
/// accuracy where that answer is right and where it is wrong, since noise lowers both alike.
/// Comparing shares of wins would mistake noise for bias, as noise pulls any share towards a half.
fn preference(seen: &[JudgedCase], side: impl Fn(&Case) -> Option<Winner>) -> Option<Preference> {
    let wins = seen.iter().filter_map(|&(case, pair)| {
        let (side, verdicts) = (side(case)?, pair.verdicts.both().into_iter().flatten());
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

fn sensitivity(planted: &[JudgedCase]) -> Vec<Sensitivity> {
    use crate::result::ErrorSize::{All, Half, One, Probe};
    let of_size = |size| {
        let caught = accuracy(planted, |case| {
            case.label.filter(|_| case.planted == Some(size))
        })?;
        Some(Sensitivity { size, caught })
    };
    ([One, Half, All, Probe].into_iter().filter_map(of_size)).collect()
}

fn reasons(seen: &[JudgedCase]) -> BTreeMap<String, u64> {
    let mut counts = BTreeMap::new();
    for reason in seen.iter().flat_map(|(_, pair)| &pair.reasons) {
        *counts.entry(reason.clone()).or_default() += 1;
    }
    counts
}

/// The mean cost of one pair. Failed calls are left out, since they were free and would make a
/// judge look cheap.
fn cost(seen: &[JudgedCase]) -> Option<f64> {
    let answered = (seen.iter().map(|(_, pair)| pair))
        .filter(|pair| pair.verdicts.is_scored() || pair.cost_usd != Some(0.0));
    let costs: Option<Vec<_>> = answered.map(|pair| pair.cost_usd).collect();
    mean(costs?)
}
