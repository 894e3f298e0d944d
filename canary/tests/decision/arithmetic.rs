//! The E-value and the interval, against other implementations.

use proptest::prelude::*;
use reenact_canary::{Difference, Ending, Exposure, Split, ln_e_value};

use super::{DAY, DESIGN, evidence, flag, turn};

#[test]
fn e_values_of_small_counts_are_exact() {
    for (b, c, expected) in [(0, 0, 1.0), (5, 0, 10.5), (7, 0, 31.875), (10, 2, 9.44056)] {
        assert!((ln_e_value(b, c, 0.5).exp() - expected).abs() < 1e-5);
    }
}

/// By mpmath's quadrature at 60 digits. SciPy's incomplete beta agrees, except where it underflows.
#[test]
fn e_values_stay_accurate_for_large_counts_and_extreme_shares() {
    for (b, c, share, expected) in [
        (0, 40, 0.05, -3.713_572_066_704),
        (3, 0, 0.001, 19.337_971_976_16),
        (8, 30, 0.05, 4.186_924_220_18),
        (12, 90_000, 0.0001, -8.920_249_848_065),
        (1000, 9000, 0.1, -5.463_923_803_71),
        (1001, 9000, 0.1, -5.439_819_372_054),
        (50_500, 949_500, 0.05, -4.843_989_065_252),
        (5_003_000, 4_997_000, 0.5, -5.369_424_753_942),
        (990, 3, 0.99, 2.550_784_043_155),
        (100, 100_000, 0.5, -11.511_934_994_64),
        (5000, 10, 0.01, 22_947.363_581_21),
    ] {
        let found = ln_e_value(b, c, share);
        assert!((found - expected).abs() < 1e-6, "{b}, {c}: {found}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(0),
        ..ProptestConfig::default()
    })]

    /// This is what makes the test hold under repeated looks.
    #[test]
    fn the_next_e_value_is_on_average_this_one(b in 0..3000_u64, c in 0..3000_u64, share in 0.001..0.999) {
        let growth = |more, others| (ln_e_value(b + more, c + others, share) - ln_e_value(b, c, share)).exp();
        let mean: f64 = share * growth(1, 0) + (1.0 - share) * growth(0, 1);
        prop_assert!((mean - 1.0).abs() < 1e-8, "{mean}");
    }
}

/// Each cohort is a share, its units, and the flagged ones of the candidate and of the incumbent.
fn difference(cohorts: &[(f64, u64, u64, u64)]) -> Difference {
    let mut split = Split::new(DESIGN);
    for (cohort, &(share, units, new, old)) in (0..).zip(cohorts) {
        let candidates = (units as f64 * share) as u64;
        for unit in 0..units {
            let turn = Exposure {
                is_candidate: unit < candidates,
                share,
                ..turn(cohort * 1_000_000 + unit, 0)
            };
            split.add_turn(turn, Ending::Answered);
            if unit < new || unit >= units - old {
                split.add_feedback(flag(turn));
            }
        }
    }
    evidence(&mut split, DAY).difference.unwrap()
}

/// The ends are where confseq 0.0.11's `betting_mart`, given the same bets, reaches the threshold.
#[test]
fn intervals_match_confseq_under_even_uneven_and_changing_shares() {
    let ramped = [(0.05, 4000, 7, 110), (0.5, 1000, 14, 17)];
    for (cohorts, low, high) in [
        (&[(0.5, 2000, 33, 30)][..], -0.023_303_9, 0.029_607_7),
        (&[(0.1, 1000, 16, 27)], 0.027_923_0, 0.302_204_2),
        (&ramped, -0.023_184_3, 0.028_156_3),
    ] {
        let found = difference(cohorts);
        assert!((found.low - low).abs() < 1e-6, "{found:?}");
        assert!((found.high - high).abs() < 1e-6, "{found:?}");
    }
}

#[test]
fn a_rise_in_both_arms_while_the_share_rose_is_no_difference() {
    let found = difference(&[(0.1, 1000, 2, 18), (0.5, 1000, 50, 50)]);
    assert_eq!(found.estimate, 0.0);
    assert!(found.low < 0.0 && found.high > 0.0);
}
