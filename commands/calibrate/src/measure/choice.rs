//! The rule that picks a judge.

use reenact_records::Thresholds;
use reenact_stats::Sample;

use super::estimate::Shares;
use super::judged_pairs::{Candidate, Case, JudgedPairs};
use super::panel::shared;
use crate::result::{Basis, Choice, Estimate, Habit, JudgeResult, Standing};

/// The share of planted pairs that a run asks of its judge.
pub fn bar() -> f64 {
    Thresholds::default().judge_fail
}

pub fn standing(tested: Option<Estimate>, always: Option<Habit>) -> Standing {
    match (tested, always) {
        (_, Some(Habit::First | Habit::Second)) => Standing::Fails,
        (Some(tested), _) if tested.low >= bar() => Standing::Passes,
        (Some(tested), _) if tested.high < bar() => Standing::Fails,
        _ => Standing::Unproven,
    }
}

/// Of the judges that pass and that no other beats, the cheapest; without prices, the one whose
/// interval starts highest. None is chosen over a judge whose failed calls leave it unsettled.
pub fn choose(hearing: &JudgedPairs, results: &[JudgeResult], basis: Option<Basis>) -> Choice {
    let is_settled = !results.iter().any(|result| result.unsettled);
    let passing: Vec<_> = (hearing.judges.iter().zip(results))
        .filter(|(_, result)| is_settled && result.standing == Standing::Passes)
        .collect();
    let is_beaten = |judge| (passing.iter()).any(|it| beats(hearing, [it.0, judge], basis));
    let unbeaten = passing.iter().filter(|(judge, _)| !is_beaten(*judge));
    let mut best: Vec<_> = unbeaten.map(|&(_, result)| result).collect();
    if best.is_empty() {
        // Judges that were given different pairs can beat each other in a ring.
        best.extend(passing.iter().map(|&(_, result)| result));
    }
    let low = |result: &JudgeResult| result.tested.map_or(0.0, |tested| tested.low);
    best.sort_by(|a, b| low(b).total_cmp(&low(a)));
    let prices: Option<Vec<_>> = best.iter().map(|it| it.usd_per_thousand).collect();
    let by_price = prices.is_some_and(|prices| prices.windows(2).any(|two| two[0] != two[1]));
    if by_price {
        let price = |result: &JudgeResult| result.usd_per_thousand.unwrap_or_default();
        best.sort_by(|a, b| price(a).total_cmp(&price(b)));
    }
    let mut names = best.iter().map(|result| result.name.clone());
    let (judge, rivals): (_, Vec<_>) = (names.next(), names.collect());
    let named = |name: &String| hearing.judges.iter().find(|it| it.name == *name);
    let is_uncompared = |rival: &&String| {
        let two = judge.as_ref().and_then(named).zip(named(rival));
        two.is_some_and(|two| leads(hearing, two.into(), basis).is_empty())
    };
    let uncompared = rivals.iter().filter(is_uncompared).cloned().collect();
    Choice {
        judge,
        rivals,
        uncompared,
        by_price,
        basis,
        bar: bar(),
    }
}

/// The first judge's lead on each tested pair that the two share.
fn leads<'a>(
    hearing: &'a JudgedPairs,
    judges: [&Candidate; 2],
    basis: Option<Basis>,
) -> Vec<(&'a Case, f64)> {
    let leads = shared(&hearing.cases, &judges).filter_map(|(case, verdicts)| {
        let label = basis?.winner(case)?;
        Some((
            case,
            verdicts[0].accuracy(label) - verdicts[1].accuracy(label),
        ))
    });
    leads.collect()
}

/// Whether the paired interval of the first judge's lead lies above 0.
fn beats(hearing: &JudgedPairs, judges: [&Candidate; 2], basis: Option<Basis>) -> bool {
    let leads = Shares::from_iter(leads(hearing, judges, basis));
    let sample = Sample::of(&leads.group_means(), 1.0);
    (sample.and_then(|sample| sample.interval())).is_some_and(|(low, _)| low > 0.0)
}
