use reenact_analysis::Finding::*;
use reenact_analysis::{Ending, Metric, Status, Summary};
use reenact_records::{
    Basis, CHANGED, CONTROL, ChangeKind, Found, Reference, Score, TrialRow, Verdict,
};

use crate::fixtures::*;

fn scored(n: usize, control: f64, variant: f64) -> Summary {
    run(&study(&[]), n, |_| with_scorer(pair(control, variant)))
}

#[test]
fn each_finding_and_its_sentence() {
    for (summary, finding, says) in [
        (
            scored(40, 1.0, 0.5),
            Worse,
            "v is worse: its score on own fell from 1.00 to 0.50 (-0.500",
        ),
        (
            scored(40, 0.7, 1.0),
            Better,
            "v is better: its score on own rose from 0.70 to 1.00",
        ),
        (
            scored(200, 1.0, 0.95),
            Worse,
            "200 of 200 answers broke and 0 were mended.",
        ),
        (
            scored(30, 1.0, 1.0),
            Equivalent,
            "v is equivalent to the control, within 10% of answers",
        ),
        (
            scored(29, 1.0, 1.0),
            Inconclusive,
            "About 1 more event would settle it.",
        ),
        (
            scored(1, 1.0, 0.0),
            Inconclusive,
            "With so few events even a total loss could be chance.",
        ),
        (
            scored(40, 0.1, 1.0),
            Withheld,
            "Every verdict is withheld because the fidelity check failed",
        ),
    ] {
        for name in ["recall", "own"] {
            assert_eq!(metric(&summary, name).finding, Some(finding), "{says}");
            assert_eq!(summary.arms[0].metrics[name].finding, None);
        }
        assert_has(&summary.headline, says);
        assert_eq!(summary.arms[1].basis, Some(Basis::Correctness), "{says}");
    }
    assert_eq!(
        metric(&scored(1, 1.0, 0.0), "recall").reason.as_deref(),
        Some("one conversation gives no interval")
    );
}

#[test]
fn a_loss_is_within_the_margin_only_if_few_answers_lose() {
    let few = run(&study(&[]), 200, |e| pair(1.0, lost(e, 10)));
    for (summary, is_within) in [(few, true), (scored(200, 1.0, 0.95), false)] {
        let recall = metric(&summary, "recall");
        assert_close(recall.effect, -0.05);
        assert_eq!(
            (recall.finding, recall.within_margin),
            (Some(Worse), is_within)
        );
    }
}

#[test]
fn a_difference_is_told_by_what_showed_it() {
    let headline = |in_a_redraw| {
        let mut rows = side_by_side(pair(1.0, 0.5));
        (rows[0].scores).insert(CHANGED.into(), Score::Value(in_a_redraw));
        run(&study(&[]), 40, |_| rows.clone()).headline
    };
    assert_has(
        &headline(0.0),
        "v differs from the control: 100% of answers changed in a fact or in substance, against 0% \
         in a redraw (40 conversations, by likeness alone), and recall fell from 1.00 to 0.50",
    );
    assert_has(
        &headline(1.0),
        "v differs from the control: recall fell from 1.00 to 0.50",
    );
}

#[test]
fn the_events_needed_match_a_search_with_scipy() {
    let summary = run(&study(&[]), 20, |e| pair(1.0, lost(e, 2)));
    assert_eq!(metric(&summary, "recall").more_events, Some(54 - 20));
}

#[test]
fn a_change_of_style_needs_fact_f1_to_agree() {
    let (detail, chance) = ("a different level of detail", "could still be chance");
    for (change, own_recall, f1, finding, why) in [
        (ChangeKind::Model, 1.0, 0.72, Inconclusive, chance),
        (ChangeKind::System, 1.0, 0.4, Inconclusive, detail),
        (ChangeKind::Params, 0.4, 0.68, Inconclusive, chance),
        (ChangeKind::Model, 0.4, 0.4, Worse, ""),
        (ChangeKind::Model, 1.0, 1.0, Better, ""),
        (ChangeKind::Decoys, 0.4, 0.7, Worse, ""),
    ] {
        let summary = run(&study(&[change]), 40, |_| {
            let mut rows = pair(0.7, own_recall);
            rows[1].scores.insert("fact_f1".into(), Score::Value(f1));
            rows
        });
        assert_eq!(
            metric(&summary, "recall").finding,
            Some(finding),
            "{change:?} {f1}"
        );
        let reason = metric(&summary, "recall").reason.as_deref();
        assert_eq!(
            reason.is_some_and(|reason| reason.contains("fact F1")),
            finding == Inconclusive
        );
        assert_has(reason.unwrap_or_default(), why);
    }
}

#[test]
fn grounding_has_no_finding_and_any_other_score_has_one() {
    let summary = run(&study(&[]), 40, |_| {
        let mut rows = pair(1.0, 1.0);
        for (row, value) in rows.iter_mut().zip([1.0, 0.0]) {
            row.scores
                .extend(["grounding", "tone"].map(|name| (name.into(), Score::Value(value))));
        }
        rows
    });
    assert_eq!(metric(&summary, "grounding").effect, Some(-1.0));
    assert_eq!(metric(&summary, "grounding").finding, None);
    assert_eq!(metric(&summary, "tone").finding, Some(Worse));
}

#[test]
fn flagged_answers_are_kept_apart() {
    let summary = run(&study(&[]), 50, |e| match e {
        0..40 => pair(1.0, 1.0),
        _ => pair(0.5, 0.0)
            .into_iter()
            .map(|row| TrialRow {
                reference: Reference::Flagged,
                ..row
            })
            .collect(),
    });
    assert_eq!(
        (
            metric(&summary, "recall").n,
            metric(&summary, "recall").finding
        ),
        (40, Some(Equivalent))
    );
    let flagged = summary.arms[1].flagged.as_ref().unwrap();
    assert_eq!(
        (flagged.n, flagged.effect, flagged.finding),
        (10, Some(-0.5), None)
    );
    let money: Found = summary.arms[1].facts["money"];
    assert_eq!((money.found, money.total), (800, 800));
    assert_check(&summary, "fidelity", Status::Pass, "repeats 1.00");
}

#[test]
fn a_judge_is_equivalent_within_half_the_margin() {
    for (n, finding) in [(29, Inconclusive), (30, Equivalent)] {
        let rows = |_| {
            vec![
                sound_control(),
                judged(row("v", 1.0), orders(0.5, 0.5), None),
            ]
        };
        assert_eq!(
            metric(&run(&judged_study(), n, rows), "judge").finding,
            Some(finding)
        );
    }
}

#[test]
fn a_failed_check_withholds_only_its_arm() {
    let mut study = study(&[]);
    study.arms.push(design("pruned", &[ChangeKind::Prune]));
    let summary = run(&study, 40, |_| {
        [
            pair(1.0, 0.5),
            vec![with(row("pruned", 0.0), |row| row.facts.removed = 20)],
        ]
        .concat()
    });
    assert!(!summary.valid);
    assert_eq!(metric(&summary, "recall").finding, Some(Worse));
    assert_has(
        &summary.headline,
        "pruned is withheld: the evidence check failed.",
    );
}

#[test]
fn a_sound_pilot_says_nothing_of_the_variants() {
    let summary = ended(
        &judged_study(),
        Ending::Pilot,
        20,
        |_| vec![sound_control()],
    );
    assert!(summary.valid && !summary.complete);
    assert!(
        summary
            .checks
            .iter()
            .all(|check| check.arm.as_deref() != Some("v"))
    );
    assert_eq!(metric(&summary, "recall"), &Metric::default());
}

#[test]
fn a_failed_pilot_withholds_every_finding() {
    let biased = |_| {
        vec![judged(
            row(CONTROL, 1.0),
            orders(1.0, 0.0),
            Some(orders(1.0, 0.0)),
        )]
    };
    let summary = ended(&judged_study(), Ending::Pilot, 20, biased);
    assert!(!summary.valid);
    assert_eq!(
        ["recall", "judge"].map(|name| metric(&summary, name).finding),
        [Some(Withheld); 2]
    );
    assert_has(
        &summary.headline,
        "stopped at the pilot because the judge check failed",
    );
}

#[test]
fn a_stopped_run_is_provisional_and_does_not_blame_fidelity() {
    let stopped = || Ending::Stopped("the budget is spent".into());
    let partial = ended(&study(&[]), stopped(), 20, |_| pair(1.0, 0.0));
    assert!(!partial.complete);
    assert!(
        partial
            .headline
            .starts_with("The run is incomplete: it stopped after 40 of 80 trials")
    );
    assert_has(&partial.headline, "provisional");
    let empty = ended(&judged_study(), stopped(), 0, |_| vec![]);
    assert!(empty.valid && empty.checks.is_empty());
    let unanswered = ended(&study(&[]), stopped(), 3, |_| vec![failed(CONTROL)]);
    assert_check(&unanswered, "fidelity", Status::Warn, "stopped before");
}

#[test]
fn a_loss_of_facts_that_no_evidence_holds_is_no_harm() {
    let verdict = |change, supported| {
        let stating = |row, facts| with(row, |row| row.facts.supported = Some(facts));
        let rows = vec![
            stating(row(CONTROL, 1.0), 10),
            stating(row("v", 0.5), supported),
        ];
        let summary = run(&study(&[change]), 40, |_| side_by_side(rows.clone()));
        assert_eq!(metric(&summary, "recall").finding, Some(Worse));
        summary.arms[1].verdict
    };
    assert_eq!(verdict(ChangeKind::Trim, 10), Some(Verdict::Differs));
    assert_eq!(verdict(ChangeKind::Trim, 5), Some(Verdict::Worse));
    assert_eq!(verdict(ChangeKind::Model, 5), Some(Verdict::Differs));
}
