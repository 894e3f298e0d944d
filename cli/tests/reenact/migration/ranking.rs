//! The ranking of candidates, and the gates on cost and latency.

use serde_json::Value;

use crate::harness::{Call, Mock, Project, Response, assert_has, assert_near, faithful, sales};

const CANDIDATES: &str = "judges = [{ model = 'neutral' }]
    models.dear = { provider = 'mock', price = { input = 3, output = 6 } }
    models.poor = { provider = 'mock', price = { input = 0.1, output = 0.2 } }
    models.unpriced = { provider = 'mock' }
    variants = [
        { name = 'poor', model = 'poor' },
        { name = 'unpriced', model = 'unpriced' },
        { name = 'dear', model = 'dear' },
        { name = 'new', model = 'new' },
    ]
";
const SWAP: &str = "variants = [{ name = 'new', model = 'new' }]\n";

fn with_a_poor_model(call: &Call) -> Response {
    match call.model() {
        "poor" => Response::text("It is $7 a drum."),
        _ => faithful(call),
    }
}

fn column<'a>(entries: &'a Value, key: &str) -> Vec<&'a Value> {
    let entries = entries.as_array().unwrap().iter();
    entries.map(|entry| &entry[key]).collect()
}

#[test]
fn candidates_go_by_verdict_and_then_cost_in_every_format() {
    let mock = Mock::new(with_a_poor_model);
    let project = Project::new(&mock, &sales(40), CANDIDATES);
    let first = project.run().exits(0).summary();
    let order = ["new", "dear", "unpriced", "poor", "control"];
    assert_eq!(column(&first["ranking"], "arm"), order);
    assert_near(&first["ranking"][1]["cost_ratio"], 3.0);
    assert!(first["ranking"][2]["cost_usd"].is_null());
    let run = project.last_run().display().to_string();
    for flags in ["", "--full"] {
        let output = project.reenact(&format!("report {run} {flags}")).exits(0);
        output.prints("Cost per 1,000");
    }
    (project.reenact(&format!("report {run} --html page.html"))).exits(0);
    assert_has(&project.read("page.html"), "By verdict, then cost");

    // A run from the cache pays nothing, and has the same costs and latencies.
    let again = project
        .reenact("run test.toml --out again --json")
        .exits(0)
        .json();
    assert_eq!(again["calls"]["sent"], 0);
    assert_eq!(again["ranking"], first["ranking"]);
}

#[test]
fn a_low_price_does_not_make_up_for_more_harm() {
    let mock = Mock::new(|call| match call.model() {
        "dear" if call.question().contains("B-1") => Response::text("It is $7 a drum."),
        _ => with_a_poor_model(call),
    });
    let project = Project::new(&mock, &sales(40), CANDIDATES);
    let summary = project.run().exits(0).summary();
    let ranking = &summary["ranking"];
    assert_eq!(column(ranking, "verdict")[2..4], ["worse", "worse"]);
    assert_eq!(column(ranking, "arm")[2..4], ["dear", "poor"]);
}

#[test]
fn a_candidate_that_a_gate_holds_is_not_the_first_choice() {
    let mock = Mock::new(|call| match call.model() {
        "cheap" if call.question().contains("B-30") => Response::text("Darn."),
        _ => faithful(call),
    });
    let settings = "margin = 0.4
        models.cheap = { provider = 'mock', price = { input = 0.1, output = 0.2 } }
        variants = [{ name = 'cheap', model = 'cheap' }, { name = 'new', model = 'new' }]
        gates = [{ rule = 'forbidden', pattern = 'Darn' }]";
    let project = Project::new(&mock, &sales(30), settings);
    let summary = project.run().exits(5).summary();
    assert_eq!(
        column(&summary["ranking"], "verdict")[..2],
        ["same", "same"]
    );
    assert_eq!(column(&summary["ranking"], "arm")[..2], ["new", "cheap"]);
    let short = project.reenact(&format!("report {}", project.last_run().display()));
    short.prints("new ranks first").prints("canary propose");
    let command = format!(
        "canary propose {} -o c.toml --json",
        project.last_run().display()
    );
    assert_eq!(project.reenact(&command).exits(0).json()["arm"], "new");
}

#[test]
fn a_ratio_needs_enough_events_that_both_arms_answered() {
    let mock = Mock::new(
        |call| match call.model() == "old" && call.question().contains("B-2") {
            true => Response::error(400, "invalid_request_error", "No."),
            false => faithful(call),
        },
    );
    let gates = "checks.missing_fail = 0.9\ngates = [{ rule = 'cost', max_ratio = 9 }, { rule = 'cost', max_usd = 9 }]";
    let project = Project::new(&mock, &sales(6), &[SWAP, gates].concat());
    let summary = project.run().summary();
    assert_eq!(column(&summary["gates"], "status"), ["undecided", "passed"]);
}

#[test]
fn a_prompt_cache_does_not_lower_the_cost() {
    let mock = Mock::new(|call| {
        let cached = if call.model() == "new" { 900 } else { 0 };
        faithful(call).with(|reply| {
            let usage = reply.usage.get_or_insert_default();
            (usage.input, usage.cache_read, usage.output) = (1000 - cached, cached, 10);
        })
    });
    let price = "models.new.price = { input = 1, output = 2, cache_read = 0.1 }";
    let project = Project::new(&mock, &sales(6), &[SWAP, price].concat());
    let summary = project.run().exits(0).summary();
    assert_near(&summary["ranking"][0]["cost_ratio"], 1.0);
    assert!(summary.arm("new")["usage"]["cost_usd"].as_f64() < Some(0.001));
}

#[test]
fn gates_hold_a_release_on_cost_or_latency_and_never_pass_an_unknown() {
    let mock = Mock::new(faithful);
    let settings = "models.dear = { provider = 'mock', price = { input = 3, output = 6 } }
        models.unpriced = { provider = 'mock' }
        variants = [{ name = 'dear', model = 'dear' }, { name = 'unpriced', model = 'unpriced' }]
        gates = [
            { rule = 'cost', max_ratio = 3 },
            { rule = 'cost', max_ratio = 2.9 },
            { rule = 'cost', max_usd = 1e-7 },
            { rule = 'latency', max_ms = 1e9 },
            { rule = 'latency', max_ms = 1e-6 },
            { rule = 'latency', max_ms = 1e9, percentile = 95 },
        ]";
    let project = Project::new(&mock, &sales(10), settings);
    let summary = project.run().exits(5).summary();
    let latency = ["passed", "failed", "undecided"];
    let expected = [
        ["passed", "failed", "failed"],
        latency,
        ["undecided"; 3],
        latency,
    ];
    assert_eq!(column(&summary["gates"], "status"), expected.concat());
    assert_eq!(summary["gates"][1]["arm"], "dear");
    assert_eq!(summary["gates"][2]["events"].as_array().unwrap().len(), 10);
    assert_eq!(summary["ranking"][0]["held"], true);
    project
        .reenact(&format!("audit {}", project.last_run().display()))
        .exits(0);
}

#[test]
fn a_failed_call_counts_as_slow() {
    let mock = Mock::new(
        |call| match call.model() == "new" && call.question().contains("B-2") {
            true => Response::error(400, "invalid_request_error", "No."),
            false => faithful(call),
        },
    );
    let gates = "checks.missing_fail = 0.9
        gates = [{ rule = 'latency', max_ms = 1e9 }, { rule = 'latency', max_ms = 1e9, percentile = 90 }]";
    let project = Project::new(&mock, &sales(22), &[SWAP, gates].concat());
    let summary = project.run().exits(5).summary();
    assert_eq!(column(&summary["gates"], "status"), ["passed", "undecided"]);
}

#[test]
fn one_answer_of_unknown_latency_leaves_a_comparison_undecided() {
    let project = Project::empty();
    let log = |ms: u64| {
        let mut events = sales(8);
        (events.iter_mut()).for_each(|event| event["latency_ms"] = ms.into());
        events
    };
    project.write(
        "gates.toml",
        "gates = [{ rule = 'latency', max_ratio = 1.5 }]",
    );
    project.write_lines("a.jsonl", &log(100));
    let mut partial = log(140);
    partial[3]["latency_ms"] = Value::Null;
    for (events, status) in [
        (log(140), "passed"),
        (log(160), "failed"),
        (partial, "undecided"),
    ] {
        project.write_lines("b.jsonl", &events);
        let command = format!("compare a.jsonl b.jsonl --config gates.toml --out {status} --json");
        assert_eq!(
            project.reenact(&command).json()["gates"][0]["status"],
            status
        );
    }
}

#[test]
fn a_gate_that_could_not_mean_what_it_says_is_refused() {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &sales(2), "");
    for (settings, words) in [
        ("gates = [{ rule = 'cost' }]", "either `max_usd`"),
        (
            "gates = [{ rule = 'cost', max_usd = 1, max_ratio = 1 }]",
            "two gates",
        ),
        (
            "gates = [{ rule = 'cost', max_ms = 1 }]",
            "only for `latency`",
        ),
        ("gates = [{ rule = 'latency', max_ms = nan }]", "over 0"),
        (
            "gates = [{ rule = 'latency', max_ms = 1, percentile = 0.95 }]",
            "such as 95",
        ),
        (
            "replay.tools = 'frozen'\ngates = [{ rule = 'cost', max_usd = 1 }]",
            "understate",
        ),
    ] {
        project.configure(&mock, &[SWAP, settings].concat());
        project.run().exits(2).says(words);
    }
}
