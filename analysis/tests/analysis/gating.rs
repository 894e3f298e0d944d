//! Slices, and the gates that hold a release.

mod noise;
mod rules;

use reenact_analysis::{Ending, Finding, Gate, GateStatus, Stage, Summary};
use reenact_records::{
    CONTROL, ChangeKind, FACT_F1, FactCounts, GateDesign, Graded, GradedProbe, JudgeDesign,
    JudgeKind, Rule, Score, Study, TrialRow, Verdict,
};

use crate::fixtures::*;

fn gated(rules: impl IntoIterator<Item = Rule>, slices: &[&str]) -> Study {
    let gates = rules.into_iter().enumerate().map(|(at, rule)| GateDesign {
        name: format!("g{at}"),
        rule,
    });
    Study {
        gates: gates.collect(),
        slices: slices.iter().map(|&label| label.into()).collect(),
        ..study(&[])
    }
}

const WORSE: Rule = Rule::Worse { metric: None };

fn worse_on(metric: &str) -> Rule {
    let metric = Some(metric.into());
    Rule::Worse { metric }
}

fn floor(metric: &str, min: f64) -> Rule {
    let metric = metric.into();
    Rule::Floor { metric, min }
}

fn named(event: usize, lang: Option<&str>, mut rows: Vec<TrialRow>) -> Vec<TrialRow> {
    for row in &mut rows {
        row.event = format!("e{event}");
        (row.labels).extend(lang.map(|lang| ("lang".into(), lang.into())));
    }
    rows
}

#[track_caller]
fn assert_gate<'a>(summary: &'a Summary, status: GateStatus, says: &str) -> &'a Gate {
    let gate = &summary.gates[0];
    assert_eq!(gate.status, status, "{gate:?}");
    assert_eq!(summary.is_held(), status != GateStatus::Passed);
    assert_has(&gate.message, says);
    gate
}

/// German loses, English gains more, and a few events have a rare label or none.
fn hidden_loss(event: usize) -> Vec<TrialRow> {
    with_scorer(match event {
        0..30 => named(event, Some("de"), pair(1.0, 0.25)),
        30..33 => named(event, Some("cy"), pair(1.0, 0.0)),
        33..70 => named(event, None, pair(1.0, 1.0)),
        _ => named(event, Some("en"), pair(0.5, 1.0)),
    })
}

#[test]
fn a_loss_in_one_slice_holds_a_release_that_is_better_overall() {
    for (rule, says) in [
        (WORSE, "It does harm with lang = de, though not overall."),
        (worse_on("recall"), "with lang = de: recall -0.750"),
    ] {
        let summary = run(&gated([rule], &["lang"]), 200, hidden_loss);
        assert_eq!(summary.arms[1].verdict, Some(Verdict::Better));
        assert_eq!(metric(&summary, "recall").finding, Some(Finding::Better));
        let slices = || {
            summary
                .slices
                .iter()
                .filter(|slice| slice.instrument == "recall")
        };
        let found: Vec<_> = slices()
            .map(|slice| (slice.name(), slice.n, slice.finding))
            .collect();
        let expected = [
            ("lang = cy", 3, Finding::Inconclusive),
            ("lang = de", 30, Finding::Worse),
            ("lang = en", 130, Finding::Better),
            ("no lang", 37, Finding::Equivalent),
        ];
        assert_eq!(
            found,
            expected.map(|(name, n, finding)| (name.to_owned(), n, finding))
        );
        assert_close(slices().nth(1).unwrap().effect, -0.75);
        let gate = assert_gate(&summary, GateStatus::Failed, says);
        assert_eq!(
            (gate.stage, gate.count),
            (Some(Stage::Generation), Some(30))
        );
        assert_eq!((gate.events.len(), gate.events[0].as_str()), (20, "e0"));
        let ending = "v is worse on the events with lang = de. \
                      The release is held: 1 gate failed (g0).";
        assert!(summary.headline.ends_with(ending), "{}", summary.headline);
    }
}

#[test]
fn facts_that_never_reached_the_model_are_lost_in_retrieval() {
    for (rule, says) in [
        (WORSE, "v (ablation) is worse: recall fell"),
        (worse_on("recall"), "Worse overall"),
    ] {
        let mut study = gated([rule], &[]);
        study.arms[1].ablation = true;
        study.arms[1].changes = vec![ChangeKind::Redact];
        let summary = run(&study, 40, |_| {
            let control = with(row(CONTROL, 1.0), |row| row.facts.supported = Some(20));
            let unfetched = with(row("v", 0.5), |row| {
                (row.facts.unavailable, row.facts.not_used) = (10, 0);
                (row.facts.removed, row.facts.supported) = (10, Some(10));
            });
            vec![control, unfetched]
        });
        let gate = assert_gate(&summary, GateStatus::Failed, says);
        assert_eq!(gate.stage, Some(Stage::Retrieval));
    }
}

#[test]
fn a_pass_names_the_slices_that_were_too_small_to_test() {
    for rule in [WORSE, worse_on("recall")] {
        let summary = run(&gated([rule], &["lang"]), 100, |event| {
            hidden_loss(event + 30)
        });
        assert_gate(
            &summary,
            GateStatus::Passed,
            "Too few events to test: lang = cy.",
        );
    }
}

#[test]
fn a_failed_check_withholds_the_slices_and_leaves_gates_undecided() {
    for rule in [WORSE, floor("recall", 0.5)] {
        let summary = run(&gated([rule], &["lang"]), 40, |event| {
            named(event, Some("de"), pair(0.0, 1.0))
        });
        assert_gate(&summary, GateStatus::Undecided, "the fidelity check failed");
        let slice = &summary.slices[0];
        assert_eq!((slice.finding, slice.effect), (Finding::Withheld, None));
    }
}

#[test]
fn what_could_not_be_tested_never_passes() {
    let undecided = |summary: Summary, says| {
        assert_gate(&summary, GateStatus::Undecided, says);
    };
    let same = |_| side_by_side(pair(1.0, 1.0));
    undecided(run(&gated([floor("recall", 0.5)], &[]), 4, same), "too few");
    undecided(run(&gated([floor("mrr", 0.5)], &[]), 40, same), "No event");
    undecided(run(&gated([worse_on("mrr")], &[]), 40, same), "No event");

    let each_alone = |event: usize| named(event, Some(&event.to_string()), same(event));
    let german_fails = |event| {
        with_scorer(match event {
            0..10 => named(event, Some("de"), vec![row(CONTROL, 1.0), failed("v")]),
            _ => named(event, Some("en"), pair(0.8, 1.0)),
        })
    };
    for rule in [WORSE, worse_on("recall")] {
        let (whole, sliced) = (gated([rule.clone()], &[]), gated([rule], &["lang"]));
        undecided(run(&whole, 5, same), "even a total loss could be chance");
        let stopped = Ending::Stopped("interrupted".into());
        undecided(ended(&whole, stopped, 40, same), "stopped");
        undecided(run(&sliced, 40, each_alone), "Every slice of lang");
        undecided(run(&sliced, 200, german_fails), "with lang = de");
    }
    // The German answers are as they were, but nothing could say whether they are right.
    let german_is_unscored = |event| {
        let lang = if event < 10 { "de" } else { "en" };
        let mut rows = named(event, Some(lang), with_scorer(same(event)));
        if lang == "de" {
            (rows[1].scores).insert("own".into(), Score::Unscored("it crashed".into()));
        }
        rows
    };
    let summary = run(&gated([WORSE], &["lang"]), 400, german_is_unscored);
    undecided(summary, "could make it worse with lang = de");
}

#[test]
fn a_mean_must_be_under_its_floor_by_more_than_noise() {
    let with_misses = |min, misses| {
        run(&gated([floor("recall", min)], &[]), 100, |event| {
            named(event, None, pair(1.0, lost(event, misses)))
        })
    };
    assert_gate(
        &with_misses(0.9, 10),
        GateStatus::Passed,
        "the floor is 0.9",
    );
    // At a true rate of 0.9, 16 or more misses have a chance of 4.0%, and 17 or more of 2.1%.
    assert_gate(
        &with_misses(0.9, 16),
        GateStatus::Passed,
        "no more than noise",
    );
    let summary = with_misses(0.9, 17);
    let gate = assert_gate(&summary, GateStatus::Failed, "The control has 1.000.");
    assert_eq!(gate.count, Some(17));
    assert_gate(&with_misses(1.0, 0), GateStatus::Passed, "is 1.000");
    assert_gate(&with_misses(1.0, 1), GateStatus::Failed, "is 0.990");
}

#[test]
fn a_pass_mentions_a_drop_that_is_no_finding() {
    let mut study = gated([worse_on("recall")], &[]);
    study.arms[1].changes = vec![ChangeKind::Model];
    let terser = with(row("v", 0.5), |row| {
        row.scores.insert(FACT_F1.into(), Score::Value(1.0));
    });
    let summary = run(&study, 40, |_| vec![row(CONTROL, 1.0), terser.clone()]);
    assert_gate(&summary, GateStatus::Passed, "drop in recall is no finding");
}
