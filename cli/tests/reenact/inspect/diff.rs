//! One run against another.

use serde_json::{Value, json};

use super::forgetful;
use crate::harness::{Mock, Project, SWAP, assert_has, assert_near, faithful, sales};

fn score<'a>(diff: &'a Value, arm: &str, instrument: &str) -> &'a Value {
    let mut scores = diff["scores"].as_array().unwrap().iter();
    scores
        .find(|row| row["arm"] == arm && row["instrument"] == instrument)
        .unwrap()
}

fn change<'a>(diff: &'a Value, what: &str) -> &'a Value {
    let mut changes = diff["changes"].as_array().unwrap().iter();
    changes
        .find(|change| change["what"] == what)
        .unwrap_or_else(|| panic!("no {what} in {diff}"))
}

#[test]
fn a_drift_shows_only_when_the_answers_are_drawn_again() {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &sales(40), SWAP);
    project.reenact("run test.toml --out a").exits(0);
    mock.switch_to(|call| forgetful(call).with(|reply| reply.model = Some("new-2".into())));
    project.reenact("run test.toml --out cached").exits(0);
    let cached = project.reenact("diff a cached --json").exits(0).json();
    let recall = score(&cached, "swap", "recall");
    assert_eq!(
        (&recall["reused"], &recall["finding"]),
        (&json!(40), &Value::Null)
    );

    // Another cache holds other answers under the same keys.
    for (out, flags) in [("fresh", "--fresh"), ("apart", "--cache other")] {
        project
            .reenact(&format!("run test.toml --out {out} {flags}"))
            .exits(0);
        let diff = project.reenact(&format!("diff a {out} --json")).json();
        let recall = score(&diff, "swap", "recall");
        assert_near(&recall["change"], -0.5);
        assert_eq!(
            (&recall["finding"], &recall["reused"]),
            (&json!("worse"), &json!(0))
        );
        assert_eq!(score(&diff, "control", "recall")["finding"], "equivalent");
        assert_has(
            change(&diff, "served model")["detail"].as_str().unwrap(),
            "→ new-2",
        );
    }
    let text = project
        .reenact("diff a fresh")
        .prints("swap is worse on recall (-0.500)");
    text.prints("reenact show fresh e");
}

#[test]
fn what_changed_is_named_without_logged_text() {
    let (mock, mut events) = (Mock::new(faithful), sales(12));
    let project = Project::new(&mock, &events, SWAP);
    project.reenact("run test.toml --out a").exits(0);
    for event in &mut events[..2] {
        event["messages"][0]["content"] = "SECRET rules".into();
    }
    events[2]["tools"].as_array_mut().unwrap().remove(0);
    events[3]["params"] = json!({"max_tokens": 200, "user": "SECRET"});
    events[4]["messages"][1]["content"] = "SECRET: what is the cost of B-5?".into();
    events[5]["messages"][4]["content"] = "It is $1300 a drum.".into();
    events[6]["id"] = "renamed".into();
    project.write_lines("events.jsonl", &events);
    project.configure(&mock, "variants = [{ name = 'other', model = 'new' }]");
    project.reenact("run test.toml --out b").exits(0);

    let output = project.reenact("diff a b --json").exits(0);
    let diff = output.json();
    let unpaired = json!({"shared": 10, "only_before": ["e7"], "only_after": ["renamed"], "other_content": ["e5"]});
    assert_eq!(diff["events"], unpaired);
    assert_eq!(change(&diff, "system prompt")["events"], 2);
    assert_eq!(change(&diff, "tools")["detail"], "weather removed");
    assert_has(
        change(&diff, "settings")["detail"].as_str().unwrap(),
        "tokens 100 → 200",
    );
    assert_eq!(change(&diff, "facts")["example"], "e6");
    assert_eq!(
        change(&diff, "arms")["detail"],
        "only in the first run: swap"
    );
    assert_eq!(score(&diff, "control", "recall")["left_out"], 1);
    assert!(!(output.stdout + &project.reenact("diff a b").stdout).contains("SECRET"));
}

#[test]
fn another_judges_scores_are_not_compared() {
    let mock = Mock::new(faithful);
    let judged = |model| {
        format!("{SWAP}\nmodels.umpire.provider = 'mock'\njudges = [{{ model = '{model}' }}]")
    };
    let project = Project::new(&mock, &sales(8), &judged("neutral"));
    project.reenact("run test.toml --out a").exits(0);
    project.configure(&mock, &judged("umpire"));
    project.reenact("run test.toml --out b").exits(0);
    let diff = project.reenact("diff a b --json").json();
    let judge = score(&diff, "swap", "judge");
    assert_eq!(
        (&judge["finding"], &judge["after"]),
        (&json!("withheld"), &Value::Null)
    );
    assert_has(
        change(&diff, "judge")["detail"].as_str().unwrap(),
        "by umpire in the other",
    );
}
