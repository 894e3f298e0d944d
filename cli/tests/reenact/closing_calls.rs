//! Where the replay of a turn that ends in tool calls stops.

use reenact_wire::Role;
use serde_json::{Value, json};

use crate::harness::{Mock, Project, Response, SWAP, sales};

const WRITES: &str = "actions.tools = ['calendar']";

/// Each logged round is the tools that it calls, with no arguments, or `results` for the round before.
fn events(rounds: &[&str]) -> Vec<Value> {
    let mut events = sales(2);
    for event in &mut events {
        let messages = event["messages"].as_array_mut().unwrap();
        messages.truncate(2);
        for (at, round) in rounds.iter().enumerate() {
            if *round == "results" {
                let result = |id| json!({"role": "tool", "tool_call_id": id, "content": "fine"});
                messages.extend(rounds[at - 1].split(' ').map(result));
            } else {
                let call = |id| json!({"id": id, "function": {"name": id, "arguments": "{}"}});
                let calls: Value = round.split(' ').map(call).collect();
                messages.push(json!({"role": "assistant", "tool_calls": calls}));
            }
        }
    }
    events
}

/// The row of a model that calls these tools, one in each reply, and then says that it is done.
fn replay(logged: &[&str], made: &'static [&'static str], settings: &str) -> Value {
    let mock = Mock::new(move |call| {
        let messages = call.request.messages.iter();
        match made.get(
            messages
                .filter(|message| message.role == Role::Assistant)
                .count(),
        ) {
            Some(tool) => Response::tool_call(tool, r#"{"sku":null}"#),
            None => Response::text("Done."),
        }
    });
    let project = Project::new(&mock, &events(logged), &format!("{SWAP}\n{settings}"));
    project.reenact("run test.toml --keep-going");
    let rows = project.read_lines(project.last_run().join("trials.jsonl"));
    rows.into_iter().find(|row| row["arm"] == "swap").unwrap()
}

/// The right, missing and extra calls, the number of replies, and those that are the answer.
fn figures(row: &Value) -> Value {
    let (calls, replies) = (&row["actions"], row["calls"].as_array().unwrap().len());
    let counts = [&calls["right"], &calls["missing"], &calls["extra"]];
    json!([counts, replies, row["answer_steps"]])
}

#[test]
fn a_tool_that_is_not_scored_does_not_cut_a_replay_short() {
    let (logged, made) = (
        ["price", "results", "calendar"],
        &["price", "weather", "calendar"],
    );
    let row = replay(&logged, made, WRITES);
    assert_eq!(figures(&row), json!([[1, 0, 0], 3, [2]]));
    assert_eq!(row["tape"]["miss"], 1);
    let frozen = replay(&logged, made, &format!("{WRITES}\nreplay.tools = 'frozen'"));
    assert_eq!(figures(&frozen), json!([[1, 0, 0], 2, [1]]));
    let row = replay(
        &["calendar", "results", "price"],
        &["price", "calendar"],
        WRITES,
    );
    assert_eq!(figures(&row), json!([[1, 0, 0], 3, [0]]));
}

#[test]
fn after_the_last_results_only_a_repeat_or_a_named_tool_is_extra() {
    let logged = ["calendar", "results"];
    let named = "actions.tools = ['calendar', 'weather']";
    for (made, settings, expected) in [
        (&["calendar"][..], "", json!([[1, 0, 0], 2, [0]])),
        (&["calendar"; 3], "", json!([[1, 0, 1], 2, [0, 1]])),
        (&["calendar", "weather"], "", json!([[1, 0, 0], 2, [0]])),
        (
            &["calendar", "weather"],
            named,
            json!([[1, 0, 1], 2, [0, 1]]),
        ),
    ] {
        let row = replay(&logged, made, settings);
        assert_eq!(figures(&row), expected, "{made:?}");
        assert_eq!(row["outcome"], "called");
    }
}

#[test]
fn parallel_closing_calls_may_be_made_one_at_a_time() {
    for (made, expected) in [
        (&["weather", "calendar"][..], json!([[2, 0, 0], 2, [0, 1]])),
        (&["calendar"], json!([[1, 1, 0], 2, [0]])),
        (&["calendar"; 3], json!([[1, 1, 1], 2, [0, 1]])),
    ] {
        let row = replay(&["calendar weather"], made, "");
        assert_eq!(figures(&row), expected, "{made:?}");
        assert_eq!(row["tape"]["miss"], 0);
    }
}

#[test]
fn an_ignored_argument_must_exist() {
    let mock = Mock::new(|_| Response::text("Done."));
    let project = Project::new(
        &mock,
        &events(&["calendar"]),
        "actions.ignore = ['calender.sku']",
    );
    project.run().exits(2).says("did you mean `calendar.sku`?");
    project.configure(&mock, "actions.ignore = ['calendar.sku', 'sku']");
    project.reenact("plan test.toml").exits(0);
    assert_eq!(mock.count(), 0);
}
