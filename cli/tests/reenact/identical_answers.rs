//! Two answers with the same text tie, without a verdict.

use serde_json::{Value, json};

use crate::harness::{Call, Mock, Project, Response, assert_has, faithful, sales};

const STUDY: &str = "replay.tools = 'frozen'
    variants = [{ name = 'swap', model = 'new' }]
    judges = [{ model = 'neutral' }]";

/// Grades an answer about the first event as wrong, and compares as a faithful judge does.
fn grading(call: &Call) -> Response {
    let Some(pair) = call.instrument_input() else {
        return faithful(call);
    };
    let grade = |side: &str| match pair[side] == "listed at $1050 a drum; 41 in stock" {
        true => "wrong",
        false => "correct",
    };
    let verdict = json!({"explanation": "Alike.", "grade_a": grade("answer_a"), "grade_b": grade("answer_b"), "verdict": "tie"});
    match call.body.matches("listed at").count() {
        1 => faithful(call),
        _ => Response::text(&verdict.to_string()),
    }
}

fn swap_rows(project: &Project) -> Vec<Value> {
    let mut rows = project.read_lines(project.last_run().join("trials.jsonl"));
    rows.retain(|row| row["arm"] == "swap");
    rows
}

#[test]
fn a_copy_of_the_controls_answer_ties_and_shares_its_grade_with_no_call() {
    let mock = Mock::new(grading);
    let project = Project::new(&mock, &sales(6), STUDY);
    let summary = project.run().exits(0).summary();
    let inputs = mock.calls_where(Call::is_judge).into_iter();
    for pair in inputs.filter_map(|call| call.instrument_input()) {
        assert_ne!(pair["answer_a"], pair["answer_b"]);
    }
    let rows = swap_rows(&project);
    assert_eq!(rows.len(), 6);
    for row in rows {
        let judged = &row["judges"]["judge"];
        let grade = if row["event"] == "e1" {
            "wrong"
        } else {
            "correct"
        };
        assert_eq!(row["grade"], grade);
        assert_eq!(judged["grades"], json!({"own": grade, "other": grade}));
        assert_eq!(judged["identical"], true);
        assert_eq!(judged["cost_usd"], 0.0);
    }
    let metric = summary.metric("swap", "judge");
    assert_eq!(metric["mean"], 0.5);
    assert_eq!(metric["disagreement"], Value::Null);
    let run = project.last_run().display().to_string();
    project.reenact(&format!("audit {run}")).exits(0);
}

#[test]
fn ties_do_not_hide_a_judge_that_goes_by_position() {
    let mock = Mock::new(|call| match call.is_judge() {
        true if call.body.contains("Indeed") => Response::verdict("A_much_better"),
        false if call.model() == "new" && call.is_about(1) => Response::text("Indeed, $1050."),
        _ => faithful(call),
    });
    let project = Project::new(&mock, &sales(12), STUDY);
    let output = project.run().exits(0);
    assert_has(&output.stdout, "opposite sides in 1 of 1 pairs");
    let summary = output.summary();
    let metric = summary.metric("swap", "judge");
    assert_eq!([&metric["first"], &metric["second"]], [1.0, 0.0]);
    assert_eq!(metric["disagreement"], 1.0);
}

#[test]
fn a_judge_that_cannot_grade_the_answer_leaves_its_copy_unscored() {
    let mock = Mock::new(|call| match call.is_about(1) && call.is_judge() {
        true => Response::text("No idea."),
        false => faithful(call),
    });
    let project = Project::new(&mock, &sales(12), STUDY);
    project.reenact("run test.toml --keep-going");
    let rows = swap_rows(&project);
    assert_eq!(rows.len(), 12);
    for row in rows {
        let is_unscored = row["judges"]["judge"]["orders"]["first"]["unscored"].is_string();
        assert_eq!(is_unscored, row["event"] == "e1");
    }
}
