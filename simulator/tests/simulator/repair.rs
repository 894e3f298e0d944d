//! The weakness that an instruction mends, and the writer of such instructions.

use reenact_wire::{Message, Role};
use serde_json::{Value, json};

use crate::{ask, reply};

/// Each is a statement, and a question about it.
const DURATION: [&str; 2] = [
    "The flight time of ZX-12 is 95 minutes.",
    "What is the flight time of ZX-12?",
];
const FARE: [&str; 2] = ["The fare of ZX-12 is $310.", "What is the fare of ZX-12?"];

/// How many of 100 answers quote the whole statement.
fn right(model: &str, system: &str, example: [&str; 2]) -> usize {
    let mut request = ask(model, &example.join("\n\n"));
    request
        .messages
        .insert(0, Message::new(Role::System, system));
    (0..100)
        .filter(|&draw| reply(&request, draw).message.text().contains(example[0]))
        .count()
}

fn instructions([answer, question]: [&str; 2]) -> Vec<String> {
    let task = json!({"broken_examples": [{"question": question, "good_answer": answer}]});
    let written: Value = reply(&ask("lantern-1", &task.to_string()), 0)
        .message
        .text()
        .parse()
        .unwrap();
    serde_json::from_value(written["instructions"].clone()).unwrap()
}

#[test]
fn only_the_successor_misreads_and_only_durations() {
    assert!(right("heron-3", "Be brief.", DURATION) < 20);
    assert!(right("heron-3", "Be brief.", FARE) > 90);
    assert!(right("heron-1", "Be brief.", DURATION) > 90);
}

#[test]
fn only_a_fitting_instruction_mends_it() {
    assert!(right("heron-3", "Give durations verbatim.", DURATION) > 90);
    for useless in [
        "Quote figures exactly.",
        "Mention durations.",
        "Never copy durations.",
        "Copy dates. Durations vary.",
    ] {
        assert!(right("heron-3", useless, DURATION) < 20, "{useless}");
    }
}

#[test]
fn the_writer_finds_the_mend_only_from_examples_that_show_the_fault() {
    let mending = |example| {
        let all = instructions(example);
        assert!(all.len() >= 3);
        all.iter()
            .filter(|text| right("heron-3", text, DURATION) > 90)
            .count()
    };
    assert_eq!((mending(DURATION), mending(FARE)), (1, 0));
}
