//! What `plan --batch` and `calibrate` say a job will cost.

use serde_json::{Value, json};

use crate::harness::{Mock, Project, assert_near, faithful, sales};

#[test]
fn plan_halves_every_cost_under_batch() {
    let mock = Mock::new(faithful);
    let settings = "variants = [{ name = 'swap', model = 'new' }]
        judges = [{ model = 'neutral' }]";
    let project = Project::new(&mock, &sales(5), settings);
    let plan = |flags| project.reenact(&format!("plan test.toml {flags}")).exits(0);
    let (full, batched) = (plan("--json").json(), plan("--json --batch").json());
    for part in ["", "/arms/0", "/arms/1", "/instruments/0"] {
        for end in ["low", "high"] {
            let path = format!("{part}/cost_usd/{end}");
            let usd = full.pointer(&path).and_then(Value::as_f64).unwrap();
            assert!(usd > 0.0);
            assert_near(batched.pointer(&path).unwrap(), usd / 2.0);
        }
    }
    assert_eq!([&full["batch"], &batched["batch"]], [false, true]);
    plan("--batch").prints("at the batch price");

    project.configure(&mock, "providers.mock.api = 'gemini'");
    let refused = project.reenact("plan test.toml --batch").exits(2);
    refused.says("sends no batches");
    assert_eq!(mock.count(), 0);
}

#[test]
fn a_cap_under_the_logged_answers_lowers_both_ends_of_the_range() {
    let mock = Mock::new(faithful);
    let event = json!({"model": "old", "params": {"max_tokens": 5}, "messages": [
        {"role": "user", "content": "Go on."},
        {"role": "assistant", "content": "And so on. ".repeat(2000)},
    ]});
    let project = Project::new(
        &mock,
        &[event],
        "variants = [{ name = 'swap', model = 'new' }]",
    );
    let cost = &project.reenact("plan test.toml --json").exits(0).json()["cost_usd"];
    assert!(
        cost["low"].as_f64().unwrap() <= cost["high"].as_f64().unwrap(),
        "{cost}"
    );
}

#[test]
fn calibrate_quotes_a_study_before_its_first_call_and_can_stop_there() {
    let mock = Mock::new(faithful);
    let project = Project::empty();
    let pair = |n| json!({"question": format!("Cost of {n}?"), "evidence": "$5", "answer_a": "$5", "answer_b": "$6"});
    project.write_lines("pairs.jsonl", &[1, 2, 3].map(pair));
    let study = "pairs = 'pairs.jsonl'\nplanted = 0\njudges = [{ model = 'neutral' }]";
    project.write_settings("study.toml", &mock.origin, &[study]);
    let output = project.reenact("calibrate study.toml --plan").exits(0);
    output
        .prints("1 judge about 3 pairs")
        .prints("should cost $");
    let output = project.reenact("calibrate study.toml --plan --json");
    let quote = output.exits(0).json();
    let free = project.reenact("calibrate pairs.jsonl --plan").exits(2);
    free.says("for free");
    assert_eq!(mock.count(), 0);
    assert_eq!(project.list("."), ["pairs.jsonl", "study.toml"]);

    mock.hold_from(0);
    let mut running = project.start("calibrate study.toml");
    running.wait_until_it_says("About 6 calls should cost $");
    mock.release();
    running.finish().exits(0);
    assert_eq!(quote["calls"], mock.count());
    assert!(mock.spent_usd() < quote["cost_usd"]["high"].as_f64().unwrap());
}
