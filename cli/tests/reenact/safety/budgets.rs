//! The bill never passes the budget, and an outage does not use up a study.

use super::*;
use crate::harness::sales;

fn linked(events: usize) -> Vec<Value> {
    with_each(lookups(events), |event| {
        let question = json!({"type": "text", "text": event["messages"][1]["content"]});
        let file = json!({"type": "document", "source": {"type": "url", "url": "https://files.example/a.pdf"}});
        event["messages"][1]["content"] = json!([file, question]);
    })
}

#[test]
fn a_linked_file_reserves_the_context_window() {
    let mock = Mock::new(|call| billing(knows(call), 500_000, 10));
    let settings = "budget_usd = 10
        providers.mock.api = 'anthropic'
        models.old = { base_model = 'claude-sonnet-4-6', price = { input = 3, output = 15 } }";
    Project::new(&mock, &linked(20), settings).run().exits(3);
    assert!(
        (1..=6).contains(&mock.count()),
        "{} calls at $1.50",
        mock.count()
    );
}

#[test]
fn a_linked_file_with_no_known_window_is_refused_under_a_budget() {
    let mock = Mock::new(knows);
    let settings = "budget_usd = 10\nproviders.mock.api = 'anthropic'";
    let project = Project::new(&mock, &linked(2), settings);
    project
        .run()
        .exits(2)
        .says("add `context_tokens` under [models.\"old\"]");
    assert_eq!(mock.count(), 0);
    project.configure(
        &mock,
        &format!("{settings}\nmodels.old.context_tokens = 9000"),
    );
    project.run().exits(0);
}

#[test]
fn the_cap_that_a_budget_reserves_is_sent() {
    let mock = Mock::new(|call| billing(knows(call), 50, cap(call).map_or(60_000, |cap| cap - 1)));
    let settings = "budget_usd = 3\nmodels.old.price = { input = 0, output = 10 }";
    let project = Project::new(&mock, &lookups(20), settings);
    project.run().exits(3);
    let usd = mock.billed().iter().map(|usage| usage.output).sum::<u64>() as f64 / 1e5;
    assert!((2.5..=3.0).contains(&usd), "{usd}");
    project
        .reenact(&format!("audit {}", project.last_run().display()))
        .exits(3)
        .prints("No fault");

    project.configure(
        &mock,
        &format!("{settings}\nmodels.old.drop_params = ['max_tokens']"),
    );
    project
        .run()
        .exits(2)
        .says("a budget needs a cap on the replies of `old`");
}

#[test]
fn a_gateways_error_may_have_been_billed() {
    for status in [500, 502, 504, 524] {
        let bill = Bill::default();
        let own = bill.clone();
        let mock = Mock::new(move |call| {
            own.add(0.01);
            match call.number % 2 {
                0 => Response::error(status, "gateway", "The upstream took too long."),
                _ => billing(faithful(call), 100, 99),
            }
        });
        let settings = "budget_usd = 0.2\nmodels.old.price = { input = 0, output = 100 }";
        Project::new(&mock, &sales(40), settings).run().exits(3);
        assert!(bill.usd() < 0.2001, "{} after {status}", bill.usd());
    }
}

#[test]
fn a_surcharge_is_reserved_and_counted() {
    let reply = r#"{"content":[{"type":"text","text":"Hm."}],"stop_reason":"end_turn",
        "usage":{"input_tokens":1,"output_tokens":999,"speed":"fast","inference_geo":"us"}}"#;
    let mock = Mock::new(move |_| Response::raw(200, reply));
    let events = with_each(lookups(40), |event| {
        event["model"] = json!("claude-opus-5");
        event["params"] = json!({"max_tokens": 1000, "speed": "fast", "inference_geo": "us"});
    });
    let settings = "budget_usd = 0.5\nproviders.mock.api = 'anthropic'\nmodels.claude-opus-5.provider = 'mock'";
    let summary = Project::new(&mock, &events, settings).run().exits(3).json();
    let usd = mock.count() as f64 * 2.2 * (5.0 + 999.0 * 25.0) / 1e6;
    assert!((0.4..=0.5).contains(&usd), "{usd}");
    assert!((summary["spent_usd"].as_f64().unwrap() - usd).abs() < 1e-9);
}

/// Each call costs a cent, and the budget has room for 30.
const THIRTY_CALLS: &str =
    "budget_usd = 0.305\nmodels.old = { price = { input = 0, output = 100 }, max_tokens = 101 }";

fn at_a_cent() -> Mock {
    Mock::new(|call| billing(knows(call), 50, 100))
}

#[test]
fn a_log_that_grows_does_not_start_the_budget_anew() {
    let mock = at_a_cent();
    let project = Project::new(&mock, &lookups(50), THIRTY_CALLS);
    project.run().exits(3);
    for events in [51, 52] {
        project.write_lines("events.jsonl", &lookups(events));
        project
            .run()
            .exits(3)
            .says("keeps the events that it sampled");
    }
    assert_eq!((mock.count(), project.list("results/test").len()), (30, 1));

    project.configure(&mock, &THIRTY_CALLS.replace("0.305", "1"));
    assert_eq!(
        project.run().exits(0).summary().arm("control")["answered"],
        50
    );
    project
        .reenact(&format!("audit {}", project.last_run().display()))
        .exits(0);
    assert_eq!(
        project.run().exits(0).summary().arm("control")["answered"],
        52
    );
}

#[test]
fn nor_does_another_log_or_an_edited_experiment() {
    let mock = at_a_cent();
    let project = Project::new(&mock, &lookups(50), THIRTY_CALLS);
    project.run().exits(3);
    project.write_lines("events.jsonl", &lookups(100)[50..]);
    project
        .run()
        .exits(3)
        .says("The budget includes $0.3000 that was spent in");
    project.configure(&mock, &format!("seed = 7\n{THIRTY_CALLS}"));
    project.run().exits(3);
    assert_eq!(mock.count(), 30);
    project.reenact("run test.toml --out anew").exits(3);
    assert_eq!(mock.count(), 60);
}

#[test]
fn an_altered_reply_is_bought_again_and_still_counts() {
    let mock = at_a_cent();
    let project = Project::new(&mock, &lookups(50), THIRTY_CALLS);
    project.run().exits(3);
    let journal = project.last_run().join("journal.jsonl");
    project.write(
        &journal,
        project.read(&journal).replacen(
            r#""assistant","content":"It is $"#,
            r#""assistant","content":"It is $777"#,
            1,
        ),
    );
    assert_eq!(project.files_with("$777").len(), 1);
    std::fs::remove_dir_all(project.path("results/.cache")).unwrap();
    project.reenact("cache rebuild").exits(0);
    project.run().exits(3).says("were altered");
    assert_eq!(mock.count(), 30);

    project.configure(&mock, &THIRTY_CALLS.replace("0.305", "1"));
    let summary = project.run().exits(0).summary();
    assert_eq!(
        (mock.count(), &summary.metric("control", "recall")["mean"]),
        (51, &json!(1.0))
    );
    assert_eq!(project.files_with("$777").len(), 1);
}

#[test]
fn the_estimate_is_stated_before_the_first_call_and_only_if_there_is_one() {
    let mock = at_a_cent();
    let project = Project::new(&mock, &lookups(5), "");
    mock.hold_from(0);
    let mut running = project.start("run test.toml");
    running.wait_until_it_says("About 5 calls should cost $");
    mock.release();
    running.finish().exits(0).says("There is no budget.");
    assert!(!project.run().exits(0).stderr.contains("should cost"));
}

#[test]
fn calls_in_flight_at_a_kill_are_counted_with_no_budget_too() {
    let mock = at_a_cent();
    let project = Project::new(&mock, &lookups(3), THIRTY_CALLS.split_once('\n').unwrap().1);
    mock.hold_from(0);
    let running = project.start("run test.toml");
    mock.wait_for(3);
    drop(running);
    mock.release();
    assert_eq!(project.run().exits(0).summary()["unconfirmed_usd"], 0.0303);
}

#[test]
fn an_outage_stops_the_run_within_a_few_dozen_tries() {
    for (status, more) in [
        (503, ""),
        (500, "budget_usd = 50"),
        (529, "providers.mock.concurrency = 1"),
    ] {
        let mock = Mock::new(move |call| match call.number {
            ..25 => knows(call),
            _ => Response::error(status, "overloaded", "Come back later."),
        });
        let project = Project::new(&mock, &lookups(100), &format!("{SWAP}\n{more}"));
        project
            .run()
            .exits(3)
            .says("run the same command once the server is back");
        assert!(
            mock.count() < 25 + 72,
            "{} tries after {status}",
            mock.count() - 25
        );
        mock.switch_to(knows);
        let summary = project.run().exits(0).summary();
        assert_eq!(summary.arm("swap")["answered"], 100);
        assert_eq!(project.list("results/test").len(), 1);
    }
}

#[test]
fn events_that_always_fail_and_a_short_outage_do_not() {
    let mock = Mock::new(|call| {
        let is_bad = (1..=10).any(|n| call.is_about(10 * n));
        match is_bad || (60..80).contains(&call.number) {
            true => Response::error(500, "api_error", "Oops."),
            false => knows(call),
        }
    });
    let project = Project::new(&mock, &lookups(100), SWAP);
    // The second run sends only the calls that fail.
    for _ in 0..2 {
        let run = project
            .reenact("run test.toml --json --keep-going")
            .exits(0);
        assert_eq!(run.summary().arm("swap")["answered"], 90);
    }
}

#[test]
fn a_servers_words_reach_the_journal_and_not_the_terminal() {
    let mock = Mock::new(|call| match call.is_about(3) {
        true => Response::error(
            400,
            "invalid_request_error",
            &format!("Bad: {}", call.question()),
        ),
        false => knows(call),
    });
    let project = Project::new(&mock, &lookups(20), "");
    let output = project
        .run()
        .exits(0)
        .says("request rejected: HTTP 400 (invalid_request_error)");
    assert!(!output.stderr.contains("B-3") && !output.stdout.contains("B-3"));
    assert!(
        project
            .read(project.last_run().join("journal.jsonl"))
            .contains("Bad: What is the cost of B-3?")
    );
}
