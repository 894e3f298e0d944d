use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// Student's 97.5% point at 39 degrees of freedom, from scipy.
const T_39: f64 = 2.022_690_920_036_761;

#[test]
fn effects_match_shapiq() {
    // ExactComputer of shapiq 1.4.1: "SV" for the factors, and "BII" for the pairs.
    let golden = [-0.2, -0.4, -0.15, -0.375, 0.025, -0.175];
    let study = plain(3);
    let recall = [0.95, 0.9, 0.8, 0.45, 0.85, 0.9, 0.6, 0.2];
    let summary = run(&study, 40, |_| cells(&study, &recall));
    let split = split(&summary, "recall");
    for (part, golden) in parts(split).into_iter().zip(golden) {
        assert_close(part.effect, golden);
    }
    assert_close(split.total.effect, -0.75);
    assert_close(split.factors[1].share, 0.4 / 0.75);
    assert_eq!(split.interactions[1].names, ["a", "c"]);
}

/// With no spread, an interval's width is its guard's alone, and so shows its range.
#[track_caller]
fn assert_range(contrast: &Contrast, range: f64) {
    let half = T_39 * (2.0 * range * range / (40.0 * 39.0)).sqrt();
    assert_close(contrast.high, half);
}

#[test]
fn each_contrast_is_guarded_at_the_ends_of_its_own_scale() {
    let study = crossed(judged_study(), 3, &[]);
    let summary = run(&study, 40, |_| verdicts(&study, &vec![orders(0.5, 0.5); 7]));
    // A judge's empty cell is fixed, which takes half of that cell's weight off the range.
    for (name, total, factor, pair) in [("recall", 1.0, 1.0, 2.0), ("judge", 0.5, 5.0 / 6.0, 1.75)]
    {
        let split = split(&summary, name);
        assert_range(&split.total, total);
        assert_range(&split.factors[0].contrast, factor);
        assert_range(&split.interactions[0].contrast, pair);
    }
}

#[test]
fn a_judges_empty_cell_is_a_tie_whatever_it_made_of_the_log() {
    let study = crossed(judged_study(), 2, &[]);
    let summary = run(&study, 40, |_| {
        let mut rows = verdicts(&study, &[0.5, 0.25, 0.0].map(|score| orders(score, score)));
        rows[0] = judged(row(CONTROL, 1.0), orders(1.0, 1.0), Some(orders(1.0, 1.0)));
        rows
    });
    let parts = parts(split(&summary, "judge"));
    for (part, expected) in parts.into_iter().zip([-0.125, -0.375, -0.25]) {
        assert_close(part.effect, expected);
    }
}

#[test]
fn turns_count_once_and_unshared_events_not_at_all() {
    let study = plain(2);
    let summary = run(&study, 90, |event| match event {
        ..60 => (cells(&study, &[1.0, 1.0, 0.5, 0.5]).into_iter())
            .map(|row| with(row, |row| row.conversation = Some((event / 3).to_string())))
            .collect(),
        _ => cells(&study, &[1.0, 0.0]),
    });
    let split = split(&summary, "recall");
    assert_eq!((split.n, split.total.effect_bounds), (20, None));
    assert_close(split.factors[0].contrast.effect, 0.0);
}

#[test]
fn combinations_stay_out_of_the_variants_family() {
    let rows = |study: &Study, event| cells(study, &[1.0, lost(event, 8), 1.0, lost(event, 20)]);
    let (whole, mut singles) = (plain(2), plain(2));
    singles.attribution = None;
    singles.arms.pop();
    let [whole, singles] =
        [whole, singles].map(|study| run(&study, 40, |e| with_scorer(rows(&study, e))));
    for (crossed, single) in whole.arms.iter().zip(&singles.arms) {
        assert_eq!(crossed.verdict, single.verdict);
        let [crossed, single] = [crossed, single].map(|arm| &arm.metrics["recall"]);
        assert_eq!((crossed.p, crossed.finding), (single.p, single.finding));
    }
    let combination = &whole.arms[3].metrics["recall"];
    assert_eq!((combination.finding, combination.p), (None, None));
    assert_close(combination.effect, -0.5);
    let (_, alone) = whole.headline.split_once("each change alone. ").unwrap();
    assert!(!alone.contains("a+b"), "{}", whole.headline);
}

#[test]
fn holm_runs_across_factors_and_interactions_together() {
    // a's Shapley value is its arm's own difference, which is first of three here and of two there.
    let study = plain(2);
    let summary = run(&study, 40, |e| cells(&study, &[1.0, lost(e, 8)].repeat(2)));
    let split = split(&summary, "recall");
    let unadjusted = split.total.p.unwrap();
    assert_close(metric(&summary, "recall").p, 2.0 * unadjusted);
    assert_close(split.factors[0].contrast.p, 3.0 * unadjusted);
}

/// What `factor` adds in each order in which the factors not yet in `cell` could join it.
fn gains(recall: &[f64], factor: usize, cell: usize) -> Vec<f64> {
    let left = (0..recall.len().ilog2()).filter(|next| cell & (1 << next) == 0);
    let count = left.clone().count();
    left.flat_map(|next| match next as usize == factor {
        true => vec![recall[cell | 1 << next] - recall[cell]; (1..count).product()],
        false => gains(recall, factor, cell | 1 << next),
    })
    .collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn games() -> impl Strategy<Value = Vec<f64>> {
    (2..=5_usize).prop_flat_map(|factors| prop::collection::vec(0.0..=1.0, 1 << factors))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn effects_match_a_walk_through_every_order(recall in games()) {
        let factors = recall.len().ilog2() as usize;
        let study = plain(factors);
        let summary = run(&study, 1, |_| cells(&study, &recall));
        let split = split(&summary, "recall");
        for (at, factor) in split.factors.iter().enumerate() {
            assert_close(factor.contrast.effect, mean(&gains(&recall, at, 0)));
        }
        assert_close(split.total.effect, split.factors.iter().filter_map(|factor| factor.contrast.effect).sum());
        let settings = recall.chunks(4).map(|y| y[3] - y[2] - y[1] + y[0]);
        assert_close(split.interactions[0].contrast.effect, mean(&settings.collect::<Vec<_>>()));
    }

    #[test]
    fn the_bounds_hold_whichever_cell_was_lost(recall in games(), hole in 0..32_usize) {
        let study = plain(recall.len().ilog2() as usize);
        let whole = run(&study, 2, |_| cells(&study, &recall));
        let holed = run(&study, 2, |event| {
            let mut rows = cells(&study, &recall);
            let row = &mut rows[(hole + event) % recall.len()];
            *row = failed(&row.arm);
            rows
        });
        for (whole, holed) in parts(split(&whole, "recall")).into_iter().zip(parts(split(&holed, "recall"))) {
            let [least, most] = holed.effect_bounds.unwrap();
            prop_assert!((least - 1e-9..most + 1e-9).contains(&whole.effect.unwrap()));
        }
    }
}
