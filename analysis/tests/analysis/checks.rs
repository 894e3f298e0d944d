use reenact_analysis::Status::*;
use reenact_analysis::{Ending, Finding, Summary};
use reenact_records::{CONTROL, ChangeKind, Orders, Outcome, PaddingAim, Score, Study, TrialRow};
use reenact_report::terminal;

use crate::fixtures::*;

fn changed(study: &Study, change: impl Fn(&mut TrialRow)) -> Summary {
    run(study, 10, |_| {
        vec![row(CONTROL, 1.0), with(row("v", 1.0), &change)]
    })
}

#[test]
fn fidelity_by_recall() {
    for (n, recall, status, says) in [
        (10, 0.6, Pass, "repeats 0.60"),
        (10, 0.3, Warn, "under 0.6"),
        (10, 0.25, Fail, "under 0.3"),
        (4, 1.0, Warn, "rests on only 4 events"),
    ] {
        assert_check(
            &run(&study(&[]), n, |_| pair(recall, 1.0)),
            "fidelity",
            status,
            says,
        );
    }
}

#[test]
fn fidelity_names_the_likely_cause() {
    for (stages, says) in [
        ((12, 4, 4), "the log lacks the evidence"),
        ((4, 12, 4), "did not make the logged tool calls"),
        ((4, 4, 12), "shown to the model and not used"),
    ] {
        let mut control = row(CONTROL, 0.0);
        (
            control.facts.unavailable,
            control.facts.not_fetched,
            control.facts.not_used,
        ) = stages;
        assert_check(
            &run(&study(&[]), 10, |_| vec![control.clone()]),
            "fidelity",
            Fail,
            says,
        );
    }
    let cut = |_| {
        vec![TrialRow {
            outcome: Outcome::CutOff,
            ..row(CONTROL, 0.0)
        }]
    };
    assert_check(
        &run(&study(&[]), 10, cut),
        "fidelity",
        Fail,
        "10 were cut off",
    );
    let all_failed = ended(&study(&[]), Ending::Pilot, 10, |_| vec![failed(CONTROL)]);
    assert_check(
        &all_failed,
        "fidelity",
        Fail,
        "10 of 10 control trials failed (10 × timed out)",
    );
}

#[test]
fn fidelity_by_a_judge_counts_only_if_it_is_sound() {
    for (score, probe, status, says) in [
        (0.5, Some(1.0), Warn, "rests on the judge alone"),
        (0.25, Some(1.0), Fail, "under 0.35"),
        (0.5, Some(0.5), Fail, "Nothing could be measured"),
        (0.5, None, Fail, "Nothing could be measured"),
    ] {
        let no_facts = all_scores(row(CONTROL, 1.0), Score::NotApplicable);
        let control = judged(no_facts, orders(score, score), probe.map(|p| orders(p, p)));
        assert_check(
            &run(&judged_study(), 20, |_| vec![control.clone()]),
            "fidelity",
            status,
            says,
        );
    }
    let unsound = |_| {
        vec![judged(
            row(CONTROL, 1.0),
            orders(0.0, 0.0),
            Some(orders(0.0, 0.0)),
        )]
    };
    assert_check(
        &run(&judged_study(), 20, unsound),
        "fidelity",
        Pass,
        "repeats 1.00",
    );
}

#[test]
fn the_judge_must_prefer_intact_answers() {
    let unreadable = Orders {
        first: Score::Unscored("cut off".into()),
        ..orders(1.0, 1.0)
    };
    for (probe, status, says) in [
        (Some(orders(0.75, 1.0)), Pass, "80 of 80"),
        (Some(orders(1.0, 0.0)), Fail, "shown first in 80 of 80"),
        (Some(orders(0.0, 1.0)), Fail, "shown second"),
        (Some(orders(0.5, 0.5)), Fail, "a tie"),
        (Some(unreadable), Fail, "40 × cut off"),
        (None, Warn, "untested"),
    ] {
        let summary = run(&judged_study(), 40, |_| {
            let control = judged(row(CONTROL, 1.0), orders(0.5, 0.5), probe.clone());
            vec![control, judged(row("v", 1.0), orders(0.5, 0.5), None)]
        });
        assert_check(&summary, "judge", status, says);
        assert_eq!(metric(&summary, "judge").is_withheld(), status == Fail);
        assert_eq!(
            metric(&summary, "recall").finding,
            Some(Finding::Equivalent)
        );
    }
}

#[test]
fn the_judge_warns_of_relatives_and_a_changed_model() {
    let mut related = judged_study();
    related.judges[0].relatives = vec!["old".into()];
    assert_check(
        &run(&related, 5, |_| vec![sound_control()]),
        "judge",
        Warn,
        "shares a family with old",
    );
    let summary = run(&judged_study(), 2, |e| {
        let mut control = sound_control();
        control.judges.get_mut("judge").unwrap().served_models = vec![format!("umpire-2026010{e}")];
        vec![control]
    });
    assert_check(&summary, "judge", Warn, "served model changed");
}

#[test]
fn position_turns_equivalent_into_inconclusive() {
    for (opposed, status, finding) in [
        (10, Pass, Finding::Equivalent),
        (11, Warn, Finding::Inconclusive),
    ] {
        let summary = run(&judged_study(), 40, |e| {
            let verdicts = if e < opposed {
                orders(0.75, 0.25)
            } else {
                orders(0.5, 0.5)
            };
            vec![sound_control(), judged(row("v", 1.0), verdicts, None)]
        });
        assert_check(&summary, "position", status, &format!("{opposed} of 40"));
        assert_eq!(metric(&summary, "judge").finding, Some(finding));
    }
}

#[test]
fn evidence() {
    for (removed, ablation, status) in [(2, false, Pass), (3, false, Fail), (3, true, Warn)] {
        let mut study = study(&[ChangeKind::Prune]);
        study.arms[1].ablation = ablation;
        let summary = changed(&study, |row| row.facts.removed = removed);
        assert_check(
            &summary,
            "evidence",
            status,
            &format!("{removed}0 of 200 facts"),
        );
    }
    assert_check(
        &changed(&study(&[]), |row| row.tape.miss = 1),
        "evidence",
        Warn,
        "50% of its tool calls",
    );
}

#[test]
fn padding_must_reach_the_model() {
    for (first, context, status, says) in [
        (
            Some(9000),
            Some(10_000),
            Pass,
            "grew by 8,000 tokens of the 8,000",
        ),
        (
            Some(5000),
            Some(6000),
            Warn,
            "6,000 tokens for a target of 10,000",
        ),
        (Some(4096), Some(4096), Fail, "truncating"),
        (None, None, Warn, "cannot be verified"),
    ] {
        let summary = changed(&study(&[ChangeKind::Pad]), |row| {
            row.padding = Some(PaddingAim {
                to_tokens: 10_000,
                added_tokens: 8000,
                kept_share: None,
                trailing: None,
            });
            (row.usage.first_input_tokens, row.usage.context_tokens) = (first, context);
        });
        assert_check(&summary, "manipulation", status, says);
    }
}

#[test]
fn tool_use_must_change() {
    let decoys = study(&[ChangeKind::Decoys]);
    assert_check(
        &changed(&decoys, |row| row.tape.decoy = 1),
        "manipulation",
        Pass,
        "10 decoy calls",
    );
    assert_check(
        &changed(&decoys, |_| {}),
        "manipulation",
        Warn,
        "Tool use is unchanged",
    );
    assert_check(
        &changed(
            &Study {
                frozen: true,
                ..decoys
            },
            |_| {},
        ),
        "manipulation",
        Warn,
        "frozen",
    );
    let pruned = changed(&study(&[ChangeKind::Prune]), |row| row.tape.exact = 0);
    assert_check(&pruned, "manipulation", Pass, "0.00 tool calls a trial");
}

#[test]
fn the_served_model_must_be_the_one_asked_for() {
    for (served, status, says) in [
        ("lab/old-2026-04-01", Pass, "the one asked for"),
        ("old-mini", Warn, "old-mini"),
    ] {
        let summary = changed(&study(&[ChangeKind::Model]), |row| {
            row.served_model = Some(served.into())
        });
        assert_check(&summary, "manipulation", status, says);
    }
    let unasked = changed(&study(&[]), |row| {
        row.served_model = Some("old-mini".into())
    });
    assert_check(&unasked, "manipulation", Fail, "the model changed too");
}

#[test]
fn a_changed_threshold_applies_and_is_printed() {
    let mut study = study(&[]);
    study.thresholds.fidelity_fail = 0.9;
    let summary = run(&study, 10, |_| pair(0.8, 0.8));
    assert_check(&summary, "fidelity", Fail, "under 0.9");
    assert_has(
        &terminal(&summary, None),
        "fidelity_fail = 0.9 (default 0.3)",
    );
}
