//! Golden values are from scipy 1.17.1 (`stats.t`) and statsmodels 0.15.0 (`multipletests`, `GLM`).

use reenact_analysis::{Finding, Metric, Summary};
use reenact_records::{CONTROL, Stratum, Study, TrialRow};
use reenact_stats::min_conversations_for_equivalence;

use crate::fixtures::*;

#[track_caller]
fn assert_effect(metric: &Metric, expected: [f64; 4]) {
    for (actual, expected) in [metric.effect, metric.low, metric.high, metric.p]
        .into_iter()
        .zip(expected)
    {
        assert_close(actual, expected);
    }
}

#[test]
fn guarded_interval_of_shares() {
    let recalls = [0.5, 0.25, 1.0, 0.75, 0.0, 0.5, 0.5, 1.0, 0.25, 0.75];
    let summary = run(&study(&[]), 10, |e| pair(1.0, recalls[e]));
    let recall = metric(&summary, "recall");
    assert_effect(
        recall,
        [-0.45, -0.888389223290, -0.011610776710, 0.045331876760],
    );
    assert_close(recall.mean, 0.55);
    assert_close(recall.median, 0.5);
    assert_close(recall.control_mean, 1.0);
}

#[test]
fn guarded_interval_from_tiny_to_large_samples() {
    for (n, losses, expected) in [
        (3, 1, [-1.0 / 3.0, -1.0, 1.0, 0.678366239549]),
        (30, 0, [0.0, -0.098061255651, 0.098061255651, 1.0]),
        (
            1000,
            5,
            [-0.005, -0.010185199833, 0.000185199833, 0.058746284204],
        ),
        (
            20000,
            4,
            [-0.0002, -0.000440050111, 0.000040050111, 0.102471867947],
        ),
    ] {
        let summary = run(&study(&[]), n, |e| pair(1.0, lost(e, losses)));
        assert_effect(metric(&summary, "recall"), expected);
    }
}

#[test]
fn a_judge_has_half_the_range() {
    let first = [0.5, 1.0, 0.0, 0.75, 1.0, 0.25, 0.5, 1.0, 0.5, 0.0, 1.0, 0.5];
    let summary = run(&judged_study(), 12, |e| {
        let second = if e == 7 { 0.5 } else { 0.0 };
        vec![
            sound_control(),
            judged(row("v", 1.0), orders(first[e], second), None),
        ]
    });
    let judge = metric(&summary, "judge");
    assert_effect(
        judge,
        [-0.1875, -0.389985152128, 0.014985152128, 0.066320697848],
    );
    assert_close(judge.first, 7.0 / 12.0);
    assert_close(judge.second, 0.5 / 12.0);
    assert_close(judge.disagreement, 6.5 / 12.0);
}

#[test]
fn holm_adjusts_across_variants() {
    let arms = [(CONTROL, 0), ("a", 6), ("b", 12), ("c", 7), ("d", 1)];
    let study = Study {
        arms: arms.map(|arm| design(arm.0, &[])).into(),
        ..study(&[])
    };
    let summary = run(&study, 60, |e| {
        arms.map(|(name, losses)| row(name, lost(e, losses))).into()
    });
    let expected = [
        0.065862843902,
        0.003776250700,
        0.055512178189,
        0.568107801704,
    ];
    for (arm, p) in summary.arms[1..].iter().zip(expected) {
        let recall = &arm.metrics["recall"];
        assert_close(recall.p, p);
        assert_eq!(recall.finding == Some(Finding::Worse), arm.name == "b");
    }
}

#[test]
fn a_conversation_counts_once() {
    let summary = run(&study(&[]), 4, |e| {
        let conversation = (e != 1).then(|| "c".to_owned());
        let rows = pair(1.0, [1.0, 0.0, 0.5, 0.0][e]).into_iter();
        rows.map(|row| TrialRow {
            conversation: conversation.clone(),
            ..row
        })
        .collect()
    });
    assert_eq!(metric(&summary, "recall").n, 2);
    assert_close(metric(&summary, "recall").effect, -0.75);
}

#[test]
fn fewer_than_two_conversations_have_no_interval() {
    for (n, effect) in [(0, None), (1, Some(-1.0))] {
        let summary = run(&study(&[]), n, |_| pair(1.0, 0.0));
        let recall = metric(&summary, "recall");
        assert_eq!(
            (recall.effect, recall.low, recall.high, recall.p),
            (effect, None, None, None)
        );
    }
}

#[test]
fn the_fewest_conversations_for_equivalence() {
    for (margin, n) in [
        (0.5, 8),
        (0.2, 16),
        (0.1, 30),
        (0.05, 58),
        (0.01, 279),
        (0.0, u64::MAX),
    ] {
        assert_eq!(min_conversations_for_equivalence(margin), n);
    }
}

fn by_length(gaps: &[i64], score: impl Fn(usize) -> f64) -> Summary {
    run(&judged_study(), gaps.len(), |e| {
        let own = with(row("v", 1.0), |row| {
            row.answer_chars = Some((1000 + gaps[e]) as u64)
        });
        vec![
            sound_control(),
            judged(own, orders(score(e), score(e)), None),
        ]
    })
}

#[test]
fn length_adjustment_matches_a_binomial_glm() {
    let scores = [0.25, 0.375, 0.5, 0.25, 0.5, 0.75, 0.5, 0.625, 1.0, 0.75];
    let summary = by_length(&[-300, -120, -40, 0, 30, 80, 150, 220, 400, 500], |e| {
        scores[e]
    });
    assert_close(metric(&summary, "judge").length_adjusted, 0.479057811891);
    assert_close(metric(&summary, "judge").mean, 0.55);
}

#[test]
fn a_judge_that_picks_the_longer_answer_is_flagged() {
    let gaps: Vec<i64> = (0..40).map(|e| e * 20 - 210).collect();
    let biased = by_length(&gaps, |e| f64::from(gaps[e] > 0));
    assert_eq!(metric(&biased, "judge").length_adjusted, None);
    assert_has(
        &biased.notes.concat(),
        "judge favours the longer answer in v",
    );
    let fair = by_length(&gaps, |e| (e % 2) as f64);
    assert_eq!(fair.notes, [""; 0]);
}

#[test]
fn strata_are_weighted_back_to_the_log() {
    let stratum = |name: &str, population, sampled| Stratum {
        name: name.into(),
        population,
        sampled,
    };
    let study = Study {
        strata: vec![stratum("rare", 100, 20), stratum("usual", 900, 30)],
        ..study(&[])
    };
    let summary = run(&study, 50, |e| {
        let rows = pair(1.0, f64::from(e >= 10 && e != 20)).into_iter();
        rows.map(|row| TrialRow {
            stratum: Some(usize::from(e >= 20)),
            ..row
        })
        .collect()
    });
    let recall = metric(&summary, "recall");
    assert_close(recall.effect, -0.22);
    assert_eq!(
        (recall.strata[0].effect.effect, recall.strata[0].share),
        (-0.5, 0.1)
    );
    let weighted = recall.weighted.unwrap();
    assert_close(Some(weighted.effect), -0.08);
    assert_close(weighted.low, -0.190713661802);
    assert_close(weighted.high, 0.030713661802);
}

#[test]
fn unknown_usage_is_not_zero() {
    let summary = run(&study(&[]), 2, |e| {
        let unreported = |row: &mut TrialRow| {
            row.usage.output_tokens = None;
            row.usage.cost_usd = (e == 0).then_some(0.5);
        };
        vec![row(CONTROL, 1.0), with(row("v", 1.0), unreported)]
    });
    let usage = summary.arms[1].usage;
    assert_eq!(
        (
            usage.output_tokens,
            usage.total_cost_usd,
            usage.input_tokens
        ),
        (None, None, Some(3000.0))
    );
    assert_close(summary.arms[0].usage.total_cost_usd, 0.02);
}

#[test]
fn preferring_a_longer_answer_that_says_more_is_no_length_bias() {
    let summary = run(&judged_study(), 40, |_| {
        let shorter = with(row("v", 0.5), |row| row.answer_chars = Some(1));
        vec![sound_control(), judged(shorter, orders(0.0, 0.0), None)]
    });
    assert!(!metric(&summary, "judge").favours_longer);
}
