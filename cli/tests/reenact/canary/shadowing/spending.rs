//! The shadow's money, through failures, restarts, kills and a full disk.

use super::*;

const OVER_BUDGET: &str = r#"dropped_total{reason="shadow_budget"}"#;

fn paid_usd(project: &Project) -> f64 {
    let replies = project.read_lines(REPLIES);
    replies
        .iter()
        .map(|row| row["cost_usd"].as_f64().unwrap())
        .sum()
}

fn with_budget(mock: &Mock, project: &Project, usd: f64) {
    let settings = format!("shadow = {{ share = 1.0, budget_usd = {usd} }}");
    served::configure(project, &mock.origin, API, &settings);
}

#[test]
fn the_budget_holds_across_restarts_and_says_so_once() {
    let (mock, project) = (mock(faithful), Project::empty());
    with_budget(&mock, &project, 0.003);
    let served = Served::start(&project);
    (1..=20).for_each(|n| ask(&served, [n]));
    assert!(served.metric("shadow_pairs_total") >= 3.0 && served.metric(OVER_BUDGET) >= 3.0);
    let said = served.stop().stderr;
    assert_eq!(
        said.matches("raise budget_usd under [shadow]").count(),
        1,
        "{said}"
    );
    let (calls, paid) = (shadowed(&mock), paid_usd(&project));
    assert!(paid <= 0.003 && project.read_lines(REPLIES).len() == calls);

    let served = Served::start(&project);
    assert!((served.metric("shadow_spent_usd") - paid).abs() < 1e-9);
    ask(&served, [21]);
    served.stop();
    assert_eq!(shadowed(&mock), calls);
    let paused = report(&project, 0)["shadow"]["paused"].to_string();
    assert!(
        paused.contains("the budget of $0.003 is reached"),
        "{paused}"
    );

    with_budget(&mock, &project, 1.0);
    serve(&project, [22]);
    assert_eq!(shadowed(&mock), calls + 2);
    assert!(report(&project, 0)["shadow"]["paused"].is_null());
}

#[test]
fn a_reply_with_no_cap_is_capped_at_what_the_budget_reserves() {
    let mock = mock(faithful);
    let project = project(&mock, "");
    let served = Served::start(&project);
    let mut body = opening(1);
    body.as_object_mut().unwrap().remove("max_tokens");
    converse(&served, 1, body);
    served.wait_for_metric("shadow_pairs_total", 1);
    for call in mock.calls() {
        let cap = (call.model() == "new").then_some(16_384);
        assert_eq!(call.json()["max_tokens"].as_u64(), cap);
    }
}

#[test]
fn a_call_that_was_on_the_wire_at_a_kill_stays_charged() {
    let (mock, project) = (mock(faithful), Project::empty());
    with_budget(&mock, &project, 0.002);
    mock.hold_from(2);
    let served = Served::start(&project);
    converse(&served, 1, opening(1));
    mock.wait_for(3);
    served.kill();
    mock.release();
    serve(&project, [2]).says("may have been billed");
    assert_eq!(shadowed(&mock), 1);
    let shadow = &report(&project, 0)["shadow"];
    let reserved = project.read_lines("canary/shadow/unconfirmed.json")[0]["usd"].clone();
    assert!(reserved.as_f64().unwrap() > 0.0 && shadow["spent_usd"] == 0.0);
    assert_eq!(shadow["unconfirmed_usd"], reserved);
    (project.reenact("canary report canary.toml")).prints("may have cost up to $0.00");
}

#[test]
fn a_drain_waits_for_the_reply_on_the_wire() {
    let mock = mock(faithful);
    let project = project(&mock, "");
    mock.hold_from(3);
    let served = Served::start(&project);
    converse(&served, 1, opening(1));
    mock.wait_for(4);
    assert_eq!(project.read_lines(REPLIES).len(), 1);
    served.process.signal("TERM");
    let address = served.origin.trim_start_matches("http://");
    served::wait_until("it stopping", || {
        std::net::TcpStream::connect(address).is_err()
    });
    mock.release();
    served.process.finish().exits(0);
    assert_eq!(project.read_lines(REPLIES).len(), 2);
    assert_eq!(project.read_lines(CANDIDATE).len(), 1);
}

#[test]
fn a_rejected_key_is_told_once_and_the_shadow_goes_on_when_it_is_mended() {
    let mock = mock(|_| Response::error(401, "invalid_api_key", "Incorrect API key."));
    let project = project(&mock, "providers.mock.api_key_env = 'LAB_KEY'");
    let project = project.with_variable("LAB_KEY", "lab-secret");
    let served = Served::start(&project);
    ask(&served, 1..=5);
    assert_eq!(
        served.metric(r#"dropped_total{reason="shadow_failed"}"#),
        5.0
    );
    let shadow = &report(&project, 0)["shadow"];
    assert!(
        shadow["paused"].to_string().contains("key rejected"),
        "{shadow:#}"
    );
    assert_eq!(shadow["scores"], json!([]));

    mock.switch_to(faithful);
    served::wait_until("the pause ending", || {
        ask(&served, [6]);
        served.metric("shadow_pairs_total") > 0.0
    });
    let said = served.stop().stderr;
    assert_eq!(
        said.matches("key rejected; check the key in LAB_KEY")
            .count(),
        1,
        "{said}"
    );
    assert_eq!(project.read_lines(BASELINE).len(), 1);
}

#[test]
fn nothing_is_bought_that_a_full_disk_could_not_keep() {
    let mock = mock(faithful);
    let project = project(&mock, "");
    let mut served = Served::start_with_file_limit(&project, 48);
    for n in 1..=25 {
        converse(&served, n, opening(n));
        let dealt = |name| served.metric(name) as usize;
        let failed = r#"dropped_total{reason="shadow_failed"}"#;
        served::wait_until("its turn", || {
            dealt("shadow_pairs_total") + dealt(failed) >= n
        });
    }
    served.process.wait_until_it_says("free some space");
    served.stop();
    let pairs = project.read_lines(CANDIDATE).len();
    assert!((1..25).contains(&pairs), "{pairs}");
    assert_eq!(shadowed(&mock), 2 * pairs);
    assert_eq!(project.read_lines(REPLIES).len(), 2 * pairs);
}
