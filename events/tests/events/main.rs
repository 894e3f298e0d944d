//! Events, logs and samples, through the crate's public API.
#![cfg(test)]

mod fields;
mod filter;
mod import;
mod log;
mod ordinary;
mod public_data;
mod retrieval;
mod sample;
mod turn;

use proptest::test_runner::{Config, RngSeed};
use reenact_events::Event;
use serde_json::{Value, json};

fn quick() -> Config {
    Config {
        cases: 64,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}

fn say(role: &str, text: &str) -> Value {
    json!({"role": role, "content": text})
}

/// A line with these fields, and a question and an answer unless they include `messages`.
fn line(mut fields: Value) -> String {
    if fields.get("messages").is_none() {
        fields["messages"] = json!([say("user", "Q"), say("assistant", "A")]);
    }
    fields.to_string()
}

fn event(fields: Value) -> Event {
    Event::parse(line(fields).as_bytes()).unwrap()
}

fn refusal(fields: Value) -> String {
    let error = Event::parse(line(fields).as_bytes()).unwrap_err();
    error.to_string()
}
