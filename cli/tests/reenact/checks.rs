//! Each check, failed by a fault in the experiment or the provider, withholds what it should.

use reenact_wire::Usage;
use serde_json::json;

use crate::harness::{Mock, Project, Response, SWAP, assert_has, faithful, sales};

const INNOCENT: &str = "[[variants]]\nname = 'innocent'\nmodel = 'new'";

#[test]
fn pruning_the_retrieval_tool_fails_evidence_unless_it_is_meant() {
    let mock = Mock::new(faithful);
    let settings =
        format!("{INNOCENT}\n[[variants]]\nname = 'pruned'\nprune = {{ drop = ['price'] }}");
    let project = Project::new(&mock, &sales(20), &settings);
    let summary = project.run().exits(4).summary();
    assert_eq!(summary.checks("fail"), ["evidence pruned"]);
    assert_eq!(summary.arm("pruned")["stages"]["unavailable"], 40);
    assert_eq!(summary.metric("pruned", "recall")["finding"], "withheld");
    assert_eq!(
        summary.metric("innocent", "recall")["finding"],
        "inconclusive"
    );

    project.configure(&mock, &format!("{settings}\nablation = true"));
    let summary = project.run().exits(0).summary();
    assert_eq!(summary.checks("warn"), ["evidence pruned"]);
    assert_eq!(summary.metric("pruned", "recall")["finding"], "worse");
}

#[test]
fn a_server_that_truncates_fails_manipulation() {
    let mock = Mock::new(|call| {
        let input = (call.body.len() as u64 / 4).min(512);
        faithful(call).with(|reply| {
            reply.usage = Some(Usage {
                input,
                output: 10,
                ..Usage::default()
            })
        })
    });
    let settings = format!(
        "{INNOCENT}\n[[variants]]\nname = 'long'\npad = {{ to_tokens = 4000, corpus = 'corpus.txt' }}"
    );
    let project = Project::new(&mock, &sales(5), &settings);
    project.write("corpus.txt", "The tide turns twice a day.\n\n".repeat(900));
    let summary = project.run().exits(4).summary();
    assert_eq!(summary.checks("fail")[0], "manipulation long");
    assert_has(
        summary.message("manipulation long"),
        "truncating the prompt",
    );
    assert_eq!(summary.metric("long", "recall")["finding"], "withheld");
}

#[test]
fn a_server_that_serves_another_model_draws_a_warning() {
    let mock = Mock::new(|call| faithful(call).with(|reply| reply.model = Some("old".into())));
    let summary = Project::new(&mock, &sales(5), SWAP)
        .run()
        .exits(0)
        .summary();
    assert_eq!(summary.checks("warn"), ["manipulation swap"]);
    assert_has(
        summary.message("manipulation swap"),
        "new was asked for, and the server says it used old",
    );
}

#[test]
fn too_many_failed_trials_fail_missing_and_are_never_zeros() {
    let mock = Mock::new(|call| {
        if call.model() == "new" && (1..=3).any(|n| call.is_about(n)) {
            return Response::error(500, "server_error", "Oops");
        }
        faithful(call)
    });
    let summary = Project::new(&mock, &sales(10), SWAP)
        .run()
        .exits(4)
        .summary();
    assert_eq!(summary.checks("fail"), ["missing swap recall"]);
    let recall = summary.metric("swap", "recall");
    assert_eq!(
        json!(["n", "mean", "mean_bounds", "finding"].map(|key| &recall[key])),
        json!([7, 1.0, [0.7, 1.0], "withheld"])
    );
}

#[test]
fn an_unfaithful_control_stops_the_run_before_the_variants_are_bought() {
    let mock = Mock::new(|_| Response::text("I do not know."));
    let project = Project::new(&mock, &sales(30), SWAP);
    assert_eq!(
        project.run().exits(4).summary().checks("fail"),
        ["fidelity"]
    );
    assert_eq!(mock.calls_where(|call| call.model() == "old").len(), 20);
    assert_eq!(mock.count(), 21, "one call tries the variant's model");

    let summary = project
        .reenact("run test.toml --json --keep-going")
        .exits(4)
        .summary();
    assert_eq!(summary.metric("swap", "recall")["finding"], "withheld");
    assert_eq!(mock.count(), 60);
}

#[test]
fn a_judge_that_calls_everything_a_tie_fails_its_probe() {
    let mock = Mock::new(|call| {
        if call.is_judge() {
            Response::verdict("tie")
        } else {
            faithful(call)
        }
    });
    let project = Project::new(
        &mock,
        &sales(5),
        &format!("{SWAP}\njudges = [{{ model = 'neutral' }}]"),
    );
    let summary = project.run().exits(4).summary();
    assert_eq!(summary.checks("fail"), ["judge judge"]);
    assert_has(summary.message("judge judge"), "0 of 10");
}
