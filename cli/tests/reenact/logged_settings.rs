//! A replay is sent the settings that were logged, and nothing else of the log's.

use serde_json::{Value, json};

use crate::harness::{Mock, Project, SWAP, faithful, sale, sales};

fn joined(parts: &[&Value]) -> Value {
    let fields = parts
        .iter()
        .flat_map(|part| part.as_object().unwrap().clone());
    Value::Object(fields.collect())
}

fn settings() -> Value {
    json!({"chat_template_kwargs": {"enable_thinking": false}, "provider": {"order": ["a"]},
        "min_p": 0.05, "guided_regex": "12", "stop_token_ids": [7]})
}

/// Each holds the word `private`.
fn columns() -> Value {
    json!({"request_id": "private", "user": "private", "user_email": "private", "userName": "private",
        "cost_usd": "private", "total_ms": "private", "metadata": {"plan": "private"},
        "api_key": "private", "mcp_servers": [{"url": "private"}]})
}

fn imported(records: &[Value]) -> (Vec<Value>, Value) {
    let project = Project::empty();
    project.write_lines("log.jsonl", records);
    let output = project.reenact("import log.jsonl -o events.jsonl --json");
    let report = output.exits(0).json();
    let events = project.read_lines("events.jsonl");
    (
        events.iter().map(|event| event["params"].clone()).collect(),
        report,
    )
}

#[test]
fn a_raw_request_in_an_events_file_is_replayed_with_its_settings_and_none_of_its_columns() {
    let extra = json!({"extra_body": {"top_k": 20, "novel_knob": 3, "user_id": "private"}, "shoe_size": "private"});
    let raw = |event| joined(&[event, &settings(), &columns(), &extra]);
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &Vec::from_iter(sales(2).iter().map(raw)), SWAP);
    project.run().exits(0);
    let wanted = joined(&[&settings(), &json!({"top_k": 20, "novel_knob": 3})]);
    assert_eq!(mock.count(), 8);
    for call in mock.calls() {
        assert_eq!(joined(&[&call.json(), &wanted]), call.json());
        assert!(!call.body.contains("private"), "{}", call.body);
    }
}

#[test]
fn import_keeps_any_setting_of_a_request_and_only_known_ones_among_columns() {
    let novel = json!({"novel_knob": 3});
    let asked = json!({"model": "old", "messages": [{"role": "user", "content": "Q"}]});
    let reply = json!({"choices": [{"message": {"role": "assistant", "content": "A"}, "finish_reason": "stop"}]});
    let request = joined(&[&asked, &settings(), &novel, &columns()]);
    let mixed = joined(&[&settings(), &columns(), &json!({"shoe_size": 44})]);
    let kept = |record: Value| imported(&[record]).0.remove(0);
    let all = joined(&[&settings(), &novel]);
    assert_eq!(
        kept(json!({"request": request, "response": reply, "shoe_size": 44})),
        all
    );
    assert_eq!(
        kept(json!({"request": {"body": request}, "response": reply})),
        all
    );
    for record in [
        joined(&[&asked, &json!({"response": reply}), &mixed]),
        joined(&[&sale(1), &json!({"params": null}), &mixed]),
        joined(&[&json!({"question": "Q", "answer": "A"}), &mixed]),
    ] {
        assert_eq!(kept(record), settings());
    }
    for provider in [json!("openai"), json!({"name": "openai"})] {
        let record = json!({"question": "Q", "answer": "A", "provider": provider});
        assert_eq!(kept(record), Value::Null);
    }
}

#[test]
fn the_defaults_that_langfuse_invents_are_dropped_and_counted() {
    let defaults =
        json!({"temperature": 1, "top_p": "1", "frequency_penalty": 0.0, "presence_penalty": 0});
    let with = |changes: Value| joined(&[&defaults, &changes]);
    let cases = [
        (with(json!({"max_tokens": "Infinity"})), Value::Null),
        (
            with(json!({"temperature": 0.2, "max_tokens": 50})),
            json!({"temperature": 0.2, "max_tokens": 50}),
        ),
        (
            json!({"temperature": 1, "max_tokens": -1}),
            json!({"temperature": 1}),
        ),
        (
            json!({"temperature": 1, "top_p": 1}),
            json!({"temperature": 1, "top_p": 1}),
        ),
    ];
    let generation = |(at, (logged, _)): (usize, &(Value, Value))| {
        json!({"id": at, "traceId": at, "type": "GENERATION", "startTime": "2026-07-01T09:00:00Z",
            "model": "old", "modelParameters": logged, "input": format!("Q{at}"), "output": "A"})
    };
    let (kept, report) = imported(&Vec::from_iter(cases.iter().enumerate().map(generation)));
    assert_eq!(kept, cases.map(|(_, wanted)| wanted));
    assert_eq!(report["repaired"][0]["count"], 3);
}
