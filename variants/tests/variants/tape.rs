use std::sync::Arc;

use reenact_variants::{
    Changes, Decoys, Prune, ReplayContext, Source, Tape, apply, built_in_decoys,
};
use reenact_wire::ToolCall;
use serde_json::json;

use crate::{TAPE, control, event, sales, say, step, strings};

pub fn ask(tape: &mut Tape, name: &str, arguments: &str) -> (Source, String) {
    let call = ToolCall {
        id: "new".into(),
        name: name.into(),
        arguments: arguments.into(),
        extra: None,
    };
    let answer = tape.answer(&call);
    assert_eq!(answer.result.call_id, "new");
    assert_eq!(answer.result.is_error, answer.source == Source::Miss);
    (answer.source, answer.result.text.to_string())
}

/// How a call is answered when the log holds one other call to its tool.
pub fn source(logged: &str, result: &str, asked: &str) -> Source {
    let mut event = event(
        &["find"],
        &[say("user", "Q"), step(&[("find", logged, result)])],
    );
    let schema = json!({"properties": {"page": {"default": 1}, "topic": {"enum": []}}});
    event.tools[0].parameters = Some(Arc::new(schema));
    ask(&mut control(&event, &TAPE).tape, "find", asked).0
}

#[test]
fn arguments_are_compared_by_meaning() {
    use Source::{Approximate, Exact, Miss};
    for (logged, asked, expected) in [
        (
            r#"{"a":100,"b":{"c":"é","d":0.5}}"#,
            r#"{ "b":{"d":5e-1,"c":"\u00e9"}, "a":1e2 }"#,
            Exact,
        ),
        ("{}", "", Exact),
        (r#"{"sku":"#, r#"{"sku":"#, Exact),
        (
            r#"{"sim":89441000300000000000001}"#,
            r#"{"sim": 89441000300000000000001}"#,
            Exact,
        ),
        (r#"{"sku":"B-7"}"#, r#"{"sku":" b-7"}"#, Approximate),
        (
            r#"{"order":17}"#,
            r#"{"order":"17","note":null,"tags":[]}"#,
            Approximate,
        ),
        (
            r#"{"order":17}"#,
            r#"{"order":17,"page":1,"maxResults":5}"#,
            Approximate,
        ),
        (r#"{"sum":"1+2"}"#, r#"{"sum":"1 + 2"}"#, Approximate),
        (
            r#"{"searchQuery":"B-7 price"}"#,
            r#"{"searchQuery":"cost of B-7"}"#,
            Approximate,
        ),
        (
            r#"{"queries":["B-7 price"]}"#,
            r#"{"queries":["B-7 cost","B-7 quote"]}"#,
            Approximate,
        ),
        (
            r#"{"sim":89441000300000000000001}"#,
            r#"{"sim":89441000300000000000002}"#,
            Miss,
        ),
        (
            r#"{"order":9007199254740992}"#,
            r#"{"order":9007199254740993}"#,
            Miss,
        ),
        (r#"{"sku":"B-7"}"#, r#"{"sku":"B-70"}"#, Miss),
        (r#"{"sku":"B-7"}"#, r#"{"sku":"#, Miss),
        (r#"{"sku":"B-7"}"#, "{}", Miss),
        (r#"{"order":17}"#, r#"{"order":17,"page":2}"#, Miss),
        (r#"{"order":17}"#, r#"{"order":17,"refund":true}"#, Miss),
        (r#"{"amount":5}"#, r#"{"amount":-5}"#, Miss),
        (r#"{"sum":"1+2"}"#, r#"{"sum":"1-2"}"#, Miss),
        (
            r#"{"from":"JFK","to":"SEA"}"#,
            r#"{"from":"SEA","to":"JFK"}"#,
            Miss,
        ),
        (
            r#"{"customer":"acme"}"#,
            r#"{"customer":"acme europe"}"#,
            Miss,
        ),
        (
            r#"{"topic":"returns"}"#,
            r#"{"topic":"returns abroad"}"#,
            Miss,
        ),
        (r#"{"ids":["a","b"]}"#, r#"{"ids":["a"]}"#, Miss),
        (
            r#"{"q":"price","by":{"user":"ann"}}"#,
            r#"{"q":"prices","by":{"user":"bo"}}"#,
            Miss,
        ),
    ] {
        assert_eq!(source(logged, "found", asked), expected, "{logged} {asked}");
    }
}

#[test]
fn repeated_calls_are_served_in_order_and_the_history_comes_last() {
    let event = event(
        &["get"],
        &[
            say("user", "Q1"),
            step(&[("get", r#"{"n":1}"#, "old"), ("get", r#"{"n":2}"#, "older")]),
            step(&[("get", r#"{"n":2}"#, "newer")]),
            say("user", "Q2"),
            step(&[("get", r#"{"n":1}"#, "first")]),
            step(&[("get", r#"{"n":1}"#, "second")]),
        ],
    );
    let mut tape = control(&event, &TAPE).tape;
    let served = [1, 2, 1, 1].map(|n| ask(&mut tape, "get", &json!({"n": n}).to_string()));
    let expected = ["first", "newer", "second", "second"].map(|text| (Source::Exact, text.into()));
    assert_eq!(served, expected);
    assert_eq!(ask(&mut tape, "get", r#"{"n":"2"}"#).0, Source::Miss);
    assert_eq!(strings(tape.available()), ["first", "second"]);
}

#[test]
fn the_closest_recorded_query_answers() {
    let searches = step(&[
        ("find", r#"{"q":"B-7 price"}"#, "$1,250"),
        ("find", r#"{"q":"B-7 stock level"}"#, "40"),
        ("find", r#"{"q":"B-9 stock"}"#, "12"),
    ]);
    let mut tape = control(&event(&["find"], &[say("user", "Q"), searches]), &TAPE).tape;
    let answer = ask(&mut tape, "find", r#"{"q":"is B-7 in stock"}"#);
    assert_eq!(answer, (Source::Approximate, "40".into()));
}

#[test]
fn a_tool_listed_as_exact_is_never_approximate() {
    let exact = strings(["price"]);
    let mut tape = control(
        &sales(),
        &ReplayContext {
            exact: &exact,
            ..TAPE
        },
    )
    .tape;
    assert_eq!(ask(&mut tape, "price", r#"{"sku":"b-7"}"#).0, Source::Miss);
    assert_eq!(ask(&mut tape, "price", r#"{"sku":"B-7"}"#).0, Source::Exact);
}

#[test]
fn decoys_and_tools_not_on_offer_give_no_facts() {
    let changes = Changes {
        prune: Some(Prune::Drop(strings(["stock", "account"]))),
        decoys: Some(Decoys {
            count: 24,
            pool: built_in_decoys(),
        }),
        ..Changes::default()
    };
    let mut tape = apply(&sales(), &changes, &TAPE).unwrap().tape;
    for (name, expected) in [
        ("stock", Source::Miss),
        ("account", Source::Miss),
        ("invented", Source::Miss),
        ("search_faq", Source::Decoy),
    ] {
        let (source, text) = ask(&mut tape, name, "{}");
        assert_eq!(source, expected);
        assert!(!text.contains(|c: char| c.is_numeric() || c.is_uppercase()));
    }
}

#[test]
fn thousands_of_calls_are_each_found_without_a_search_of_all() {
    const CALLS: usize = 20_000;
    let texts: Vec<_> = (0..CALLS)
        .map(|n| (format!(r#"{{"sku":"B-{n}"}}"#), n.to_string()))
        .collect();
    let calls: Vec<_> = texts
        .iter()
        .map(|(asked, told)| ("find", &**asked, &**told))
        .collect();
    let event = event(&["find"], &[say("user", "Q"), step(&calls)]);
    let mut tape = control(&event, &TAPE).tape;
    for (n, (asked, told)) in texts.iter().enumerate() {
        let (asked, source) = match n % 1000 {
            0 => (asked.to_lowercase(), Source::Approximate),
            _ => (asked.clone(), Source::Exact),
        };
        assert_eq!(ask(&mut tape, "find", &asked), (source, told.clone()));
    }
}
