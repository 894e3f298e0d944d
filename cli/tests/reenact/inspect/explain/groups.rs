//! The groups that did worse than the rest.

use serde_json::{Value, json};

use super::{compare, explained, numbers, question};
use crate::harness::assert_near;

const TOPICS: [&str; 5] = ["refund", "delivery", "warranty", "invoice", "repair"];

/// Explains a comparison of 150 questions. `shape` changes an event in both logs.
fn searched(shape: impl Fn(usize, &mut Value), breaks: impl Fn(usize) -> bool) -> Value {
    let [baseline, candidate] = [false, true].map(|is_candidate| {
        Vec::from_iter((0..150).map(|n| {
            let text = format!("How long does my {} take?", TOPICS[n % 5]);
            let mut event = question(n, &text, !(is_candidate && breaks(n)));
            shape(n, &mut event);
            event
        }))
    });
    let (project, summary) = compare(&baseline, &candidate);
    let arm = explained(&project, "");
    assert_eq!(
        numbers(&arm["broke"]),
        Vec::from_iter((0..150).filter(|&n| breaks(n)))
    );
    assert_eq!(arm["broken_answers"], summary["arms"][1]["paired"]["broke"]);
    arm["groups"].clone()
}

fn prepend(event: &mut Value, messages: Value) {
    let own = event["messages"].as_array_mut().unwrap();
    own.splice(..0, messages.as_array().unwrap().iter().cloned());
}

#[test]
fn a_topic_is_named_with_all_its_events_and_its_effect() {
    let groups = searched(|_, _| {}, |n| n % 5 == 0 && n < 120);
    assert_eq!(groups.as_array().unwrap().len(), 1, "{groups}");
    let group = &groups[0];
    assert_eq!(
        group["description"],
        "events that ask \"How long does my refund take?\""
    );
    assert_eq!(
        numbers(&group["events"]),
        Vec::from_iter((0..150).step_by(5))
    );
    assert_near(&group["effect"], -0.8);
    assert_near(&group["rest"], 0.0);
    let [low, high, p] = ["low", "high", "p"].map(|key| group[key].as_f64().unwrap());
    assert!(
        low < -0.8 && -0.8 < high && high < -0.5 && p < 0.01,
        "{group}"
    );
}

#[test]
fn labels_turns_context_and_tools_are_searched() {
    let call =
        json!({"id": "t1", "type": "function", "function": {"name": "lookup", "arguments": "{}"}});
    type Shape<'a> = &'a dyn Fn(&mut Value);
    let shapes: [(&str, Shape); 4] = [
        ("label team is \"north\"", &|event| {
            event["labels"] = json!({"team": "north"})
        }),
        ("turn 2 or later", &|event| {
            prepend(
                event,
                json!([{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hi"}]),
            );
        }),
        ("a context of over", &|event| {
            prepend(
                event,
                json!([{"role": "system", "content": "Be kind. ".repeat(40)}]),
            )
        }),
        ("log calls lookup", &|event| {
            let steps = [
                json!({"role": "assistant", "tool_calls": [call]}),
                json!({"role": "tool", "tool_call_id": "t1", "content": "ok"}),
            ];
            event["messages"]
                .as_array_mut()
                .unwrap()
                .splice(1..1, steps);
        }),
    ];
    for (words, shape) in shapes {
        let groups = searched(
            |n, event| {
                if n < 50 {
                    shape(event)
                }
            },
            |n| n < 50,
        );
        assert!(
            groups[0]["description"].as_str().unwrap().contains(words),
            "{words}: {groups}"
        );
        assert_eq!(numbers(&groups[0]["events"]), Vec::from_iter(0..50));
    }
}

#[test]
fn even_harm_and_one_bad_conversation_are_no_group() {
    assert_eq!(searched(|_, _| {}, |n| n % 3 == 0), json!([]));
    let together = |n: usize, event: &mut Value| {
        if n.is_multiple_of(5) {
            event["conversation"] = "one".into();
        }
    };
    assert_eq!(searched(together, |n| n % 5 == 0), json!([]));
}
