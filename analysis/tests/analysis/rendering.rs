use reenact_analysis::{Status, Summary};
use reenact_records::{ArmDesign, CONTROL, ChangeKind, Reference, Score, StandIn, Stratum};
use reenact_report::summary_csv;

use crate::fixtures::*;

/// A run with something in every table.
fn full_summary() -> Summary {
    let mut study = judged_study();
    study.arms = vec![
        design(CONTROL, &[]),
        design("rollback", &[ChangeKind::Model]),
        design("decoys", &[ChangeKind::Decoys]),
        ArmDesign {
            unchanged: 7,
            ..design("fewer-tools", &[ChangeKind::Prune])
        },
    ];
    study.arms.iter_mut().for_each(|arm| arm.events = 100);
    study.simulated = true;
    study.strata = [
        ("model = new, corrected = false", 900, 90),
        ("model = new, corrected = true", 30, 10),
    ]
    .map(|(name, population, sampled)| Stratum {
        name: name.into(),
        population,
        sampled,
    })
    .into();
    run(&study, 100, |e| {
        let wobble = (e % 3) as f64 / 20.0;
        let verdict = |score| orders(score + 0.25 * f64::from(e % 4 == 0), score);
        let mut rows = vec![
            judged(
                row(CONTROL, 0.85),
                verdict(0.5),
                (e < 20).then(|| orders(1.0, 0.75)),
            ),
            judged(
                row("rollback", 0.8 + wobble),
                verdict(0.5 - 0.25 * f64::from(e % 7 == 0)),
                None,
            ),
            judged(
                with(row("decoys", 0.45 + wobble), |row| row.tape.decoy = 1),
                verdict(0.25),
                None,
            ),
            judged(
                with(row("fewer-tools", 0.1), |row| row.facts.removed = 15),
                verdict(0.0),
                None,
            ),
        ];
        if e == 3 {
            rows[2] = failed("decoys");
        }
        for row in &mut rows {
            row.stratum = Some(usize::from(e >= 90));
            row.reference = if e >= 95 {
                Reference::Flagged
            } else {
                Reference::Logged
            };
            row.scores.insert("grounding".into(), Score::Value(0.9));
        }
        rows
    })
}

fn formats(summary: &Summary) -> [String; 4] {
    let json = serde_json::to_string(summary).unwrap_or_default();
    [
        reenact_report::terminal(summary, None),
        reenact_report::markdown(summary),
        summary_csv(summary),
        json,
    ]
}

fn csv_cell(summary: &Summary, arm: &str, metric: &str, column: &str) -> Option<String> {
    let text = summary_csv(summary);
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let at = reader
        .headers()
        .ok()?
        .iter()
        .position(|heading| heading == column)?;
    let row = reader
        .records()
        .flatten()
        .find(|row| &row[1] == arm && &row[2] == metric)?;
    Some(row[at].to_owned())
}

#[test]
fn the_terminal_tables() {
    let text = reenact_report::terminal(&full_summary(), Some(100));
    assert_eq!(text, include_str!("tables.txt"));
}

#[test]
fn tables_fit_the_terminal() {
    let mut summary = full_summary();
    summary.arms[1].name = "長い名前の".repeat(12);
    for width in [80, 100] {
        for line in reenact_report::terminal(&summary, Some(width)).lines() {
            assert!(
                unicode_width::UnicodeWidthStr::width(line) <= width,
                "{line}"
            );
        }
    }
}

#[test]
fn json_has_the_promised_keys() {
    let summary = full_summary();
    let json = serde_json::to_value(&summary).unwrap();
    for (pointer, expected) in [
        ("/format", "1"),
        ("/experiment", "\"test\""),
        ("/complete", "true"),
        ("/valid", "false"),
        ("/checks/0/name", "\"fidelity\""),
        ("/checks/0/arm", "null"),
        ("/checks/0/instrument", "null"),
        ("/checks/0/status", "\"pass\""),
        ("/arms/0/metrics/judge/finding", "null"),
        ("/arms/2/planned", "100"),
        ("/arms/2/answered", "99"),
        ("/arms/2/metrics/recall/n", "94"),
        ("/arms/2/metrics/recall/finding", "\"worse\""),
        ("/arms/3/metrics/judge/disagreement", "0.0625"),
        ("/arms/3/facts/money", r#"{"found":190,"total":1900}"#),
        ("/calls", r#"{"sent":0,"cached":0,"failed":0}"#),
        ("/spent_usd", "null"),
    ] {
        assert_eq!(
            json.pointer(pointer).unwrap().to_string(),
            expected,
            "{pointer}"
        );
    }
    assert_eq!(serde_json::from_value::<Summary>(json).unwrap(), summary);
}

#[test]
fn csv_keeps_numbers_and_leaves_out_withheld_figures() {
    let summary = full_summary();
    assert_eq!(
        csv_cell(&summary, "decoys", "judge", "effect").unwrap()[..5],
        *"-0.21"
    );
    assert_eq!(
        csv_cell(&summary, "fewer-tools", "recall", "finding").unwrap(),
        "withheld"
    );
    for column in ["mean", "effect", "low", "p", "weighted_effect"] {
        assert_eq!(
            csv_cell(&summary, "fewer-tools", "recall", column).unwrap(),
            ""
        );
    }
}

#[test]
fn caveats_show_in_every_format() {
    let mut study = study(&[ChangeKind::Prune]);
    study.simulated = true;
    study.notes = vec!["temperature was dropped.".into()];
    study.stand_ins = vec![StandIn::new("retired".into(), "understudy".into())];
    (study.arms[1].ablation, study.arms[1].unchanged) = (true, 3);
    let summary = run(&study, 40, |_| pair(1.0, 0.5));
    assert_has(&summary.headline, "understudy");
    assert_check(
        &summary,
        "fidelity",
        Status::Warn,
        "understudy serves the control",
    );
    for text in formats(&summary) {
        for part in [
            "simulated",
            "temperature was dropped",
            "understudy",
            "v is an ablation",
            "leaves out 3 events",
        ] {
            assert_has(&text, part);
        }
    }
}

#[test]
fn names_stay_text() {
    let name = "=SUM(1)|<b>*x*\u{1b}[2J\nend";
    let mut study = study(&[]);
    study.arms[1].name = name.into();
    study.notes = vec!["1. one".into(), "- two".into()];
    let summary = run(&study, 40, |_| vec![row(CONTROL, 1.0), row(name, 1.0)]);
    let [terminal, markdown, csv, _] = formats(&summary);
    assert_has(&terminal, r"=SUM(1)|<b>*x*\u{1b}[2J end");
    assert_has(&markdown, r"| =SUM(1)\|\<b\>\*x\*\\u{1b}\[2J end |");
    assert_has(&markdown, "- 1\\. one\n- \\- two");
    assert_has(&csv, "test,'=SUM(1)");
    assert!(![terminal, markdown, csv].concat().contains('\u{1b}'));
}
