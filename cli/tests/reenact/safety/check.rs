//! `reenact plan --check`

use super::*;
use crate::harness::{assert_has, sales};

const ROLES: &str = "judges = [{ model = 'neutral' }]\nfacts.model = 'neutral'";

fn able(call: &Call) -> Response {
    match call.tools().last() {
        Some(tool) => Response::tool_call(tool, "{}"),
        None => faithful(call),
    }
}

fn project(mock: &Mock, more: &str) -> Project {
    Project::new(mock, &sales(40), &format!("{SWAP}\n{ROLES}\n{more}"))
}

#[test]
fn it_makes_one_call_for_each_model_and_role_with_no_logged_message() {
    let mock = Mock::new(able);
    let project = project(&mock, "");
    let output = project
        .reenact("plan test.toml --check --json")
        .exits(0)
        .says("About 4 calls should cost");
    let check = &output.json()["check"];
    let roles: Vec<_> = check["calls"]
        .as_array()
        .unwrap()
        .iter()
        .map(|call| &call["role"])
        .collect();
    assert_eq!(roles, ["control", "swap", "judge", "extractor"]);
    assert!((check["spent_usd"].as_f64().unwrap() - mock.spent_usd()).abs() < 1e-9);
    assert_eq!(mock.count(), 4);
    assert!(
        mock.calls()
            .iter()
            .all(|call| !call.body.contains("B-") && !call.body.contains("sales team"))
    );
    assert_eq!(project.list("."), ["events.jsonl", "test.toml"]);
}

#[test]
fn it_names_every_model_that_fails_and_the_fix() {
    let mock = Mock::new(|call| match call.model() {
        "old" => Response::error(401, "authentication_error", "No such key."),
        "new" => Response::text(r#"{"name":"report_ready","arguments":{}}"#),
        _ if call.is_judge() => Response::text("The first is better."),
        _ => Response::error(404, "model_not_found", "No such model."),
    });
    let output = project(&mock, "")
        .reenact("plan test.toml --check")
        .exits(4);
    for words in [
        "4 of 4 calls failed",
        "key rejected",
        "did not parse a tool call",
        "the reply was not JSON",
        "No such model.",
    ] {
        assert_has(&output.stdout, words);
    }
}

#[test]
fn it_keeps_to_the_budget() {
    let mock = Mock::new(able);
    project(&mock, "budget_usd = 0")
        .reenact("plan test.toml --check")
        .exits(4)
        .prints("the budget of $0 is reached");
    assert_eq!(mock.count(), 0);
}
