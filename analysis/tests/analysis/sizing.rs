//! Noise and power. The golden values are from scipy 1.17 and statsmodels 0.15.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use reenact_analysis::{
    Ending, Error, Finding, Given, RatePlan, RateQuestion, Summary, plan_rates, plan_replay,
};
use reenact_records::{AttributionDesign, CONTROL, Orders, Study, TrialRow};
use reenact_report::markdown;

use crate::fixtures::*;

fn question(rates: [f64; 2], alpha: f64, given: Given) -> RateQuestion {
    RateQuestion {
        rates,
        alpha,
        given,
        per_day: None,
        share: 0.5,
    }
}

fn plan(rates: [f64; 2], alpha: f64, given: Given) -> RatePlan {
    plan_rates(&question(rates, alpha, given)).unwrap()
}

#[test]
fn the_power_of_rates_is_the_sum_over_scipys_fisher_exact() {
    for (n, rates, alpha, power) in [
        (30, [0.03, 0.16], 0.05, 0.180_636_900_68),
        (84, [0.03, 0.16], 0.05, 0.799_211_145_73),
        (85, [0.16, 0.03], 0.05, 0.805_536_341_31),
        (25, [0.9, 0.5], 0.01, 0.634_895_455_17),
        (12, [0.0, 0.6], 0.05, 0.942_690_078_72),
        (20, [0.4, 0.4], 0.05, 0.023_774_964_46),
        (20_000, [0.03, 0.035], 0.05, 0.797_762_457_22),
        // The most extreme table of three an arm has a p of exactly 0.1.
        (3, [0.0, 1.0], 0.1, 0.0),
        (4, [0.0, 1.0], 0.05, 1.0),
    ] {
        assert_close(Some(plan(rates, alpha, Given::Events(n)).power), power);
    }
}

#[test]
fn the_fewest_events_are_found_though_power_dips_after_them() {
    let fewest = |rates, power| plan(rates, 0.05, Given::Power(power)).n;
    assert_eq!(fewest([0.03, 0.16], 0.8), 85);
    // 25 an arm have 78.2%, 26 have 75.6%, 27 have 76.3% and 28 have 79.0%.
    assert_eq!(
        [0.78, 0.785].map(|power| fewest([0.3, 0.7], power)),
        [25, 28]
    );
    let beyond = question([0.5, 0.5001], 0.05, Given::Power(0.8));
    assert_eq!(plan_rates(&beyond), Err(Error::TooManyEvents));
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_smaller_size_is_enough(low in 0.0..0.7, gap in 0.15..0.3, wanted in 0.5..0.95, alpha in 0.01..0.2) {
        let rates = [low, low + gap];
        let first = (1..).find(|&n| plan(rates, alpha, Given::Events(n)).power >= wanted);
        prop_assert_eq!(Some(plan(rates, alpha, Given::Power(wanted)).n), first);
    }
}

#[test]
fn a_canary_lasts_until_its_smaller_arm_is_full() {
    let days = |per_day, share| {
        let question = RateQuestion {
            per_day: Some(per_day),
            share,
            ..question([0.03, 0.16], 0.05, Given::Power(0.8))
        };
        plan_rates(&question).unwrap().canary.unwrap().days
    };
    let all = [
        days(20.0, 0.5),
        days(170.0, 0.1),
        days(170.0, 0.9),
        days(1e6, 0.5),
    ];
    assert_eq!(all, [9, 5, 5, 1]);
}

fn repeated_rows(e: usize, repeats: u32) -> Vec<TrialRow> {
    let of_repeat = |repeat: u32| {
        let r = repeat as usize;
        let control = 14 + (e * 3 + r * r * (e + 1)) % 7;
        let variant = 4 + (e * 5) % 11 + (e + r * (e % 4)) % 5;
        let rows = pair(control as f64 / 20.0, variant as f64 / 20.0).into_iter();
        rows.map(move |row| TrialRow { repeat, ..row })
    };
    (0..repeats).flat_map(of_repeat).collect()
}

fn thrice() -> Study {
    Study {
        repeats: 3,
        ..study(&[])
    }
}

fn repeated() -> Summary {
    run(&thrice(), 24, |e| repeated_rows(e, 3))
}

#[test]
fn variances_are_those_of_an_analysis_of_variance() {
    let summary = repeated();
    let variance = metric(&summary, "recall").variance.unwrap();
    assert_close(Some(variance.between), 0.030_176_630_435);
    assert_close(variance.within, 0.011_388_888_889);

    // Conversations of one event and of three, in turn.
    let clustered = run(&thrice(), 24, |e| {
        let conversation = Some(format!("{} {}", e / 4, e % 4 == 0));
        let join = |row| TrialRow {
            conversation: conversation.clone(),
            ..row
        };
        repeated_rows(e, 3).into_iter().map(join).collect()
    });
    let variance = metric(&clustered, "recall").variance.unwrap();
    assert_close(Some(variance.events_per_conversation), 1.5);
    assert_close(Some(variance.between), 0.029_817_386_831);
}

#[test]
fn noise_is_how_far_the_control_differs_from_itself() {
    let summary = repeated();
    let noise = &summary.noise["recall"];
    assert_eq!(
        (summary.noise.len(), noise.events, noise.differing),
        (1, 24, 21)
    );
    assert_close(Some(noise.difference), 0.116_666_666_667);
    // scipy's integral over the sample variance, of which ours is a normal approximation.
    assert!(
        (noise.detectable.unwrap() - 0.179_94).abs() < 0.000_5,
        "{noise:?}"
    );
    assert_has(
        &markdown(&summary),
        "| recall | 21 of 24 | 0.117 | ±0.180 |",
    );
}

#[test]
fn a_variant_already_found_worse_sets_neither_the_noise_nor_the_size() {
    let mut two = thrice();
    two.arms.push(design("w", &[]));
    let summary = run(&two, 40, |e| {
        let of_repeat = |repeat| {
            let rows = [row(CONTROL, 1.0), row("v", (e % 2) as f64), row("w", 1.0)];
            rows.map(|row| TrialRow { repeat, ..row })
        };
        (0..3).flat_map(of_repeat).collect()
    });
    let [harmful, quiet] = [1, 2].map(|at| summary.arms[at].metrics["recall"].detectable.unwrap());
    assert!(harmful > quiet + 0.1);
    let noise = &summary.noise["recall"];
    assert_eq!(noise.detectable, Some(quiet));
    assert_eq!(noise.left_out, ["v"]);
    let tables = markdown(&summary);
    assert_has(&tables, &format!("| recall, in v |  |  | ±{harmful:.3} |"));
    assert_has(&tables, "is left out of that figure");

    let plan = plan_replay(&summary, 0.05, 0.8).unwrap();
    let [v, w] = [0, 1].map(|at| &plan.needs[at]);
    assert_eq!([v.left_out, w.left_out], [true, false]);
    assert!(v.designs[0].events > 5 * plan.design.events);
    assert_eq!(plan.alternatives, w.designs);
    assert_has(&plan.notes[0], "already found worse or better");
}

#[test]
fn one_repeat_shows_no_noise_and_no_worth_of_repeats() {
    let summary = run(&study(&[]), 24, |e| repeated_rows(e, 1));
    assert!(summary.noise.is_empty() && !markdown(&summary).contains("Noise"));
    assert_eq!(metric(&summary, "recall").variance.unwrap().within, None);
    let plan = plan_replay(&summary, 0.05, 0.8).unwrap();
    assert_eq!(plan.alternatives, [plan.design]);
}

#[test]
fn rivals_and_unscored_trials_raise_the_detectable_effect() {
    let detectable = |summary: &Summary| metric(summary, "recall").detectable.unwrap();
    let mut two = thrice();
    two.arms.push(design("w", &[]));
    let rivalled = run(&two, 24, |e| {
        [repeated_rows(e, 3), vec![row("w", 1.0)]].concat()
    });
    let gapped = run(&thrice(), 26, |e| match e {
        0..24 => repeated_rows(e, 3),
        _ => vec![row(CONTROL, 0.0), failed("v")],
    });
    let alone = detectable(&repeated());
    assert!(detectable(&rivalled) > alone + 0.015);
    assert!(detectable(&gapped) > alone + 2.0 / 24.0);
    let few = run(&thrice(), 4, |e| repeated_rows(e, 3));
    assert_eq!(few.noise["recall"].detectable, None);
}

#[test]
fn the_interval_that_allows_for_unscored_trials_spans_both_extremes() {
    let ending_with = |last: TrialRow| {
        let rows = |e| {
            if e < 19 {
                pair(1.0, 0.8)
            } else {
                vec![row(CONTROL, 1.0), last.clone()]
            }
        };
        metric(&run(&study(&[]), 20, rows), "recall").clone()
    };
    let (least, most) = (ending_with(row("v", 0.0)), ending_with(row("v", 1.0)));
    let expected = [least.low.unwrap(), most.high.unwrap()];
    assert_eq!(ending_with(failed("v")).interval_bounds, Some(expected));
    assert_eq!(least.interval_bounds, None);
}

#[test]
fn a_replay_is_sized_as_scipy_solves_the_guarded_test() {
    let plan = plan_replay(&repeated(), 0.05, 0.8).unwrap();
    let sizes = plan
        .alternatives
        .iter()
        .map(|own| (own.repeats, own.events));
    assert_eq!(
        sizes.collect::<Vec<_>>(),
        [(1, 160), (2, 145), (3, 140), (5, 136)]
    );
    assert_eq!(plan.design, plan.alternatives[0]);
    assert_close(plan.design.usd, 160.0 * 0.02);
    assert_close(plan.alternatives[3].usd, 136.0 * 5.0 * 0.02);
    // For a tiny effect the guard hardly counts, and statsmodels' plain t test needs 81,562.
    let tiny = plan_replay(&repeated(), 0.002, 0.8).unwrap().design.events;
    assert!((81_562..81_620).contains(&tiny), "{tiny}");
}

#[test]
fn events_that_an_arm_does_not_cover_are_sampled_and_paid_for_too() {
    let summary = run(&thrice(), 48, |e| {
        let rows = repeated_rows(e, 3).into_iter();
        rows.filter(|row| e < 24 || row.arm == CONTROL).collect()
    });
    let design = plan_replay(&summary, 0.05, 0.8).unwrap().design;
    assert_eq!(design.events, 320);
    assert_close(design.usd, 320.0 * 0.015);
}

fn with_judge(ending: Ending, probe: Orders) -> Summary {
    ended(&judged_study(), ending, 40, |e| {
        let verdict = (e % 2) as f64;
        vec![
            judged(row(CONTROL, 1.0), orders(0.5, 0.5), Some(probe.clone())),
            judged(row("v", 1.0), orders(verdict, verdict), None),
        ]
    })
}

#[test]
fn the_answer_is_enough_for_the_noisiest_instrument_and_pays_for_verdicts() {
    let summary = with_judge(Ending::Complete, orders(1.0, 1.0));
    let plan = plan_replay(&summary, 0.05, 0.8).unwrap();
    let [recall, judge] = [0, 1].map(|at| plan.needs[at].designs[0]);
    assert!(recall.events < 100 && judge.events > 800, "{plan:?}");
    assert_eq!(plan.design, judge);
    assert_close(judge.usd, judge.events as f64 * 2.0 * 0.014 + 40.0 * 0.002);
}

#[test]
fn an_incomplete_or_withheld_run_is_said_to_be_so() {
    let summary = with_judge(Ending::Stopped("budget".into()), orders(1.0, 0.0));
    let plan = plan_replay(&summary, 0.05, 0.8).unwrap();
    assert_eq!(
        (plan.complete, plan.valid, plan.needs.len()),
        (false, false, 1)
    );
    assert_has(&plan.notes[0], "incomplete");
    assert_has(&plan.notes[1], "withheld, since a check failed: v on judge");

    let pilot = with_judge(Ending::Pilot, orders(1.0, 0.0));
    let error = plan_replay(&pilot, 0.05, 0.8).unwrap_err();
    assert_has(&error.to_string(), "stopped at its pilot");
}

#[test]
fn a_crossed_run_finds_nothing_until_one_p_passes_a_third_of_alpha() {
    let crossed = AttributionDesign {
        factors: vec!["a".into(), "b".into()],
        log: None,
    };
    let cells = crossed.cells();
    let study = Study {
        arms: cells.iter().map(|cell| design(cell, &[])).collect(),
        attribution: Some(crossed),
        ..study(&[])
    };
    let total = |losses| {
        let rows = |e| {
            let score = |cell: &str| if cell == "a+b" { lost(e, losses) } else { 1.0 };
            cells.iter().map(|cell| row(cell, score(cell))).collect()
        };
        run(&study, 100, rows).attribution.unwrap()["recall"]
            .total
            .clone()
    };
    let (marginal, clear) = (total(6), total(8));
    assert!(
        (0.05 / 3.0..0.05).contains(&marginal.p.unwrap()),
        "{marginal:?}"
    );
    assert_eq!(marginal.finding, Some(Finding::Inconclusive));
    assert_eq!(clear.finding, Some(Finding::Worse));
}
