use proptest::prelude::*;
use reenact_events::Event;
use reenact_wire::Role;
use serde_json::{Value, json};

use crate::{event, line, quick, refusal, say};

fn calls(ids_and_names: &[(&str, &str)]) -> Value {
    let call = |(id, name): &(&str, &str)| json!({"id": id, "function": {"name": name, "arguments": "{}"}});
    json!({"role": "assistant", "tool_calls": ids_and_names.iter().map(call).collect::<Value>()})
}

fn result(id: &str, text: &str) -> Value {
    json!({"role": "tool", "tool_call_id": id, "content": text})
}

fn turn(steps: &[Value]) -> Value {
    let messages = [&[say("user", "Q")], steps, &[say("assistant", "A")]].concat();
    json!({"messages": messages})
}

fn pairs(event: &Event) -> Vec<String> {
    let pairs = event.exchanges();
    pairs
        .map(|(call, result)| format!("{}={}", call.name, result.text))
        .collect()
}

#[test]
fn the_question_is_the_last_one_answered() {
    let event = event(json!({"tools": [{"name": "a"}], "messages": [
        say("system", "S"), say("user", "Q1"), say("assistant", "A1"), say("user", "Q2"),
        calls(&[("1", "a"), ("2", "b"), ("3", "b")]), result("1", "x"), result("2", "y"), result("3", ""),
        say("assistant", "A2"), say("user", "Q3"), calls(&[("4", "c")]), result("4", "z"),
    ]}));
    assert_eq!(
        (
            event.history().len(),
            event.prompt().len(),
            event.steps().len()
        ),
        (3, 4, 2)
    );
    assert_eq!((&*event.question().text(), &*event.answer()), ("Q2", "A2"));
    assert_eq!(pairs(&event), ["a=x", "b=y", "b="]);
    assert_eq!(event.undeclared_tools(), ["b"]);
}

#[test]
fn anthropic_blocks_are_read_without_thinking() {
    let thinking = json!({"type": "thinking", "thinking": "SECRET", "signature": "s"});
    let event = event(json!({"messages": [
        say("user", "Q"),
        {"role": "assistant", "content": [thinking]},
        {"role": "assistant", "content": [thinking, {"type": "tool_use", "id": "t", "name": "a", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "x"}]},
        {"role": "assistant", "content": [thinking, {"type": "text", "text": "A"}]},
    ]}));
    assert_eq!((&*event.question().text(), event.steps().len()), ("Q", 2));
    assert_eq!(pairs(&event), ["a=x"]);
    assert!(!event.to_line().contains("SECRET"));
}

#[test]
fn context_put_after_the_question_stays_in_the_prompt() {
    let event = event(turn(&[say("system", "Retrieved")]));
    let roles: Vec<Role> = event.prompt().iter().map(|message| message.role).collect();
    assert_eq!(roles, [Role::User, Role::System]);
    assert_eq!((&*event.question().text(), event.steps().len()), ("Q", 0));
}

#[test]
fn an_answer_in_several_messages_is_one() {
    let event = event(turn(&[say("assistant", "First.")]));
    assert_eq!((&*event.answer(), event.steps().len()), ("First.\n\nA", 0));
}

#[test]
fn calls_are_paired_by_id_or_by_an_unambiguous_position() {
    let (x, y) = (|id| result(id, "x"), |id| result(id, "y"));
    let legacy = json!({"role": "assistant", "function_call": {"name": "b", "arguments": "{}"}});
    let legacy_result = json!({"role": "function", "name": "b", "content": "y"});
    for steps in [
        vec![calls(&[("1", "a"), ("2", "b")]), y("2"), x("1")],
        vec![calls(&[("1", "a"), ("1", "b")]), x("1"), y("1")],
        vec![calls(&[("call_1", "a"), ("", "b")]), y(""), x("call_1")],
        vec![calls(&[("1", "a")]), x("1"), calls(&[("1", "b")]), y("1")],
        vec![calls(&[("1", "a")]), calls(&[("2", "b")]), x("1"), y("2")],
        vec![calls(&[("1", "a")]), x(""), legacy, legacy_result],
    ] {
        assert_eq!(pairs(&event(turn(&steps))), ["a=x", "b=y"], "{steps:?}");
    }
}

#[test]
fn a_turn_that_cannot_be_paired_is_refused() {
    let (one, two) = (calls(&[("1", "a")]), calls(&[("1", "a"), ("2", "b")]));
    let x = |id| result(id, "x");
    for (steps, start) in [
        (
            vec![two.clone(), x(""), x("")],
            "tool call 1 is one of several",
        ),
        (
            vec![one.clone(), x("1"), two, x("1")],
            "tool call 3 has no result",
        ),
        (
            vec![one.clone(), say("user", "Q2")],
            "tool call 1 has no result",
        ),
        (vec![one.clone(), x("9")], "tool result 1 answers no call"),
        (vec![one, x("1"), x("1")], "tool result 2 answers no call"),
        (vec![x("1")], "tool result 1 answers no call"),
        (vec![say("user", " ")], "the question is empty"),
    ] {
        let message = refusal(turn(&steps));
        assert!(message.starts_with(start), "{message}");
    }
}

#[test]
fn a_conversation_needs_an_answered_question() {
    for messages in [
        json!([]),
        json!([say("user", "Q")]),
        json!([say("assistant", "")]),
        json!([say("assistant", "Hello"), say("user", "Q")]),
    ] {
        assert!(
            refusal(json!({"messages": messages})).starts_with("no user message has an answer")
        );
    }
}

#[test]
fn a_turn_may_end_in_calls() {
    let (q, a) = (|text| say("user", text), |text| say("assistant", text));
    let (one, two) = (calls(&[("1", "a")]), calls(&[("2", "b"), ("3", "c")]));
    let x = |id| result(id, "x");
    let written = "[tool call] b({})\n[tool call] c({})";
    for (messages, steps, ending, lead) in [
        (json!([q("Q0"), a("A0"), q("Q"), two]), 0, 1, ""),
        (json!([q("Q"), a("Wait."), two]), 0, 1, "Wait.\n"),
        (json!([q("Q"), one, x("1"), two]), 2, 1, ""),
        (json!([a("Hello"), q("Q"), two, x("3"), x("2")]), 0, 2, ""),
        (json!([q("Q"), two, x("2")]), 0, 1, ""),
    ] {
        let event = event(json!({"messages": messages}));
        assert_eq!((&*event.question().text(), &*event.statement()), ("Q", ""));
        assert_eq!((event.steps().len(), event.ending().len()), (steps, ending));
        assert_eq!(*event.answer(), format!("{lead}{written}"));
        assert!(event.undeclared_tools().ends_with(&["b", "c"]));
        assert_eq!(Event::parse(event.to_line().as_bytes()).unwrap(), event);
    }
}

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn results_in_any_order_find_their_calls(order in Just(vec!["a", "b", "c", "d"]).prop_shuffle()) {
        let mut steps = vec![calls(&[("a", "a"), ("b", "b"), ("c", "c"), ("d", "d")])];
        steps.extend(order.iter().map(|id| result(id, id)));
        let event = Event::parse(line(turn(&steps)).as_bytes()).unwrap();
        prop_assert_eq!(pairs(&event), ["a=a", "b=b", "c=c", "d=d"]);
        prop_assert_eq!(Event::parse(event.to_line().as_bytes()).unwrap(), event);
    }
}
