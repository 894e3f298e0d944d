//! What is bought again, and what never is.

use serde_json::json;

use crate::harness::{Mock, Project, Response, SWAP, faithful, sale, sales};

const FROZEN: &str = "replay.tools = 'frozen'";

/// Every answer is faithful, and a character longer than the one before.
fn counter() -> Mock {
    Mock::new(|call| Response::text(&format!("{}{}", call.results()[0], "!".repeat(call.number))))
}

fn answer_lengths(project: &Project) -> Vec<u64> {
    let rows = project.read_lines(project.last_run().join("trials.jsonl"));
    let mut lengths: Vec<_> = rows
        .iter()
        .map(|row| row["answer_chars"].as_u64().unwrap())
        .collect();
    lengths.sort_unstable();
    lengths
}

#[test]
fn a_second_run_sends_nothing_and_gives_the_same_figures() {
    let mock = Mock::new(faithful);
    let settings = format!("{SWAP}\njudges = [{{ model = 'neutral' }}]\nfacts.model = 'neutral'");
    let project = Project::new(&mock, &sales(8), &settings);
    let first = project.run().exits(0).summary();
    let (sent, trials) = (
        mock.count(),
        project.read(project.last_run().join("trials.jsonl")),
    );
    let second = project.run().exits(0).summary();
    assert_eq!(mock.count(), sent);
    assert_eq!(
        second["calls"],
        json!({"sent": 0, "cached": sent, "failed": 0})
    );
    assert_eq!(second["spent_usd"], 0.0);
    for key in ["headline", "checks", "arms"] {
        assert_eq!(second[key], first[key]);
    }
    assert_eq!(project.list("results/test").len(), 2);
    assert_eq!(
        project.read(project.last_run().join("trials.jsonl")),
        trials
    );
}

#[test]
fn a_variant_that_changes_nothing_gets_its_own_answers() {
    let mock = counter();
    let settings =
        format!("{FROZEN}\nvariants = [{{ name = 'same', params = {{ max_tokens = 100 }} }}]");
    let project = Project::new(&mock, &sales(1), &settings);
    project.run().exits(0);
    assert_eq!(mock.calls()[0].body, mock.calls()[1].body);
    assert_eq!(answer_lengths(&project), [35, 36]);
}

#[test]
fn each_repeat_is_its_own_call_and_another_buys_only_itself() {
    let mock = counter();
    let project = Project::new(&mock, &sales(1), &format!("{FROZEN}\nrepeats = 3"));
    project.run().exits(0);
    assert_eq!(answer_lengths(&project), [35, 36, 37]);
    project.configure(&mock, &format!("{FROZEN}\nrepeats = 4"));
    project.run().exits(0);
    assert_eq!(answer_lengths(&project), [35, 36, 37, 38]);
}

#[test]
fn anything_that_could_change_the_answer_misses_and_nothing_else_does() {
    let mock = Mock::new(faithful);
    let project =
        Project::new(&mock, &sales(1), FROZEN).with_variable("LAB_KEY", "made-up-key-0123456789");
    let sent = || project.run().exits(0).json()["calls"]["sent"].take();
    assert_eq!(sent(), 1);
    for (settings, expected) in [
        ("models.old.id = 'old-2'", 1),
        ("models.old.params.temperature = 0.5", 1),
        ("models.old.params.unheard_of = 1", 1),
        ("providers.mock.api = 'openai-responses'", 1),
        ("seed = 1", 1),
        ("providers.mock.api_key_env = 'LAB_KEY'", 0),
        ("providers.mock = { stream = true, concurrency = 3 }", 0),
        ("models.old.price.input = 9", 0),
        ("name = 'renamed'", 0),
    ] {
        project.configure(&mock, &format!("{FROZEN}\n{settings}"));
        assert_eq!(sent(), expected, "{settings}");
    }
    let mut reordered = sale(1);
    reordered["tools"].as_array_mut().unwrap().reverse();
    project.write_lines("events.jsonl", &[reordered]);
    assert_eq!(sent(), 1);
    let elsewhere = Mock::new(faithful);
    project.configure(&elsewhere, FROZEN);
    assert_eq!(sent(), 1);
}

#[test]
fn renaming_an_arm_and_adding_one_buys_only_the_new_one() {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &sales(3), SWAP);
    project.run().exits(0);
    project.configure(
        &mock,
        "variants = [{ name = 'b', model = 'neutral' }, { name = 'a', model = 'new' }]",
    );
    assert_eq!(
        project.run().exits(0).json()["calls"],
        json!({"sent": 6, "cached": 12, "failed": 0})
    );
}

#[test]
fn fresh_draws_again_each_time_and_leaves_the_usual_answers_be() {
    let mock = counter();
    let project = Project::new(&mock, &sales(1), FROZEN);
    for (flag, length) in [("", 35), ("--fresh", 36), ("--fresh", 37), ("", 35)] {
        project.reenact(&format!("run test.toml {flag}")).exits(0);
        assert_eq!(answer_lengths(&project), [length]);
    }
}

#[test]
fn four_runs_at_once_on_a_new_cache_all_succeed_and_buy_each_call_once() {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &sales(10), SWAP);
    let runs = [(); 4].map(|()| project.start("run test.toml --json"));
    let summaries = runs.map(|run| run.finish().exits(0).summary());
    assert!(
        summaries
            .iter()
            .all(|summary| summary["arms"] == summaries[0]["arms"])
    );
    assert_eq!((mock.count(), project.list("results/test").len()), (40, 4));
}

#[test]
fn a_run_that_waits_for_the_cache_says_so() {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &sales(1), "");
    mock.hold_from(0);
    let first = project.start("run test.toml");
    mock.wait_for(1);
    let mut second = project.start("run test.toml");
    second.wait_until_it_says("results/.cache");
    mock.release();
    first.finish().exits(0);
    second.finish().exits(0);
    assert_eq!(mock.count(), 2);
}
