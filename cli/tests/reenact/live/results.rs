//! What is called, what is kept, and how live results are scored.

use serde_json::{Value, json};

use super::service::{Service, catalogue, reply};
use crate::harness::{Call, Mock, Project, Response, SWAP, assert_has, faithful, sale, sales};

const TODAY: &str = "$1050 a drum today; 41 in stock, 777 on order";

/// Model `new` opens with this call, and all else is faithful.
fn where_new_calls(tool: &'static str, arguments: &'static str) -> Mock {
    Mock::new(move |call| match (call.model(), call.results().len()) {
        ("new", 0) => Response::tool_call(tool, arguments),
        _ => faithful(call),
    })
}

fn last_result(mock: &Mock, model: &str) -> String {
    let calls = mock.calls_where(|call| call.model() == model);
    calls.last().unwrap().results()[0].to_owned()
}

#[test]
fn every_arm_repeat_and_event_shares_one_call() {
    let (mock, service) = (Mock::new(faithful), Service::new(catalogue));
    let mut twin = sale(1);
    twin["id"] = "twin".into();
    let settings = format!("{SWAP}\nrepeats = 2\n{}", service.setting(""));
    let project = Project::new(&mock, &[sale(1), twin, sale(2)], &settings);
    let summary = project.run().exits(0).summary();
    let body = |n| format!(r#"{{"tool":"price","arguments":{{"sku":"B-{n}"}}}}"#);
    assert_eq!(service.bodies(), [body(1), body(2)]);
    assert_eq!(service.first_header("content-type"), "application/json");
    let tape = json!({"exact": 0, "approximate": 0, "miss": 0, "decoy": 0, "live": 6});
    assert_eq!(summary.arm("swap")["tape"], tape);
    assert_eq!(
        summary["calls"],
        json!({"sent": 24, "cached": 0, "failed": 0})
    );
    // 777 is in the live result alone.
    assert_eq!(summary.metric("swap", "grounding")["mean"], 1.0);
    let tables = project.read(project.last_run().join("summary.md"));
    assert_has(&tables, " Live |");
    assert_has(&tables, "Calls to price were answered live");
}

#[test]
fn arguments_are_sent_in_one_spelling_and_alone_if_asked() {
    let mock = Mock::new(|call| match (call.model(), call.results().len()) {
        ("old", 0) => Response::tool_call("price", r#"{"sku": "B-1", "n": 2.0}"#),
        ("new", 0) => Response::tool_call("price", r#"{"n":2,"sku":"B-1"}"#),
        _ => faithful(call),
    });
    let service = Service::new(catalogue);
    let settings = format!("{SWAP}\n{}", service.setting("body = 'arguments'"));
    Project::new(&mock, &sales(1), &settings).run().exits(0);
    assert_eq!(service.bodies(), [r#"{"n":2,"sku":"B-1"}"#]);
    assert_eq!(last_result(&mock, "new"), TODAY);
}

#[test]
fn pruned_tools_decoys_and_unnamed_tools_are_never_called() {
    let mock = Mock::new(|call| match (call.model(), call.results().len()) {
        ("new", 0) => Response::tool_call("weather", "{}"),
        ("new", 1) => Response::tool_call("calendar", "{}"),
        _ => faithful(call),
    });
    let service = Service::new(|_| reply(200, "sunny"));
    let mut plain = sale(2);
    plain["tools"].as_array_mut().unwrap().remove(0);
    let settings = format!(
        "live = [{{ tools = ['weather'], url = '{}' }}]
        variants = [
            {{ name = 'pruned', model = 'new', prune = {{ drop = ['weather'] }} }},
            {{ name = 'decoy', model = 'new', decoys = {{ count = 1, from = 'decoys.json' }} }},
        ]",
        service.url
    );
    let project = Project::new(&mock, &[sale(1), plain], &settings);
    project.write("decoys.json", json!([sale(1)["tools"][0]]).to_string());
    let summary = project.run().summary();
    assert_eq!(summary.arm("pruned")["tape"]["miss"], 2);
    assert_eq!(summary.arm("decoy")["tape"]["decoy"], 1);
    assert_eq!(service.bodies(), [""; 0]);
}

#[test]
fn arguments_that_cannot_be_sent_as_written_are_not_sent() {
    let service = Service::new(catalogue);
    let settings = format!("{SWAP}\n{}", service.setting(""));
    let mock = where_new_calls("price", r#"["B-2"]"#);
    let summary = Project::new(&mock, &sales(1), &settings).run().summary();
    assert_eq!(
        last_result(&mock, "new"),
        "error: the arguments must be a JSON object."
    );
    assert_eq!(summary.arm("swap")["tape"]["miss"], 1);

    let mock = where_new_calls("price", r#"{"id":123456789012345678901234}"#);
    let summary = Project::new(&mock, &sales(1), &settings).run().summary();
    assert_eq!(summary.arm("swap")["outcomes"]["failed"], 1);
    assert!(service.bodies().iter().all(|body| body.contains("B-1")));
}

#[test]
fn the_judge_reads_the_live_results_of_both_answers_beside_the_log() {
    let (mock, service) = (
        where_new_calls("price", r#"{"sku":"B-2"}"#),
        Service::new(catalogue),
    );
    let settings = format!(
        "{SWAP}\njudges = [{{ model = 'neutral' }}]\n{}",
        service.setting("")
    );
    Project::new(&mock, &sales(1), &settings).reenact("run test.toml --keep-going");
    let evidence = |call: &Call| call.instrument_input().unwrap()["evidence"].clone();
    let logged = "[system prompt]\nYou help the sales team.\n\n\
        [tool call]\nprice({\"sku\":\"B-1\"}) returned:\nlisted at $1050 a drum; 41 in stock";
    let control =
        format!("{logged}\n\n[live tool call]\nprice({{\"sku\":\"B-1\"}}) returned:\n{TODAY}");
    let both = format!(
        "{control}\n\n[live tool call]\nprice({{\"sku\":\"B-2\"}}) returned:\n\
        $1100 a drum today; 42 in stock, 777 on order"
    );
    // The logged evidence alone goes with the probe's two pairs.
    for (expected, pairs, is_told) in [(logged, 2, false), (&control, 1, true), (&both, 1, true)] {
        let calls = mock.calls_where(|call| call.is_judge() && evidence(call) == expected);
        assert_eq!(calls.len(), 2 * pairs, "{expected}");
        assert_eq!(calls[0].system().contains("[live tool call]"), is_told);
    }
}

#[test]
fn a_fact_is_staged_by_what_the_live_tool_showed() {
    let mock = Mock::new(|call| match call.results().len() {
        0 => faithful(call),
        _ => Response::text("Ask the sales desk."),
    });
    let service = Service::new(|_| reply(200, "$1050 a drum; stock unknown"));
    let project = Project::new(&mock, &sales(1), &service.setting(""));
    let summary = project.run().summary();
    let stages = json!({"unavailable": 1, "not_fetched": 0, "not_used": 1});
    assert_eq!(summary.arm("control")["stages"], stages);
}

#[test]
fn a_changed_corpus_is_named_as_the_cause_of_poor_fidelity() {
    let (mock, service) = (
        Mock::new(faithful),
        Service::new(|_| reply(200, "Discontinued.")),
    );
    let project = Project::new(&mock, &sales(5), &service.setting(""));
    let summary = project.run().exits(4).summary();
    assert_has(
        summary.message("fidelity"),
        "10 of 10 missed facts were never shown",
    );
}

#[test]
fn a_new_version_or_a_fresh_run_asks_again_and_explain_says_why() {
    let (mock, service) = (Mock::new(faithful), Service::new(catalogue));
    let project = Project::new(&mock, &sales(2), &service.setting("version = 'may'"));
    let run = |arguments: &str| {
        project
            .reenact(&format!("run test.toml --out {arguments}"))
            .exits(0);
        service.bodies().len()
    };
    let why = |runs: &str| -> Vec<Value> {
        let explained = project
            .reenact(&format!("cache explain {runs} --json"))
            .json();
        let misses = explained["misses"].as_array().unwrap().iter();
        let live = misses.filter(|misses| misses["purpose"] == "live");
        live.map(|misses| json!([misses["calls"], misses["reason"]]))
            .collect()
    };
    assert_eq!([run("a"), run("b"), run("c --fresh")], [2, 2, 4]);
    assert_eq!(why("c a"), [json!([2, "changed: --fresh"])]);
    project.configure(&mock, &service.setting("version = 'june'"));
    assert_eq!(run("d"), 6);
    assert_eq!(why("d a"), [json!([2, "changed: the live tool's version"])]);
    let hash = |run: &str| {
        let plan: Value = serde_json::from_str(&project.read(format!("{run}/plan.json"))).unwrap();
        plan["hash"].clone()
    };
    assert_eq!(hash("a"), hash("b"));
    assert_ne!(hash("a"), hash("d"));
}

#[test]
fn a_rebuilt_cache_serves_a_rerun_with_no_server() {
    let (mock, service) = (Mock::new(faithful), Service::new(catalogue));
    let project = Project::new(&mock, &sales(2), &service.setting(""));
    project.run().exits(0);
    service.switch_to(|_| reply(503, ""));
    let rebuilt = project.reenact("cache rebuild --cache other --json").json();
    assert_eq!(rebuilt["restored"], 6);
    let rerun = project
        .reenact("run test.toml --cache other --json")
        .exits(0);
    assert_eq!(
        rerun.summary()["calls"],
        json!({"sent": 0, "cached": 4, "failed": 0})
    );
    assert_eq!(service.bodies().len(), 2);
}

#[test]
fn a_live_result_is_cut_for_the_arm_and_its_lost_facts_are_counted() {
    for changes in [
        "trim = { to_tokens = 5 }",
        "redact = { field = 'unlogged', pattern = ' 41.*' }",
    ] {
        let (mock, service) = (Mock::new(faithful), Service::new(catalogue));
        let variants = format!("variants = [{{ name = 'cut', model = 'new', {changes} }}]");
        let settings = format!("{variants}\n{}", service.setting(""));
        let project = Project::new(&mock, &sales(1), &settings);
        let summary = project.run().exits(0).summary();
        assert_eq!(last_result(&mock, "old"), TODAY);
        assert_eq!(last_result(&mock, "new"), "$1050 a drum today;");
        assert_eq!(summary.arm("cut")["stages"]["unavailable"], 1);
        assert_has(summary.message("evidence cut"), "1 of 2 facts unavailable");
    }
}
