//! `redact`, `trim` and `max_calls`, as the provider sees them and as the tables report them.

use reenact_wire::{Block, ToolCall};
use serde_json::{Value, json};

use crate::harness::{APIS, Call, Mock, Project, Response, assert_has, faithful, sale, sales};

const RANKED: &str = r#"[{"price": "$1050", "kg": 2.50}, {"stock": 41}]"#;

fn ranked() -> Value {
    let mut event = sale(1);
    event["messages"][3]["content"] = RANKED.into();
    event
}

fn variant(mode: &str, changes: &str) -> String {
    format!("replay.tools = '{mode}'\n[[variants]]\nname = 'v'\n{changes}")
}

#[test]
fn cuts_reach_the_model_and_not_the_judge_and_are_ablations() {
    for (changes, left) in [
        (
            "trim = { chunks = 1 }",
            r#"[{"price": "$1050", "kg": 2.50}]"#,
        ),
        (
            "trim = { tokens = 9 }",
            r#"[{"price": "$1050", "kg": 2.50}]"#,
        ),
        (
            "redact = { field = 'stock' }",
            r#"[{"price": "$1050", "kg": 2.50}, {}]"#,
        ),
        (
            r"redact = { pattern = ['\$\d+'], in = ['tools'] }",
            r#"[{"price": "", "kg": 2.50}, {"stock": 41}]"#,
        ),
    ] {
        for mode in ["tape", "frozen"] {
            let mock = Mock::new(faithful);
            let settings = format!(
                "judges = [{{ model = 'neutral' }}]\n{}",
                variant(mode, changes)
            );
            let project = Project::new(&mock, &[ranked()], &settings);
            let summary = project
                .reenact("run test.toml --json --keep-going")
                .summary();
            let answering = mock.calls_where(|call| !call.results().is_empty());
            let mut sent: Vec<_> = answering.iter().flat_map(|call| call.results()).collect();
            sent.sort_by_key(|text| text.len());
            assert_eq!(sent, [left, RANKED]);
            let judged = mock.calls_where(Call::is_judge);
            assert!(!judged.is_empty());
            for call in judged {
                assert_has(
                    call.instrument_input().unwrap()["evidence"]
                        .as_str()
                        .unwrap(),
                    RANKED,
                );
            }
            let arm = summary.arm("v");
            assert_eq!(arm["ablation"], true);
            assert_eq!(
                arm["stages"],
                json!({"unavailable": 1, "not_fetched": 0, "not_used": 0})
            );
            assert!(summary.checks("warn").contains(&"evidence v".into()));
            assert_has(summary.message("evidence v"), "1 of 2 facts unavailable");
            assert!(!summary.to_string().contains("sends what the control sends"));
        }
    }
}

#[test]
fn the_plan_labels_ablations_and_counts_what_they_leave_out() {
    let mock = Mock::new(faithful);
    let settings = variant("tape", "redact = { field = 'stock' }\nmax_calls = 1");
    Project::new(&mock, &[ranked(), sale(2)], &settings)
        .reenact("plan test.toml")
        .exits(0)
        .prints("v (ablation)")
        .prints("redact, max_calls")
        .prints("nothing to redact");
}

#[test]
fn every_listed_field_and_pattern_must_be_in_some_event() {
    let mock = Mock::new(faithful);
    let plan = |redact: &str| {
        let settings = variant("tape", &format!("redact = {{ {redact} }}"));
        Project::new(&mock, &[ranked(), sale(2)], &settings).reenact("plan test.toml")
    };
    plan("field = ['kg', 'price'], pattern = 'listed'").exits(0);
    for (redact, part) in [
        ("field = ['kg', 'prcie']", "field `prcie`"),
        (
            "field = 'kg', pattern = ['listed', 'lisetd']",
            "pattern `lisetd`",
        ),
        (
            "field = 'kg', pattern = 'sales', in = 'tools'",
            "pattern `sales`",
        ),
    ] {
        plan(redact).exits(2).says(&format!("{part} in none of"));
    }
}

#[test]
fn parallel_calls_past_the_cap_are_refused_and_an_answer_is_demanded() {
    for api in APIS {
        let mock = Mock::new(|call| match call.results().is_empty() {
            true => Response::tool_call("weather", "{}").with(|reply| {
                reply.message.content.push(Block::ToolCall(ToolCall {
                    id: "call_2".into(),
                    name: "price".into(),
                    arguments: r#"{"sku":"B-1"}"#.into(),
                    extra: None,
                }));
            }),
            false => faithful(call),
        });
        let settings = format!(
            "providers.mock.api = '{}'\n{}",
            api.name(),
            variant("tape", "max_calls = 1")
        );
        let summary = Project::new(&mock, &sales(1), &settings)
            .run()
            .exits(0)
            .summary();
        let demanded = mock.calls_where(|call| call.request.forbid_tool_calls);
        assert_eq!(demanded.len(), 1);
        assert_has(demanded[0].results()[1], "limit on tool calls");
        assert_eq!(summary.arm("v")["stages"]["not_fetched"], 2);
        assert_has(summary.message("manipulation v"), "with 1 call past it.");
    }
}

#[test]
fn a_cap_is_checked_and_takes_no_evidence_away() {
    for mode in ["tape", "frozen"] {
        for (cap, not_fetched, status, says) in [
            (0, 2, "pass", "reached in 1 of 1 trials"),
            (1, 0, "warn", "held nothing back"),
            (2, 0, "warn", "never reached"),
        ] {
            let mock = Mock::new(faithful);
            let project = Project::new(
                &mock,
                &sales(1),
                &variant(mode, &format!("max_calls = {cap}")),
            );
            let summary = project.run().exits(0).summary();
            let stages = json!({"unavailable": 0, "not_fetched": not_fetched, "not_used": 0});
            assert_eq!(summary.arm("v")["stages"], stages);
            assert!(summary.checks("pass").contains(&"evidence v".into()));
            assert!(summary.checks(status).contains(&"manipulation v".into()));
            assert_has(summary.message("manipulation v"), says);
        }
    }
}

#[test]
fn settings_that_could_not_work_are_refused() {
    let mock = Mock::new(faithful);
    for (changes, says) in [
        ("trim = { chunks = 1, to_tokens = 9 }", "exactly one of"),
        ("trim = { chunks = 0 }", "at least 1"),
        ("trim = { chunks = 5 }", "already within the limit"),
        (
            "redact = { in = 'tools' }",
            "needs a `field` or a `pattern`",
        ),
        ("redact = { field = [] }", "`field` cannot be empty"),
        ("redact = { field = 3 }", "a text in quotes"),
        ("redact = { pattern = '(' }", "not a regular expression"),
        ("redact = { field = 'a', in = ['tool'] }", "`tools`"),
        (
            "pad = { to_tokens = 900, corpus = 'a', position = 'midle' }",
            "`middle`",
        ),
    ] {
        Project::new(&mock, &sales(1), &variant("tape", changes))
            .run()
            .exits(2)
            .says(says);
    }
    assert_eq!(mock.count(), 0);
}
