//! Calls through the proxy, flags through `/feedback`, and the report beside them.

use reenact_canary::EventId;
use reenact_wire::Api;
use serde_json::{Value, json};

use super::traffic::{SPLIT, Traffic, headline, steps};
use crate::canary::served::{self, Served, question};
use crate::harness::{Mock, Project, Response, assert_has, faithful, sale};

const API: Api = Api::OpenAiChat;
const NOTICE: &str = "Fallen back";

/// Each model answers with its name.
fn split(settings: &str) -> (Mock, Project) {
    let mock = Mock::new(|call| Response::text(&format!("I am {}.", call.model())));
    let settings = format!("split = {{ share = 0.5, by = 'user', {settings} }}");
    let project = served::project(&mock.origin, API, &settings);
    (mock, project)
}

/// The id of a user's turn, and whether the candidate answered it.
fn ask(served: &Served, user: &str) -> (String, bool) {
    let body = question(API, "Who are you?", false);
    let answer = (served.call_with(API, &[("x-reenact-user", user)], &body)).has_status(200);
    (answer.event(), answer.text().contains("I am new"))
}

/// Forty users ask, and then all of the candidate's flag it. Gives their names.
fn displease(served: &Served) -> Vec<String> {
    let users = (0..40).map(|n| format!("user {n}"));
    let mut turns: Vec<_> = users.map(|user| (ask(served, &user), user)).collect();
    turns.retain(|((_, is_new), _)| *is_new);
    for ((id, _), _) in &turns {
        assert!(served.flag(id, true).status < 300);
    }
    served.wait_for_metric("turns_total", 40);
    turns.into_iter().map(|(_, user)| user).collect()
}

#[track_caller]
fn rolled_back(project: &Project) -> Value {
    (project.reenact("canary report canary.toml --json").exits(5)).json()
}

#[test]
fn harm_is_reported_while_the_proxy_serves_and_changes_nothing_by_itself() {
    let (_mock, project) = split("wait_hours = 0");
    let served = Served::start(&project);
    let flagged = displease(&served);
    assert_eq!(
        rolled_back(&project)["split"]["harm"]["against_candidate"],
        flagged.len()
    );
    assert!(!served.stop().stderr.contains(NOTICE));

    // A proxy that watched would have fallen back before its first call.
    let served = Served::start(&project);
    assert!(ask(&served, &flagged[0]).1);
    assert_eq!(served.metric("fell_back"), 0.0);
    served.stop();
    assert_eq!(rolled_back(&project)["split"]["fell_back_at"], Value::Null);

    (project.reenact("canary report canary.toml --events flagged.jsonl")).exits(5);
    (project
        .reenact("observe flagged.jsonl --propose why.toml")
        .exits(0))
    .prints("Users flagged new more often than old");
}

#[test]
fn the_fall_back_comes_once_the_flags_have_waited_and_survives_a_restart() {
    let (mock, project) = split("wait_hours = 0.0005, fall_back = true");
    let served = Served::start(&project);
    let user = displease(&served).remove(0);
    served.wait_for_metric("fell_back", 1);
    let (id, is_new) = ask(&served, &user);
    assert!(!is_new && id.parse::<EventId>().unwrap().assignment().is_none());
    served::wait_until("the marker", || {
        project.path("canary/fall-back.json").exists()
    });
    assert_eq!(served.stop().stderr.matches(NOTICE).count(), 1);

    let report = rolled_back(&project);
    assert_has(headline(&report), "and the proxy fell back to old on");
    assert_eq!(report["models"][0]["answers"], 1);

    // The marker alone holds it.
    project.write("canary/flags.jsonl", "");
    let mut served = Served::start(&project);
    served.process.signal("HUP");
    served
        .process
        .wait_until_it_says("The fall-back still holds");
    assert!(!ask(&served, &user).1);
    assert_eq!(served.metric("split_share"), 0.0);
    served.stop();
    assert_eq!(rolled_back(&project)["reason"], "fell_back");

    let afresh = "name = 'again'\nout = 'again'\nsplit = { share = 1.0, fall_back = true }";
    served::configure(&project, &mock.origin, API, afresh);
    assert!(ask(&Served::start(&project), &user).1);
}

#[test]
fn a_proxy_falls_back_on_starting_exactly_where_the_report_rolls_back() {
    // The third's flags are too young, and a shadow takes half of the 5% from the fourth.
    let shadow = "shadow = { share = 0, budget_usd = 0 }";
    for (flags, hours_ago, more, exit) in [
        (6, 2.0, "", 0),
        (7, 2.0, "", 5),
        (7, 0.5, "", 0),
        (7, 2.0, shadow, 0),
    ] {
        let split = "split = { share = 0.5, by = 'user', fall_back = true }";
        let mut traffic = Traffic::new(&format!("{split}\n{more}"));
        while traffic.flags.len() < flags {
            traffic.users(1, [hours_ago; 2], [0.0, 1.0]);
        }
        traffic.json(exit);
        let fallen_back = Served::start(&traffic.project).metric("fell_back");
        assert_eq!(
            fallen_back == 1.0,
            exit == 5,
            "{flags} flags, {hours_ago} hours ago"
        );
    }
}

#[test]
fn a_shadows_tables_quote_nothing_and_its_faults_hide_no_roll_back() {
    // The candidate never fetches the tool's result, whose line a comparison would quote.
    let mock = Mock::new(|call| match call.results().last() {
        _ if call.is_judge() => faithful(call),
        Some(result) => Response::text(result),
        None => Response::text("I do not know."),
    });
    let shadow = "shadow = { share = 1.0, budget_usd = 1 }\njudges = [{ model = 'neutral' }]";
    let project = served::project(&mock.origin, API, shadow);
    let served = Served::start(&project);
    for n in 0..20 {
        let event = sale(n);
        let messages = &event["messages"].as_array().unwrap()[..4];
        let body = json!({"model": "old", "tools": event["tools"], "messages": messages});
        served.call(API, &body).has_status(200);
    }
    served.wait_for_metric("shadow_pairs_total", 20);
    served.stop();
    let report = rolled_back(&project);
    assert_has(
        headline(&report),
        "in the shadow, new scores worse than old on judge",
    );
    let tables = (project.reenact("canary report canary.toml").exits(5)).prints("Pairs: Recall");
    assert_has(&project.read("canary/shadow/scored/summary.md"), "a drum");
    assert!(!tables.stdout.contains("a drum") && !report.to_string().contains("a drum"));

    // These folders have the shadow's rows, and not its pairs.
    for (rate, exit) in [(0.0, 3), (0.5, 5)] {
        let mut traffic = Traffic::new(&format!("{SPLIT}\n{shadow}"));
        let rows = "canary/shadow/turns.jsonl";
        traffic.project.write(rows, project.read(rows));
        traffic.users(100, [20.0, 2.0], [0.0, rate]);
        traffic
            .report("")
            .exits(exit)
            .prints("The shadow could not be scored");
    }
}

#[test]
fn a_roll_back_is_done_only_once_the_proxy_has_taken_it_up() {
    let (mock, project) = split("wait_hours = 0");
    let served = Served::start(&project);
    displease(&served);
    assert_has(
        &steps(&rolled_back(&project)),
        "Set the split's `share` to 0",
    );

    served::configure(
        &project,
        &mock.origin,
        API,
        "split = { share = 0, by = 'user' }",
    );
    let report = rolled_back(&project);
    assert_eq!(report["split"]["share"], 0.5);
    assert_has(&steps(&report), "The roll back is not done");

    served.stop();
    Served::start(&project).stop();
    let report = rolled_back(&project);
    assert_eq!(report["split"]["share"], 0.0);
    assert_has(&steps(&report), "The roll back is done");
}
