//! Compares the candidate with the baseline: their flags, and what else differs.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use reenact_stats::{
    ALPHA, clustered_p, exceeds, fisher, holm, mean, mix_test, pooled_odds_ratio, rank_test,
};

use crate::result::{BlankFlags, Comparison, Mix, Share, Shift, Variable};
use crate::tally::{Flags, GroupTally, MOST_VALUES};

/// The smallest change that matters. For a mean it is a share of the baseline's, and for a label's
/// mix a share of events.
pub const SMALLEST_CHANGE: f64 = 0.1;

pub fn compare(old: &GroupTally, new: &GroupTally, blanks: BlankFlags) -> Comparison {
    let (before, after) = (old.flags.rate(blanks), new.flags.rate(blanks));
    let (odds, zero_corrected) = reenact_stats::odds_ratio(before, after).unzip();
    let shifts = Variable::ALL
        .into_iter()
        .zip(old.values.iter().zip(&new.values));
    let mut variables: Vec<Shift> = shifts
        .filter_map(|(name, (old, new))| shift(name, old, new))
        .collect();
    let totals = [old.flags.events(), new.flags.events()];
    let mut labels: Vec<Mix> = label_names(old, new)
        .into_iter()
        .filter_map(|name| mix(name, &label_values(name, old, new)?, totals, blanks))
        .collect();

    let mut tests: Vec<_> = (variables
        .iter_mut()
        .map(|shift| (&mut shift.p, &mut shift.moved)))
    .chain(labels.iter_mut().map(|mix| (&mut mix.p, &mut mix.moved)))
    .collect();
    let adjusted = holm(&tests.iter().map(|(p, _)| **p).collect::<Vec<_>>());
    for ((p, moved), adjusted) in tests.iter_mut().zip(adjusted) {
        **p = adjusted;
        **moved &= adjusted.is_some_and(|p| p < ALPHA);
    }
    let rates = before.share().filter(|&rate| rate > 0.0).zip(after.share());
    Comparison {
        baseline: old.name.clone(),
        candidate: new.name.clone(),
        rate_ratio: rates.map(|(before, after)| after / before),
        odds_ratio: odds.map(|odds| odds.ratio),
        low: odds.map(|odds| odds.low),
        high: odds.map(|odds| odds.high),
        p: fisher(before, after),
        zero_corrected: zero_corrected == Some(true),
        variables,
        labels,
    }
}

/// The p-value of a test of the flags by conversation, if any rated events share a conversation.
pub fn conversation_p(old: &GroupTally, new: &GroupTally, blanks: BlankFlags) -> Option<f64> {
    if old.later_turns + new.later_turns == 0 {
        return None;
    }
    let [old, new] = [old, new].map(|group| group.conversation_rates(blanks));
    let is_shared = old.iter().chain(&new).any(|rate| rate.total > 1);
    clustered_p([&old, &new]).filter(|_| is_shared)
}

/// Which way the flag rate went, as the headline would put it. It is `Equal` if chance could
/// explain the change.
pub fn direction(old: &GroupTally, new: &GroupTally, blanks: BlankFlags) -> Option<Ordering> {
    let (before, after) = (old.flags.rate(blanks), new.flags.rate(blanks));
    let p = conversation_p(old, new, blanks).or_else(|| fisher(before, after))?;
    if p < ALPHA {
        after.share().partial_cmp(&before.share())
    } else {
        Some(Ordering::Equal)
    }
}

/// The labels with too many values for a mix.
pub fn uncompared_labels<'a>(old: &'a GroupTally, new: &'a GroupTally) -> Vec<&'a str> {
    let names = label_names(old, new).into_iter();
    names
        .filter(|name| label_values(name, old, new).is_none())
        .collect()
}

/// The p-value is not yet adjusted, and `moved` so far reflects only the size of the change.
fn shift(name: Variable, old: &[f64], new: &[f64]) -> Option<Shift> {
    let (baseline, candidate) = (mean(old.iter().copied())?, mean(new.iter().copied())?);
    let (p, ranks_rose) = rank_test(old, new)?;
    let change = candidate - baseline;
    // A few outliers can pull the mean one way while most values go the other.
    let agrees = change != 0.0 && ranks_rose == (change > 0.0);
    Some(Shift {
        name,
        baseline,
        candidate,
        p: Some(p),
        moved: agrees && !exceeds(SMALLEST_CHANGE * baseline, change.abs()),
    })
}

fn label_names<'a>(old: &'a GroupTally, new: &'a GroupTally) -> BTreeSet<&'a str> {
    old.labels
        .keys()
        .chain(new.labels.keys())
        .map(String::as_str)
        .collect()
}

type Values<'a> = BTreeMap<Option<&'a str>, [Flags; 2]>;

fn label_values<'a>(label: &str, old: &'a GroupTally, new: &'a GroupTally) -> Option<Values<'a>> {
    let mut values = Values::new();
    for (side, group) in [old, new].into_iter().enumerate() {
        let mut unlabelled = group.flags;
        for (value, &flags) in group.labels.get(label).into_iter().flatten() {
            values.entry(Some(value)).or_default()[side] = flags;
            unlabelled = unlabelled.without(flags);
        }
        if unlabelled.events() > 0 {
            values.entry(None).or_default()[side] = unlabelled;
        }
    }
    (values.keys().flatten().count() <= MOST_VALUES).then_some(values)
}

/// The p-value is not yet adjusted, and `moved` so far reflects only the size of the change.
fn mix(name: &str, values: &Values, totals: [u64; 2], blanks: BlankFlags) -> Option<Mix> {
    if values.len() < 2 {
        return None;
    }
    let counts: Vec<_> = values
        .values()
        .map(|[old, new]| (old.events(), new.events()))
        .collect();

    let mut shares: Vec<Share> = (values.keys().zip(&counts))
        .map(|(name, &(old, new))| Share {
            name: name.map(str::to_owned),
            baseline: old as f64 / totals[0] as f64,
            candidate: new as f64 / totals[1] as f64,
        })
        .collect();
    let gap = |share: &Share| (share.candidate - share.baseline).abs();
    shares.sort_by(|a, b| gap(b).total_cmp(&gap(a)));
    let distance = shares.iter().map(gap).sum::<f64>() / 2.0;
    let strata = values
        .values()
        .map(|[old, new]| (old.rate(blanks), new.rate(blanks)));
    let odds = pooled_odds_ratio(strata);
    Some(Mix {
        name: name.to_owned(),
        distance,
        p: mix_test(&counts),
        moved: !exceeds(SMALLEST_CHANGE, distance),
        odds_ratio: odds.map(|odds| odds.ratio),
        low: odds.map(|odds| odds.low),
        high: odds.map(|odds| odds.high),
        values: shares,
    })
}
