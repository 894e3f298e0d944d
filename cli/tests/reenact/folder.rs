//! The run folder, where it goes, and what the command prints and returns.

use serde_json::{Value, json};

use crate::harness::{Call, Mock, Project, Response, SWAP, assert_near, faithful, sales};

/// A finished run in `out`, with every kind of call.
fn finished(settings: &str) -> (Mock, Project, String) {
    let mock = Mock::new(faithful);
    let settings = format!(
        "{settings}
        judges = [{{ model = 'neutral' }}]
        facts.model = 'neutral'
        variants = [{{ name = 'long', pad = {{ to_tokens = 3000, corpus = 'corpus.txt' }} }}]"
    );
    let project = Project::new(&mock, &sales(6), &settings);
    let passage = |n| format!("Tide {n}: the \"café\" by the sea\\shore floods twice a day.\n\n");
    project.write("corpus.txt", (0..400).map(passage).collect::<String>());
    let output = project.reenact("run test.toml --out out").exits(0);
    (mock, project, output.stdout + &output.stderr)
}

#[test]
fn logged_text_is_only_in_files_that_their_owner_alone_can_read() {
    let (_mock, project, terminal) = finished("");
    let private = [
        "events.jsonl",
        "facts.jsonl",
        "inputs.json",
        "journal.jsonl",
        "plan.json",
    ];
    let public = [
        "manifest.json",
        "summary.csv",
        "summary.json",
        "summary.md",
        "trials.jsonl",
    ];
    let mut all = [&private[..], &public, &["unconfirmed.json"]].concat();
    all.sort();
    assert_eq!(project.list("out"), all);
    for text in public
        .map(|name| project.read(format!("out/{name}")))
        .iter()
        .chain([&terminal])
    {
        for logged in [
            "sales team",
            "cost of B-",
            "$1050",
            "drum",
            "Tide",
            "Compared.",
        ] {
            assert!(!text.contains(logged), "{logged} is in {text}");
        }
    }
    #[cfg(unix)]
    for name in private
        .map(|name| format!("out/{name}"))
        .iter()
        .chain([&"results/.cache/replies".into()])
    {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(
            project.path(name).metadata().unwrap().mode() & 0o077,
            0,
            "{name}"
        );
    }
}

#[test]
fn the_summary_has_the_promised_keys() {
    let (mock, project, _) = finished("");
    let summary: Value = serde_json::from_str(&project.read("out/summary.json")).unwrap();
    for (pointer, expected) in [
        ("/format", json!(1)),
        ("/experiment", json!("test")),
        ("/complete", json!(true)),
        ("/valid", json!(true)),
        ("/checks/0/name", json!("fidelity")),
        ("/checks/0/arm", Value::Null),
        ("/checks/0/instrument", Value::Null),
        ("/checks/0/status", json!("pass")),
        ("/arms/0/name", json!("control")),
        ("/arms/0/metrics/recall/finding", Value::Null),
        ("/arms/1/planned", json!(6)),
        ("/arms/1/answered", json!(6)),
        ("/arms/1/metrics/recall/n", json!(6)),
        ("/arms/1/metrics/recall/mean", json!(1.0)),
        ("/arms/1/metrics/recall/median", json!(1.0)),
        ("/arms/1/metrics/recall/effect", json!(0.0)),
        ("/arms/1/metrics/recall/p", json!(1.0)),
        ("/arms/1/metrics/recall/finding", json!("inconclusive")),
        ("/arms/1/metrics/judge/mean", json!(0.5)),
        ("/arms/1/metrics/judge/disagreement", json!(null)),
        ("/arms/1/facts/money", json!({"found": 6, "total": 6})),
        (
            "/calls",
            json!({"sent": mock.count(), "cached": 0, "failed": 0}),
        ),
    ] {
        assert_eq!(summary.pointer(pointer), Some(&expected), "{pointer}");
    }
    let recall = &summary["arms"][1]["metrics"]["recall"];
    let high = recall["high"].as_f64().unwrap();
    assert!(high > 0.1);
    assert_near(&recall["low"], -high);
    assert_near(&summary["spent_usd"], mock.spent_usd());
    assert_eq!(project.read_lines("out/trials.jsonl").len(), 12);
}

#[test]
fn the_journal_rebuilds_each_request_byte_for_byte() {
    for settings in [
        "",
        "providers.mock = { api = 'anthropic', stream = true, prompt_cache = true }",
    ] {
        let (mock, project, _) = finished(settings);
        let mut journaled: Vec<_> = project
            .journal("out")
            .into_iter()
            .map(|(body, _)| body)
            .collect();
        let mut received: Vec<_> = mock.calls().iter().map(|call| call.body.clone()).collect();
        journaled.sort();
        received.sort();
        assert_eq!(journaled, received);
    }
}

#[test]
fn json_prints_the_summary_file() {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &sales(2), SWAP);
    let printed = project.run().exits(0).json();
    let saved = project.read(project.last_run().join("summary.json"));
    assert_eq!(printed, serde_json::from_str::<Value>(&saved).unwrap());
}

#[test]
fn plan_counts_the_calls_and_neither_sends_nor_writes() {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &sales(4), &format!("{SWAP}\nrepeats = 2"));
    let plan = project.reenact("plan test.toml --json").exits(0).json();
    project
        .reenact("plan test.toml")
        .exits(0)
        .prints("swap is too small ever to be found equivalent");
    assert_eq!(mock.count(), 0);
    assert_eq!(project.list("."), ["events.jsonl", "test.toml"]);
    project.run().exits(0);
    assert_eq!((&plan["calls"], mock.count()), (&json!(32), 32));
}

#[test]
fn out_refuses_a_finished_run_another_plan_and_other_peoples_files() {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &sales(2), "");
    let run = "run test.toml --out out";
    project.reenact(run).exits(0);
    let summary = project.read("out/summary.json");
    project
        .reenact(run)
        .exits(2)
        .says("out holds a finished run");
    project.configure(&mock, SWAP);
    project
        .reenact(run)
        .exits(2)
        .says("out holds a run of another plan");
    project
        .reenact("run test.toml --out .")
        .exits(2)
        .says("not a run's");
    assert_eq!(
        (project.read("out/summary.json"), mock.count()),
        (summary, 4)
    );
}

#[test]
fn out_and_cache_leave_the_results_folder_unmade() {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &sales(2), "");
    project
        .reenact("run test.toml --out a --cache store")
        .exits(0);
    project
        .reenact("run test.toml --out b --cache store")
        .exits(0);
    assert_eq!(
        project.list("."),
        ["a", "b", "events.jsonl", "store", "test.toml"]
    );
    assert_eq!(mock.count(), 4);
}

/// `good.toml` passes, `invalid.toml` fails a check, and `stopped.toml` needs model `neutral`.
fn three_experiments(mock: &Mock) -> Project {
    let project = Project::new(mock, &sales(5), "");
    for (name, change) in [
        ("good", "model = 'new'"),
        ("invalid", "prune = { drop = ['price'] }"),
        ("stopped", "model = 'neutral'"),
    ] {
        project.configure(
            mock,
            &format!("name = '{name}'\nvariants = [{{ name = 'a', {change} }}]"),
        );
        project.write(format!("{name}.toml"), project.read("test.toml"));
    }
    project
}

#[test]
fn several_files_share_the_cache_and_each_get_a_folder_and_a_line() {
    let mock = Mock::new(faithful);
    let project = three_experiments(&mock);
    let output = project
        .reenact("run good.toml stopped.toml --out out --json")
        .exits(0);
    let calls = |line| serde_json::from_str::<Value>(line).unwrap()["calls"].take();
    assert_eq!(
        output.stdout.lines().map(calls).collect::<Vec<_>>(),
        [
            json!({"sent": 20, "cached": 0, "failed": 0}),
            json!({"sent": 10, "cached": 10, "failed": 0})
        ]
    );
    assert_eq!(project.list("out"), ["good", "stopped"]);
    project
        .reenact("run good.toml good.toml")
        .exits(2)
        .says("two experiments are named `good`");
}

#[test]
fn incomplete_outranks_a_failed_check_which_outranks_done() {
    let mock = Mock::new(|call: &Call| match call.model() {
        "neutral" => Response::error(402, "billing_error", "No credit"),
        _ => faithful(call),
    });
    let project = three_experiments(&mock);
    project.reenact("run invalid.toml good.toml").exits(4);
    let all = "run invalid.toml stopped.toml good.toml --out out";
    project.reenact(all).exits(3);
    mock.switch_to(faithful);
    let before = mock.count();
    project.reenact(all).exits(4);
    assert_eq!(mock.count() - before, 10);
}
