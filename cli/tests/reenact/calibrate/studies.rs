//! Studies, whose judges are asked.

use std::{collections::HashSet, sync::Mutex};

use serde_json::{Value, json};

use super::{assert_close, column};
use crate::{
    examples::examples,
    harness::{Call, Mock, Project, Response, assert_has, faithful},
};

pub const JUDGE: &str = "judges = [{ model = 'neutral' }]";

/// Writes `study.toml`, in which model `neutral` is the mock's.
pub fn write_study(project: &Project, mock: &Mock, settings: &str) {
    let study = format!(
        "{settings}
        providers.mock = {{ api = 'openai-chat', base_url = '{}/v1' }}
        models.neutral = {{ provider = 'mock', price = {{ input = 1, output = 2 }}, max_tokens = 100 }}",
        mock.origin
    );
    project.write("study.toml", study);
}

/// Unlabelled pairs, in which B has four facts that the evidence states and one that it does not.
fn project(mock: &Mock, count: usize, settings: &str) -> Project {
    let pair = |n: usize| {
        let facts = format!("${} for 230 kg or 4500 units at 17% off", 1000 + 50 * n);
        let answer = format!("{facts} since 1987 or so");
        json!({"id": n, "question": "Cost?", "evidence": facts, "answer_a": "Unsure.", "answer_b": answer})
    };
    let project = Project::empty();
    project.write_lines("pairs.jsonl", &(0..count).map(pair).collect::<Vec<_>>());
    write_study(
        &project,
        mock,
        &format!("pairs = 'pairs.jsonl'\n{settings}"),
    );
    project
}

const STUDY: &str = "calibrate study.toml --json";

fn changed_words(call: &Call) -> usize {
    let pair = call.instrument_input().unwrap();
    let [a, b] = ["answer_a", "answer_b"].map(|key| pair[key].as_str().unwrap().split(' '));
    a.zip(b).filter(|(a, b)| a != b).count()
}

#[test]
fn planted_errors_grow_and_show_what_a_judge_misses() {
    let mock = Mock::new(|call| match changed_words(call) {
        1 => Response::verdict("tie"),
        _ => faithful(call),
    });
    let result = project(&mock, 8, &format!("{JUDGE}\nplanted = 5"))
        .reenact(STUDY)
        .exits(0)
        .json();
    let planted = mock.calls_where(|call| !call.body.contains("Unsure."));
    let mut sizes: Vec<_> = planted.iter().map(|call| changed_words(call)).collect();
    sizes.sort();
    assert_eq!(sizes, [[1; 10], [2; 10], [4; 10]].concat());
    assert!(
        planted
            .iter()
            .all(|call| call.question().matches("1987").count() == 2)
    );

    let judge = &result["judges"][0];
    let steps = judge["sensitivity"].as_array().unwrap().iter();
    let caught: Value = steps
        .map(|step| json!([step["size"], step["value"]]))
        .collect();
    assert_eq!(caught, json!([["one", 0.0], ["half", 1.0], ["all", 1.0]]));
    assert_eq!(
        (&judge["pairs"], &judge["accuracy"]),
        (&json!(8), &Value::Null)
    );
    assert_eq!(result["choice"]["basis"], "planted");
    // The three sizes of one answer are one observation: Wilson's interval for two thirds of 5.
    assert_close(&judge["tested"]["low"], 0.275_198_994);
}

#[test]
fn a_second_study_buys_only_its_new_repeats() {
    let seen = Mutex::new(HashSet::new());
    let mock = Mock::new(move |call| {
        let is_new = seen.lock().unwrap().insert(call.body.clone());
        match !is_new && call.body.contains("$1000") {
            true => Response::verdict("tie"),
            false => faithful(call),
        }
    });
    let settings = "planted = 0\njudges = [{ model = 'neutral', rubric = 'Prefer metric units.' }]";
    let project = project(&mock, 4, settings);
    let once = project.reenact(STUDY).exits(0).json();
    assert_eq!(once["judges"][0]["stability"], Value::Null);
    assert_close(
        &once["judges"][0]["usd_per_thousand"],
        mock.spent_usd() * 250.0,
    );
    assert_has(&mock.calls()[0].system(), "Prefer metric units.");

    write_study(
        &project,
        &mock,
        &format!("pairs = 'pairs.jsonl'\nrepeats = 2\n{settings}"),
    );
    let twice = project.reenact(STUDY).exits(0).json();
    assert_eq!(twice["calls"], json!({"sent": 8, "cached": 8, "failed": 0}));
    assert_close(&twice["judges"][0]["stability"], 0.75);
    assert_eq!(
        column(&twice, "usd_per_thousand"),
        column(&once, "usd_per_thousand")
    );
}

#[test]
fn a_study_stopped_by_its_budget_chooses_nothing_and_resumes() {
    let mock = Mock::new(faithful);
    let settings = |usd| format!("pairs = 'pairs.jsonl'\n{JUDGE}\nbudget_usd = {usd}");
    let project = project(&mock, 12, "");
    write_study(&project, &mock, &settings(0.004));
    let stopped = project
        .reenact(STUDY)
        .exits(3)
        .says("raise budget_usd")
        .json();
    assert!(
        mock.count() > 0 && mock.spent_usd() <= 0.004,
        "{}",
        mock.spent_usd()
    );
    assert_eq!(
        (&stopped["complete"], &stopped["choice"]["judge"]),
        (&json!(false), &Value::Null)
    );

    write_study(&project, &mock, &settings(1.0));
    let whole = project.reenact(STUDY).exits(0).says("Resuming").json();
    assert_eq!(
        (mock.count(), project.list("results/study").len()),
        (12 * 8, 1)
    );
    assert_close(&whole["spent_usd"], mock.spent_usd());
    assert_eq!(whole["choice"]["judge"], "judge");
}

#[cfg(unix)]
#[test]
fn an_interrupt_loses_no_reply_and_out_is_kept_for_its_own_study() {
    let mock = Mock::new(faithful);
    let project = project(&mock, 20, &format!("{JUDGE}\nplanted = 0"));
    let command = format!("{STUDY} --out kept --cache store");
    mock.hold_from(4);
    let mut running = project.start(&command);
    mock.wait_for(6);
    running.signal("INT");
    running.wait_until_it_says("Stopping once");
    mock.release();
    running.finish().exits(3).says("interrupted");

    std::fs::remove_dir_all(project.path("store")).unwrap();
    let printed = project.reenact(&command).exits(0).json();
    assert_eq!(mock.count(), 40);
    let written: Value = serde_json::from_str(&project.read("kept/calibration.json")).unwrap();
    assert_eq!(written, printed);
    assert_eq!(
        project.list("."),
        ["kept", "pairs.jsonl", "store", "study.toml"]
    );
    project
        .reenact(&command)
        .exits(2)
        .says("holds a finished study");
    write_study(&project, &mock, &format!("pairs = 'pairs.jsonl'\n{JUDGE}"));
    project
        .reenact(&command)
        .exits(2)
        .says("other pairs or judges");
}

#[test]
fn an_unreadable_verdict_is_unscored_with_its_reason() {
    let mock = Mock::new(|call| match call.body.contains("$1000") {
        true => Response::text("The second, I think."),
        false => faithful(call),
    });
    let project = project(&mock, 3, &format!("{JUDGE}\nplanted = 0"));
    let judge = &project.reenact(STUDY).exits(0).json()["judges"][0];
    assert_eq!(judge["unscored"], 1);
    assert_eq!(
        judge["unscored_reasons"],
        json!({"the reply was not JSON": 2})
    );
}

#[test]
fn a_bad_study_sends_nothing() {
    let mock = Mock::new(faithful);
    for (settings, words) in [
        (
            "JUDGE\nrepeat = 2",
            "study.toml:3: unknown setting `repeat`; did you mean `repeats`?",
        ),
        (
            "JUDGE\nrepeats = 0",
            "study.toml:3: `repeats` must be from 1",
        ),
        ("JUDGE\nrun = 'run'", "give either pairs"),
        ("", "give each a [[judges]] table"),
        (
            "judges = [{ model = 'neutral', kind = 'support' }]",
            "study.toml:2: a study's judges compare",
        ),
        (
            "judges = [{ model = 'free' }]\nmodels.free.provider = 'mock'\nbudget_usd = 1",
            "`free` has none",
        ),
    ] {
        let project = project(&mock, 1, &settings.replace("JUDGE", JUDGE));
        project.reenact(STUDY).exits(2).says(words);
        assert_eq!(project.list("."), ["pairs.jsonl", "study.toml"]);
    }
    assert_eq!(mock.count(), 0);
}

#[test]
fn the_example_picks_the_cheaper_of_two_good_judges() {
    let output = examples()
        .reenact("calibrate experiments/calibration.toml")
        .exits(0);
    let last = output.stdout.lines().last().unwrap();
    assert_has(last, "biased always picks the first answer. Use small:");
    assert_has(last, "cannot tell it from large, and it is the cheapest");
    output
        .prints("hasty leans to the first position")
        .prints("simulated");
}
