//! Variants and the tape, through the crate's public API.
#![cfg(test)]

mod cap;
mod evidence;
mod pad;
mod position;
mod prompt;
mod public_data;
mod redact;
mod rewording;
mod tape;
mod tools;
mod trim;
mod user;
mod validator;

use proptest::test_runner::{Config, RngSeed};
use reenact_events::Event;
use reenact_variants::{Changes, Mode, ReplayContext, Scenario, apply};
use reenact_wire::{Message, ToolCall};
use serde_json::{Value, json};

const TAPE: ReplayContext = ReplayContext {
    seed: 7,
    mode: Mode::Tape,
    chars_per_token: 4.0,
    exact: &[],
    evidence_pattern: None,
    has_live_tools: false,
};
const FROZEN: ReplayContext = ReplayContext {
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

fn control(event: &Event, setting: &ReplayContext) -> Scenario {
    apply(event, &Changes::default(), setting).unwrap()
}

/// An event whose one tool, `search`, returned this.
fn found(result: &str) -> Event {
    event(
        &["search"],
        &[say("user", "Well?"), step(&[("search", "{}", result)])],
    )
}

fn call(name: &str, arguments: &str) -> ToolCall {
    ToolCall {
        id: "c".into(),
        name: name.into(),
        arguments: arguments.into(),
        extra: None,
    }
}

fn results(messages: &[Message]) -> Vec<String> {
    strings(
        messages
            .iter()
            .flat_map(Message::tool_results)
            .map(|result| &result.text),
    )
}

/// What becomes of a tool result, alike on the tape, frozen and live; `None` if it is left out.
fn shown(result: &str, changes: &Changes) -> Option<String> {
    let event = found(result);
    let mut scenario = apply(&event, changes, &TAPE).ok()?;
    let text = scenario.tape.answer(&call("search", "{}")).result.text;
    assert_eq!(scenario.tape.available().collect::<Vec<_>>(), [&text]);
    assert_eq!(scenario.cuts.unwrap().of_result(&result.into()), text);
    assert_eq!(
        results(&apply(&event, changes, &FROZEN).unwrap().messages),
        [&*text]
    );
    Some(text.to_string())
}

fn strings<T: ToString>(texts: impl IntoIterator<Item = T>) -> Vec<String> {
    texts.into_iter().map(|text| text.to_string()).collect()
}
