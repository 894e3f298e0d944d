use reenact_simulator::{Settings, respond};
use reenact_wire::Tool;
use serde_json::{Value, json};

use crate::{ask, reply};

const FULL: &str = "The fare is $1,310. It leaves from gate 44.";

fn verdict(position_bias: f64, answer_a: &str, answer_b: &str) -> Value {
    let task = json!({
        "question": "What are the fare and gate of flight ZX-12?",
        "evidence": "System: Be brief.\n\nResult: {\"fare\":1310.0,\"gate\":44,\"crew\":6}",
        "answer_a": answer_a,
        "answer_b": answer_b,
    });
    let settings = Settings {
        position_bias,
        ..Settings::default()
    };
    let reply = respond(&settings, &ask("lantern-1", &task.to_string()), b"draw").unwrap();
    serde_json::from_str::<Value>(&reply.message.text()).unwrap()["verdict"].take()
}

#[test]
fn the_judge_prefers_relevant_and_supported_facts_in_either_order() {
    for (worse, first, second) in [
        ("The fare is $1,310.", "A_better", "B_better"),
        (&format!("{FULL} It has 90 seats."), "A_better", "B_better"),
        ("It is $990, gate 7.", "A_much_better", "B_much_better"),
    ] {
        assert_eq!(verdict(0.0, FULL, worse), first);
        assert_eq!(verdict(0.0, worse, FULL), second);
    }
}

#[test]
fn length_and_unasked_facts_are_worth_nothing() {
    let wordy = format!("I am glad to help. {FULL} The crew is 6.");
    assert_eq!(verdict(0.0, FULL, &wordy), "tie");
}

#[test]
fn a_biased_judge_picks_the_first_answer() {
    assert_eq!(verdict(1.0, "No idea.", FULL), "A_better");
}

fn alone(basis: &str, text: &str, answer: &str) -> Value {
    let task = json!({"question": "What are the fare and gate?", basis: text, "answer": answer});
    let message = reply(&ask("lantern-1", &task.to_string()), 0).message;
    serde_json::from_str(&message.text()).unwrap()
}

#[test]
fn a_grade_follows_the_expected_facts_stated() {
    for (answer, grade) in [(FULL, 5), ("The fare is $1,310.", 3), ("It is $990.", 1)] {
        assert_eq!(alone("expected", FULL, answer)["grade"], grade, "{answer}");
    }
}

#[test]
fn a_claim_is_supported_if_its_figures_were_shown() {
    let claims = |answer| alone("evidence", "The fare is $1,310.", answer)["claims"].take();
    let listed = claims(FULL);
    let supported = listed
        .as_array()
        .unwrap()
        .iter()
        .map(|claim| &claim["supported"]);
    assert_eq!(supported.collect::<Vec<_>>(), [true, false]);
    assert_eq!(claims("I do not know."), json!([]));
}

#[test]
fn the_extractor_lists_typed_spans_through_a_tool() {
    let answer = "We hold 40 of B-7 at Norwick Depot for $1,250.00, 5% off until 3 March 2027.";
    let mut request = ask("lantern-1", &json!({"answer": answer}).to_string());
    request.tools.push(Tool {
        name: "facts".to_owned(),
        description: None,
        parameters: None,
        strict: None,
    });
    let message = reply(&request, 0).message;
    let call = message.tool_calls().next().unwrap();
    assert_eq!(
        serde_json::from_str::<Value>(&call.arguments).unwrap(),
        json!({"facts": [
            {"type": "number", "text": "40"},
            {"type": "entity", "text": "B-7"},
            {"type": "entity", "text": "Norwick Depot"},
            {"type": "money", "text": "$1,250.00"},
            {"type": "percent", "text": "5%"},
            {"type": "date", "text": "3 March 2027"},
        ]})
    );
}
