//! What a batched run says and does under a tight budget.

use std::collections::HashSet;

use super::{BATCH, Provider, direct, spent};

#[test]
fn a_tight_budget_warns_of_more_rounds_and_then_stops() {
    let provider = Provider::new("");
    let project = provider.project("openai-chat", "");
    let budget = spent(&direct(&project)) / 3.0;
    provider.configure(&project, "openai-chat", &format!("budget_usd = {budget}"));
    let run = project.reenact(BATCH).exits(3).says("more round");
    run.says("is reached").says("a round has room for only");
}

#[test]
fn the_warning_of_a_low_budget_allows_for_the_half_price() {
    let provider = Provider::new("");
    let project = provider.project("anthropic", "budget_usd = 0.0001");
    let estimate = |stderr: &str, before: &str| -> f64 {
        let (_, rest) = stderr.split_once(before).unwrap();
        rest.split_once(';').unwrap().0.parse().unwrap()
    };
    let full = estimate(&project.run().exits(3).stderr, "lowest estimate, $");
    let half = estimate(&project.reenact(BATCH).exits(3).stderr, "batch price, $");
    assert!((half - full / 2.0).abs() <= 0.01, "{half} of {full}");

    let between = format!("budget_usd = {}", full * 0.75);
    provider.configure(&project, "anthropic", &between);
    assert!(!project.reenact(BATCH).stderr.contains("will stop early"));
}

#[test]
fn a_call_too_dear_for_the_budget_holds_up_no_other() {
    let provider = Provider::new("");
    let project = provider.project("openai-chat", "budget_usd = 2");
    let dear = "lantern-1 = { max_tokens = 1000000, ";
    project.write(
        "test.toml",
        project.read("test.toml").replace("lantern-1 = { ", dear),
    );

    project.reenact(BATCH).exits(3).says("room for only 0 of");
    let journal = project.read_lines(project.last_run().join("journal.jsonl"));
    assert!(journal.iter().all(|line| line["model"] != "lantern-1"));
    let events = journal.iter().map(|line| line["call"]["event"].as_str());
    assert_eq!(events.collect::<HashSet<_>>().len(), 8);
}

#[test]
fn waiting_for_a_batch_is_no_warning() {
    let provider = Provider::new("");
    let project = provider.project("anthropic", "");
    let run = project.reenact(BATCH).exits(0).says("Waiting for 1 batch");
    assert!(!run.stderr.contains("warning: Waiting"), "{}", run.stderr);
}
