//! The providers' rules for a request, checked on its bytes with none of the writer's code.

use std::collections::HashSet;

use reenact_variants::Scenario;
use reenact_wire::{Api, Dialect, Hints, Request, check_request, write_request};
use serde_json::{Value, json};

type Verdict = Result<(), &'static str>;

pub fn assert_valid(scenario: &Scenario) {
    assert_eq!(anthropic(&body(scenario, Api::Anthropic)), Ok(()));
    assert_eq!(chat(&body(scenario, Api::OpenAiChat)), Ok(()));
}

fn body(scenario: &Scenario, api: Api) -> Value {
    let request = Request {
        model: "m".into(),
        messages: scenario.messages.clone(),
        tools: scenario.tools.clone(),
        params: scenario.params.clone(),
        ..Request::default()
    };
    check_request(&request, api).unwrap();
    serde_json::from_slice(&write_request(
        &request,
        &Dialect::new(api),
        Hints::default(),
    ))
    .unwrap()
}

fn require(holds: bool, fault: &'static str) -> Verdict {
    holds.then_some(()).ok_or(fault)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn unique_names<'a>(mut names: impl Iterator<Item = &'a Value>, longest: usize) -> bool {
    let mut seen = HashSet::new();
    names.all(|name| {
        let name = name.as_str().unwrap_or_default();
        let plain = name
            .bytes()
            .all(|b| b.is_ascii_alphanumeric() || b"_-".contains(&b));
        plain && (1..=longest).contains(&name.len()) && seen.insert(name)
    })
}

fn has_no_empty_text(content: &Value) -> bool {
    match content {
        Value::String(text) => !text.trim().is_empty(),
        Value::Array(blocks) => {
            let mut texts = blocks.iter().filter(|block| block["type"] == "text");
            !blocks.is_empty() && texts.all(|block| has_no_empty_text(&block["text"]))
        }
        _ => false,
    }
}

fn blocks<'a>(message: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    list(&message["content"])
        .iter()
        .filter(move |block| block["type"] == kind)
}

fn anthropic(body: &Value) -> Verdict {
    let (messages, tools) = (list(&body["messages"]), list(&body["tools"]));
    require(body["max_tokens"].is_u64(), "max_tokens")?;
    require(
        body.get("system").is_none_or(has_no_empty_text),
        "empty text",
    )?;
    require(
        unique_names(tools.iter().map(|tool| &tool["name"]), 128),
        "tool names",
    )?;
    require(
        tools
            .iter()
            .all(|tool| tool["input_schema"]["type"] == "object"),
        "schema",
    )?;
    let calls = || {
        messages
            .iter()
            .flat_map(|message| blocks(message, "tool_use"))
    };
    require(
        unique_names(calls().map(|call| &call["id"]), 128),
        "call ids",
    )?;
    require(calls().all(|call| call["input"].is_object()), "input")?;
    let mut open = HashSet::new();
    for message in messages {
        require(
            message["role"] == "user" || message["role"] == "assistant",
            "role",
        )?;
        require(has_no_empty_text(&message["content"]), "empty text")?;
        let first = list(&message["content"]).iter().take(open.len());
        let answered: HashSet<&Value> = first.map(|block| &block["tool_use_id"]).collect();
        let results = blocks(message, "tool_result").count();
        require(answered == open && results == open.len(), "pairing")?;
        open = blocks(message, "tool_use")
            .map(|call| &call["id"])
            .collect();
    }
    require(
        messages.last().is_some_and(|last| last["role"] == "user"),
        "ending",
    )
}

fn chat(body: &Value) -> Verdict {
    let (messages, tools) = (list(&body["messages"]), list(&body["tools"]));
    require(
        body.get("tools").is_none() || (1..=128).contains(&tools.len()),
        "tool count",
    )?;
    require(
        unique_names(tools.iter().map(|tool| &tool["function"]["name"]), 64),
        "tool names",
    )?;
    let calls = || {
        messages
            .iter()
            .flat_map(|message| list(&message["tool_calls"]))
    };
    require(
        unique_names(calls().map(|call| &call["id"]), 40),
        "call ids",
    )?;
    require(
        calls().all(|call| call["function"]["arguments"].is_string()),
        "arguments",
    )?;
    let mut open = HashSet::new();
    for message in messages {
        if message["role"] == "tool" {
            require(open.remove(&message["tool_call_id"]), "pairing")?;
            require(message["content"].is_string(), "result")?;
            continue;
        }
        require(open.is_empty(), "pairing")?;
        open.extend(list(&message["tool_calls"]).iter().map(|call| &call["id"]));
        let only_calls = !open.is_empty() && message["content"].is_null();
        require(
            only_calls || has_no_empty_text(&message["content"]),
            "empty text",
        )?;
    }
    require(open.is_empty(), "pairing")?;
    let last = messages.last().map(|last| &last["role"]);
    require(
        last.is_some_and(|role| role == "user" || role == "tool"),
        "ending",
    )
}

#[test]
fn the_validator_finds_planted_faults() {
    let scenario = crate::control(&crate::sales(), &crate::FROZEN);
    assert_valid(&scenario);
    let broken = |api, pointer: &str, value: Value| {
        let mut body = body(&scenario, api);
        *body.pointer_mut(pointer).unwrap() = value;
        body
    };
    for (pointer, value, fault) in [
        ("/messages/0/content", json!(" "), "empty text"),
        ("/messages/1/content/1/id", json!("a.b"), "call ids"),
        ("/messages/2/content/0/tool_use_id", json!("x"), "pairing"),
        ("/messages/8/role", json!("assistant"), "ending"),
    ] {
        assert_eq!(
            anthropic(&broken(Api::Anthropic, pointer, value)),
            Err(fault)
        );
    }
    for (pointer, value, fault) in [
        ("/messages/1/content", json!(""), "empty text"),
        ("/messages/6/tool_calls/0/id", json!("t0"), "call ids"),
        ("/messages/3/tool_call_id", json!("x"), "pairing"),
    ] {
        assert_eq!(chat(&broken(Api::OpenAiChat, pointer, value)), Err(fault));
    }
}
