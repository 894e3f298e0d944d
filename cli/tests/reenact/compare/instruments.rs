//! Judges, budgets, gates, prices and audits, which a comparison shares with a run.

use serde_json::{Value, json};

use super::{COMPARE, log, project, upgraded, whole};
use crate::harness::{Mock, Project, Response, assert_has, assert_near, faithful, sales};

fn judged(mock: &Mock, project: &Project, settings: &str) -> String {
    let config = format!(
        "{settings}
         providers.mock = {{ api = 'openai-chat', base_url = '{}/v1' }}
         models.neutral = {{ provider = 'mock', max_tokens = 200, price = {{ input = 1, output = 2 }} }}
         judges = [{{ model = 'neutral' }}]",
        mock.origin
    );
    project.write("c.toml", config);
    format!("{COMPARE} --config c.toml")
}

#[test]
fn a_judge_sees_both_sides_evidence_and_the_run_passes_its_audit() {
    let mock = Mock::new(faithful);
    // Here it is the baseline that lacks the line.
    let project = project(&log(40, upgraded), &log(42, whole)[1..]);
    let summary = project
        .reenact(&judged(&mock, &project, ""))
        .exits(0)
        .summary();
    let judge = summary.metric("candidate", "judge");
    assert_eq!(judge["finding"], "better");
    assert_near(&judge["effect"], 14.0 / 39.0 / 2.0);
    assert_eq!(summary.metric("baseline", "judge")["n"], 0);
    assert_has(summary.message("judge judge"), "40 of 40 verdicts");
    assert!(mock.calls().iter().all(|call| call.is_judge()));
    project.reenact("audit run").exits(0);
}

#[test]
fn a_judge_that_fails_its_probe_stops_the_run_at_the_pilot() {
    let mock = Mock::new(|_| Response::verdict("A_better"));
    let project = project(&log(40, whole), &log(40, upgraded));
    let summary = project
        .reenact(&judged(&mock, &project, ""))
        .exits(4)
        .summary();
    assert_eq!(summary["ending"], "pilot");
    assert_eq!(mock.count(), 80);
}

#[test]
fn a_comparison_stops_at_its_budget_and_goes_on_without_paying_twice() {
    let mock = Mock::new(faithful);
    let project = project(&log(40, whole), &log(40, upgraded));
    project
        .reenact(&judged(&mock, &project, "budget_usd = 0.01"))
        .exits(3);
    assert!(mock.count() > 0 && mock.spent_usd() <= 0.01);
    let summary = project
        .reenact(&judged(&mock, &project, "budget_usd = 5"))
        .exits(0)
        .summary();
    assert_eq!(summary.metric("candidate", "judge")["finding"], "worse");
    // The probe, both orders of the pairs that differ, and one call for each that does not.
    assert_eq!(mock.count(), 80 + 2 * 15 + 25);
}

#[test]
fn a_judge_may_not_be_a_logged_model() {
    let mock = Mock::new(faithful);
    let mut candidate = whole(1);
    candidate["model"] = json!("neutral");
    let project = project(&[whole(1)], &[candidate]);
    project
        .reenact(&judged(&mock, &project, ""))
        .exits(2)
        .says("also answers in an arm");
}

#[test]
fn tokens_time_and_cost_come_from_the_logs() {
    let used = |model: &'static str, latency: u64| {
        log(4, move |n| {
            let mut event = whole(n);
            event["model"] = json!(model);
            event["usage"] = json!({"input_tokens": 1000, "output_tokens": 100});
            event["latency_ms"] = json!(latency);
            event
        })
    };
    let project = project(&used("ours", 800), &used("theirs", 1200));
    project.write("c.toml", "models.ours.price = { input = 2, output = 10 }");
    let summary = project
        .reenact(&format!("{COMPARE} --config c.toml"))
        .exits(0)
        .summary();
    let [baseline, candidate] = ["baseline", "candidate"].map(|arm| &summary.arm(arm)["usage"]);
    assert_near(&baseline["total_cost_usd"], 4.0 * 0.003);
    assert_eq!(candidate["total_cost_usd"], Value::Null);
    assert_near(&candidate["latency_ms"], 1200.0);
}

#[test]
fn a_gate_holds_a_sampled_loss_whose_facts_a_model_extracted() {
    let mock = Mock::new(faithful);
    let unpriced = |n| super::logged(n, "", "Ask us.");
    let project = project(&log(30, whole), &log(30, unpriced));
    let settings = "sample = [{ n = 12 }]\nfacts.model = 'neutral'\ngates = [{ rule = 'worse' }]";
    let summary = project
        .reenact(&judged(&mock, &project, settings))
        .exits(5)
        .summary();
    let recall = summary.metric("candidate", "recall");
    assert_eq!(
        (&recall["n"], &recall["effect"]),
        (&json!(12), &json!(-1.0))
    );
    assert_eq!(summary["comparison"]["only_candidate"], 0);
    project.reenact("audit run").exits(0);
}

#[test]
fn a_replays_variant_may_be_named_baseline() {
    let mock = Mock::new(faithful);
    let settings = "variants = [{ name = 'baseline', model = 'new' }]";
    let summary = Project::new(&mock, &sales(3), settings)
        .run()
        .exits(0)
        .summary();
    assert_eq!(summary.metric("baseline", "recall")["effect"], 0.0);
}
