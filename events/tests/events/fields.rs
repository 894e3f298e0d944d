use proptest::prelude::*;
use reenact_events::{Event, LoggedUsage, canonical_json};
use serde_json::{Value, json};

use crate::{event, line, quick, refusal, say};

#[test]
fn the_documented_example_reads_and_writes_back() {
    let page = include_str!("../../../docs/events.md");
    let example = page.split("```json").nth(2).unwrap().split("```").next();
    let event = Event::parse(example.unwrap().as_bytes()).unwrap();
    assert_eq!((&*event.id, event.model.as_deref()), ("e1", Some("old")));
    assert_eq!(event.conversation.as_deref(), Some("c1"));
    assert_eq!(event.time.as_deref(), Some("2026-07-01T09:00:00Z"));
    assert_eq!(
        (event.corrected, event.latency_ms),
        (Some(false), Some(25400.0))
    );
    assert_eq!((&*event.labels["lang"], &event.expected), ("en", &None));
    assert_eq!(json!(event.params), json!({"max_tokens": 1024}));
    assert_eq!(event.usage.unwrap().input_tokens, Some(19892));
    assert_eq!(event.tools[0].name, "price");
    assert_eq!(&*event.answer(), "B-7 is $1,250 a drum.");
    assert_eq!(Event::parse(event.to_line().as_bytes()).unwrap(), event);
}

#[test]
fn values_are_read_as_people_export_them() {
    let event = event(json!({
        "id": 17.0, "conversation": 4, "time": 1782896400, "expected": 42, "latency_ms": "12.5",
        "model": "", "tools": null, "params": null, "format": 1, "anything": {"else": []},
        "labels": {"tier": 2, "vip": true, "gap": null, "user": {"plan": "free"}, "tags": ["a"]},
    }));
    assert_eq!(
        (&*event.id, event.conversation.as_deref()),
        ("17", Some("4"))
    );
    assert_eq!(event.time.as_deref(), Some("1782896400"));
    assert_eq!(
        (
            event.expected.as_ref().map(|expected| expected.first()),
            event.model
        ),
        (Some("42"), None)
    );
    assert_eq!(event.latency_ms, Some(12.5));
    let labels = json!({"tags": "[\"a\"]", "tier": "2", "user.plan": "free", "vip": "true"});
    assert_eq!(json!(event.labels), labels);
}

#[test]
fn a_flag_has_many_spellings() {
    for (flag, spellings) in [
        (
            Some(true),
            json!([true, "TRUE", "yes", 1, 1.0, "1", "t", " Y "]),
        ),
        (Some(false), json!([false, "false", "No", 0, "0", "f"])),
        (None, json!([null, ""])),
    ] {
        for spelling in spellings.as_array().unwrap() {
            assert_eq!(
                event(json!({"corrected": spelling})).corrected,
                flag,
                "{spelling}"
            );
        }
    }
}

#[test]
fn cached_input_is_counted_once() {
    for usage in [
        json!({"input_tokens": 105, "output_tokens": "7"}),
        json!({"input_tokens": 5, "cache_read_input_tokens": 100, "output_tokens": 7.0}),
        json!({"prompt_tokens": 105, "cache_read_input_tokens": 100, "completion_tokens": 7}),
    ] {
        let expected = LoggedUsage {
            input_tokens: Some(105),
            output_tokens: Some(7),
        };
        assert_eq!(event(json!({"usage": usage})).usage, Some(expected));
    }
    assert_eq!(event(json!({"usage": {"input_tokens": null}})).usage, None);
}

#[test]
fn a_raw_request_gives_its_settings_system_prompt_and_functions() {
    let event = event(json!({
        "system": [{"type": "text", "text": "Be brief."}], "tools": [], "functions": [{"name": "price"}],
        "temperature": 0.2, "max_tokens": 10, "top_p": null, "stream": true, "reasoning": "Hmm.",
        "params": {"max_completion_tokens": 99},
    }));
    assert_eq!(
        json!(event.params),
        json!({"temperature": 0.2, "max_completion_tokens": 99})
    );
    assert_eq!(&*event.history()[0].text(), "Be brief.");
    assert_eq!(event.tools[0].name, "price");
}

#[test]
fn a_system_prompt_logged_twice_is_sent_once() {
    let messages = [say("system", "S"), say("user", "Q"), say("assistant", "A")];
    assert_eq!(
        event(json!({"system": "S", "messages": messages}))
            .history()
            .len(),
        1
    );
}

#[test]
fn a_made_id_depends_on_content_alone() {
    let respelt = br#" { "n": 1.0, "id": null, "messages": [ {"content": "Q", "role": "user"},
        {"content": "\u0041", "role": "assistant"} ] }"#;
    let id = event(json!({"n": 1})).id;
    assert_eq!(Event::parse(respelt).unwrap().id, id);
    assert_ne!(event(json!({"n": 2})).id, id);
    assert_eq!(id, "0cfff2e0e75ae74e");
}

#[test]
fn a_bad_field_is_named_and_never_quoted() {
    for (fields, start) in [
        (
            json!({"corrected": "SECRET"}),
            "`corrected` cannot be read; give it as true",
        ),
        (json!({"model": ["SECRET"]}), "`model` cannot be read"),
        (json!({"labels": "SECRET"}), "`labels` cannot be read"),
        (json!({"latency_ms": -1}), "`latency_ms` cannot be read"),
        (
            json!({"id": 1e30}),
            "`id` cannot be read; give it as text in quotes",
        ),
        (
            json!({"usage": {"prompt_tokens": "SECRET"}}),
            "`prompt_tokens` cannot be read",
        ),
        (json!({"system": {"SECRET": 1}}), "`system` cannot be read"),
        (
            json!({"format": 2, "messages": 0}),
            "the event has format 2",
        ),
        (json!({"messages": null}), "the event has no `messages`"),
        (
            json!({"messages": [say("SECRET", "SECRET")]}),
            "messages[0].role",
        ),
    ] {
        let message = refusal(fields);
        assert!(
            message.starts_with(start) && !message.contains("SECRET"),
            "{message}"
        );
    }
}

#[test]
fn broken_json_gets_its_own_fix() {
    let deep = format!(r#"{{"a":{}"#, "[".repeat(100_000));
    for (line, fix) in [
        (&br#"{"id":"SECRET"#[..], "cut short"),
        (br#"{"latency_ms":NaN}"#, "write null"),
        (br#"{"id":1}{"id":2}"#, "nothing after it"),
        (b"{'id':'SECRET'}", "with a JSON library"),
        (b"{\"id\":\"caf\xE9\"}", "byte 11 of the line is not UTF-8"),
        (deep.as_bytes(), "under 128 deep"),
    ] {
        let message = Event::parse(line).unwrap_err().to_string();
        assert!(
            message.contains(fix) && !message.contains("SECRET"),
            "{message}"
        );
    }
}

#[test]
fn canonical_json_ignores_spelling_and_knows_its_limit() {
    let canonical = |text| canonical_json(&serde_json::from_str::<Value>(text).unwrap());
    let expected = r#"{"a":[100,0.5],"b":9007199254740993}"#;
    assert_eq!(
        canonical(r#"{"b": 9007199254740993, "a": [1e2, 0.50]}"#).unwrap(),
        expected
    );
    assert_eq!(canonical("[89441000300000000000001]"), None);
}

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn a_damaged_line_is_refused_or_reads_back(at in 0..200usize, byte: u8) {
        let mut bytes = line(json!({"id": "é", "labels": {"a": 1}, "temperature": 1})).into_bytes();
        let at = at % bytes.len();
        bytes[at] = byte;
        match Event::parse(&bytes) {
            Ok(event) => prop_assert_eq!(Event::parse(event.to_line().as_bytes()).unwrap(), event),
            Err(error) => prop_assert!(error.to_string().contains("; "), "no fix in: {}", error),
        }
    }
}
