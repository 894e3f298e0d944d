//! Experiments that would give a tidy answer to the wrong question.

use reenact_wire::Stop;
use serde_json::json;

use crate::harness::{Call, Mock, Project, Response, SWAP, assert_has, faithful, sale, sales};

const WARM: &str = "[[variants]]\nname = 'warm'\nparams = { temperature = 0.9 }";

fn served_by(snapshot: &'static str) -> impl Fn(&Call) -> Response {
    move |call| faithful(call).with(|reply| reply.model = Some(snapshot.into()))
}

#[test]
fn a_variants_setting_wins_over_its_models_table() {
    let mock = Mock::new(faithful);
    let settings = format!("models.old.params.temperature = 0.2\n{WARM}");
    Project::new(&mock, &sales(2), &settings).run().exits(0);
    let sent_with = |temperature: f64| {
        mock.calls_where(|call| call.json()["temperature"] == temperature)
            .len()
    };
    assert_eq!((sent_with(0.2), sent_with(0.9)), (4, 4));
}

#[test]
fn a_setting_that_would_test_nothing_is_refused_or_noted() {
    let mock = Mock::new(faithful);
    let project = |params: &str| {
        Project::new(
            &mock,
            &sales(2),
            &format!("[[variants]]\nname = 'v'\nparams = {{ {params} }}"),
        )
    };
    project("temprature = 1")
        .run()
        .exits(2)
        .says("did you mean `temperature`");
    project("thinking = { type = 'adaptive' }")
        .run()
        .exits(2)
        .says("`thinking` cannot be sent");
    assert_eq!(mock.count(), 0);
    project("max_tokens = 100")
        .run()
        .exits(0)
        .prints("sends what the control sends for 2 of its 2 events");
}

#[test]
fn an_alias_that_moved_since_the_control_was_cached_is_not_blamed_on_the_variant() {
    let mock = Mock::new(served_by("old-2026-01-01"));
    let project = Project::new(&mock, &sales(5), "");
    project.run().exits(0);
    mock.switch_to(served_by("old-2026-06-01"));
    project.configure(&mock, WARM);
    let summary = project.run().exits(4).summary();
    assert_has(
        summary.message("manipulation warm"),
        "served by old-2026-06-01 and its control by old-2026-01-01",
    );
    project.reenact("run test.toml --fresh").exits(0);
}

#[test]
fn the_headline_says_when_answers_were_cut_off() {
    let mock = Mock::new(|call| match call.model() {
        "new" => Response::text("").with(|reply| reply.stop = Stop::CutOff),
        _ => faithful(call),
    });
    Project::new(&mock, &sales(10), SWAP)
        .run()
        .exits(0)
        .prints("100% of answers were cut off by a token limit (control 0%)");
}

#[test]
fn a_model_that_adds_facts_differs_though_recall_is_equivalent() {
    let mock = Mock::new(|call| match (call.model(), call.results().last()) {
        ("new", Some(result)) => {
            Response::text(&format!("{result}, less 17% and $9 a pallet until 2031"))
        }
        _ => faithful(call),
    });
    // The control repeats this log word for word, so a redraw changes nothing.
    let mut events = sales(30);
    for event in &mut events {
        event["messages"][4]["content"] = event["messages"][3]["content"].clone();
    }
    let output = Project::new(&mock, &events, SWAP).run().exits(0);
    let summary = output.summary();
    assert_eq!(summary.metric("swap", "recall")["finding"], "equivalent");
    output.prints(
        "swap differs from the control: 100% of answers changed in a fact or in substance, \
         against 0% in a redraw",
    );
}

#[test]
fn copies_of_one_event_do_not_pass_for_many_conversations() {
    let mock = Mock::new(faithful);
    let copies = |conversation: Option<&str>| -> Vec<_> {
        let copy = |n| {
            let mut event = sale(1);
            (event["id"], event["session_id"]) = (json!(n), json!(conversation));
            event
        };
        (0..5).map(copy).collect()
    };
    let plan = |events: &[_]| {
        Project::new(&mock, events, SWAP)
            .reenact("plan test.toml --json")
            .exits(0)
            .json()
    };
    assert_has(
        &plan(&copies(None))["notes"].to_string(),
        "4 of 5 events open with the same exchange",
    );
    assert_eq!(plan(&copies(Some("c")))["arms"][0]["conversations"], 1);
}

#[test]
fn a_dated_name_does_not_hide_that_the_judge_is_on_trial() {
    let mock = Mock::new(faithful);
    let settings = "models.neutral.id = 'old-2026-01-01'\n[[judges]]\nmodel = 'neutral'";
    Project::new(&mock, &sales(2), settings)
        .run()
        .exits(2)
        .says("also answers in an arm");
}

#[test]
fn a_fresh_run_is_not_answered_by_one_that_failed_its_pilot() {
    let mock = Mock::new(|_| Response::text("No idea."));
    let project = Project::new(&mock, &sales(5), SWAP);
    project.reenact("run test.toml --fresh").exits(4);
    mock.switch_to(faithful);
    project.reenact("run test.toml --fresh").exits(0);
}

#[test]
fn fresh_runs_of_one_name_share_their_answers() {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &sales(2), SWAP);
    let sent = |name: &str| {
        project
            .reenact(&format!("run test.toml --fresh={name} --json"))
            .exits(0)
            .json()["calls"]["sent"]
            .clone()
    };
    assert_eq!([sent("week-1"), sent("week-1"), sent("week-2")], [8, 0, 8]);
}

#[test]
fn a_reply_that_broke_off_is_not_taken_to_be_free() {
    let mock = Mock::new(|call| faithful(call).ending_early());
    let project = Project::new(
        &mock,
        &sales(2),
        "providers.mock = { stream = true, retries = 0 }",
    );
    let summary = project.run().exits(4).summary();
    assert_eq!(summary["spent_usd"], 0.0);
    assert!(summary["unconfirmed_usd"].as_f64().unwrap() > 2.0 * 200e-6);
}

#[test]
fn a_key_in_the_wrong_place_is_refused_and_not_shown() {
    let mock = Mock::new(faithful);
    for headers in [
        "'Authorization: Bearer made-up-key'",
        "{ Relay = 'Bearer made-up-key' }",
    ] {
        let project = Project::new(
            &mock,
            &sales(1),
            &format!("providers.mock.headers = {headers}"),
        );
        let output = project.run().exits(2).says("test.toml:");
        assert!(!output.stderr.contains("made-up-key"), "{}", output.stderr);
    }
}

#[test]
fn a_judge_that_changed_since_the_last_run_draws_a_warning() {
    let mock = Mock::new(faithful);
    let settings = format!("{SWAP}\n[[judges]]\nmodel = 'neutral'");
    let project = Project::new(&mock, &sales(3), &settings);
    project.run().exits(0);
    assert!(!project.run().exits(0).stderr.contains("Re-baseline"));
    project.configure(
        &mock,
        &format!("{settings}\nrubric = 'Prefer the right price.'"),
    );
    project
        .run()
        .exits(0)
        .says("Do not compare this run with results/test/")
        .says("Re-baseline");
}
