//! What a provider's failures do to a run: a retry, one unscored trial, or a stop that resumes.

use serde_json::json;

use crate::harness::{APIS, Call, Mock, Project, Response, SWAP, faithful, sales};

type Fault = fn(&Call) -> Response;

/// A provider that gives `fault` to model `new` on the first event.
fn failing_one_trial(fault: Fault) -> Mock {
    Mock::new(move |call| {
        if call.model() == "new" && call.is_about(1) {
            fault(call)
        } else {
            faithful(call)
        }
    })
}

#[test]
fn a_rate_limit_is_retried_into_one_scored_row() {
    let mock = Mock::new(|call| match call.number {
        0 => Response::raw(429, "slow down").header("retry-after", "1"),
        _ => faithful(call),
    });
    let summary = Project::new(&mock, &sales(1), "").run().exits(0).summary();
    assert_eq!(summary.metric("control", "recall")["scored"], 1);
    assert_eq!(
        summary["calls"],
        json!({"sent": 2, "cached": 0, "failed": 0})
    );
    assert_eq!(mock.count(), 3);
}

#[test]
fn a_bad_key_no_money_or_endless_429_stops_the_run_and_the_same_command_goes_on() {
    for (status, code, cause) in [
        (401, "authentication_error", "key rejected"),
        (429, "insufficient_quota", "out of credit"),
        (429, "rate_limit_error", "rate limit did not lift"),
    ] {
        let mock = Mock::new(move |call| match call.number {
            ..30 => faithful(call),
            _ => Response::error(status, code, "No"),
        });
        let project = Project::new(&mock, &sales(25), SWAP);
        let stopped = project
            .run()
            .exits(3)
            .says(cause)
            .says("the same command will resume");
        assert_eq!(stopped.summary()["complete"], false);
        assert_eq!(stopped.summary()["valid"], true, "{cause}");
        mock.switch_to(faithful);
        let summary = project.run().exits(0).summary();
        assert_eq!(summary.metric("swap", "recall")["n"], 25);
        assert_eq!(
            summary["calls"],
            json!({"sent": 100, "cached": 0, "failed": 0})
        );
        assert_eq!(
            (mock.billed().len(), project.list("results/test").len()),
            (100, 1)
        );
    }
}

#[test]
fn a_refused_setting_gives_one_message_whose_fix_works() {
    let mock = Mock::new(|call| {
        if call.model() == "new" && call.request.params.contains_key("temperature") {
            return Response::error(
                400,
                "unsupported_parameter",
                "'temperature' is not supported with this model.",
            );
        }
        faithful(call)
    });
    let mut events = sales(40);
    for event in &mut events {
        event["params"]["temperature"] = 0.2.into();
    }
    let project = Project::new(
        &mock,
        &events,
        &format!("{SWAP}\nproviders.mock.concurrency = 4"),
    );
    let stopped = project.run().exits(3).says("drop_params");
    assert_eq!(
        stopped.stderr.matches("it refuses `temperature`").count(),
        1
    );
    assert!(mock.calls_where(|call| call.model() == "new").len() == 1);

    project.configure(
        &mock,
        &format!("{SWAP}\nmodels.new.drop_params = ['temperature']"),
    );
    project
        .run()
        .exits(0)
        .prints("the logged setting `temperature` is not sent to new");
}

#[test]
fn a_context_overflow_costs_one_trial_and_is_not_retried() {
    let mock = failing_one_trial(|_| Response::error(400, "context_length_exceeded", "Too long"));
    let summary = Project::new(&mock, &sales(25), SWAP)
        .run()
        .exits(0)
        .says("context overflow")
        .summary();
    assert_eq!(
        summary.arm("swap")["outcomes"]["failures"],
        json!({"context overflow": 1})
    );
    assert_eq!(summary.metric("swap", "recall")["n"], 24);
    assert_eq!(summary.metric("swap", "recall")["mean"], 1.0);
    assert_eq!(mock.count(), 99);
}

#[test]
fn an_error_in_a_200_or_a_reply_that_ends_early_is_never_cached() {
    let faults: [(Fault, bool); 3] = [
        (
            |_| Response::error(200, "server_error", "Upstream failed"),
            false,
        ),
        (|call| faithful(call).ending_early(), false),
        (|call| faithful(call).ending_early(), true),
    ];
    for (api, (fault, stream)) in APIS
        .into_iter()
        .flat_map(|api| faults.map(|fault| (api, fault)))
    {
        let mock = failing_one_trial(fault);
        let settings = format!(
            "{SWAP}\nproviders.mock = {{ api = '{}', stream = {stream}, retries = 0 }}",
            api.name()
        );
        let project = Project::new(&mock, &sales(6), &settings);
        assert_eq!(
            project.run().exits(0).summary().arm("swap")["outcomes"]["failed"],
            1
        );
        mock.switch_to(faithful);
        let summary = project.run().exits(0).summary();
        assert_eq!(
            summary["calls"],
            json!({"sent": 2, "cached": 22, "failed": 0})
        );
        assert_eq!(summary.metric("swap", "recall")["n"], 6);
    }
}

#[test]
fn a_reply_past_a_limit_of_size_or_nesting_costs_one_trial() {
    let faults: [(Fault, _); 2] = [
        (
            |_| Response::raw(200, &" ".repeat((32 << 20) + 1)),
            "reply too large",
        ),
        (
            |_| Response::raw(200, &format!(r#"{{"choices":{}"#, "[".repeat(100_000))),
            "malformed reply",
        ),
    ];
    for (fault, reason) in faults {
        let mock = failing_one_trial(fault);
        let project = Project::new(
            &mock,
            &sales(6),
            &format!("{SWAP}\nproviders.mock.retries = 0"),
        );
        let summary = project.run().exits(0).says(reason).summary();
        assert_eq!(
            summary.arm("swap")["outcomes"]["failures"],
            json!({reason: 1})
        );
    }
}

#[test]
fn arms_and_judges_share_one_providers_concurrency() {
    use std::sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    };

    let (open, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let peak = most.clone();
    let mock = Mock::new(move |call| {
        peak.fetch_max(open.fetch_add(1, SeqCst) + 1, SeqCst);
        // Long enough for a call beyond the limit to overlap.
        std::thread::sleep(std::time::Duration::from_millis(10));
        open.fetch_sub(1, SeqCst);
        faithful(call)
    });
    let settings =
        format!("{SWAP}\njudges = [{{ model = 'neutral' }}]\nproviders.mock.concurrency = 3");
    Project::new(&mock, &sales(8), &settings).run().exits(0);
    assert!(most.load(SeqCst) <= 3, "{most:?}");
}
