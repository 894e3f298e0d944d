//! A tool's own errors reach the model. The transport's never do.

use std::sync::atomic::{AtomicBool, Ordering};

use axum::{body::Body, http};
use serde_json::json;

use super::{
    KEY,
    service::{Service, catalogue, reply},
};
use crate::harness::{Mock, Project, assert_has, faithful, sales};

fn results_shown(mock: &Mock) -> Vec<String> {
    let calls = mock.calls();
    let results = calls.iter().flat_map(|call| call.results());
    results.map(str::to_owned).collect()
}

#[test]
fn a_tools_own_error_goes_to_the_model_and_is_cached() {
    let (mock, service) = (
        Mock::new(faithful),
        Service::new(|_| reply(422, "no such item")),
    );
    let settings = format!("providers.mock.api = 'anthropic'\n{}", service.setting(""));
    let project = Project::new(&mock, &sales(1), &settings);
    project.run();
    let result = &mock.calls()[1].json()["messages"][2]["content"][0];
    assert_eq!(result["is_error"], true);
    project.reenact("run test.toml --out again");
    assert_eq!(results_shown(&mock), ["no such item"]);
    assert_eq!(service.bodies().len(), 1);
}

#[test]
fn a_passing_failure_is_tried_again() {
    let has_failed = AtomicBool::new(false);
    let service = Service::new(move |call| match has_failed.swap(true, Ordering::Relaxed) {
        false => reply(500, "busy"),
        true => catalogue(call),
    });
    let mock = Mock::new(faithful);
    Project::new(&mock, &sales(1), &service.setting(""))
        .run()
        .exits(0);
    assert_eq!(
        results_shown(&mock),
        ["$1050 a drum today; 41 in stock, 777 on order"]
    );
}

#[test]
fn a_failed_call_leaves_its_trial_unscored_and_is_not_cached() {
    let too_large = vec![b'x'; (2 << 20) + 1];
    for (status, body, more, tries, reason) in [
        (500, b"oops".to_vec(), "", 3, "live tool failed"),
        (400, b"what?".to_vec(), "", 1, "live tool's reply unusable"),
        (200, vec![0xff], "", 1, "live tool's reply unusable"),
        (200, too_large, "", 1, "live tool's reply too large"),
    ] {
        let (mock, service) = (
            Mock::new(faithful),
            Service::new(move |_| reply(status, body.clone())),
        );
        let project = Project::new(&mock, &sales(1), &service.setting(more));
        let summary = project.run().exits(4).says(reason).summary();
        assert_eq!(
            summary.arm("control")["outcomes"]["failures"],
            json!({reason: 1})
        );
        assert_eq!(
            summary["calls"],
            json!({"sent": 1, "cached": 0, "failed": 0})
        );
        assert_eq!(
            (service.bodies().len(), results_shown(&mock)),
            (tries, vec![])
        );
        service.switch_to(catalogue);
        project.run().exits(0);
    }
}

#[test]
fn a_server_that_is_down_or_rejects_the_key_stops_the_run_until_it_is_back() {
    for (status, reason) in [
        (503, "live tool unreachable"),
        (401, "live tool rejected the key"),
        (404, "live tool not at that address"),
    ] {
        let service = Service::new(move |call| match call["arguments"]["sku"] == "B-2" {
            true => reply(status, ""),
            false => catalogue(call),
        });
        let mock = Mock::new(faithful);
        let project = Project::new(&mock, &sales(2), &service.setting(""));
        project.run().exits(3).says(reason);
        service.switch_to(catalogue);
        let summary = project.run().exits(0).summary();
        assert_eq!(project.list("results/test").len(), 1);
        assert_eq!((mock.count(), &summary["calls"]["sent"]), (4, &json!(4)));
        assert!(summary["spent_usd"].is_number());
        assert_eq!(
            service
                .bodies()
                .iter()
                .filter(|result| result.contains("B-1"))
                .count(),
            1
        );
    }
}

#[test]
fn a_redirect_to_another_server_is_not_followed() {
    let elsewhere = Service::new(catalogue);
    let location = elsewhere.url.clone();
    let service = Service::new(move |_| {
        let redirect = http::Response::builder()
            .status(307)
            .header("location", &location);
        redirect.body(Body::empty()).unwrap()
    });
    for kind in ["url", "mcp_url"] {
        let settings = service.setting("").replace("url =", &format!("{kind} ="));
        let mock = Mock::new(faithful);
        let project = Project::new(&mock, &sales(1), &settings);
        project.run().exits(3).says("live tool not at that address");
    }
    assert_eq!(elsewhere.bodies(), [""; 0]);
}

#[test]
fn the_key_is_sent_and_never_kept() {
    for (status, more, header, sent) in [
        (200, "", "authorization", format!("Bearer {KEY}")),
        (
            403,
            "api_key_header = 'x-api-key'",
            "x-api-key",
            KEY.to_owned(),
        ),
    ] {
        let service = Service::new(move |_| reply(status, format!("you sent {KEY}")));
        let mock = Mock::new(faithful);
        let settings = service.setting(&format!("api_key_env = 'SEARCH_KEY', {more}"));
        let project = Project::new(&mock, &sales(1), &settings).with_variable("SEARCH_KEY", KEY);
        let output = project.run();
        assert_eq!(service.first_header(header), sent);
        let journal = project.read(project.last_run().join("journal.jsonl"));
        assert_has(&journal, "you sent [key]");
        assert!(!(journal + &output.stdout + &output.stderr).contains(KEY));
    }
}

#[test]
fn a_write_that_may_have_arrived_is_sent_once_until_the_user_asks_again() {
    const REASON: &str = "live call may have arrived, so is not sent again";
    for (status, exit) in [(500, 4), (503, 3)] {
        let (mock, service) = (
            Mock::new(faithful),
            Service::new(move |_| reply(status, "")),
        );
        let project = Project::new(&mock, &sales(1), &service.setting("allow_writes = true"));
        project.run().exits(exit);
        let summary = project.run().exits(4).says(REASON).summary();
        assert_eq!(
            summary.arm("control")["outcomes"]["failures"],
            json!({REASON: 1})
        );
        project
            .reenact("run test.toml --out again")
            .exits(4)
            .says(REASON);
        assert_eq!(service.bodies().len(), 1);

        service.switch_to(catalogue);
        project.reenact("run test.toml --fresh").exits(0);
        project.configure(
            &mock,
            &service.setting("allow_writes = true, version = '2'"),
        );
        project.run().exits(0);
        project.run().exits(0);
        assert_eq!(service.bodies().len(), 3);
    }
}

#[test]
fn a_write_that_was_turned_away_is_sent_by_the_next_run() {
    let (mock, service) = (Mock::new(faithful), Service::new(|_| reply(401, "")));
    let project = Project::new(&mock, &sales(1), &service.setting("allow_writes = true"));
    project.run().exits(3);
    service.switch_to(|_| reply(404, ""));
    project.run().exits(3);
    service.switch_to(catalogue);
    project.run().exits(0);
    assert_eq!(service.bodies().len(), 3);
}
