use Finding::*;
use reenact_records::FACT_F1;
use reenact_report::markdown;

use super::*;

fn findings(summary: &Summary, instrument: &str) -> Vec<Finding> {
    let parts = parts(split(summary, instrument)).into_iter();
    parts.filter_map(|part| part.finding).collect()
}

fn steady(study: &Study, events: usize, recall: [f64; 4]) -> Summary {
    run(study, events, |_| cells(study, &recall))
}

#[test]
fn the_headline_names_the_causes_and_their_interaction() {
    let summary = steady(&plain(2), 100, [1.0, 1.0, 0.8, 0.4]);
    assert_eq!(findings(&summary, "recall"), [Worse; 3]);
    assert_has(
        &summary.headline,
        "n = 100): the causes are b (-0.400) and a (-0.200); a and b interact, doing worse \
         together than their separate effects add up to (-0.400).",
    );
    let json = serde_json::to_string(&summary).unwrap();
    let read: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(
        read["attribution"]["recall"]["factors"][1]["finding"],
        "worse"
    );
    assert_eq!(
        serde_json::from_str::<Summary>(&json).unwrap().arms.len(),
        4
    );
}

#[test]
fn a_factor_is_the_cause_only_when_the_others_are_cleared() {
    let study = plain(2);
    let alone = steady(&study, 100, [1.0, 0.7, 1.0, 0.7]);
    assert_has(&alone.headline, "the cause is a (-0.300).");
    assert!(!alone.headline.contains("log's mix"));
    // `b` costs 0.1 on average, and is too noisy to be shown to.
    let summary = run(&study, 40, |event| {
        let b = [0.3, -0.5][event % 2];
        cells(&study, &[0.7, 0.5, 0.7 + b, 0.5 + b])
    });
    assert_eq!(findings(&summary, "recall")[..2], [Worse, Inconclusive]);
    assert_has(
        &summary.headline,
        "a (-0.200) accounts for about 67% of that; b is not ruled out.",
    );
}

#[test]
fn a_stratified_split_is_said_to_describe_its_sample() {
    let stratum = |name: &str, population| Stratum {
        name: name.into(),
        population,
        sampled: 50,
    };
    let study = Study {
        strata: vec![stratum("corrected = true", 100), stratum("all events", 900)],
        ..plain(2)
    };
    let summary = run(&study, 100, |event| {
        let a = [0.2, 1.0][event % 2];
        let mut rows = cells(&study, &[1.0, a, 1.0, a]);
        rows.iter_mut()
            .for_each(|row| row.stratum = Some(event % 2));
        rows
    });
    assert_has(
        &summary.headline,
        "the cause is a (-0.400). That describes this sample, and not the log's mix; with its \
         strata weighted to the log, the total is -0.080 (95% interval",
    );
}

#[test]
fn factors_that_cancel_get_no_shares() {
    let summary = steady(&plain(2), 100, [0.7, 0.4, 1.0, 0.7]);
    assert_eq!(findings(&summary, "recall"), [Worse, Better, Equivalent]);
    let factors = &split(&summary, "recall").factors;
    assert_eq!((factors[0].share, factors[1].share), (None, None));
    assert_has(
        &summary.headline,
        "a (-0.300) lowers it; b (+0.300) raises it.",
    );
}

#[test]
fn a_cause_must_survive_the_unscored_trials() {
    let study = plain(2);
    let with_failures = |failures| {
        run(&study, 100, |event| {
            let mut rows = cells(&study, &[1.0, 0.9, 1.0, 0.9]);
            if event < failures {
                rows[2] = failed("b");
            }
            rows
        })
    };
    assert_eq!(findings(&with_failures(0), "recall")[0], Worse);
    let holed = with_failures(18);
    let factor = &split(&holed, "recall").factors[0].contrast;
    assert_eq!(factor.finding, Some(Inconclusive));
    assert_has(factor.reason.as_ref().unwrap(), "unscored trials");
}

#[test]
fn a_failed_check_in_any_cell_withholds_every_part() {
    let study = plain(2);
    let summary = run(&study, 40, |event| {
        let mut rows = cells(&study, &[1.0, 0.5, 1.0, 0.25]);
        if event < 10 {
            rows[3] = failed("a+b");
        }
        rows
    });
    assert_eq!(findings(&summary, "recall"), [Withheld; 3]);
    assert_eq!(split(&summary, "recall").factors[0].share, None);
    assert_eq!(metric(&summary, "recall").finding, Some(Worse));
    assert_has(
        &summary.headline,
        "is withheld: the missing check failed in a+b.",
    );
    assert!(!markdown(&summary).contains("-0.625"));
}

#[test]
fn a_factor_that_restyles_needs_f1_to_agree() {
    let study = crossed(study(&[]), 2, &[ChangeKind::Model]);
    let summary = run(&study, 100, |_| {
        let mut rows = cells(&study, &[1.0, 0.7, 0.7, 0.4]);
        for row in &mut rows {
            row.scores.insert(FACT_F1.into(), Score::Value(0.8));
        }
        rows
    });
    assert_eq!(
        findings(&summary, "recall"),
        [Inconclusive, Worse, Equivalent]
    );
}

#[test]
fn a_judge_that_goes_by_position_in_any_cell_clears_nothing() {
    let study = crossed(judged_study(), 2, &[]);
    let judge = |last: Orders| {
        let all = [orders(0.5, 0.5), orders(0.5, 0.5), last];
        findings(&run(&study, 100, |_| verdicts(&study, &all)), "judge")
    };
    assert_eq!(judge(orders(0.5, 0.5)), [Equivalent; 3]);
    assert_eq!(judge(orders(1.0, 0.0)), [Inconclusive; 3]);
}

#[test]
fn a_run_that_stopped_before_the_cells_says_nothing_of_them() {
    let study = plain(2);
    let stopped = Ending::Stopped("budget".into());
    let summary = ended(&study, stopped, 20, |_| cells(&study, &[1.0]));
    assert_eq!(findings(&summary, "recall"), []);
    assert!(!markdown(&summary).contains("Attribution"));
}

fn beside(flags: [(u64, u64); 2], recall: [Option<LoggedRecall>; 2]) -> Study {
    let group = |at: usize| {
        let mut group = LoggedGroup::default();
        group.models = vec![["old", "new"][at].into()];
        (group.flagged, group.rated) = flags[at];
        (group.events, group.recall) = (group.rated, recall[at]);
        group
    };
    let mut study = plain(2);
    study.attribution.as_mut().unwrap().log = Some(LoggedGroups {
        baseline: group(0),
        candidate: group(1),
    });
    study
}

#[test]
fn a_regression_that_replay_does_not_reproduce_is_unexplained() {
    use reenact_analysis::Reproduction::*;
    let study = beside([(6, 202), (27, 168)], [None; 2]);
    for (events, both, replay, words) in [
        (100, 0.3, Reproduced, "only the direction is compared"),
        (100, 0.65, Reproduced, "may have other causes"),
        (100, 0.7, Unexplained, "so the regression is unexplained"),
        (100, 1.0, Unexplained, "so the regression is unexplained"),
        (10, 0.7, Unexplained, "replay does not settle it"),
    ] {
        let rows = |_| with_scorer(cells(&study, &[0.7, 0.7, 0.7, both]));
        let summary = run(&study, events, rows);
        assert_has(
            &summary.headline,
            "new is worse than old (16% flagged against 3%)",
        );
        assert_has(&summary.headline, words);
        let log = summary.logged_change.unwrap();
        assert_eq!(log.replay, Some(replay));
        assert_close(log.flags_p.map(|p| p * 1e5), 1.168_971_202_534);
    }
}

#[test]
fn the_logs_recall_counts_unless_the_flags_contradict_it() {
    let recall = |n, mean, squares| {
        let mut recall = LoggedRecall::of(&[0.0, 1.0]).unwrap();
        (recall.n, recall.mean, recall.squares) = (n, mean, squares);
        Some(recall)
    };
    let log = |flags, mean| {
        let study = beside(flags, [recall(40, 0.9, 1.0), recall(30, mean, 2.0)]);
        steady(&study, 40, [1.0; 4]).logged_change.unwrap()
    };
    let slight = log([(0, 0); 2], 0.8);
    // From scipy's t distribution.
    assert_close(slight.recall_p, 0.135_758_190_674_6);
    assert_eq!((slight.finding, slight.replay), (Inconclusive, None));
    assert_eq!(log([(0, 0); 2], 0.5).finding, Worse);
    assert_eq!(log([(27, 168), (6, 202)], 0.5).finding, Inconclusive);
}
