//! From a canary's log to its cause, by `observe`.

use serde_json::{Value, json};

use super::outputs::recorded;
use super::traffic::Traffic;
use crate::harness::assert_has;

fn edit_events(traffic: &Traffic, edit: impl FnOnce(&mut Vec<Value>)) {
    let mut events = traffic.project.read_lines("canary/events.jsonl");
    edit(&mut events);
    traffic.project.write_lines("canary/events.jsonl", &events);
}

fn observe(traffic: &Traffic, arguments: &str) -> Value {
    traffic.report("--events flagged.jsonl").exits(5);
    let command = format!("observe flagged.jsonl --json {arguments}");
    traffic.project.reenact(&command).exits(0).json()
}

#[test]
fn only_what_chance_chose_is_compared() {
    let traffic = recorded("");
    let before = observe(&traffic, "");
    edit_events(&traffic, |events| {
        let labels = [
            json!({}),
            json!({"arm": "candidate", "substituted": "true"}),
        ];
        for n in 0..300 {
            let mut event = events[0].clone();
            event["id"] = json!(format!("other {n}"));
            event["model"] = json!("old");
            event["latency_ms"] = json!(90_000);
            event["labels"] = labels[n % 2].clone();
            events.push(event);
        }
    });
    let after = observe(&traffic, "");
    for key in ["headline", "groups", "comparison"] {
        assert_eq!(after[key], before[key], "{key}");
    }
    assert_has(
        &after["notes"].to_string(),
        "Left out: 300 events from outside",
    );
}

#[test]
fn a_dated_name_is_the_same_model_in_a_split_or_not() {
    for is_split in [true, false] {
        let traffic = recorded("");
        let before = observe(&traffic, "--baseline old");
        edit_events(&traffic, |events| {
            for (n, event) in events.iter_mut().enumerate() {
                if n % 3 > 0 {
                    let dated = format!("{}-2024-08-06", event["model"].as_str().unwrap());
                    event["model"] = json!(dated);
                }
                if !is_split {
                    event["labels"] = json!({});
                }
            }
        });
        let after = observe(&traffic, "--baseline old --propose why.toml");
        assert_eq!(after["comparison"], before["comparison"]);
        let filter = r#"model = ["new", "new-2024-08-06"]"#;
        assert_has(&traffic.project.read("why.toml"), filter);
    }
}

#[test]
fn the_folders_own_log_leads_to_the_export() {
    let traffic = recorded("");
    edit_events(&traffic, |events| {
        events
            .iter_mut()
            .for_each(|event| event["corrected"] = Value::Null);
    });
    let project = &traffic.project;
    let seen = project
        .reenact("observe canary/events.jsonl --json")
        .exits(0)
        .json();
    assert_has(&seen["notes"].to_string(), "--events FILE");
    (project.reenact("run canary.toml").exits(2)).says("canary report canary.toml --events");
}
