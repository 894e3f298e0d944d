//! What passes, fails or drops a judge that a study asks.

use serde_json::{Value, json};

use super::{
    assert_close, column,
    studies::{JUDGE, write_study},
};
use crate::harness::{Call, Mock, Project, Response, assert_has, faithful};

const STUDY: &str = "calibrate study.toml --json";
const TWO: &str =
    "judges = [{ name = 'dear', model = 'neutral' }, { name = 'cheap', model = 'cheap' }]
    models.cheap = { provider = 'mock', price = { input = 0.1, output = 0.1 } }";

/// A is longer and right. The first `labelled` pairs say `label`, and `key` holds the evidence.
fn project(
    mock: &Mock,
    count: usize,
    (labelled, label): (usize, &str),
    key: &str,
    settings: &str,
) -> Project {
    let pair = |n: usize| {
        let facts = format!("${} for 230 kg", 1000 + n);
        let label = (n < labelled).then_some(label);
        json!({"question": "Cost?", key: facts, "answer_a": facts, "answer_b": "Unsure.", "label": label})
    };
    let project = Project::empty();
    project.write_lines("pairs.jsonl", &(0..count).map(pair).collect::<Vec<_>>());
    write_study(
        &project,
        mock,
        &format!("pairs = 'pairs.jsonl'\n{settings}"),
    );
    project
}

#[track_caller]
fn assert_concludes(result: &Value, chosen: Option<&str>, words: &str) {
    assert_eq!(result["choice"]["judge"], json!(chosen));
    assert_has(result["conclusion"].as_str().unwrap(), words);
}

#[test]
fn a_judge_blind_to_planted_errors_fails_only_where_it_had_evidence() {
    let mock = Mock::new(|call| {
        let pair = call.instrument_input().unwrap();
        match call.model() {
            _ if pair["answer_a"] == "Unsure." => Response::verdict("B_better"),
            _ if pair["answer_b"] == "Unsure." => Response::verdict("A_better"),
            "cheap" => Response::verdict("tie"),
            _ => faithful(call),
        }
    });
    let study = |key| {
        project(&mock, 10, (10, "a"), key, TWO)
            .reenact(STUDY)
            .exits(0)
    };
    let aided = study("context").json();
    assert_eq!(column(&aided, "standing"), json!(["passes", "fails"]));
    assert_concludes(&aided, Some("dear"), "cheap fails, as it catches only 0%");
    let unaided = study("unread").says("no pair has `evidence`").json();
    assert_eq!(column(&unaided, "standing"), json!(["passes", "passes"]));
}

#[test]
fn failed_calls_are_not_errors_and_hold_up_the_choice() {
    let is_down = |call: &Call| {
        ["$1003", "$1007"]
            .iter()
            .any(|figure| call.body.contains(figure))
    };
    let mock = Mock::new(move |call| match call.model() == "cheap" && is_down(call) {
        true => Response::error(503, "overloaded", "Busy."),
        false => faithful(call),
    });
    let project = project(
        &mock,
        14,
        (14, "a"),
        "evidence",
        &format!("planted = 0\n{TWO}"),
    );
    let study = project.read("study.toml");
    project.write(
        "study.toml",
        study.replace("base_url", "retries = 0, base_url"),
    );
    let result = project.reenact(STUDY).exits(0).json();
    assert_eq!(column(&result, "standing"), json!(["passes", "unproven"]));
    assert_eq!(column(&result, "failed"), json!([0, 2]));
    assert_close(&result["judges"][1]["accuracy"], 1.0);
    assert_concludes(&result, None, "standing of cheap. Run it again");

    mock.switch_to(faithful);
    let again = project.reenact(STUDY).exits(0).json();
    assert_eq!(again["calls"]["sent"], 4);
    assert_concludes(&again, Some("cheap"), "Use cheap");
}

#[test]
fn a_judge_that_cannot_be_read_is_dropped_after_twenty_pairs() {
    let mock = Mock::new(|call| match call.model() {
        "cheap" => Response::text("The first."),
        _ => faithful(call),
    });
    let project = project(
        &mock,
        25,
        (25, "a"),
        "evidence",
        &format!("planted = 0\n{TWO}"),
    );
    let result = project.reenact(STUDY).exits(0).json();
    assert_eq!(column(&result, "pairs"), json!([25, 20]));
    assert_eq!(mock.count(), 25 * 2 + 20 * 4);
    assert_concludes(&result, Some("dear"), "not JSON; try another `structured`");
    project
        .reenact("plan study.toml")
        .exits(2)
        .says("run `reenact calibrate study.toml`");
}

#[test]
fn a_few_labels_can_fail_a_judge_but_do_not_displace_planted_pairs() {
    let mock = Mock::new(faithful);
    let study = |labels| {
        project(&mock, 10, labels, "evidence", JUDGE)
            .reenact(STUDY)
            .exits(0)
            .json()
    };
    assert_concludes(&study((1, "a")), Some("judge"), "planted pairs");
    assert_concludes(
        &study((3, "b")),
        None,
        "only 0% of its verdicts on 3 labelled pairs",
    );
}

#[test]
fn errors_are_planted_in_the_studys_locale() {
    let mock = Mock::new(faithful);
    let planted = |locale: &str| {
        let project = project(&mock, 0, (0, ""), "", &format!("{JUDGE}\n{locale}"));
        let pair = json!({"question": "?", "evidence": "1250 kg", "answer_a": "1.250 kg", "answer_b": "?"});
        project.write_lines("pairs.jsonl", &[pair]);
        project.reenact(STUDY).exits(0).json()["planted"].clone()
    };
    assert_eq!([planted(""), planted("locale = 'de'")], [0, 1]);
}
