//! The rules that one event is enough to break.

use reenact_records::{Breach, BreachKind, GROUNDING};

use super::*;

/// The first events have these in the control and the variant, and the rest keep the rule.
fn with_breaches(kinds: &[[Option<BreachKind>; 2]]) -> Summary {
    run(&gated([Rule::NoResults], &[]), 40, |event| {
        let mut rows = named(event, None, pair(1.0, 1.0));
        for (row, kind) in rows.iter_mut().zip(kinds.get(event).into_iter().flatten()) {
            let gate = "g0".to_owned();
            row.breaches.extend(kind.map(|kind| Breach { gate, kind }));
        }
        rows
    })
}

#[test]
fn new_breaches_come_before_those_that_the_baseline_had() {
    let broken = Some(BreachKind::Broken);
    assert_gate(
        &with_breaches(&[[broken, None]]),
        GateStatus::Passed,
        "Of 40",
    );
    let summary = with_breaches(&[[broken, broken], [None, broken]]);
    let gate = assert_gate(
        &summary,
        GateStatus::Failed,
        "already broke the rule on 1 of",
    );
    assert_eq!((gate.count, gate.in_baseline), (Some(2), Some(1)));
    assert_eq!(gate.events, ["e1", "e0"]);
}

#[test]
fn a_rule_that_was_not_checked_is_not_kept() {
    let unlogged = Some(BreachKind::Unlogged);
    assert_gate(
        &with_breaches(&[[unlogged; 2]]),
        GateStatus::Passed,
        "in 1 more",
    );
    assert_gate(
        &with_breaches(&[[None, unlogged]]),
        GateStatus::Undecided,
        "e0",
    );
    assert_gate(
        &with_breaches(&[[unlogged; 2]; 40]),
        GateStatus::Undecided,
        "any event",
    );
    let summary = run(&gated([Rule::Forbidden], &[]), 40, |event| match event {
        7 => named(event, None, vec![row(CONTROL, 1.0), failed("v")]),
        _ => pair(1.0, 1.0),
    });
    assert_gate(&summary, GateStatus::Undecided, "e7");
}

fn half_grounded(judges: Vec<JudgeDesign>, change: impl Fn(TrialRow) -> TrialRow) -> Summary {
    let study = Study {
        judges,
        ..gated([Rule::Unsupported], &[])
    };
    run(&study, 40, |event| {
        let grounding = Score::Value(if event == 0 { 0.5 } else { 1.0 });
        let mut variant = change(row("v", 1.0));
        variant.scores.insert(GROUNDING.into(), grounding);
        vec![change(sound_control()), variant]
    })
}

#[test]
fn an_unsupported_answer_that_a_judge_passes_is_a_fault_of_judging() {
    for (score, stage) in [(0.75, Stage::Judging), (0.25, Stage::Generation)] {
        let summary = half_grounded(judged_study().judges, |row| match row.arm == CONTROL {
            true => row,
            false => judged(row, orders(score, score), None),
        });
        let gate = assert_gate(&summary, GateStatus::Failed, "a figure");
        assert_eq!((gate.stage, gate.count), (Some(stage), Some(1)));
    }
}

#[test]
fn a_support_judge_overrules_grounding() {
    let judge = JudgeDesign {
        name: "support".into(),
        kind: JudgeKind::Support,
        ..JudgeDesign::default()
    };
    let probe = GradedProbe {
        small: None,
        intact: Score::Value(1.0),
        faulty: Score::Value(0.0),
        served_models: Vec::new(),
        cost_usd: None,
    };
    let summary = half_grounded(vec![judge], |mut row| {
        let graded = Graded {
            served_model: None,
            cost_usd: None,
            probe: Some(probe.clone()),
        };
        row.graded.insert("support".into(), graded);
        row.scores.insert("support".into(), Score::Value(1.0));
        row
    });
    assert_gate(
        &summary,
        GateStatus::Passed,
        "none has an answer with a claim",
    );
}
