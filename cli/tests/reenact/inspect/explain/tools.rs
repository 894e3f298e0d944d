//! An agent's loss, by tool and argument.

use serde_json::json;

use super::explained;
use crate::harness::{Call, Mock, Project, Response, SWAP, faithful, sales};

/// `new` books the wrong days on six events, and checks the weather in place of booking on two.
fn booker(call: &Call) -> Response {
    let number = (1..=12).find(|&n| call.is_about(n)).unwrap();
    match (call.results().len(), call.model(), number) {
        (0, ..) => faithful(call),
        (1, "new", 1..=6) => {
            Response::tool_call("calendar", r#"{"note":"mine","days":3,"room":"A"}"#)
        }
        (1, "new", 7..=8) => Response::tool_call("weather", "{}"),
        (1, ..) => Response::tool_call("calendar", r#"{"note":"mine","days":2.0,"room":"A"}"#),
        _ => Response::text("Done."),
    }
}

#[test]
fn wrong_calls_are_split_by_tool_and_argument_as_the_summary_counts_them() {
    let call = json!({"name": "calendar", "arguments": r#"{"days":2,"note":"logged","room":"A"}"#});
    let mut events = sales(12);
    for event in &mut events {
        event["messages"][4] =
            json!({"role": "assistant", "tool_calls": [{"id": "t2", "function": call}]});
    }
    for mode in ["tape", "frozen"] {
        let mock = Mock::new(booker);
        let settings = format!("{SWAP}\nreplay.tools = '{mode}'\nactions.ignore = ['note']");
        let project = Project::new(&mock, &events, &settings);
        let summary = project.reenact("run test.toml --out run --json").summary();
        let arm = explained(&project, "");
        let rise = |after: u64| json!({"before": 0, "after": after});
        let calendar = json!({
            "tool": "calendar", "logged": 12, "missing": rise(2), "extra": rise(0), "wrong_arguments": rise(6),
            "arguments": [{"argument": "days", "wrong": rise(6)}],
        });
        assert_eq!(arm["tools"][0], calendar, "{mode}");
        assert_eq!(arm["tools"][1]["tool"], "weather");
        assert_eq!(
            arm["tools"][1]["extra"]["after"],
            summary.arm("swap")["actions"]["extra"]
        );
        assert_eq!(arm["searched_on"]["instrument"], "actions");
        (project.reenact("explain run --top 8").exits(0))
            .prints("It passed 3 to calendar.days where the log has 2.")
            .prints("It did not call calendar(");
    }
}
