//! Runs `shop.py`, an application on the official SDKs.

use std::{env, process::Command};

use reenact_wire::Api;
use serde_json::Value;

use super::app::Log;
use crate::harness::Project;

/// What it printed for each product: its `answer`, and the `ids` of the replies.
#[track_caller]
pub fn shop(api: Api, origin: &str, model: &str, products: &[&str]) -> Vec<Value> {
    let python = env::var("REENACT_TEST_PYTHON")
        .expect("REENACT_TEST_PYTHON must name a Python that has `anthropic` and `openai`");
    let name = match api {
        Api::Anthropic => "messages",
        Api::OpenAiChat => "chat",
        Api::OpenAiResponses => "responses",
        other => panic!("the canary does not record {other}"),
    };
    let mut command = Command::new(python);
    command.env_clear();
    command.args(["-c", include_str!("shop.py"), name, origin, model]);
    let output = command.args(products).output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let printed = String::from_utf8(output.stdout).unwrap();
    (printed
        .lines()
        .map(|line| serde_json::from_str(line).unwrap()))
    .collect()
}

/// Each of the shop's turns is one row and one event, and its flag was kept.
#[track_caller]
pub fn assert_recorded(project: &Project, log: &Log, turns: &[Value]) {
    assert_eq!(log.counts(), (turns.len(), turns.len()));
    for turn in turns {
        let ids = turn["ids"].as_array().unwrap();
        assert!(ids.iter().all(|id| *id == ids[0]), "{turn}");
        let id = ids[0].as_str().unwrap();
        let event = log.event(id);
        assert_eq!(log.turn(id)["calls"], ids.len());
        assert!(event.usage.is_some() && event.latency_ms.is_some());
        match turn["answer"].as_str().unwrap() {
            "" => assert!(event.ends_in_call()),
            answer => assert_eq!(&*event.answer(), answer),
        }
    }
    let flags = project.read_lines("canary/flags.jsonl");
    assert_eq!(flags[0]["id"], turns[0]["ids"][0]);
}
