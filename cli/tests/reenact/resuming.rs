//! After an interrupt, a kill or a full disk, the same command goes on and loses nothing.

use std::collections::HashSet;

use serde_json::Value;

use crate::harness::{Call, Mock, Project, Response, SWAP, faithful, sales};

const CONCURRENCY: usize = 4;

fn settings() -> String {
    format!("{SWAP}\nproviders.mock = {{ concurrency = {CONCURRENCY}, retries = 30 }}")
}

fn uninterrupted(events: &[Value], settings: &str) -> Value {
    let mock = Mock::new(uneven);
    Project::new(&mock, events, settings)
        .run()
        .exits(0)
        .summary()
        .without_latency()
}

/// Model `new` fails to answer some events, so that a row lost or doubled would move a figure.
fn uneven(call: &Call) -> Response {
    if call.model() == "new" && !call.results().is_empty() && call.question().contains('3') {
        return Response::text("I would rather not say.");
    }
    faithful(call)
}

/// One request in five fails in a way that a retry mends.
fn flaky(call: &Call) -> Response {
    match fastrand::Rng::with_seed(call.number as u64).u8(..25) {
        0 => Response::error(429, "rate_limit_error", "Slow down"),
        1 => Response::error(500, "server_error", "Oops"),
        2 => Response::error(529, "overloaded_error", "Overloaded"),
        3 => Response::error(200, "server_error", "Upstream failed"),
        4 => Response::raw(200, r#"{"choices":[{"message":"#).header("retry-after-ms", "1"),
        _ => uneven(call),
    }
}

#[test]
fn fifty_kills_amid_faults_repeat_only_calls_in_flight_and_change_no_figure() {
    const KILLS: usize = 50;
    let events = sales(150);
    let settings = format!("{}\njudges = [{{ model = 'neutral' }}]", settings());
    let mock = Mock::new(flaky);
    let project = Project::new(&mock, &events, &settings);
    let (mut moments, mut saved_by) = (fastrand::Rng::with_seed(7), Vec::new());
    for _ in 0..KILLS {
        let moment = mock.count() + usize::from(moments.u8(1..40));
        // Later calls are held, so the run cannot outrun the kill; earlier ones race with it.
        mock.hold_from(moment + 2);
        let run = project.start("run test.toml");
        mock.wait_for(moment);
        drop(run);
        let journal = project.journal(project.last_run()).into_iter();
        saved_by.push((
            mock.count(),
            journal.map(|(body, _)| body).collect::<HashSet<_>>(),
        ));
    }
    mock.release();
    let summary = project.run().exits(0).summary();
    assert_eq!(summary.without_latency(), uninterrupted(&events, &settings));
    assert_eq!(project.list("results/test").len(), 1);

    let calls = mock.calls();
    for (count, saved) in saved_by {
        assert!(!calls[count..].iter().any(|call| saved.contains(&call.body)));
    }
    let repeated = mock.billed().len() - summary["calls"]["sent"].as_u64().unwrap() as usize;
    assert!(repeated <= KILLS * CONCURRENCY, "{repeated}");
}

#[test]
fn a_journal_cut_off_in_a_line_loses_only_that_call() {
    let (mock, events) = (Mock::new(uneven), sales(10));
    let project = Project::new(&mock, &events, &settings());
    project
        .reenact("run test.toml --out out --cache lost")
        .exits(0);
    let journal = project.read("out/journal.jsonl");
    project.write("out/journal.jsonl", &journal[..journal.len() - 20]);
    std::fs::remove_file(project.path("out/summary.json")).unwrap();
    let summary = project
        .reenact("run test.toml --out out --json")
        .exits(0)
        .summary();
    assert_eq!(
        summary.without_latency(),
        uninterrupted(&events, &settings())
    );
    assert_eq!((mock.count(), project.journal("out").len()), (41, 40));
}

#[cfg(unix)]
#[test]
fn an_interrupt_saves_the_calls_in_flight() {
    for signal in ["INT", "TERM"] {
        let (mock, events) = (Mock::new(uneven), sales(25));
        let project = Project::new(&mock, &events, &settings());
        mock.hold_from(50);
        let mut run = project.start("run test.toml --json");
        mock.wait_for(50 + CONCURRENCY);
        run.signal(signal);
        run.wait_until_it_says("Stopping");
        mock.release();
        let stopped = run
            .finish()
            .exits(3)
            .says("the same command will resume")
            .summary();
        assert_eq!(stopped["complete"], false);
        assert_eq!(stopped["calls"]["sent"], 50 + CONCURRENCY);
        let summary = project.run().exits(0).summary();
        assert_eq!(
            summary.without_latency(),
            uninterrupted(&events, &settings())
        );
        assert_eq!(mock.count(), 100);
    }
}

#[cfg(unix)]
#[test]
fn a_second_interrupt_abandons_them() {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &sales(1), "");
    mock.hold_from(1);
    let mut run = project.start("run test.toml");
    mock.wait_for(2);
    run.signal("INT");
    run.wait_until_it_says("Stopping");
    run.signal("INT");
    run.finish().exits(3);
    mock.release();
    project.run().exits(0);
    assert_eq!(mock.count(), 3);
}

#[cfg(unix)]
#[test]
fn a_full_disk_stops_the_run_wherever_it_strikes_and_it_goes_on() {
    let events = sales(40);
    let expected = uninterrupted(&events, &settings());
    for blocks in [0, 1, 16, 90, 200] {
        let mock = Mock::new(uneven);
        let project = Project::new(&mock, &events, &settings());
        // The second try finds no room at all.
        for blocks in [blocks, 0] {
            project
                .reenact_with_file_limit(blocks, "run test.toml")
                .exits(3)
                .says("free some space");
        }
        let summary = project.run().exits(0).summary();
        assert_eq!(
            summary.without_latency()["arms"],
            expected["arms"],
            "{blocks} blocks"
        );
        assert!(
            mock.count() <= 160 + CONCURRENCY,
            "{} calls at {blocks} blocks",
            mock.count()
        );
    }
}
