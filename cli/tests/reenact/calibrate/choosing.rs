//! The panel, and which judge is chosen.

use serde_json::{Value, json};

use super::{assert_close, calibrated, column, pairs};
use crate::harness::assert_has;

#[track_caller]
fn assert_concludes(rows: &[(usize, &str, &str)], chosen: Option<&str>, words: &str) -> Value {
    let result = calibrated(&pairs(rows));
    assert_eq!(result["choice"]["judge"], json!(chosen));
    assert_has(result["conclusion"].as_str().unwrap(), words);
    result
}

#[test]
fn a_perfect_record_is_not_enough_until_its_interval_clears_the_bar() {
    assert_concludes(&[(8, "a", "aa")], None, "more pairs could settle it");
    assert_concludes(&[(9, "a", "aa")], Some("j0"), "Use j0: it is right in 100%");
}

#[test]
fn a_lead_counts_only_beyond_its_paired_interval() {
    let rows = [
        (82, "a", "aa aa aa"),
        (16, "b", "aa bb bb"),
        (2, "b", "aa aa bb"),
    ];
    let result = assert_concludes(&rows, Some("j2"), "cannot tell it from j1.");
    assert_eq!(
        column(&result, "standing"),
        json!(["passes", "passes", "passes"])
    );
    assert_eq!(result["choice"]["rivals"], json!(["j1"]));
}

#[test]
fn a_judge_with_one_answer_to_everything_is_named_even_without_labels() {
    let words =
        "j0 always picks the first answer. j1 always picks the second answer. None of these";
    let result = assert_concludes(&[(4, "-", "ab ba")], None, words);
    assert_eq!(column(&result, "accuracy"), json!([null, null]));
    assert_concludes(&[(3, "-", "ab")], None, "no pair has a known winner");
    let leaning = assert_concludes(&[(9, "-", "ab"), (1, "-", "aa")], None, "No judge can be");
    assert_has(
        leaning["notes"][0].as_str().unwrap(),
        "leans to the first position",
    );
}

#[test]
fn tying_does_not_pass_where_most_pairs_are_ties() {
    let words = "j0 always calls a tie. None of these judges will do";
    let result = assert_concludes(&[(90, "t", "tt"), (10, "a", "tt")], None, words);
    assert_close(&result["judges"][0]["accuracy"], 0.9);
}

#[test]
fn a_panel_is_measured_on_shared_pairs_and_worth_less_for_shared_errors() {
    let result = calibrated(&pairs(&[
        (6, "a", "aa aa aa"),
        (1, "a", "bb bb bb"),
        (1, "a", "bb aa aa"),
        (1, "a", "aa bb aa"),
        (1, "a", "aa aa bb"),
        (10, "-", "bb bb"),
    ]));
    let panel = &result["panel"];
    assert_eq!(panel["pairs"], 10);
    assert_close(&panel["accuracy"]["value"], 0.9);
    assert_close(&panel["median_accuracy"], 0.8);
    // Each errs on a fifth of the pairs, and each two on the same tenth.
    assert_close(&panel["error_correlation"], (0.1 - 0.04) / 0.16);
    assert_close(&panel["worth"], 3.0 / 1.75);
    let agreement = result["agreement"].as_array().unwrap().iter();
    let shares: Vec<_> = agreement
        .map(|row| json!([row["pairs"], row["value"]]))
        .collect();
    assert_eq!(json!(shares), json!([[20, 0.9], [10, 0.8], [10, 0.8]]));
}

#[test]
fn judges_with_no_pair_in_common_are_not_compared() {
    let mut rows = pairs(&[(2, "a", "aa")]);
    rows[1]["verdicts"] = json!({"other": {"ab": "a", "ba": "a"}});
    let result = calibrated(&rows);
    assert_eq!(
        (&result["agreement"], &result["panel"]),
        (&json!([]), &Value::Null)
    );
}

#[test]
fn a_rival_with_no_pair_in_common_is_said_not_to_be_compared() {
    let mut rows = pairs(&[(22, "a", "aa")]);
    for row in &mut rows[12..] {
        row["verdicts"] = json!({"other": {"ab": "a", "ba": "a"}});
    }
    let result = calibrated(&rows);
    assert_eq!(result["choice"]["uncompared"], json!(["other"]));
    let conclusion = result["conclusion"].as_str().unwrap();
    assert_has(conclusion, "It was not compared with other");
    assert!(!conclusion.contains("cannot tell"));
}

#[test]
fn a_lean_on_labelled_ties_is_warned_of() {
    for (said, side) in [("aa", "answer A"), ("ba", "the second position")] {
        let rows = [(90, "t", said), (10, "a", "aa")];
        let result = assert_concludes(&rows, Some("j0"), "10 labelled pairs with a winner");
        let words = format!("leans to {side} on labelled ties, picking it both times in 90 of 90");
        assert_has(&result["notes"].to_string(), &words);
    }
}

#[test]
fn the_panel_has_a_runs_rule_for_missing_verdicts_and_failed_judges() {
    let panel = &calibrated(&pairs(&[
        (16, "a", "aa aa aa bb"),
        (2, "a", "aa aa -- bb"),
        (2, "a", "aa a- -- bb"),
    ]))["panel"];
    assert_eq!([&panel["judges"], &panel["unscored"]], [3, 2]);
    assert_close(&panel["accuracy"]["value"], 0.9);
    assert_eq!(
        calibrated(&pairs(&[(20, "a", "aa -- --")]))["panel"],
        Value::Null
    );
}
