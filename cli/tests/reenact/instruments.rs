//! Judges, extractors and files of facts.

use std::sync::atomic::{AtomicBool, Ordering};

use reenact_wire::Stop;
use serde_json::json;

use crate::harness::{APIS, Call, Mock, Project, Response, SWAP, assert_has, faithful, sales};

const JUDGED_SWAP: &str =
    "variants = [{ name = 'swap', model = 'new' }]\njudges = [{ model = 'neutral' }]";
const SHRUG: &str = "I would rather not say.";

/// Model `new` gives no facts, and the rest are faithful.
fn new_shrugs(call: &Call) -> Response {
    match call.model() {
        "new" => Response::text(SHRUG),
        _ => faithful(call),
    }
}

#[test]
fn the_judge_sees_both_orders_and_no_names() {
    let mock = Mock::new(new_shrugs);
    let summary = Project::new(&mock, &sales(1), JUDGED_SWAP)
        .run()
        .exits(0)
        .summary();
    let judged = mock.calls_where(|call| call.is_judge() && call.body.contains(SHRUG));
    let mut pairs: Vec<_> = judged
        .iter()
        .map(|call| call.instrument_input().unwrap())
        .collect();
    pairs.sort_by_key(|pair| pair["answer_a"] != SHRUG);
    let control = "listed at $1050 a drum; 41 in stock";
    let evidence = pairs[0]["evidence"].as_str().unwrap();
    assert_has(evidence, control);
    let pair = |a, b| json!({"question": "What is the cost of B-1?", "evidence": evidence, "answer_a": a, "answer_b": b});
    assert_eq!(pairs, [pair(SHRUG, control), pair(control, SHRUG)]);
    let judge = summary.metric("swap", "judge");
    assert_eq!(
        ["first", "second", "effect"].map(|key| &judge[key]),
        [0.0, 0.0, -0.5]
    );
}

#[test]
fn a_verdict_can_be_asked_for_as_a_tool_call() {
    for api in APIS {
        let mock = Mock::new(|call| match call.tools()[..] {
            ["verdict"] => {
                let prefers_a = call.instrument_input().unwrap()["answer_a"]
                    .to_string()
                    .contains("$1050");
                let verdict = if prefers_a { "A_better" } else { "B_better" };
                Response::tool_call(
                    "verdict",
                    &json!({"explanation": "", "verdict": verdict}).to_string(),
                )
            }
            _ => new_shrugs(call),
        });
        let settings = format!(
            "{JUDGED_SWAP}\nmodels.neutral.structured = 'tool'\nproviders.mock.api = '{}'",
            api.name()
        );
        let summary = Project::new(&mock, &sales(1), &settings)
            .run()
            .exits(0)
            .summary();
        assert_eq!(summary.metric("swap", "judge")["mean"], 0.25, "{api:?}");
    }
}

#[test]
fn a_verdict_that_cannot_be_had_in_one_order_is_unscored_with_its_reason() {
    let faults: [(fn() -> Response, _, _); 3] = [
        (|| Response::text("GRID: C"), "the reply was not JSON", 2),
        (
            || Response::text(r#"{"explanation":"A is"#).with(|reply| reply.stop = Stop::CutOff),
            "the reply was cut off; raise `max_tokens`",
            2,
        ),
        (
            || Response::error(500, "server_error", "Oops"),
            "server error",
            8,
        ),
    ];
    for (fault, reason, tries) in faults {
        let is_hit = |call: &Call| {
            call.is_about(1)
                && call
                    .instrument_input()
                    .is_some_and(|pair| pair["answer_a"] == SHRUG)
        };
        let mock = Mock::new(move |call| {
            if is_hit(call) {
                fault()
            } else {
                new_shrugs(call)
            }
        });
        let summary = Project::new(&mock, &sales(6), JUDGED_SWAP)
            .run()
            .exits(0)
            .summary();
        let judge = summary.metric("swap", "judge");
        assert_eq!(judge["unscored_reasons"], json!({reason: 1}));
        assert_eq!((&judge["n"], &judge["mean"]), (&json!(5), &json!(0.0)));
        assert_eq!(mock.calls_where(is_hit).len(), tries);
    }
}

#[test]
fn an_arms_model_that_is_allowed_to_judge_draws_a_warning() {
    let settings = format!("{SWAP}\njudges = [{{ model = 'new', allow_arm_model = true }}]");
    let summary = Project::new(&Mock::new(faithful), &sales(5), &settings)
        .run()
        .exits(0)
        .summary();
    assert_eq!(summary.checks("warn"), ["judge judge"]);
    assert_has(summary.message("judge judge"), "new");
}

#[test]
fn an_extractor_is_asked_once_an_event_and_picks_the_facts() {
    let mock = Mock::new(faithful);
    let project = Project::new(
        &mock,
        &sales(5),
        &format!("{SWAP}\nrepeats = 2\nfacts.model = 'neutral'"),
    );
    let summary = project.run().exits(0).summary();
    assert_eq!(
        summary.arm("swap")["facts"],
        json!({"money": {"found": 10, "total": 10}})
    );
    project.reenact("run test.toml --fresh").exits(0);
    let asked = mock.calls_where(|call| call.model() == "neutral");
    assert_eq!(asked.len(), 5);
    let first = json!({"answer": "It is $1050 a drum, and we have 41 in stock."});
    assert!(
        asked
            .iter()
            .any(|call| call.instrument_input().unwrap() == first)
    );
}

#[test]
fn an_unreadable_extraction_is_asked_for_again() {
    let is_first = AtomicBool::new(true);
    let mock = Mock::new(move |call| {
        if call.model() == "neutral" && is_first.swap(false, Ordering::SeqCst) {
            return Response::text(r#"{"facts":["#);
        }
        faithful(call)
    });
    let project = Project::new(&mock, &sales(1), "facts.model = 'neutral'");
    for _ in 0..2 {
        assert_eq!(
            project.run().exits(0).summary().metric("control", "recall")["mean"],
            1.0
        );
        assert_eq!(mock.calls_where(|call| call.model() == "neutral").len(), 2);
    }
}

#[test]
fn facts_corrected_by_hand_rescore_a_run_for_nothing() {
    let mock = Mock::new(|call| match call.model() {
        "new" => Response::text("It is $1050."),
        _ => faithful(call),
    });
    let project = Project::new(&mock, &sales(1), SWAP);
    assert_eq!(
        project.run().exits(0).summary().metric("swap", "recall")["mean"],
        0.5
    );
    let mut lines = project.read_lines(project.last_run().join("facts.jsonl"));
    lines[0]["facts"]
        .as_array_mut()
        .unwrap()
        .retain(|fact| fact["type"] == "money");
    project.write_lines("corrected.jsonl", &lines);
    project.configure(
        &mock,
        &format!("{SWAP}\nfacts = {{ file = 'corrected.jsonl', model = 'neutral' }}"),
    );
    let summary = project.run().exits(0).summary();
    assert_eq!(summary.metric("swap", "recall")["mean"], 1.0);
    assert_eq!(summary["calls"]["sent"], 0);
}

#[test]
fn an_answer_with_no_facts_is_counted_apart() {
    let mut events = sales(6);
    events[0]["messages"][4]["content"] = "Hello!".into();
    let summary = Project::new(&Mock::new(faithful), &events, SWAP)
        .run()
        .exits(0)
        .summary();
    let recall = summary.metric("swap", "recall");
    assert_eq!(
        ["n", "not_applicable", "unscored"].map(|key| &recall[key]),
        [5, 1, 0]
    );
    assert_eq!(recall["mean"], 1.0);
}
