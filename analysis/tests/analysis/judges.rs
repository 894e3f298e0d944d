//! Panels, judges of one answer, judging against the log, and a judge's identity.

use reenact_analysis::{Finding, Status, Summary};
use reenact_document::Block;
use reenact_records::{
    Against, CONTROL, Graded, GradedProbe, JudgeDesign, JudgeKind, Judged, Orders, Score, Study,
    TrialRow,
};
use reenact_report::{document, markdown, summary_csv, terminal};

use crate::fixtures::*;

const NAMES: [&str; 3] = ["a", "b", "c"];

fn judge(name: &str) -> JudgeDesign {
    JudgeDesign {
        name: name.into(),
        model: format!("model-{name}"),
        ..JudgeDesign::default()
    }
}

fn with_judges(judges: impl IntoIterator<Item = JudgeDesign>) -> Study {
    Study {
        judges: judges.into_iter().collect(),
        ..study(&[])
    }
}

fn even(score: f64) -> Orders {
    orders(score, score)
}

fn unscored() -> Orders {
    Orders {
        first: Score::Unscored("timed out".into()),
        ..even(0.5)
    }
}

/// A control that ties with the log, and a variant, with each judge's verdicts and probe score.
fn panel_rows(verdicts: [Orders; 3], probes: [f64; 3]) -> Vec<TrialRow> {
    let mut rows = pair(1.0, 1.0);
    for ((name, orders), probe) in NAMES.into_iter().zip(verdicts).zip(probes) {
        for (row, (orders, probe)) in rows
            .iter_mut()
            .zip([(even(0.5), Some(even(probe))), (orders, None)])
        {
            let judged = Judged {
                grades: None,
                identical: false,
                probe_grades: None,
                small_probe: Some(CAUGHT),
                orders,
                probe,
                served_models: vec![format!("model-{name}")],
                cost_usd: None,
                probe_cost_usd: None,
            };
            row.judges.insert(name.into(), judged);
        }
    }
    rows
}

fn panel(verdicts: impl Fn(usize) -> [Orders; 3], probes: [f64; 3]) -> Summary {
    run(&with_judges(NAMES.map(judge)), 60, |e| {
        panel_rows(verdicts(e), probes)
    })
}

#[test]
fn the_panel_is_the_median_of_each_trial_and_not_of_the_means() {
    // Each judge's mean is 1/3, and each trial's median 0.25.
    let summary = panel(
        |e| [0, 1, 2].map(|at| even([0.0, 0.25, 0.75][(e + at) % 3])),
        [1.0; 3],
    );
    assert_close(metric(&summary, "a").mean, 1.0 / 3.0);
    let panel = metric(&summary, "panel");
    assert_eq!(
        (panel.n, panel.effect, panel.finding),
        (60, Some(-0.25), Some(Finding::Worse))
    );
    // SS = 0.75² + 0.25², and t(0.975, 59) = 2.000995378.
    assert_close(
        panel.high,
        -0.25 + 2.000_995_378 * (0.625_f64 / 3540.0).sqrt(),
    );
    assert_eq!(summary.panel, NAMES);
    assert_has(&summary.headline, "the panel prefers the control");
    assert!(!summary.headline.contains("differ"));
}

#[test]
fn a_judge_that_fails_its_probe_is_left_off_the_panel_and_takes_no_side() {
    let verdicts = |_| [0.0, 0.25, 1.0].map(even);
    let summary = panel(verdicts, [1.0, 1.0, 0.5]);
    assert_eq!(summary.panel, ["a", "b"]);
    assert_eq!(metric(&summary, "panel").mean, Some(0.125));
    assert_has(&summary.notes.join(" "), "The panel leaves out c");
    assert!(!summary.headline.contains("differ"));

    let summary = panel(verdicts, [1.0, 0.5, 0.5]);
    assert!(!summary.arms[1].metrics.contains_key("panel"));
    assert_has(&summary.notes.join(" "), "There is no panel");
}

#[test]
fn an_unscored_verdict_matters_only_if_it_could_move_the_median() {
    let summary = panel(
        |e| {
            [
                even(0.25),
                even(if e < 2 { 0.75 } else { 0.25 }),
                unscored(),
            ]
        },
        [1.0; 3],
    );
    let panel = metric(&summary, "panel");
    assert_eq!(
        (panel.scored, panel.unscored, panel.mean),
        (58, 2, Some(0.25))
    );
}

#[test]
fn a_panel_that_goes_by_position_shows_no_equivalence() {
    let finding = |second: Orders| {
        let summary = panel(|_| [orders(1.0, 0.0), second.clone(), even(0.5)], [1.0; 3]);
        metric(&summary, "panel").finding
    };
    assert_eq!(finding(even(0.5)), Some(Finding::Equivalent));
    assert_eq!(finding(orders(1.0, 0.0)), Some(Finding::Inconclusive));
}

#[test]
fn different_findings_are_in_the_headline_and_a_table() {
    let summary = panel(|_| [0.25, 0.5, 0.25].map(even), [1.0; 3]);
    assert_has(
        &summary.headline,
        "The judges differ on v: worse on a and c; equivalent on b.",
    );
    let tables = document(&summary).blocks;
    let at = tables
        .iter()
        .position(|block| *block == Block::Heading("Where judges differ".into()));
    let Block::Table(table) = &tables[at.unwrap() + 1] else {
        panic!("no table")
    };
    assert_eq!(
        table.rows,
        [["v", "worse", "a, c"], ["v", "equivalent", "b"]]
    );
}

#[test]
fn a_score_against_the_log_is_labelled_and_is_no_finding() {
    let mut study = judged_study();
    study.judges[0].against = Against::Logged;
    let summary = run(&study, 60, |e| {
        // The variant leaves out the events on which the control loses.
        let control = judged(
            row(CONTROL, 1.0),
            even(if e < 40 { 0.75 } else { 0.0 }),
            Some(even(1.0)),
        );
        let variant = (e < 40).then(|| judged(row("v", 1.0), even(0.75), None));
        [control].into_iter().chain(variant).collect()
    });
    let own = metric(&summary, "judge");
    assert_eq!((own.mean, own.control_mean), (Some(0.75), Some(0.75)));
    assert_eq!(
        (own.against, own.finding, own.p),
        (Some(Against::Logged), None, None)
    );
    assert!(!summary.headline.contains("better"), "{}", summary.headline);
    assert_has(&summary.headline, "against the log, and are not effects");
    assert_has(&terminal(&summary, None), "Judge (against the log)");
    assert_has(&markdown(&summary), "Control against the log");
    let csv = summary_csv(&summary);
    assert_has(
        csv.lines()
            .find(|line| line.starts_with("test,v,judge,"))
            .unwrap(),
        ",logged,",
    );
}

fn graded(arm: &str, score: f64, served: &str, probe: Option<[f64; 2]>) -> TrialRow {
    let probe = probe.map(|[intact, faulty]| GradedProbe {
        small: Some(CAUGHT),
        intact: Score::Value(intact),
        faulty: Score::Value(faulty),
        served_models: vec![served.into()],
        cost_usd: Some(0.5),
    });
    with(row(arm, 1.0), |row| {
        row.scores.insert("a".into(), Score::Value(score));
        let served_model = Some(served.into());
        row.graded.insert(
            "a".into(),
            Graded {
                served_model,
                cost_usd: Some(0.25),
                probe,
            },
        );
    })
}

/// A variant that loses half its score, and the served models of each event's control and variant.
fn grading(hash: &str, probe: [f64; 2], served: impl Fn(usize) -> [&'static str; 2]) -> Summary {
    let design = JudgeDesign {
        kind: JudgeKind::Support,
        hash: hash.into(),
        ..judge("a")
    };
    run(&with_judges([design]), 40, |e| {
        let [control, variant] = served(e);
        vec![
            graded(CONTROL, 1.0, control, Some(probe)),
            graded("v", 0.5, variant, None),
        ]
    })
}

const APRIL: &str = "model-a-20260401";
const JUNE: &str = "model-a-20260601";

#[test]
fn a_judge_of_one_answer_is_paired_like_recall_and_has_its_own_probe() {
    let summary = grading("h", [1.0, 0.75], |_| [APRIL; 2]);
    let own = metric(&summary, "a");
    assert_eq!(
        (own.effect, own.finding),
        (Some(-0.5), Some(Finding::Worse))
    );
    assert_check(
        &summary,
        "judge",
        Status::Pass,
        "higher in 40 of 40 planted pairs",
    );
    let usage = summary.arms[0].usage;
    assert_eq!(
        (usage.judge_cost_usd, usage.probe_cost_usd),
        (Some(10.0), Some(20.0))
    );
    assert_has(&markdown(&summary), "Saying less raises this score");

    let blind = grading("h", [1.0, 1.0], |_| [APRIL; 2]);
    assert_check(&blind, "judge", Status::Fail, "0 of 40");
    assert!(metric(&blind, "a").is_withheld());
}

#[test]
fn scores_from_two_snapshots_are_never_subtracted_for_a_finding() {
    let mixed = grading("h", [1.0, 0.0], |e| {
        [APRIL, if e == 0 { JUNE } else { APRIL }]
    });
    assert_eq!(metric(&mixed, "a").finding, Some(Finding::Inconclusive));
    assert_check(
        &mixed,
        "judge",
        Status::Warn,
        "In 1 event, this arm and the control",
    );

    let paired = grading("h", [1.0, 0.0], |e| [[APRIL, JUNE][e % 2]; 2]);
    assert_eq!(metric(&paired, "a").finding, Some(Finding::Worse));
    assert_check(&paired, "judge", Status::Warn, "Re-baseline");
}

#[test]
fn two_runs_share_a_scale_only_under_one_identity() {
    let of = |hash, served| grading(hash, [1.0, 0.0], move |_| [served; 2]);
    let base = of("h", APRIL);
    assert_eq!(base.check_same_judge(&of("h", APRIL), "a"), Ok(()));
    assert_eq!(base.check_same_judge(&of("other", JUNE), "recall"), Ok(()));
    let warning = |other: &Summary| base.check_same_judge(other, "a").unwrap_err();
    assert_has(
        &warning(&of("h", JUNE)),
        "by model-a-20260601 in the other. Re-baseline",
    );
    assert_has(
        &warning(&of("other", APRIL)),
        "another prompt or other settings",
    );
    assert_has(
        &warning(&run(&study(&[]), 2, |_| pair(1.0, 1.0))),
        "not recorded",
    );

    let seated = |probes| panel(|_| [0.5; 3].map(even), probes);
    let whole = seated([1.0; 3]);
    assert_eq!(whole.check_same_judge(&whole, "panel"), Ok(()));
    let smaller = whole.check_same_judge(&seated([1.0, 1.0, 0.5]), "panel");
    assert_has(&smaller.unwrap_err(), "other members");
}
