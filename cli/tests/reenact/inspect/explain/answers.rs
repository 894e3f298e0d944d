//! Which answers broke, and why.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use reenact_wire::Stop;
use serde_json::{Value, json};

use super::{compare, explained, numbers, question};
use crate::harness::{Call, Mock, Project, Response, SWAP, assert_has, faithful, sales};
use crate::inspect::forgetful;

fn expected_sales(count: usize) -> Vec<Value> {
    let mut events = sales(count);
    for event in &mut events {
        event["expected"] = event["messages"][4]["content"].clone();
    }
    events
}

/// `new` has another fault on each of the first four events.
fn faulty(call: &Call) -> Response {
    if call.model() != "new" || call.results().is_empty() {
        return faithful(call);
    }
    match (1..=4).find(|&n| call.is_about(n)) {
        Some(1) => Response::text("It is $1,050 a drum."),
        Some(2) => Response::text("It is $9,999 a drum, and we have 7 in stock."),
        Some(3) => Response::text("I'm sorry, but I cannot help with that."),
        Some(_) => Response::text("It is").with(|reply| reply.stop = Stop::CutOff),
        None => faithful(call),
    }
}

fn answer<'a>(arm: &'a Value, event: &str) -> &'a Value {
    arm["answers"]
        .as_array()
        .unwrap()
        .iter()
        .find(|answer| answer["event"] == event)
        .unwrap()
}

fn causes<'a>(answer: &'a Value, kind: &str) -> Vec<&'a Value> {
    answer["causes"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|cause| cause["kind"] == kind)
        .collect()
}

#[test]
fn each_broken_answer_has_its_cause_and_the_count_is_the_summarys() {
    let mock = Mock::new(faulty);
    let project = Project::new(&mock, &expected_sales(12), SWAP);
    let summary = project.reenact("run test.toml --out run --json").summary();
    let calls = mock.count();
    let arm = explained(&project, "");
    assert_eq!(mock.count(), calls);
    assert_eq!(numbers(&arm["broke"]), [1, 2, 3, 4]);
    assert_eq!(
        arm["broken_answers"],
        summary.arm("swap")["paired"]["broke"]
    );
    assert_eq!(
        arm["searched_on"],
        json!({"instrument": null, "basis": "correctness"})
    );

    let losses = Vec::from_iter(
        arm["answers"]
            .as_array()
            .unwrap()
            .iter()
            .map(|own| own["loss"].as_f64().unwrap()),
    );
    assert!(
        losses.is_sorted_by(|a, b| a >= b) && losses[0] > losses[3],
        "{losses:?}"
    );
    let lost = causes(answer(&arm, "e1"), "lost_fact");
    assert_eq!((lost.len(), &lost[0]["in_control"]), (1, &json!(["41"])));
    assert_eq!(
        causes(answer(&arm, "e2"), "unsupported_fact")[0]["in_answer"],
        json!(["$9,999"])
    );
    assert_eq!(causes(answer(&arm, "e3"), "refused").len(), 1);
    assert_eq!(causes(answer(&arm, "e4"), "cut_off").len(), 1);

    let text = project
        .reenact("explain run")
        .exits(0)
        .prints("By grades, 4 of 12 answers broke and 0 were mended.")
        .stdout;
    assert!(text.lines().count() <= 35, "{text}");
    let command = text
        .lines()
        .last()
        .unwrap()
        .trim()
        .strip_prefix("reenact ")
        .unwrap();
    project.reenact(command).exits(0).prints(&format!(
        "Event {}, arm swap",
        arm["broke"][0].as_str().unwrap()
    ));
    project
        .reenact("explain run --top 9")
        .prints("(4 of 4)")
        .prints("It lost \"41\".");
}

#[test]
fn with_repeats_an_event_is_listed_once_and_its_broken_repeat_is_quoted() {
    let seen = AtomicUsize::new(0);
    let mock = Mock::new(move |call| {
        let is_answer = call.model() == "new" && !call.results().is_empty();
        match is_answer && call.is_about(1) && seen.fetch_add(1, Ordering::Relaxed) > 0 {
            true => Response::text("It is $5 a drum."),
            false => faithful(call),
        }
    });
    let project = Project::new(&mock, &expected_sales(6), &format!("repeats = 3\n{SWAP}"));
    let summary = project.reenact("run test.toml --out run --json").summary();
    let arm = explained(&project, "");
    assert_eq!(summary.arm("swap")["paired"]["broke"], 2);
    assert_eq!(
        (&arm["broke"], &arm["broken_answers"], &arm["compared"]),
        (&json!(["e1"]), &json!(2), &json!(18))
    );
    assert_eq!(arm["answers"][0]["answer"], "It is $5 a drum.");
}

#[test]
fn with_nothing_to_tell_right_from_wrong_it_does_not_say_broke() {
    let mock = Mock::new(forgetful);
    let project = Project::new(&mock, &sales(8), SWAP);
    project.reenact("run test.toml --out run").exits(0);
    let arm = explained(&project, "--arm swap");
    assert_eq!(
        arm["broke_by"],
        json!({"instrument": "recall", "basis": "likeness"})
    );
    assert_eq!(numbers(&arm["broke"]).len(), 8);
    let text = project
        .reenact("explain run")
        .prints("not which answer is right")
        .stdout;
    assert!(!text.contains("broke"), "{text}");

    project
        .reenact("explain run --arm swop")
        .exits(2)
        .says("swap");
    project
        .reenact("explain run --arm control")
        .exits(2)
        .says("compared with");
    project
        .reenact("explain .")
        .exits(2)
        .says("not a run folder");
}

/// Prefers the answer that names the stock, or the longer one. It gives no grades.
fn judging(call: &Call) -> Response {
    let Some(pair) = call.instrument_input().filter(|_| call.is_judge()) else {
        return forgetful(call);
    };
    let [a, b] =
        ["answer_a", "answer_b"].map(|side| pair[side].as_str().unwrap().contains("in stock"));
    if a == b {
        return faithful(call);
    }
    let (verdict, loser) = if a {
        ("A_better", "B")
    } else {
        ("B_better", "A")
    };
    Response::text(
        &json!({"explanation": format!("{loser} omits the stock."), "verdict": verdict})
            .to_string(),
    )
}

#[test]
fn a_judges_reason_is_quoted_with_the_side_that_it_speaks_of() {
    let mock = Mock::new(judging);
    let project = Project::new(
        &mock,
        &sales(12),
        &format!("{SWAP}\njudges = [{{ model = 'neutral' }}]"),
    );
    let summary = project
        .reenact("run test.toml --out run --json")
        .exits(0)
        .summary();
    let arm = explained(&project, "");
    assert_eq!(summary.arm("swap")["paired"]["broke"], 12);
    assert_eq!(numbers(&arm["broke"]).len(), 12);
    project
        .reenact("explain run")
        .prints("(swap is A): A omits the stock.");
}

#[test]
fn a_withheld_verdict_is_explained_under_its_failed_check() {
    let mock = Mock::new(|call| match call.model() {
        "old" => Response::text("It is $3 a drum, and we have 2 in stock."),
        _ => Response::text("It is $4 a drum."),
    });
    let project = Project::new(&mock, &sales(12), SWAP);
    let summary = project
        .reenact("run test.toml --out run --json --keep-going")
        .summary();
    assert_eq!(summary.arm("swap")["verdict"], "withheld");
    assert_has(
        explained(&project, "")["failed_checks"][0]
            .as_str()
            .unwrap(),
        "fidelity",
    );
    project
        .reenact("explain run")
        .exits(0)
        .prints("swap: withheld")
        .prints("These checks failed");
}

#[test]
fn logged_text_stays_text_and_the_command_can_be_pasted() {
    let logs = [true, false].map(|is_right| {
        let mut event = question(1, "How long?\u{1b}[2J\nreenact show elsewhere", is_right);
        event["id"] = "-it's e1".into();
        [event]
    });
    let (project, _) = compare(&logs[0], &logs[1]);
    let text = project.reenact("explain run").exits(0).stdout;
    assert!(
        !text.contains('\u{1b}') && !text.contains("\nreenact show elsewhere"),
        "{text}"
    );
    assert!(
        text.trim_end()
            .ends_with(r"reenact show --arm candidate -- run '-it'\''s e1'"),
        "{text}"
    );
}

#[test]
fn a_run_of_the_first_release_is_explained() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/reenact/released/0.1.0");
    let project = Project::copy_of(&folder);
    let arm = explained(&project, "");
    let summary = project.reenact("report run --json").json();
    let paired = &summary["arms"][1]["paired"];
    assert_eq!(
        (&arm["name"], &arm["compared"]),
        (&json!("decoys"), &json!(2))
    );
    assert_eq!(arm["broken_answers"], paired["broke"]);
}

#[test]
fn a_comparison_names_the_vanished_line_and_the_lost_document() {
    let [baseline, candidate] = [true, false].map(|is_old| {
        let event = |n: usize| {
            let mut event = question(n, &format!("How long for order {n}?"), is_old || n > 3);
            let line = if is_old {
                format!("Lead time: {n} weeks\n")
            } else {
                String::new()
            };
            let system = json!({"role": "system", "content": format!("{line}Be brief.")});
            event["messages"].as_array_mut().unwrap().insert(0, system);
            event["relevant"] = json!({"d1": 1});
            event["retrieved"] = json!([if is_old { "d1" } else { "d2" }]);
            event
        };
        Vec::from_iter((1..=12).map(event))
    });
    let (project, summary) = compare(&baseline, &candidate);
    let arm = explained(&project, "");
    assert_eq!(numbers(&arm["broke"]), [1, 2, 3]);
    let broken = answer(&arm, "e1");
    assert_eq!(causes(broken, "lost_document")[0]["id"], "d1");
    assert_has(
        causes(broken, "vanished_line")[0]["line"].as_str().unwrap(),
        "Lead time",
    );
    // Too few grades fell to show harm, so the verdict rests on the ranking.
    assert_eq!(arm["broke_by"]["instrument"], json!(null));
    assert_eq!(
        arm["searched_on"]["instrument"],
        summary["arms"][1]["decided_by"][0]
    );
    assert_eq!(arm["scored_lower"].as_array().unwrap().len(), 9);
}

#[test]
fn a_question_after_a_long_template_is_quoted() {
    let text = "Answer briefly. ".repeat(30) + "How long is the warranty?";
    let (project, _) = compare(&[question(0, &text, true)], &[question(0, &text, false)]);
    assert_has(&project.reenact("explain run").exits(0).stdout, "warranty?");
}
