//! Batches that outlive their run, expire, are turned down or get lost.

use std::{fs, path::PathBuf, thread, time::Duration};

use serde_json::Value;

use super::{BATCH, DETACH, Provider, audit, audit_exits, direct, sent, spent, tables};
use crate::harness::{Project, Summary, assert_near};

const PROTOCOLS: [&str; 2] = ["anthropic", "openai-responses"];

#[track_caller]
fn assert_bought_once(provider: &Provider, project: &Project, summary: &Summary) {
    audit(project);
    assert_eq!(project.list("results/test").len(), 1);
    let direct = direct(project);
    assert_eq!(tables(summary), tables(&direct));
    assert_eq!(provider.count("batched_answers"), sent(&direct));
    assert_near(&summary["spent_usd"], spent(&direct) / 2.0);
}

fn edit_intents(project: &Project, edit: impl Fn(&mut Value)) -> Vec<PathBuf> {
    let folder = project.last_run().join("batches");
    let names = project.list(&folder).into_iter();
    let names = names.filter(|name| name.ends_with(".batch.json"));
    let paths: Vec<_> = names.map(|name| project.path(folder.join(name))).collect();
    for path in &paths {
        let mut intent = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        edit(&mut intent);
        fs::write(path, intent.to_string()).unwrap();
    }
    paths
}

#[test]
fn a_detached_run_goes_a_round_further_each_time() {
    let provider = Provider::new("");
    let project = provider.project("openai-chat", "");
    project.reenact(DETACH).exits(3).says("it detached from");
    audit_exits(&project, 3);
    let mut runs = (0..20).map(|_| project.reenact(DETACH));
    let last = runs.find(|run| run.code != Some(3)).unwrap().exits(0);
    assert_bought_once(&provider, &project, &last.summary());
}

#[test]
fn a_direct_run_collects_what_a_batched_one_left() {
    let provider = Provider::new("polls = 2");
    let project = provider.project("anthropic", "");
    project.reenact(DETACH).exits(3);
    let summary = project.run().exits(0).says("Waiting for").summary();
    let (batched, direct) = (
        provider.count("batched_answers"),
        provider.count("requests"),
    );
    assert!(batched > 0 && direct > 0);
    assert_eq!(batched + direct, sent(&summary));
    audit(&project);
}

#[test]
fn kills_at_any_moment_buy_nothing_twice() {
    for (seed, api) in (1..).zip(PROTOCOLS) {
        let (provider, mut dice) = (Provider::new("polls = 1"), fastrand::Rng::with_seed(seed));
        let project = provider.project(api, "");
        for _ in 0..3 {
            let mut run = project.start(BATCH);
            run.wait_until_it_says("Waiting for");
            thread::sleep(Duration::from_millis(dice.u64(..60)));
        }
        let summary = project.reenact(BATCH).exits(0).summary();
        assert_bought_once(&provider, &project, &summary);
    }
}

#[cfg(unix)]
#[test]
fn an_interrupt_ends_the_wait_and_keeps_the_batches() {
    let provider = Provider::new("polls = 1000");
    let project = provider.project("anthropic", "");
    let mut run = project.start(BATCH);
    run.wait_until_it_says("Waiting for");
    run.signal("INT");
    run.finish().exits(3);
    let batches = provider.count("batches");
    project.reenact(DETACH).exits(3).says("it detached from");
    assert_eq!(provider.count("batches"), batches);
}

#[test]
fn a_batch_whose_id_was_never_saved_is_found() {
    for api in PROTOCOLS {
        let provider = Provider::new("lose_first = 1");
        let project = provider.project(api, "");
        project.reenact(DETACH).exits(3);
        assert!(edit_intents(&project, |intent| intent["id"] = Value::Null).len() > 1);
        let summary = project.reenact(BATCH).exits(0).summary();
        assert_bought_once(&provider, &project, &summary);
    }
}

#[track_caller]
fn assert_bought_again(project: &Project) {
    let run = project.reenact(BATCH).exits(0).says("may have been billed");
    assert!(run.summary()["unconfirmed_usd"].as_f64().unwrap() > 0.0);
    audit(project);
}

#[test]
fn an_unlisted_batch_is_awaited_from_the_first_miss_and_counted_as_maybe_billed() {
    let provider = Provider::new("");
    let project = provider.project("anthropic", "");
    project.reenact(DETACH).exits(3);
    let batches = provider.count("batches");
    // The upload took ten minutes, and no batch of this size is listed.
    edit_intents(&project, |intent| {
        intent["id"] = Value::Null;
        intent["requests"] = 3000.into();
        intent["time"] = (intent["time"].as_u64().unwrap() - 600).into();
    });
    for _ in 0..2 {
        project.reenact(DETACH).exits(3).says("it detached from");
        assert_eq!(provider.count("batches"), batches);
    }
    edit_intents(&project, |intent| {
        intent["missed_at"] = (intent["missed_at"].as_u64().unwrap() - 301).into();
    });
    assert_bought_again(&project);
}

#[test]
fn a_batch_that_cannot_be_found_is_kept_until_it_is_given_up() {
    let provider = Provider::new("");
    let project = provider.project("anthropic", "");
    project.reenact(DETACH).exits(3);
    let batches = provider.count("batches");
    let saved = edit_intents(&project, |intent| intent["id"] = "msgbatch_gone".into());
    let run = project.reenact(BATCH).exits(3);
    run.says("msgbatch_gone").says("give-up");
    assert_eq!(provider.count("batches"), batches);
    assert!(saved.iter().all(|path| path.exists()));
    project.write(project.last_run().join("batches/give-up"), "");
    assert_bought_again(&project);
}

#[test]
fn a_batch_that_is_gone_for_good_is_bought_again() {
    for (key, value) in [("time", Value::from(1)), ("is_simulated", true.into())] {
        let provider = Provider::new("");
        let project = provider.project("anthropic", "");
        project.reenact(DETACH).exits(3);
        edit_intents(&project, |intent| {
            intent["id"] = "msgbatch_gone".into();
            intent[key] = value.clone();
        });
        assert_bought_again(&project);
    }
}

#[test]
fn an_edited_experiment_does_not_pass_over_open_batches() {
    let provider = Provider::new("");
    let project = provider.project("anthropic", "");
    project.reenact(DETACH).exits(3);
    let (old, batches) = (project.last_run(), provider.count("batches"));
    let edited = project.read("test.toml").replace("count = 3", "count = 2");
    project.write("test.toml", edited);
    for command in [BATCH, &format!("{BATCH} --out {}", old.display())] {
        project.reenact(command).exits(2).says("not collected");
    }
    assert_eq!(provider.count("batches"), batches);
    assert_eq!(project.list("results/test").len(), 1);
    let apart = project.reenact(&format!("{DETACH} --out apart"));
    apart.exits(3).says("not collected");
    fs::remove_dir_all(project.path(old.join("batches"))).unwrap();
    project.reenact(DETACH).exits(3).says("it detached from");
}

#[test]
fn a_saved_batch_that_cannot_be_read_stops_the_run() {
    let provider = Provider::new("");
    let project = provider.project("anthropic", "");
    project.reenact(DETACH).exits(3);
    let batches = provider.count("batches");
    edit_intents(&project, |intent| intent["format"] = 2.into());
    project.run().exits(3).says("upgrade Reenact");
    assert_eq!(provider.count("requests"), 0);
    assert_eq!(provider.count("batches"), batches);
}

#[test]
fn what_expired_or_was_too_much_for_the_provider_is_sent_again() {
    for api in PROTOCOLS {
        let provider = Provider::new("expire_first = 3, fail_first = 1, max_requests = 6");
        let project = provider.project(api, "");
        let run = project.reenact(BATCH).exits(0).says("asked for again");
        assert_bought_once(&provider, &project, &run.summary());
    }
}

#[test]
fn endless_expiry_stops_the_run_and_scores_nothing() {
    let provider = Provider::new("expire_rate = 1.0");
    let project = provider.project("anthropic", "");
    let run = project.reenact(BATCH).exits(3).says("batch after batch");
    assert_eq!(run.summary()["calls"]["failed"], 0);
}

#[test]
fn a_detached_run_whose_calls_all_fail_comes_to_an_end() {
    let provider = Provider::new("error_rate = 1.0");
    let project = provider.project("openai-chat", "");
    let mut runs = (0..16).map(|_| project.reenact(DETACH));
    let last = runs.find(|run| run.code != Some(3)).unwrap().exits(4);
    let failed = last.summary()["calls"]["failed"].as_u64().unwrap();
    assert!(failed > 0);
    assert_eq!(provider.count("batched_requests"), failed * 4);
}
