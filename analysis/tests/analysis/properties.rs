use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use reenact_analysis::Summary;
use reenact_records::TrialRow;

use crate::fixtures::*;

fn pairs() -> impl Strategy<Value = Vec<(f64, f64)>> {
    let quarters = || (0..=4_u8).prop_map(|quarters| f64::from(quarters) / 4.0);
    prop::collection::vec((quarters(), quarters()), 2..60)
}

fn interval(summary: &Summary) -> (f64, f64) {
    let recall = metric(summary, "recall");
    recall.low.zip(recall.high).unwrap_or((f64::NAN, f64::NAN))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn copies_of_a_repeat_or_a_turn_never_narrow_the_interval(pairs in pairs(), copies in 2..5_usize) {
        let rows = |e: usize| pair(pairs[e].0, pairs[e].1);
        let once = run(&study(&[]), pairs.len(), rows);
        let repeated = run(&study(&[]), pairs.len(), |e| {
            let repeat = |repeat| rows(e).into_iter().map(move |row| TrialRow { repeat, ..row });
            (0..copies as u32).flat_map(repeat).collect()
        });
        let turns = run(&study(&[]), pairs.len() * copies, |turn| {
            let e = turn % pairs.len();
            rows(e).into_iter().map(|row| TrialRow { conversation: Some(e.to_string()), ..row }).collect()
        });
        prop_assert_eq!(interval(&once), interval(&repeated));
        prop_assert_eq!(interval(&once), interval(&turns));
    }

    #[test]
    fn swapping_the_arms_mirrors_the_interval(pairs in pairs()) {
        let forward = run(&study(&[]), pairs.len(), |e| pair(pairs[e].0, pairs[e].1));
        let backward = run(&study(&[]), pairs.len(), |e| pair(pairs[e].1, pairs[e].0));
        let (low, high) = interval(&forward);
        prop_assert_eq!(interval(&backward), (-high, -low));
        prop_assert!(-1.0 <= low && low < high && high <= 1.0);
        prop_assert_eq!(metric(&forward, "recall").p < Some(0.05), low > 0.0 || high < 0.0);
    }

    #[test]
    fn the_bounds_hold_whatever_was_lost(pairs in pairs(), every in 2..9_usize) {
        let whole = run(&study(&[]), pairs.len(), |e| pair(pairs[e].0, pairs[e].1));
        let holed = run(&study(&[]), pairs.len(), |e| {
            let mut rows = pair(pairs[e].0, pairs[e].1);
            if let Some(row) = rows.get_mut(e % every) {
                *row = failed(&row.arm);
            }
            rows
        });
        let [least, most] = metric(&holed, "recall").effect_bounds.unwrap();
        prop_assert!((least..=most).contains(&metric(&whole, "recall").effect.unwrap()));
        let json = serde_json::to_string(&holed).unwrap();
        prop_assert_eq!(serde_json::from_str::<Summary>(&json).unwrap(), holed);
    }
}
