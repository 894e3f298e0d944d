//! `[replay] baseline = "logged"`

use serde_json::{Value, json};

use crate::harness::{Call, Mock, Project, Response, assert_has, faithful, sales};

const LOGGED: &str = "replay.baseline = 'logged'\n";
const SWAP: &str = "variants = [{ name = 'next', model = 'new' }]\n";
const JUDGE: &str = "judges = [{ model = 'neutral' }]\n";

fn without_old(call: &Call) -> Response {
    match call.model() {
        "old" => Response::error(404, "model_not_found", "The model `old` does not exist"),
        _ => faithful(call),
    }
}

#[test]
fn a_model_that_is_gone_leads_to_a_run_that_never_calls_it() {
    let mock = Mock::new(without_old);
    let project = Project::new(&mock, &sales(40), &[SWAP, JUDGE].concat());
    project.run().says("baseline = \"logged\"");

    let mock = Mock::new(without_old);
    project.configure(&mock, &[LOGGED, SWAP, JUDGE].concat());
    let summary = project.run().exits(0).summary();
    assert!(mock.calls_where(|call| call.model() == "old").is_empty());
    assert_eq!(summary.metric("next", "judge")["n"], 40);
    assert_eq!(summary.metric("next", "judge")["effect"], 0.0);
    assert_eq!(summary["logged_baseline"], true);
    assert_eq!(summary.checks("warn"), ["fidelity"]);
    assert_has(summary.message("fidelity"), "charged to the variants");
    assert_eq!(summary.metric("next", "recall")["n"], 0);
    let run = project.last_run().display().to_string();
    project.reenact(&format!("audit {run}")).exits(0);
    (project
        .reenact(&format!("show {run} e3 --arm control"))
        .exits(0))
    .prints("$1150 a drum");
}

#[test]
fn a_worse_candidate_is_found_and_explained() {
    let mock = Mock::new(|call| match call.model() {
        "new" => Response::text("It is $7 a drum."),
        _ => without_old(call),
    });
    let project = Project::new(&mock, &sales(20), &[LOGGED, SWAP, JUDGE].concat());
    assert_eq!(
        project.run().exits(0).summary().arm("next")["verdict"],
        "worse"
    );
    let run = project.last_run().display().to_string();
    (project.reenact(&format!("explain {run}")).exits(0)).prints("in stock");
    (project.reenact(&format!("report {run} --html page.html"))).exits(0);
    project.reenact(&format!("label {run}")).exits(0);
    assert_has(&project.read("pairs.csv"), "in stock");
    assert_has(&project.read("page.html"), "charged to the variants");
}

#[test]
fn what_would_need_a_control_or_follow_the_flags_is_refused() {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &sales(6), "");
    for (settings, words) in [
        (
            format!("{SWAP}sample = [{{ where = {{ corrected = true }} }}]"),
            "regression to the mean",
        ),
        (
            format!("{SWAP}sample = [{{ where = {{ corrected = false }} }}]"),
            "regression to the mean",
        ),
        (
            SWAP.replace(" }", ", where = { corrected = true } }"),
            "regression to the mean",
        ),
        (
            SWAP.replace("model = 'new'", "decoys = { count = 1 }"),
            "a `model`",
        ),
        (format!("{SWAP}repeats = 2"), "remove `repeats`"),
        (
            format!("{SWAP}models.old.stand_in = 'new'"),
            "remove `stand_in`",
        ),
        (
            format!("{SWAP}judges = [{{ model = 'old' }}]"),
            "also answers",
        ),
        (
            format!("{SWAP}gates = [{{ rule = 'latency', max_ratio = 2 }}]"),
            "use `max_ms`",
        ),
        (String::new(), "nothing to replay"),
    ] {
        project.configure(&mock, &format!("{LOGGED}{settings}"));
        project.run().exits(2).says(words);
    }
    let mut complaints = sales(6);
    (complaints[1..].iter_mut()).for_each(|event| event["corrected"] = true.into());
    project.write_lines("events.jsonl", &complaints);
    project.configure(&mock, &[LOGGED, SWAP].concat());
    project
        .run()
        .exits(2)
        .says("5 of 6 sampled events are flagged");
    assert_eq!(mock.count(), 0);
}

#[test]
fn corrections_of_flagged_answers_alone_give_no_better() {
    let mut events = sales(40);
    for event in &mut events[..15] {
        event["expected"] = event["messages"][4]["content"].clone();
        event["messages"][4]["content"] = "It is $7 a drum, and we have 3 in stock.".into();
        event["corrected"] = true.into();
    }
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &events, &[LOGGED, SWAP].concat());
    let summary = project.run().exits(0).summary();
    assert_eq!(summary.arm("next")["verdict"], "differs");
    assert_has(&summary["notes"].to_string(), "`expected` is not used");

    // With a right answer for every event, the same gain is real.
    for event in &mut events[15..] {
        event["expected"] = Value::clone(&event["messages"][4]["content"]);
    }
    project.write_lines("events.jsonl", &events);
    assert_eq!(
        project.run().exits(0).summary().arm("next")["verdict"],
        "better"
    );
}

#[test]
fn the_logged_cost_is_unknown_if_its_tokens_count_only_the_last_call() {
    let mock = Mock::new(faithful);
    let gate = "gates = [{ rule = 'cost', max_ratio = 100 }]";
    for (tokens, status, exit) in [(104, "undecided", 5), (200, "passed", 0)] {
        let mut events = sales(6);
        for event in &mut events {
            event["usage"] = json!({"input_tokens": tokens, "output_tokens": 20});
        }
        let project = Project::new(&mock, &events, &[LOGGED, SWAP, gate].concat());
        let summary = project.run().exits(exit).summary();
        assert_eq!(summary["gates"][0]["status"], status);
        let message = summary["gates"][0]["message"].to_string();
        assert_eq!(message.contains("`max_usd`"), status == "undecided");
        let run = project.last_run().display().to_string();
        project.reenact(&format!("audit {run}")).exits(0);
    }
}
