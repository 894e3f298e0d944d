//! `reenact cancel`

use serde_json::{Value, json};

use super::{DETACH, Provider, audit, direct, sent, spent, tables};
use crate::harness::Project;

const CANCEL: &str = "cancel test.toml --json";
const NEVER_ENDS: &str = "polls = 1000000";

fn cancel(project: &Project) -> Value {
    project.reenact(CANCEL).exits(0).json()["runs"][0].clone()
}

#[test]
fn what_was_answered_is_kept_and_counted_and_the_run_buys_only_the_rest() {
    for api in ["anthropic", "openai-chat"] {
        let provider = Provider::new(NEVER_ENDS);
        let project = provider.project(api, "");
        project.reenact(DETACH).exits(3);
        let batches = provider.count("batches");
        let run = cancel(&project);
        let answered = provider.count("batched_answers");
        assert!(0 < answered && answered < provider.count("batched_requests"));
        assert_eq!(run["answered"], answered);
        assert_eq!(run["calls"], provider.count("batched_requests"));
        assert_eq!(run["batches"], batches);
        assert!(run["spent_usd"].as_f64().unwrap() > 0.0);
        assert_eq!(provider.count("batches"), batches);
        assert_eq!(provider.count("input_files"), 0);
        assert_eq!(project.reenact(CANCEL).exits(0).json()["runs"], json!([]));

        let resumed = project.run().exits(0).summary();
        audit(&project);
        let whole = direct(&project);
        assert_eq!(tables(&resumed), tables(&whole));
        assert_eq!(sent(&resumed), sent(&whole));
        assert_eq!(resumed["unconfirmed_usd"], 0.0);
        // The batched replies cost half, so the saving equals what was spent on them.
        let saving = spent(&whole) - spent(&resumed);
        assert!((saving - run["spent_usd"].as_f64().unwrap()).abs() < 1e-5);
    }
}

#[test]
fn a_cancelled_call_uses_up_no_retry() {
    let provider = Provider::new(NEVER_ENDS);
    let project = provider.project("anthropic", "");
    let settings = project.read("test.toml");
    project.write("test.toml", settings.replace("api =", "retries = 0, api ="));
    for _ in 0..2 {
        project.reenact(DETACH).exits(3).says("detached");
        assert_eq!(cancel(&project)["stopped"], Value::Null);
    }
}

#[test]
fn a_batch_that_has_ended_is_collected_whole() {
    let provider = Provider::new("");
    let project = provider.project("openai-chat", "");
    project.reenact(DETACH).exits(3);
    let folder = project.last_run().join("batches");
    for name in project.list(&folder) {
        if name.ends_with(".batch.json") {
            let saved: Value = serde_json::from_str(&project.read(folder.join(name))).unwrap();
            provider.get(&format!("/v1/batches/{}", saved["id"].as_str().unwrap()));
        }
    }
    let run = cancel(&project);
    assert_eq!(run["answered"], run["calls"]);
}

#[test]
fn a_batch_whose_id_was_lost_is_cancelled_only_if_its_tag_proves_it_ours() {
    let provider = Provider::new("polls = 1000000, lose_first = 1");
    let project = provider.project("openai-chat", "");
    project.reenact(DETACH).exits(3);
    assert_eq!(cancel(&project)["stopped"], Value::Null);

    let provider = Provider::new("polls = 2, lose_first = 9");
    let project = provider.project("anthropic", "");
    project.reenact(DETACH).exits(3);
    let output = project.reenact(CANCEL).exits(0).says("never learnt");
    let run = &output.json()["runs"][0];
    assert_eq!(run["answered"], run["calls"]);
}

#[test]
fn it_works_after_the_experiment_has_changed_and_refuses_a_running_or_wrong_folder() {
    let provider = Provider::new(NEVER_ENDS);
    let project = provider.project("anthropic", "");
    let mut running = project.start("run test.toml --batch --out mine");
    running.wait_until_it_says("Waiting for");
    let cancel = "cancel test.toml --out mine";
    project.reenact(cancel).exits(2).says("still going");
    running.signal("INT");
    running.finish().exits(3);
    let elsewhere = project.reenact("cancel test.toml").exits(0);
    elsewhere.prints("If the run had --out");
    let wrong = project.reenact("cancel test.toml --out other").exits(2);
    wrong.says("holds no run");

    provider.configure(&project, "anthropic", "repeats = 2");
    let output = project.reenact(cancel).exits(0);
    output.prints("No batch is open now");
}
