//! A `user` change, on the wire and in the results.

use serde_json::{Value, json};

use crate::harness::{Call, Mock, Project, Response, assert_has, faithful};

const MARKED: &str = "evidence.pattern = '(?s)<doc>.*?</doc>'\n";
const MOVED: &str = r#"{ name = 'moved', user.template = "{evidence}\n\nQ: {question}" }"#;

fn events(count: usize) -> Vec<Value> {
    let event = |n| {
        let fact = format!("B-{n} is listed at ${}.", 1000 + n);
        json!({"id": format!("e{n}"), "model": "old", "messages": [
            {"role": "user", "content": format!("What does B-{n} cost?\n<doc>{fact}</doc>")},
            {"role": "assistant", "content": fact},
        ]})
    };
    (0..count).map(event).collect()
}

/// A model that quotes the document, if it is sent one.
fn quoting(call: &Call) -> Response {
    if call.is_judge() {
        return faithful(call);
    }
    let question = call.question();
    Response::text(question.split(['<', '>']).nth(2).unwrap_or("I cannot say."))
}

#[test]
fn the_model_gets_the_template_and_the_judge_the_logged_question() {
    let mock = Mock::new(|call| match call.question().contains("Q: ") {
        true => Response::text("It costs $5."),
        false => quoting(call),
    });
    let settings = format!("{MARKED}judges = [{{ model = 'neutral' }}]\nvariants = [{MOVED}]");
    let project = Project::new(&mock, &events(1), &settings);
    project.reenact("run test.toml --keep-going --out run");
    let moved = "<doc>B-0 is listed at $1000.</doc>\n\nQ: What does B-0 cost?";
    assert_eq!(mock.calls_where(|call| call.question() == moved).len(), 1);
    let judged = mock.calls_where(|call| call.is_judge() && call.body.contains("It costs $5."));
    assert!(!judged.is_empty());
    for call in judged {
        assert_eq!(
            call.instrument_input().unwrap()["question"],
            "What does B-0 cost?"
        );
    }
    project.reenact("audit run").exits(0);
}

#[test]
fn a_template_that_drops_the_evidence_is_an_ablation() {
    let mock = Mock::new(quoting);
    let variants =
        format!("variants = [{MOVED}, {{ name = 'bare', user.template = '{{question}}' }}]");
    let project = Project::new(&mock, &events(6), &format!("{MARKED}{variants}"));
    let output = project.reenact("run test.toml --json").exits(0);
    let summary = output.summary();
    assert_eq!(summary.arm("moved")["changes"], json!(["user"]));
    assert_eq!(summary.arm("moved")["ablation"], false);
    assert_eq!(summary.arm("bare")["ablation"], true);
    assert_has(&output.stdout, "made 6 of 6 facts unavailable");
}

#[test]
fn crossed_factors_combine_and_padding_follows_the_moved_evidence() {
    let mock = Mock::new(quoting);
    let settings = format!(
        "{MARKED}attribution.factors = ['brief', 'moved', 'long']\nvariants = [{MOVED}, \
         {{ name = 'brief', user.append = 'Be brief.' }}, \
         {{ name = 'long', pad = {{ to_tokens = 200, corpus = 'corpus.txt', position = 'start' }} }}]"
    );
    let project = Project::new(&mock, &events(1), &settings);
    project.write("corpus.txt", "The tide turns twice a day.\n\n".repeat(99));
    project.reenact("run test.toml --keep-going");
    let has_all = |call: &Call| {
        let text = call.question();
        text.starts_with("<doc>B-0 is listed at $1000.</doc>\n\nThe tide")
            && text.ends_with("Q: What does B-0 cost?\n\nBe brief.")
    };
    assert_eq!(mock.calls_where(has_all).len(), 1);
}

#[test]
fn evidence_that_nothing_marks_is_refused_at_its_line() {
    let mock = Mock::new(quoting);
    let project = Project::new(&mock, &events(1), &format!("variants = [{MOVED}]"));
    project
        .run()
        .exits(2)
        .says("test.toml:")
        .says("add an [evidence] table");
    assert_eq!(mock.count(), 0);
}
