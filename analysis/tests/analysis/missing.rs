//! What could not be scored is never a score.

use reenact_analysis::{Finding, Status, Summary};
use reenact_records::{CONTROL, Orders, Score, TrialRow, Verdict};
use reenact_report::markdown;

use crate::fixtures::*;

fn failing(n: usize, failures: usize, recall: f64) -> Summary {
    run(&study(&[]), n, |e| {
        vec![
            row(CONTROL, 1.0),
            if e < failures {
                failed("v")
            } else {
                row("v", recall)
            },
        ]
    })
}

#[test]
fn a_failed_trial_gives_bounds() {
    let summary = failing(2, 1, 1.0);
    let recall = metric(&summary, "recall");
    assert_eq!(
        (recall.scored, recall.unscored, recall.mean),
        (1, 1, Some(1.0))
    );
    assert_eq!(
        (recall.mean_bounds, recall.effect_bounds),
        (Some([0.5, 1.0]), Some([-0.5, 0.0]))
    );
    assert_eq!(summary.arms[1].answered, 1);
    let tables = markdown(&summary);
    assert_has(&tables, "| 1/2 | (0.50 to 1.00) |");
    assert_has(&tables, "Failed in v: 1 × timed out.");
}

#[test]
fn a_finding_must_survive_the_worst_case() {
    for (failures, recall, finding) in [
        (1, 1.0, Finding::Equivalent),
        (10, 1.0, Finding::Inconclusive),
        (10, 0.5, Finding::Worse),
    ] {
        assert_eq!(
            metric(&failing(100, failures, recall), "recall").finding,
            Some(finding)
        );
    }
    let overturned = run(&study(&[]), 100, |e| {
        with_scorer(vec![
            row(CONTROL, 0.6),
            if e < 15 { failed("v") } else { row("v", 0.53) },
        ])
    });
    let recall = metric(&overturned, "recall");
    assert!(recall.p.unwrap() < 0.001);
    assert_eq!(recall.finding, Some(Finding::Inconclusive));
    assert_eq!(
        recall.reason.as_deref(),
        Some("the unscored trials could overturn it")
    );
    assert_eq!(overturned.arms[1].verdict, Some(Verdict::Inconclusive));
    assert_has(
        &overturned.headline,
        "The unscored trials could make it worse.",
    );
}

#[test]
fn the_missing_check_passes_warns_and_fails() {
    for (failures, status) in [
        (2, Status::Pass),
        (3, Status::Warn),
        (8, Status::Warn),
        (9, Status::Fail),
    ] {
        let summary = failing(40, failures, 0.0);
        assert_check(
            &summary,
            "missing",
            status,
            &format!("{failures} of 40 trials are unscored"),
        );
        assert_eq!(
            metric(&summary, "recall").is_withheld(),
            status == Status::Fail
        );
    }
}

#[test]
fn a_half_judged_pair_is_neither_a_tie_nor_a_score() {
    let summary = run(&judged_study(), 40, |e| {
        let half = Orders {
            second: Score::Unscored("unreadable verdict".into()),
            ..orders(0.0, 0.0)
        };
        vec![
            sound_control(),
            judged(
                row("v", 1.0),
                if e < 10 { half } else { orders(1.0, 1.0) },
                None,
            ),
        ]
    });
    let judge = metric(&summary, "judge");
    assert_eq!(
        (judge.n, judge.mean, judge.first),
        (30, Some(1.0), Some(1.0))
    );
    assert_eq!(judge.unscored_reasons["unreadable verdict"], 10);
    assert_eq!(judge.finding, Some(Finding::Withheld));
    assert_eq!(
        metric(&summary, "recall").finding,
        Some(Finding::Equivalent)
    );
}

#[test]
fn an_event_with_no_facts_is_counted_apart() {
    let no_facts = |arm| all_scores(row(arm, 1.0), Score::NotApplicable);
    let summary = run(&study(&[]), 7, |e| match e {
        0 => vec![no_facts(CONTROL), no_facts("v")],
        1 => vec![no_facts(CONTROL), failed("v")],
        _ => pair(1.0, 1.0),
    });
    let recall = metric(&summary, "recall");
    assert_eq!(
        (
            recall.n,
            recall.not_applicable,
            recall.unscored,
            recall.mean
        ),
        (5, 2, 0, Some(1.0))
    );
}

#[test]
fn arms_are_compared_on_shared_events() {
    let summary = run(&study(&[]), 5, |e| match e {
        0 => vec![failed(CONTROL), row("v", 0.0)],
        1 => vec![row(CONTROL, 0.0), failed("v")],
        _ => pair(1.0, 1.0),
    });
    let recall = metric(&summary, "recall");
    assert_eq!(
        (recall.n, recall.effect, recall.unscored),
        (3, Some(0.0), 2)
    );
    assert_eq!(recall.effect_bounds, Some([-0.2, 0.2]));
    assert_eq!(summary.arms[0].metrics["recall"].unscored, 1);
}

#[test]
fn one_failed_repeat_bounds_only_its_share() {
    let summary = run(&study(&[]), 1, |_| {
        [
            pair(1.0, 1.0),
            vec![TrialRow {
                repeat: 1,
                ..failed("v")
            }],
        ]
        .concat()
    });
    assert_eq!(metric(&summary, "recall").mean_bounds, Some([0.5, 1.0]));
}

#[test]
fn a_score_off_the_scale_is_unscored() {
    for value in [f64::NAN, -1.0, 5.0] {
        let summary = run(&study(&[]), 1, |_| {
            vec![
                row(CONTROL, 1.0),
                all_scores(row("v", 1.0), Score::Value(value)),
            ]
        });
        assert_eq!(
            (
                metric(&summary, "recall").mean,
                metric(&summary, "recall").unscored
            ),
            (None, 1)
        );
    }
}
