//! The `actions` instrument, and turns that end in a tool call.

use reenact_wire::Role;
use serde_json::{Value, json};

use crate::harness::{
    Call, Mock, Project, Response, SWAP, assert_has, assert_near, faithful, sales,
};

fn counts([right, wrong_arguments, missing, extra]: [usize; 4]) -> Value {
    json!({"right": right, "wrong_arguments": wrong_arguments, "missing": missing, "extra": extra})
}

/// Sales that end, after the price is looked up, in a call to `calendar`.
fn bookings(count: usize) -> Vec<Value> {
    let call = json!({"name": "calendar", "arguments": r#"{"days":2,"note":"logged"}"#});
    let mut events = sales(count);
    for event in &mut events {
        event["messages"][4] =
            json!({"role": "assistant", "tool_calls": [{"id": "t2", "function": call}]});
    }
    events
}

/// `new` books the wrong number of days.
fn booker(call: &Call) -> Response {
    match (call.results().len(), call.model()) {
        _ if call.is_judge() => Response::verdict("tie"),
        (0, _) => faithful(call),
        (_, "old") => Response::tool_call("calendar", r#"{"note": "mine", "days": 2.0}"#),
        _ => Response::tool_call("calendar", r#"{"note": "mine", "days": 3}"#),
    }
}

#[test]
fn a_log_of_actions_is_measured_in_both_modes() {
    for (mode, calls, mean, right) in [("tape", 48, 0.5, 12), ("frozen", 24, 0.0, 0)] {
        let mock = Mock::new(booker);
        let settings = format!("{SWAP}\nreplay.tools = '{mode}'\nactions.ignore = ['note']");
        let project = Project::new(&mock, &bookings(12), &settings);
        let summary = project.run().exits(0).summary();
        assert_eq!(mock.count(), calls);
        assert_has(summary.message("fidelity"), "1.00 on the logged actions");
        assert_near(&summary.metric("swap", "actions")["mean"], mean);
        assert_eq!(summary.metric("swap", "actions")["finding"], "worse");
        assert_eq!(summary.metric("swap", "recall")["not_applicable"], 12);
        let swap = summary.arm("swap");
        assert_eq!(swap["actions"], counts([right, 12, 0, 0]));
        assert_eq!(
            (&swap["outcomes"]["finished"], &swap["tape"]["miss"]),
            (&json!(12), &json!(0))
        );
        project
            .reenact("run test.toml --full")
            .exits(0)
            .prints("Wrong arguments");
    }
}

#[test]
fn it_is_on_by_default_and_a_judge_reads_the_calls() {
    let mock = Mock::new(booker);
    let mut events = bookings(6);
    events[0]["corrected"] = json!(true);
    let project = Project::new(&mock, &events, "judges = [{ model = 'neutral' }]");
    let summary = project
        .reenact("run test.toml --json --keep-going")
        .summary();
    assert_eq!(summary.arm("control")["actions"], counts([5, 5, 0, 0]));
    assert_has(summary.message("fidelity"), "[actions] ignore");
    let shown = |call: &Call| {
        call.instrument_input().is_some_and(|pair| {
            pair["answer_a"] == r#"[tool call] calendar({"days":2,"note":"mine"})"#
                && pair["answer_b"] == r#"[tool call] calendar({"days":2,"note":"logged"})"#
        })
    };
    assert_eq!(mock.calls_where(shown).len(), 6);
}

#[test]
fn a_write_that_the_log_never_made_is_found() {
    let mock = Mock::new(|call| match (call.model(), call.results().len()) {
        ("new", 1) => Response::tool_call("calendar", "{}"),
        _ => faithful(call),
    });
    let settings = format!("{SWAP}\nactions.tools = ['calendar']");
    let project = Project::new(&mock, &sales(12), &settings);
    let summary = project.run().exits(0).summary();
    let metric = summary.metric("swap", "actions");
    assert_eq!(
        (&metric["effect"], &metric["finding"]),
        (&json!(-1.0), &json!("worse"))
    );
    assert_eq!(summary.arm("swap")["actions"], counts([0, 0, 0, 12]));
    project.configure(&mock, "actions.tools = ['calender']");
    project
        .run()
        .exits(2)
        .says("no sampled event has a tool `calender`");
}

/// The tau-bench airline conversations (Sierra Research, MIT).
mod public_data {
    use std::{collections::HashMap, fs};

    use reenact_events::Event;
    use reenact_wire::{Message, ToolCall};

    use super::*;

    const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/data/tau-bench");

    /// A turn is known by what its user has said, and by the calls before it.
    fn key(prompt: &[Message]) -> String {
        let calls = prompt.iter().flat_map(Message::tool_calls);
        let texts = prompt.iter().skip(1).map(Message::text);
        texts
            .chain(calls.map(|call| call.arguments.clone()))
            .map(|argument| argument.trim().to_owned())
            .collect()
    }

    /// `gpt-4o` repeats the logged calls, `new` changes the last one's arguments, and `neutral`
    /// makes it twice at once.
    fn repeat(logged: &HashMap<String, Vec<ToolCall>>, call: &Call) -> Response {
        let messages = &call.request.messages;
        let asked = messages
            .iter()
            .rposition(|message| message.role == Role::User)
            .unwrap()
            + 1;
        let calls = &logged[&key(&messages[..asked])];
        let made = messages[asked..]
            .iter()
            .flat_map(Message::tool_calls)
            .count();
        match (calls.get(made), call.model()) {
            (None, _) => Response::text("Done."),
            (Some(next), "new") if made + 1 == calls.len() => {
                Response::tool_call(&next.name, r#"{"id":"other"}"#)
            }
            (Some(next), "neutral") if made + 1 == calls.len() => {
                Response::tool_call(&next.name, &next.arguments).with(|reply| {
                    let again = ToolCall {
                        id: "again".into(),
                        ..next.clone()
                    };
                    reply
                        .message
                        .content
                        .push(reenact_wire::Block::ToolCall(again));
                })
            }
            (Some(next), _) => Response::tool_call(&next.name, &next.arguments),
        }
    }

    #[test]
    #[ignore = "needs the public data in ../shared"]
    fn tau_bench_turns_tell_repeated_calls_from_changed_and_added_ones() {
        let project = Project::empty();
        let import = format!(
            "import {DATA}/gpt-4o-airline.trials-0-1.json --tools {DATA}/airline-tools.json \
             --each-turn --model gpt-4o -o all.jsonl"
        );
        project.reenact(&import).exits(0);
        let (mut logged, mut events, mut ending) = (HashMap::new(), Vec::new(), 0);
        for line in fs::read_to_string(project.path("all.jsonl"))
            .unwrap()
            .lines()
        {
            let event = Event::parse(line.as_bytes()).unwrap();
            let calls = event.steps().iter().flat_map(Message::tool_calls);
            let calls: Vec<_> = calls.chain(event.last_calls()).cloned().collect();
            if !calls.is_empty() && !logged.contains_key(&key(event.prompt())) {
                logged.insert(key(event.prompt()), calls);
                events.push(serde_json::from_str(line).unwrap());
                ending += usize::from(event.ends_in_call());
            }
        }
        let (turns, calls) = (events.len(), logged.values().map(Vec::len).sum::<usize>());
        assert_eq!((turns, ending, calls), (281, 24, 572));
        let mock = Mock::new(move |call| repeat(&logged, call));
        let settings = "models.gpt-4o.provider = 'mock'
            actions = {}
            replay.max_steps = 40
            checks.fidelity_fail = 0.0 # the scripted answers state no facts
            variants = [{ name = 'changed', model = 'new' }, { name = 'added', model = 'neutral' }]";
        let summary = Project::new(&mock, &events, settings)
            .run()
            .exits(0)
            .summary();
        for (arm, mean) in [("changed", 0.242), ("added", 0.736)] {
            let found = summary.metric(arm, "actions")["mean"].as_f64().unwrap();
            assert!((found - mean).abs() < 0.001, "{arm}: {found}");
        }
        assert_eq!(summary.metric("control", "actions")["mean"], 1.0);
        for (arm, expected) in [
            ("control", [calls, 0, 0, 0]),
            ("changed", [calls - turns, turns, 0, 0]),
            ("added", [calls, 0, 0, turns]),
        ] {
            assert_eq!(summary.arm(arm)["actions"], counts(expected), "{arm}");
        }
        for arm in ["changed", "added"] {
            assert_eq!(summary.metric(arm, "actions")["finding"], "worse");
        }
    }
}
