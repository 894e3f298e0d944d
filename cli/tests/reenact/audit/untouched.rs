//! A false accusation is as bad as a miss.

use serde_json::{Value, json};

use super::{SETTINGS, files, finished, label, mend, moved, uneven};
use crate::{
    harness::{APIS, Call, Mock, Project, Response, SWAP, assert_has, faithful, sales},
    live::service::{Service, catalogue, reply},
};

/// Audits a copy of `run`, which has no experiment, key or cache beside it.
#[track_caller]
fn passes(project: &Project) -> Value {
    let before = files(project);
    let copy = moved(&before);
    let output = copy.reenact("audit run --json");
    let audit = output.json();
    output.exits(if audit["complete"] == true { 0 } else { 3 });
    assert_eq!(
        (&audit["passed"], &audit["faults"]),
        (&json!(true), &json!([]))
    );
    assert!(files(&copy) == before && copy.list(".") == ["run"]);
    audit
}

fn trials(planned: u64, verified: u64) -> Value {
    json!({"planned": planned, "verified": verified})
}

#[test]
fn a_run_passes_elsewhere_and_its_digest_is_its_manifests_hash() {
    let project = finished();
    let audit = passes(&project);
    let digest = blake3::hash(project.read("run/manifest.json").as_bytes()).to_string();
    assert_eq!(
        (&audit["trials"], &audit["digest"]),
        (&trials(10, 10), &json!(digest))
    );
    let calls = project.journal("run").len();
    assert_eq!(audit["calls"], json!({"stored": calls, "unused": 0}));
    // The hashes are as documented, so the tests that mend them prove something.
    mend(&project);
    project.write("run/report.html", "");
    project
        .reenact(&format!("audit run --digest {}", digest.to_uppercase()))
        .exits(0)
        .prints("All 10 planned trials")
        .prints("cannot prove")
        .prints("`report.html`");
    project
        .reenact("audit run --digest abc")
        .exits(2)
        .says("64 hexadecimal");
    project.reenact("audit .").exits(2).says("not a run folder");

    label(&project);
    assert_has(
        &passes(&project)["cannot_prove"].to_string(),
        "labels.jsonl",
    );
    let stale = project.reenact(&format!("audit run --digest {digest}"));
    stale.exits(4).prints("not the one whose digest was given");
}

#[test]
fn every_api_and_input_passes_and_no_secret_or_unused_passage_is_kept() {
    for api in APIS {
        let mock = Mock::new(faithful);
        let settings = format!(
            "sample = [{{ where = {{ lang = 'en' }}, n = 2 }}, {{ n = 1 }}]
            judges = [{{ model = 'neutral', rubric_file = 'rubric.md' }}]
            facts.file = 'facts.jsonl'
            attribution.factors = ['swap', 'long']
            variants = [
              {{ name = 'swap', model = 'new', params = {{ extra_body = {{ z = {{ y = 1 }}, a = 2 }} }} }},
              {{ name = 'long', pad = {{ to_tokens = 2000, corpus = 'corpus' }} }},
              {{ name = 'decoys', decoys = {{ count = 1, from = 'tools.json' }} }},
            ]
            [providers.mock]
            api = '{}'
            stream = true
            prompt_cache = true
            api_key_env = 'LAB_KEY'
            headers.x-tenant = 'hush-header'
            query.sig = 'hush-query'",
            api.name()
        );
        let mut events = sales(8);
        (events.iter_mut().take(5)).for_each(|event| event["labels"] = json!({"lang": "en"}));
        events[7]["model"] = json!("new");
        let project =
            Project::new(&mock, &events, &settings).with_variable("LAB_KEY", "hush-key-0123456789");
        project.write("test.toml", project.read("test.toml") + "# hush-comment\n");
        project.write("rubric.md", "Prefer prices.\r\n");
        let facts = |event: &Value| json!({"event": event["id"], "facts": [{"type": "entity", "text": "drum"}]});
        project.write_lines("facts.jsonl", &events.iter().map(facts).collect::<Vec<_>>());
        project.write(
            "tools.json",
            r#"[{"name":"tides","input_schema":{"type":"object"}}]"#,
        );
        let passage = |n| format!("Tide {n}: the café by the shore floods twice a day.\n\n");
        project.write("corpus/a.txt", (0..10_000).map(passage).collect::<String>());
        project.reenact("run test.toml --out run").exits(0);
        assert_eq!(passes(&project)["trials"], trials(15, 15));
        let files = files(&project);
        assert!(files["inputs.json"].len() < 50_000);
        assert!(
            files
                .values()
                .all(|text| !String::from_utf8_lossy(text).contains("hush"))
        );
    }
}

#[test]
fn cached_and_fresh_runs_pass() {
    let mock = Mock::new(uneven);
    let project = Project::new(&mock, &sales(3), SETTINGS);
    for flag in ["", "", "--fresh", "--fresh=week"] {
        project
            .reenact(&format!("run test.toml --out run {flag}"))
            .exits(0);
        assert_eq!(passes(&project)["trials"], trials(6, 6));
        std::fs::remove_dir_all(project.path("run")).unwrap();
    }
}

#[test]
fn a_run_passes_after_its_pilot_fails_and_after_it_goes_on() {
    let mock = Mock::new(|_| Response::text("I do not know."));
    let project = Project::new(&mock, &sales(22), SWAP);
    project.reenact("run test.toml --out run").exits(4);
    let audit = passes(&project);
    assert_eq!(
        (&audit["complete"], &audit["trials"]),
        (&json!(false), &trials(44, 20))
    );
    project
        .reenact("run test.toml --out run --keep-going")
        .exits(4);
    assert_eq!(passes(&project)["trials"], trials(44, 44));
}

#[test]
fn a_run_with_failed_calls_passes_at_each_stop_even_if_its_prices_change() {
    let stopping_at = |number| {
        move |call: &Call| match call.model() {
            _ if call.number >= number => Response::error(402, "billing_error", "No credit"),
            "new" if call.is_about(3) => Response::error(400, "invalid_request_error", "No"),
            _ => faithful(call),
        }
    };
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &sales(24), "");
    let mut verified = Vec::new();
    for (number, code) in [(15, 3), (80, 3), (0, 3), (usize::MAX, 0)] {
        let price = format!("models.new.price.input = {}", verified.len());
        project.configure(
            &mock,
            &format!("{SWAP}\n{price}\nproviders.mock.concurrency = 2"),
        );
        mock.switch_to(stopping_at(number));
        project.reenact("run test.toml --out run").exits(code);
        let audit = passes(&project);
        assert_eq!(
            audit["trials"],
            trials(48, project.read_lines("run/trials.jsonl").len() as u64)
        );
        verified.push(audit["trials"]["verified"].as_u64().unwrap());
    }
    assert!(
        verified[0] < 20 && (1..48).contains(&verified[1]) && verified[3] == 48,
        "{verified:?}"
    );
    assert_has(&project.read("run/summary.json"), r#""failed": 1"#);
}

#[test]
fn a_killed_run_passes_without_a_digest_and_a_running_one_is_refused() {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &sales(100), SWAP);
    mock.hold_from(380);
    let run = project.start("run test.toml --out run");
    mock.wait_for(381);
    project
        .reenact("audit run")
        .exits(2)
        .says("a run is writing");
    drop(run);
    let audit = passes(&project);
    assert!(audit["digest"].is_null() && audit["trials"]["verified"].as_u64() > Some(0));
    assert_has(&audit["cannot_prove"].to_string(), "killed");
}

#[cfg(unix)]
#[test]
fn a_run_that_filled_its_disk_passes() {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &sales(40), "");
    // Room for the events, and not for their rows.
    let blocks = project.read("events.jsonl").len() as u32 / 512 + 2;
    let compare = "compare events.jsonl events.jsonl --out run";
    project.reenact_with_file_limit(blocks, compare).exits(3);
    assert!(!project.read("run/trials.jsonl").ends_with('\n'));
    assert_has(&passes(&project)["cannot_prove"].to_string(), "disk filled");
}

#[test]
fn live_results_and_failures_pass_with_no_call() {
    let mock = Mock::new(faithful);
    let service = Service::new(|call| match call["arguments"]["sku"] == "B-2" {
        true => reply(500, "Oops"),
        false => catalogue(call),
    });
    let settings = format!("{SETTINGS}\n{}", service.setting("allow_writes = true"));
    let project = Project::new(&mock, &sales(12), &settings);
    project.reenact("run test.toml --out run --keep-going");
    let counts = || (mock.count(), service.bodies().len());
    let before = counts();
    let audit = passes(&project);
    assert_eq!((&audit["trials"], counts()), (&trials(24, 24), before));
    assert_has(&project.read("run/trials.jsonl"), "may have arrived");
    assert_has(
        &audit["cannot_prove"].to_string(),
        "live results of `price`",
    );
}

#[cfg(unix)]
#[test]
fn a_scorer_is_not_started_and_its_scores_are_said_to_be_taken_as_stored() {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &sales(3), "").with_variable("PATH", "/usr/bin:/bin");
    let (script, starts) = (project.path("scorer.sh"), project.path("starts"));
    let scorer = format!("scorers = [{{ name = 'own', command = ['/bin/sh', {script:?}] }}]");
    project.configure(&mock, &format!("{SWAP}\n{scorer}"));
    let scores = r#"awk -F'"' '{ printf "{\"id\":\"%s\",\"score\":0.25}\n", $6 }'"#;
    project.write("scorer.sh", format!("echo x >> {starts:?}; {scores}"));
    project.reenact("run test.toml --out run").exits(0);
    let before = project.read("starts");
    assert_has(
        &passes(&project)["cannot_prove"].to_string(),
        "scores of `own`",
    );
    assert_eq!(project.read("starts"), before);
}

#[test]
fn a_comparison_passes_and_its_candidate_is_covered() {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &sales(12), "judges = [{ model = 'neutral' }]");
    let config = project
        .read("test.toml")
        .replace("events = \"events.jsonl\"", "");
    project.write("test.toml", config);
    project.write_lines("new.jsonl", &sales(13)[1..]);
    for flag in ["", "--config test.toml"] {
        let _ = std::fs::remove_dir_all(project.path("run"));
        (project.reenact(&format!("compare events.jsonl new.jsonl --out run {flag}"))).exits(0);
        assert_eq!(passes(&project)["trials"], trials(24, 24));
    }
    let altered = project
        .read("run/candidate.jsonl")
        .replace("is $1150", "is $9150");
    project.write("run/candidate.jsonl", altered);
    let output = project.reenact("audit run").exits(4);
    output.prints("candidate.jsonl:").prints("event `e3`");
}
