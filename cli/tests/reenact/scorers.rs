//! Custom scorers, written in sh and awk.
#![cfg(unix)]

use serde_json::{Value, json};

use crate::harness::{Mock, Project, Response, SWAP, faithful, sales};

/// Answers line by line, and never flushes.
const HAS_A_PRICE: &str =
    r#"awk -F'"' '{ printf "{\"id\":\"%s\",\"score\":%d}\n", $6, /"answer":"listed/ }'"#;

fn project(events: &[Value], script: &str, more: &str) -> (Mock, Project) {
    let mock = Mock::new(|call| match call.model() {
        "new" => Response::text("I do not know."),
        _ => faithful(call),
    });
    let scorer = format!("{{ name = 'own', command = ['sh', 'scorer.sh']{more} }}");
    let project = Project::new(&mock, events, &format!("{SWAP}\nscorers = [{scorer}]"))
        .with_variable("PATH", "/usr/bin:/bin")
        .with_variable("OPENAI_API_KEY", "made-up-key-0123456789");
    project.write("scorer.sh", script);
    (mock, project)
}

#[test]
fn a_scorer_reads_blind_trials_in_batches_and_gets_a_finding() {
    let script = format!("echo \"started$OPENAI_API_KEY\" >> starts; tee -a seen | {HAS_A_PRICE}");
    let (_mock, project) = project(&sales(130), &script, "");
    project
        .reenact("plan test.toml")
        .exits(0)
        .prints("scorer.sh");
    assert!(!project.path("starts").exists());
    let summary = project.run().exits(0).summary();
    let metric = summary.metric("swap", "own");
    assert_eq!(
        (&metric["n"], &metric["effect"]),
        (&json!(130), &json!(-1.0))
    );
    assert_eq!(metric["finding"], "worse");
    // The check, the pilot, and 260 trials in two batches.
    assert_eq!(project.read("starts"), "started\n".repeat(4));
    let mut seen = project.read_lines("seen").into_iter();
    let mut line = seen
        .find(|call| call["event"] == "e1" && call["answer"] != "I do not know.")
        .unwrap();
    assert_eq!(line["id"].take().as_str().unwrap().len(), 17);
    let (calls, result) = (
        json!([{"name": "price", "arguments": {"sku": "B-1"}}]),
        "listed at $1050 a drum; 41 in stock",
    );
    let expected = json!({
        "format": 1, "id": null, "event": "e1", "question": "What is the cost of B-1?",
        "evidence": format!("You help the sales team.\n\n{result}"), "expected": null,
        "logged_answer": "It is $1050 a drum, and we have 41 in stock.", "logged_tool_calls": calls,
        "flagged": false, "labels": {}, "answer": result, "tool_calls": calls,
    });
    assert_eq!(line, expected);
    project
        .reenact("run test.toml --full")
        .exits(0)
        .prints("Scorer: own");
}

#[test]
fn large_input_and_output_block_neither_kind_of_script() {
    let mut events = sales(6);
    for event in &mut events {
        event["labels"] = json!({"long": "x".repeat(100_000)});
    }
    for script in [
        r#"awk '{ print > "/dev/stderr"; sub(/}$/, ",\"score\":1}"); print }'"#,
        "awk 'END { while (n++ < NR) print \"true\" }'",
    ] {
        let (_mock, project) = project(&events, script, "");
        let summary = project.run().exits(0).summary();
        let metric = summary.metric("swap", "own");
        assert_eq!(
            (&metric["scored"], &metric["mean"]),
            (&json!(6), &json!(1.0))
        );
    }
}

#[test]
fn a_faulty_scorer_stops_the_pilot_and_is_quoted_once() {
    for (script, more, reason) in [
        ("exit 1", "", "the scorer crashed"),
        (
            "read line && exec sleep 60",
            ", timeout_s = 1",
            "the scorer timed out",
        ),
        ("awk '{ print 5 }'", "", "the score is not from 0 to 1"),
        (
            "awk '{ print \"good\" }'",
            "",
            "the scorer's line cannot be read",
        ),
        ("true", "", "the scorer wrote no line for the trial"),
    ] {
        let (mock, project) = project(&sales(6), &format!("echo oh dear >&2; {script}"), more);
        let output = project.run().exits(4);
        assert_eq!(output.stderr.matches("oh dear").count(), 1);
        let summary = output.summary();
        assert_eq!(summary.checks("fail"), ["missing control own"]);
        assert_eq!(
            summary.metric("control", "own")["unscored_reasons"],
            json!({reason: 6})
        );
        assert_eq!(mock.calls_where(|call| call.model() == "new").len(), 1);
    }
}

#[test]
fn a_null_beside_a_value_is_unscored() {
    for (scores, arm_has) in [
        (r#""1" : "null""#, "gave null"),
        (r#""null" : "1""#, "its control"),
    ] {
        let script = format!(r#"awk '{{ print (/"answer":"listed/ ? {scores}) }}'"#);
        let (_mock, project) = project(&sales(6), &script, "");
        let summary = project.run().exits(4).summary();
        assert_eq!(summary.checks("fail"), ["missing swap own"]);
        let metric = summary.metric("swap", "own");
        assert_eq!(
            (&metric["unscored"], &metric["not_applicable"]),
            (&json!(6), &json!(0))
        );
        assert!(metric["unscored_reasons"].to_string().contains(arm_has));
    }
}

#[test]
fn a_scorer_that_is_always_null_is_pointed_out() {
    let (_mock, project) = project(&sales(6), r#"awk '{ print "null" }'"#, "");
    project
        .reenact("run test.toml")
        .exits(0)
        .says("`own` gave null for every trial of the pilot")
        .prints("The scorer own gave null for every trial");
}

#[test]
fn a_scorer_that_cannot_work_is_refused_before_any_call() {
    let (mock, project) = project(&sales(2), "", "");
    for (scorer, words) in [
        (
            "name = 'a', command = ['./absent']",
            "cannot start `./absent`",
        ),
        ("name = 'a', command = []", "must start with a program"),
        (
            "name = 'a', command = ['sh', '--api-key', 'made-up']",
            "would carry a key",
        ),
        (
            "name = 'recall', command = ['sh']",
            "another instrument is named",
        ),
        (
            "name = 'a', command = ['sh'], timeout_s = -1",
            "`timeout_s`",
        ),
    ] {
        project.configure(&mock, &format!("scorers = [{{ {scorer} }}]"));
        project.run().exits(2).says(words);
    }
    assert_eq!(mock.count(), 0);
}
