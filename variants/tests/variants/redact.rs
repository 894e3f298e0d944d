use std::sync::Arc;

use proptest::prelude::*;
use reenact_variants::{Changes, Redact, ReplayContext, Unchanged, apply};
use reenact_wire::Message;
use regex::Regex;
use serde_json::{Value, json};

use crate::{FROZEN, TAPE, event, found, quick, results, say, shown, step, strings};

fn redact(fields: &[&str], patterns: &[&str], in_tools: bool, in_prompt: bool) -> Changes {
    let patterns = patterns
        .iter()
        .map(|pattern| pattern.parse().unwrap())
        .collect();
    let redact = Redact {
        fields: strings(fields),
        patterns,
        in_tools,
        in_prompt,
    };
    Changes {
        redact: Some(Arc::new(redact)),
        ..Changes::default()
    }
}

pub fn fields(fields: &[&str]) -> Changes {
    redact(fields, &[], true, true)
}

#[test]
fn a_field_goes_and_every_other_byte_stays() {
    for (result, left) in [
        (
            r#"{"z": 1.50, "sku": "B-7", "a": 1e3}"#,
            r#"{"z": 1.50, "a": 1e3}"#,
        ),
        (
            r#"[{"sku":{"a":["}"]},"sku":2,"b":{"sku":null}}]"#,
            r#"[{"b":{}}]"#,
        ),
        (
            "{\n  \"sku\": 7,\n  \"a\": \"\\u00e9\",\n  \"sku\": 8\n}",
            "{\n  \"a\": \"\\u00e9\"\n}",
        ),
        (r#"{"n\u00famero":1,"skus":"sku"}"#, r#"{"skus":"sku"}"#),
        (
            "It's {\"sku\":1,\"a\":2}\n{\"a\":3,\"sku\":\"B-",
            "It's {\"a\":2}\n{\"a\":3",
        ),
        ("{'sku': 'B-7', 'ok': True}", "{'ok': True}"),
        (
            r#"{"body":"{\"sku\":1,\"a\":2.0}"}"#,
            r#"{"body":"{\"a\":2.0}"}"#,
        ),
        (r#"["name: Drum\nsku: B-7"]"#, r#"["name: Drum"]"#),
        (
            "name: Drum\r\n- **SKU:** B-7\r\nold sku: 3\r\n",
            "name: Drum\r\nold sku: 3\r\n",
        ),
        ("sku:\n  - B-7\n  - B-8\nname: Drum", "name: Drum"),
        ("<doc>sku: B-7\nname: Drum</doc>", "<doc>name: Drum</doc>"),
    ] {
        assert_eq!(shown(result, &fields(&["sku", "número"])).unwrap(), left);
    }
}

#[test]
fn a_field_on_a_shared_line_takes_no_other_with_it() {
    for (result, left) in [
        (
            "sku: A-1, price: $1,101, stock: many",
            "price: $1,101, stock: many",
        ),
        (
            "price: $101, SKU: A-1, stock: many\r\n",
            "price: $101, stock: many\r\n",
        ),
        ("price: $101, **SKU:** A-1", "price: $101"),
        (
            "sku: A-1, A-2, 10:30, see http://a, unit price: $1",
            "unit price: $1",
        ),
        ("a: 1, sku: A; a: 2, sku: B", "a: 1; a: 2"),
        ("sku: A; a: 1; sku: B", "a: 1"),
        ("| a: 1 | sku: A | b: 2 |", "| a: 1 | b: 2 |"),
        ("a: 1\tsku: A\tb: 2", "a: 1\tb: 2"),
        ("1. sku: A, a: 1\n2. sku: B\n3. c", "1. a: 1\n3. c"),
        ("Drum - sku: A - price: $1", "Drum - price: $1"),
        ("Hit 1: sku: A. Price: $1", "Hit 1: Price: $1"),
        ("Drum (kg: 2, sku: A) costs $1", "Drum (kg: 2) costs $1"),
        ("sku: {eu: 1, us: 2}, a: 1", "a: 1"),
        ("sku: \"A; B\", a: 1", "a: 1"),
        ("old sku: 1, old-sku: 2, sku: 3", "old sku: 1, old-sku: 2"),
        (
            r#"{"t": "a: 1, sku: A", "p": 3}"#,
            r#"{"t": "a: 1", "p": 3}"#,
        ),
        (
            r"{'t': 'a: 1, sku: A\nb: 2', 'p': 3}",
            r"{'t': 'a: 1\nb: 2', 'p': 3}",
        ),
        ("sku: A-1\n", "[removed]"),
    ] {
        assert_eq!(shown(result, &fields(&["sku"])).unwrap(), left);
    }
    let all = redact(&[], &[".+"], true, false);
    assert_eq!(shown("a\nb", &all).unwrap(), "[removed]");
}

#[test]
fn an_event_with_nothing_to_find_is_left_out() {
    let event = found(r#"{"SKU": 1, "note": "the sku"}"#);
    for changes in [fields(&["sku"]), redact(&[], &["x*", "Well"], true, true)] {
        assert_eq!(
            apply(&event, &changes, &TAPE).unwrap_err(),
            Unchanged::NothingToRedact
        );
    }
}

#[test]
fn patterns_leave_the_places_asked_for_and_never_the_question() {
    let event = event(
        &["search"],
        &[
            say("system", "Sell B-1."),
            say("user", "B-2"),
            step(&[("search", "{}", "was B-3")]),
            say("assistant", "Try B-4."),
            say("user", "<d>See B-5.</d> Is B-6 in?"),
            step(&[("search", "{}", "now B-7 B-8")]),
        ],
    );
    let pattern = Regex::new("<d>.*</d>").unwrap();
    let setting = ReplayContext {
        evidence_pattern: Some(&pattern),
        ..FROZEN
    };
    for (in_tools, in_prompt) in [(true, true), (true, false), (false, true)] {
        let changes = redact(&[], &[" ?B-[1-4]", " B-[5-8]"], in_tools, in_prompt);
        let scenario = apply(&event, &changes, &setting).unwrap();
        let texts = strings(scenario.messages.iter().flat_map(Message::texts)).join("|");
        let expected = match in_prompt {
            true => "Sell.|[removed]|Looking.|Try.|<d>See.</d> Is B-6 in?|Looking.",
            false => "Sell B-1.|B-2|Looking.|Try B-4.|<d>See B-5.</d> Is B-6 in?|Looking.",
        };
        assert_eq!(texts, expected);
        let expected = if in_tools {
            ["was", "now"]
        } else {
            ["was B-3", "now B-7 B-8"]
        };
        assert_eq!(results(&scenario.messages), expected);
        let evidence = scenario.evidence.join("|");
        assert_eq!(
            [evidence.contains("B-7"), evidence.contains("B-5")],
            [!in_tools, !in_prompt]
        );
    }
}

fn without_sku(json: &Value) -> Value {
    match json {
        Value::Array(items) => items.iter().map(without_sku).collect(),
        Value::Object(members) => (members.iter().filter(|(key, _)| *key != "sku"))
            .map(|(key, value)| (key.clone(), without_sku(value)))
            .collect(),
        other => other.clone(),
    }
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        any::<i8>().prop_map(Value::from),
        r#"[a"'\\{},:\[\]é\n]{0,6}"#.prop_map(Value::from)
    ];
    leaf.prop_recursive(4, 40, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((r#"sku|[a"',:{]{0,3}"#, inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, ..quick() })]

    #[test]
    fn json_loses_the_field_and_nothing_else(value in any_json()) {
        let whole = json!([value, {"sku": 1}]);
        let left = |text: String| shown(&text, &fields(&["sku"])).unwrap();
        prop_assert_eq!(left(whole.to_string()), without_sku(&whole).to_string());
        let pretty: Value = serde_json::from_str(&left(format!("{whole:#}"))).unwrap();
        prop_assert_eq!(pretty, without_sku(&whole));
    }

    #[test]
    fn broken_json_only_gets_shorter(text in r#"("sku":|'sku':|sku:|[;|(){}\[\],:"'\\é \n]){0,20}"#) {
        prop_assert!(shown(&text, &fields(&["sku"])).is_none_or(|left| left.len() < text.len() || left == "[removed]"));
    }
}
