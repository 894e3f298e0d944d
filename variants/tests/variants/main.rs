//! Variants and the tape, through the crate's public API.
#![cfg(test)]

mod evidence;
mod pad;
mod prompt;
mod public_data;
mod rewording;
mod tape;
mod tools;
mod validator;

use proptest::test_runner::{Config, RngSeed};
use reenact_events::Event;
use reenact_variants::{Changes, Mode, Scenario, Setting, apply};
use serde_json::{Value, json};

const TAPE: Setting = Setting {
    seed: 7,
    mode: Mode::Tape,
    chars_per_token: 4.0,
    exact: &[],
    evidence_pattern: None,
};
const FROZEN: Setting = Setting {
    mode: Mode::Frozen,
    ..TAPE
};

fn quick() -> Config {
    Config {
        cases: 64,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}

fn say(role: &str, text: &str) -> Vec<Value> {
    vec![json!({"role": role, "content": text})]
}

/// Parallel calls, each a name, arguments and a result. Every step reuses the same ids.
fn step(exchanges: &[(&str, &str, &str)]) -> Vec<Value> {
    let (mut calls, mut results) = (Vec::new(), Vec::new());
    for (id, (name, arguments, result)) in exchanges.iter().enumerate() {
        let id = format!("t{id}");
        calls.push(json!({"id": id, "function": {"name": name, "arguments": arguments}}));
        results.push(json!({"role": "tool", "tool_call_id": id, "content": result}));
    }
    [
        vec![json!({"role": "assistant", "content": "Looking.", "tool_calls": calls})],
        results,
    ]
    .concat()
}

/// An event that offers these tools, and is answered after these messages.
fn event(tools: &[&str], messages: &[Vec<Value>]) -> Event {
    let tools: Value = tools.iter().map(|name| json!({"name": name})).collect();
    let messages = [messages.concat(), say("assistant", "The answer.")].concat();
    let line = json!({"id": "e1", "tools": tools, "messages": messages});
    Event::parse(line.to_string().as_bytes()).unwrap()
}

/// `account` was called in an earlier turn, and `price` and `stock` in this one.
fn sales() -> Event {
    event(
        &["notes", "price", "account", "stock", "weather"],
        &[
            say("system", "Be brief."),
            say("user", "Hello"),
            step(&[("account", "{}", "Tier 2")]),
            say("assistant", "Welcome"),
            say("user", "<doc>Drums hold 200 l</doc> What does B-7 cost?"),
            step(&[
                ("price", r#"{"sku":"B-7"}"#, "$1,250"),
                ("stock", "{}", "40"),
            ]),
            step(&[("stock", "{}", "39")]),
        ],
    )
}

fn control(event: &Event, setting: &Setting) -> Scenario {
    apply(event, &Changes::default(), setting).unwrap()
}

fn strings<T: ToString>(texts: impl IntoIterator<Item = T>) -> Vec<String> {
    texts.into_iter().map(|text| text.to_string()).collect()
}
