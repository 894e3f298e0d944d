use serde_json::{Value, json};

use super::{answer, event, events, item};
use crate::harness::{Call, Mock, Project};

const BISECT: &str = "bisect test.toml --variant edited";

fn prompt(word: &str) -> String {
    Vec::from_iter((1..=12).map(|n| format!("Rule {n} is {word}."))).join("\n")
}

fn edited(more: &str) -> String {
    format!(
        "variants = [{{ name = 'edited', {more} system = {{ text = {:?} }} }}]",
        prompt("new")
    )
}

/// Half the answers are wrong where the prompt has all the new rules of any one cause.
fn harmed_by(causes: &'static [&[u8]]) -> Mock {
    Mock::new(move |call: &Call| {
        let has = |rule: &u8| call.system().contains(&format!("Rule {rule} is new"));
        answer(
            call,
            item(call) % 2 == 1 || !causes.iter().any(|cause| cause.iter().all(has)),
        )
    })
}

fn named(found: &Value) -> Vec<(u64, Option<u64>)> {
    let causes = found["causes"].as_array().unwrap().iter();
    let mut named = Vec::from_iter(
        causes.map(|cause| (cause["number"].as_u64().unwrap(), cause["with"].as_u64())),
    );
    named.sort_unstable();
    named
}

#[test]
fn the_harmful_edit_is_named_within_600_replays_of_a_small_log_or_a_large() {
    for count in [60, 300] {
        let mock = harmed_by(&[&[7]]);
        let project = Project::new(&mock, &events(count, &prompt("old")), &edited(""));
        let found = project
            .reenact(&format!("{BISECT} --out out --json"))
            .exits(0)
            .json();
        assert_eq!(
            (&found["edits"], named(&found)),
            (&json!(12), vec![(7, None)])
        );
        assert_eq!(found["causes"][0]["removed"], "Rule 7 is old.");
        assert!(found["calls"]["sent"] == mock.count() && mock.count() <= 600);
        if count == 60 {
            project.reenact("audit out").exits(0);
        }
    }
}

#[test]
fn a_pair_is_told_from_two_edits_that_each_hurt() {
    for (mock, causes) in [
        (harmed_by(&[&[3, 9]]), vec![(3, Some(9)), (9, Some(3))]),
        (harmed_by(&[&[3], &[9]]), vec![(3, None), (9, None)]),
    ] {
        let project = Project::new(&mock, &events(100, &prompt("old")), &edited(""));
        assert_eq!(
            named(&project.reenact(&format!("{BISECT} --json")).exits(0).json()),
            causes
        );
    }
}

#[test]
fn the_harm_of_another_change_is_not_blamed_on_an_edit() {
    let mock = Mock::new(|call| answer(call, call.model() == "old"));
    let mut log = events(30, &prompt("old"));
    log.push(event(31, 31, "Another prompt."));
    let project = Project::new(&mock, &log, &edited("model = 'new',"));
    let output = project.reenact(&format!("{BISECT} --replays 200")).exits(0);
    output
        .prints("No cause was confirmed")
        .prints("left out 1 event")
        .prints("other changes");
    project.configure(&mock, "variants = [{ name = 'edited', model = 'new' }]");
    project
        .reenact(BISECT)
        .exits(2)
        .says("does not change the system prompt");
}

#[test]
fn a_single_edit_is_confirmed() {
    let mock = harmed_by(&[&[7]]);
    for change in [
        "append = 'Rule 7 is new.'",
        "replace = ['7 is old', '7 is new']",
    ] {
        let settings = format!("variants = [{{ name = 'edited', system = {{ {change} }} }}]");
        let project = Project::new(&mock, &events(30, &prompt("old")), &settings);
        let found = project
            .reenact(&format!("{BISECT} --replays 120 --json"))
            .exits(0)
            .json();
        assert_eq!(named(&found), [(1, None)]);
    }
}

#[test]
fn a_second_round_is_run_while_harm_is_unexplained() {
    // Screening gives each replay one of the two edits, so only the first round's test shows the pair.
    let mock = harmed_by(&[&[1, 2]]);
    let variant =
        "variants = [{ name = 'edited', system = { append = 'Rule 1 is new. Rule 2 is new.' } }]";
    let project = Project::new(&mock, &events(40, "Help."), variant);
    let found = project
        .reenact(&format!("{BISECT} --replays 300 --out out --json"))
        .exits(0)
        .json();
    assert_eq!(named(&found), [(1, Some(2)), (2, Some(1))]);
    assert_eq!(found["run"], "out/confirm-2");
    project.reenact("audit out").exits(0);
}
