//! Pipelines that only retrieve.

use serde_json::{Value, json};

use super::score;
use crate::harness::{Mock, Project, SWAP, assert_near, faithful, sales};

const COMPARE: &str = "compare a.jsonl b.jsonl --full --out out";

fn project(baseline: &[Value], candidate: &[Value]) -> Project {
    let project = Project::empty();
    project.write_lines("a.jsonl", baseline);
    project.write_lines("b.jsonl", candidate);
    project
}

#[test]
fn a_worse_ranking_gets_a_finding_from_the_baselines_judgments() {
    let baseline: Vec<_> = (0..40)
        .map(|n| json!({"id": n, "retrieved": [7, 8], "relevant": ["7"], "latency_ms": 20}))
        .collect();
    let candidate: Vec<_> = (0..40)
        .map(|n| json!({"id": n, "retrieved": if n < 12 { json!([]) } else { json!([8, 7]) }}))
        .collect();
    let project = project(&baseline, &candidate);
    let output = project.reenact(COMPARE).exits(0);
    output.prints("and 2 more.").prints("20 ms");
    let summary = project.reenact(&format!("{COMPARE}-2 --json")).summary();
    for (name, effect) in [("recall@10", -0.3), ("mrr", -0.65)] {
        assert_near(&summary.metric("candidate", name)["effect"], effect);
        assert_eq!(summary.metric("candidate", name)["finding"], "worse");
    }
    assert_eq!(
        summary.metric("candidate", "hit@10")["finding"],
        Value::Null
    );
    assert_eq!(summary.metric("candidate", "abstention"), &Value::Null);
    let counts = &summary["retrieval"]["arms"][1];
    let counts = ["no_results", "no_hit", "lost", "rescued"].map(|name| &counts[name]["count"]);
    assert_eq!(counts, [12, 12, 12, 0]);
}

#[test]
fn what_is_not_known_is_not_scored_as_0() {
    let baseline = [
        json!({"id": "unlogged", "retrieved": ["a"], "relevant": ["a"]}),
        json!({"id": "unjudged", "retrieved": ["a"]}),
        json!({"id": "vain", "retrieved": ["a"], "relevant": []}),
        json!({"id": "rejudged", "retrieved": ["a"], "relevant": ["a"]}),
    ];
    let mut candidate = baseline.clone();
    let messages = json!([{"role": "user", "content": "Q"}, {"role": "assistant", "content": "A"}]);
    candidate[0] = json!({"id": "unlogged", "messages": messages});
    candidate[3]["relevant"] = json!(["b"]);
    let project = project(&baseline, &candidate);
    (project.reenact(COMPARE)).prints("differs between the logs: 1.");
    let mrr = |event| score(&project, "candidate", event, "mrr");
    assert!(mrr("unlogged")["unscored"].is_string());
    assert_eq!([mrr("unjudged"), mrr("vain")], [Value::Null, Value::Null]);
}

#[test]
fn a_replay_refuses_an_event_with_no_answer() {
    let mock = Mock::new(faithful);
    let mut events = sales(3);
    events[1]["messages"] = json!([{"role": "user", "content": "Q"}]);
    events[1]["retrieved"] = json!(["a"]);
    let output = Project::new(&mock, &events, SWAP).run().exits(2);
    output.says("events.jsonl:2: ").says("reenact compare");
    assert_eq!(mock.count(), 0);
}

#[test]
fn bad_settings_are_refused() {
    let cases = [
        ("retrieval.k = 0", "make it 1 or more"),
        ("retrieval.gain = 'log'", "unknown value `log`"),
        ("retrieval.citation_pattern = '('", "(unclosed group)"),
        ("retrieval.abstention_pattern = 'no|'", "matches empty text"),
        (
            "judges = [{ model = 'neutral', name = 'ndcg@5' }]",
            "`ndcg@5` cannot name this judge's metric",
        ),
        (
            "scorers = [{ name = 'mrr', command = ['sh'] }]",
            "another instrument is named `mrr`",
        ),
    ];
    let mock = Mock::new(faithful);
    for (setting, words) in cases {
        let project = Project::new(&mock, &sales(2), &format!("{SWAP}\n{setting}"));
        project.reenact("plan test.toml").exits(2).says(words);
    }
}
