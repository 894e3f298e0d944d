//! The rule that picks a judge.

use reenact_records::Thresholds;
use reenact_stats::Sample;

use super::estimate::{Shares, share};
use super::panel::shared;
use crate::judged_pairs::{Case, JudgeVerdicts, JudgedPairs};
use crate::result::{Basis, Choice, Estimate, FixedVerdict, JudgeResult, Standing};

/// The accuracy that a judge must reach. A run asks the same of its judge on planted pairs.
pub fn bar() -> f64 {
    Thresholds::default().judge_fail
}

pub fn standing(tested: Option<Estimate>, always: Option<FixedVerdict>) -> Standing {
    match (tested, always) {
        (_, Some(FixedVerdict::First | FixedVerdict::Second)) => Standing::Fails,
        (Some(tested), _) if tested.low >= bar() => Standing::Passes,
        (Some(tested), _) if tested.high < bar() => Standing::Fails,
        _ => Standing::Unproven,
    }
}

/// Chooses the cheapest of the judges that pass and that no other beats. Without prices, it chooses
/// the one whose interval starts highest. It chooses none while failed calls could change any
/// judge's standing.
pub fn choose(judged: &JudgedPairs, results: &[JudgeResult], basis: Option<Basis>) -> Choice {
    let is_settled = !results.iter().any(|result| result.unsettled);
    let passing: Vec<_> = (judged.judges.iter().zip(results))
        .filter(|(_, result)| is_settled && result.standing == Standing::Passes)
        .collect();
    let is_beaten =
        |judge| (passing.iter()).any(|&(other, _)| beats(judged, [other, judge], basis));
    let unbeaten = passing.iter().filter(|(judge, _)| !is_beaten(*judge));
    let mut best: Vec<_> = unbeaten.map(|&(_, result)| result).collect();
    if best.is_empty() {
        // Judges that were given different pairs can beat each other in a circle.
        best.extend(passing.iter().map(|&(_, result)| result));
    }
    let low = |result: &JudgeResult| result.tested.map_or(0.0, |tested| tested.low);
    best.sort_by(|a, b| low(b).total_cmp(&low(a)));
    let prices: Option<Vec<_>> = best.iter().map(|result| result.usd_per_thousand).collect();
    let by_price = prices.is_some_and(|prices| prices.windows(2).any(|two| two[0] != two[1]));
    if by_price {
        let price = |result: &JudgeResult| result.usd_per_thousand.unwrap_or_default();
        best.sort_by(|a, b| price(a).total_cmp(&price(b)));
    }
    let mut names = best.iter().map(|result| result.name.clone());
    let (judge, rivals): (_, Vec<_>) = (names.next(), names.collect());
    let named = |name: &String| judged.judges.iter().find(|other| other.name == *name);
    let is_uncompared = |rival: &&String| {
        let two = judge.as_ref().and_then(named).zip(named(rival));
        two.is_some_and(|two| leads(judged, two.into(), basis).is_empty())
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
    judged: &'a JudgedPairs,
    judges: [&JudgeVerdicts; 2],
    basis: Option<Basis>,
) -> Vec<(&'a Case, f64)> {
    let leads = shared(&judged.cases, &judges).filter_map(|(case, verdicts)| {
        let label = basis?.winner(case)?;
        Some((
            case,
            verdicts[0].accuracy(label) - verdicts[1].accuracy(label),
        ))
    });
    leads.collect()
}

/// Whether the paired interval of the first judge's lead lies above 0.
fn beats(judged: &JudgedPairs, judges: [&JudgeVerdicts; 2], basis: Option<Basis>) -> bool {
    let leads = Shares::from_iter(leads(judged, judges, basis));
    let sample = Sample::of(&leads.group_means(), 1.0);
    (sample.and_then(|sample| sample.interval())).is_some_and(|(low, _)| low > 0.0)
}

/// Chooses where the right verdicts come from. Planted pairs are used if there are too few labels
/// for even a perfect judge to pass.
pub fn basis(cases: &[Case]) -> Option<Basis> {
    let perfect = |basis: Basis| {
        share((cases.iter()).filter_map(|case| basis.winner(case).map(|_| (case, 1.0))))
    };
    match (perfect(Basis::Labels), perfect(Basis::Planted)) {
        (Some(labels), _) if labels.low >= bar() => Some(Basis::Labels),
        (_, Some(_)) => Some(Basis::Planted),
        (labels, None) => labels.map(|_| Basis::Labels),
    }
}
