//! What a batched run reports and spends.

use serde_json::Value;

use super::{BATCH, Provider, audit, audit_exits, direct, sent, spent, tables};
use crate::{examples::examples, harness::assert_near};

#[test]
fn tables_are_a_direct_runs_at_half_the_price_on_every_api() {
    for api in ["anthropic", "openai-chat", "openai-responses"] {
        let provider = Provider::new("polls = 1");
        let project = provider.project(api, "");
        let batched = project.reenact(BATCH).exits(0).summary();
        assert_eq!(provider.count("requests"), 0);
        assert_eq!(provider.count("batched_requests"), sent(&batched));
        assert_eq!(provider.count("input_files"), 0);
        assert!(!project.path(project.last_run().join("batches")).exists());
        assert_eq!(batched.arm("decoys")["usage"]["latency_ms"], Value::Null);
        audit(&project);

        let direct = direct(&project);
        assert_eq!(tables(&batched), tables(&direct), "{api}");
        assert_eq!(sent(&batched), sent(&direct));
        assert_near(&batched["spent_usd"], spent(&direct) / 2.0);
    }
}

#[test]
fn one_cache_serves_both_ways() {
    let provider = Provider::new("");
    let project = provider.project("anthropic", "");
    project.reenact(BATCH).exits(0);
    let cached = project.run().exits(0).summary();
    assert_eq!((sent(&cached), provider.count("requests")), (0, 0));
    assert_eq!(cached.arm("decoys")["usage"]["latency_ms"], Value::Null);

    let batches = provider.count("batches");
    direct(&project);
    let cached = project.reenact(&format!("{BATCH} --cache other")).exits(0);
    assert_eq!(sent(&cached.summary()), 0);
    assert_eq!(provider.count("batches"), batches);
}

#[test]
fn the_budget_holds_and_what_fits_is_sent() {
    let provider = Provider::new("");
    let project = provider.project("openai-chat", "");
    let whole = direct(&project);
    let budget = spent(&whole) / 3.0;
    provider.configure(&project, "openai-chat", &format!("budget_usd = {budget}"));
    let stopped = project.reenact(BATCH).exits(3).says("raise budget_usd");
    let used = spent(&stopped.summary());
    assert!(0.0 < used && used <= budget, "{used} of {budget}");
    audit_exits(&project, 3);

    provider.configure(&project, "openai-chat", "budget_usd = 100");
    let summary = project.reenact(BATCH).exits(0).summary();
    assert_near(&summary["spent_usd"], spent(&whole) / 2.0);
    assert_eq!(provider.count("batched_requests"), sent(&whole));
}

#[test]
fn a_failed_pilot_stops_before_any_variant() {
    let project = examples();
    let run = project.reenact("run experiments/naive-replay.toml --batch --detach --out run");
    run.exits(4).says("despite --detach");
    for line in project.read_lines("run/journal.jsonl") {
        assert_eq!(line["call"]["arm"], "control");
        assert_eq!(line["status"], "batched");
    }
}

#[test]
fn a_provider_without_batches_is_called_directly() {
    let provider = Provider::new("disabled = true");
    for api in ["anthropic", "openai-chat"] {
        let project = provider.project(api, "");
        let run = project.reenact(BATCH).exits(0).says("at the full price");
        assert_near(&run.summary()["spent_usd"], spent(&direct(&project)));
    }
}

#[cfg(unix)]
#[test]
fn a_scorer_is_not_run_for_each_round() {
    let provider = Provider::new("");
    let scorer = "scorers = [{ name = 'own', command = ['sh', 'scorer.sh'] }]";
    let project = (provider.project("anthropic", scorer)).with_variable("PATH", "/usr/bin:/bin");
    let script = r#"echo >> starts; awk -F'"' '{ printf "{\"id\":\"%s\",\"score\":1}\n", $6 }'"#;
    project.write("scorer.sh", script);
    project.reenact(BATCH).exits(0);
    // The check, the pilot and the trials.
    assert_eq!(project.read("starts").lines().count(), 3);
}
