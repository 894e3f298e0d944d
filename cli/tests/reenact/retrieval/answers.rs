//! Citations and abstention.

use serde_json::{Value, json};

use super::score;
use crate::harness::{Mock, Project, Response, SWAP, faithful, sales};

/// Each case is an id, whether it is answerable, and the two answers.
fn compare(cases: &[(&str, bool, [&str; 2])], config: &str) -> (Project, Value) {
    let project = Project::empty();
    for (side, file) in ["a.jsonl", "b.jsonl"].into_iter().enumerate() {
        let events = cases.iter().map(|(id, answerable, answers)| {
            json!({
                "id": id, "answerable": answerable, "retrieved": ["d1", "d2"], "relevant": ["d1", "d3"],
                "messages": [{"role": "user", "content": "Q"}, {"role": "assistant", "content": answers[side]}],
            })
        });
        project.write_lines(file, &events.collect::<Vec<_>>());
    }
    project.write("config.toml", config);
    let output = project.reenact("compare a.jsonl b.jsonl --out out --config config.toml --json");
    let counts = output.exits(0).json()["retrieval"]["arms"][1].clone();
    (project, counts)
}

#[test]
fn both_kinds_of_bad_citation_and_of_wrong_abstention_are_counted() {
    let cases = [
        ("mixed", true, ["Yes [d1].", "Yes [d1, d2], and [d3] [d9]."]),
        ("silent", true, ["Yes [1].", "Yes."]),
        ("timid", true, ["Yes [d1].", "I don't know."]),
        ("bold", false, ["I cannot find that.", "Yes."]),
    ];
    let (project, counts) = compare(&cases, "");
    let scores = |arm, name| json!(cases.map(|case| score(&project, arm, case.0, name)));
    assert_eq!(
        scores("baseline", "citation_correctness"),
        json!([1.0, 1.0, 1.0, null])
    );
    assert_eq!(
        scores("candidate", "citation_correctness"),
        json!([0.25, 0.0, "not_applicable", null])
    );
    assert_eq!(
        scores("baseline", "abstention"),
        json!([1.0, 1.0, 1.0, 1.0])
    );
    assert_eq!(
        scores("candidate", "abstention"),
        json!([1.0, 1.0, 0.0, 0.0])
    );
    assert_eq!(
        counts["citations"],
        json!({"total": 4, "not_retrieved": 2, "not_relevant": 1})
    );
    assert_eq!(counts["answerable"], json!({"total": 3, "abstained": 1}));
    assert_eq!(counts["unanswerable"], json!({"total": 1, "abstained": 0}));
}

#[test]
fn patterns_replace_the_defaults() {
    let cases = [
        (
            "cites",
            true,
            ["Ja.", "I don't know [d2] (Quelle: d1) (Quelle: Handbuch)"],
        ),
        ("abstains", false, ["Ja.", "Das weiß ich nicht."]),
    ];
    let config = r"[retrieval]
        citation_pattern = '\(Quelle: ([^)]+)\)'
        abstention_pattern = 'weiß ich nicht'";
    let (project, counts) = compare(&cases, config);
    assert_eq!(
        score(&project, "candidate", "cites", "citation_correctness"),
        0.5
    );
    assert_eq!(score(&project, "candidate", "abstains", "abstention"), 1.0);
    assert_eq!(counts["abstained"], 1);
}

#[test]
fn a_replay_scores_the_answers_and_not_the_search() {
    let mock = Mock::new(|call| match call.model() {
        "new" => Response::text("I do not know."),
        _ => faithful(call),
    });
    let mut events = sales(20);
    for event in &mut events {
        (event["retrieved"], event["relevant"]) = (json!(["d1"]), json!(["d1"]));
        event["answerable"] = json!(true);
    }
    let summary = Project::new(&mock, &events, SWAP).run().exits(0).summary();
    assert_eq!(summary.metric("swap", "abstention")["finding"], "worse");
    assert_eq!(summary.metric("swap", "mrr"), &Value::Null);
    assert_eq!(summary["retrieval"]["arms"][1]["searches"], 0);
}
