use std::sync::Arc;

use reenact_events::Event;
use reenact_variants::{
    Changes, Corpus, Pad, Position, ReplayContext, Scenario, Trim, Unchanged, apply,
};
use reenact_wire::{Block, message_chars, tool_chars};
use regex::Regex;

use crate::{FROZEN, TAPE, control, event, found, results, sales, say, strings, validator};

const POSITIONS: [(Position, usize); 3] = [
    (Position::Start, 0),
    (Position::Middle, 50),
    (Position::End, 100),
];

fn pad(position: Option<Position>) -> Changes {
    let documents = (0..50).map(|n| format!("~{n}~ {}", "~~~~ ".repeat(20)));
    let corpus = Arc::new(Corpus::new(documents).unwrap());
    Changes {
        pad: Some(Pad {
            to_tokens: 1000,
            corpus,
            position,
        }),
        ..Changes::default()
    }
}

fn context(scenario: &Scenario) -> String {
    let blocks = scenario
        .messages
        .iter()
        .flat_map(|message| &message.content);
    let texts = blocks.filter_map(|block| match block {
        Block::Text(text) => Some(text),
        Block::ToolResult(result) => Some(&result.text),
        _ => None,
    });
    strings(texts).join("\n\n")
}

fn passages(context: &str) -> Vec<&str> {
    context
        .split("\n\n")
        .filter(|passage| passage.starts_with('~'))
        .collect()
}

#[test]
fn the_same_passages_surround_the_evidence_wherever_it_is() {
    let asking = |messages: &[(&str, &str)]| -> Event {
        event(
            &[],
            &messages
                .iter()
                .map(|(role, text)| say(role, text))
                .collect::<Vec<_>>(),
        )
    };
    let pattern = Regex::new("<doc>.*?</doc>").unwrap();
    let setting = ReplayContext {
        evidence_pattern: Some(&pattern),
        ..FROZEN
    };
    for (event, evidence) in [
        (sales(), &["Drums hold", "$1,250", "\n39"][..]),
        (
            asking(&[
                ("system", "Be brief."),
                ("user", "<doc>A</doc><doc>B</doc> Why?"),
            ]),
            &["<doc>A", "<doc>B"],
        ),
        (
            asking(&[("system", "Drums hold 200 l"), ("user", "Why?")]),
            &["Drums"],
        ),
        (
            asking(&[("user", "Why?"), ("system", "Drums hold 200 l")]),
            &["Drums"],
        ),
    ] {
        let plain = context(&apply(&event, &pad(None), &setting).unwrap());
        for (position, percent) in POSITIONS {
            let scenario = apply(&event, &pad(Some(position)), &setting).unwrap();
            // The validator wants a request to end with the user or a tool.
            if event.prompt().last() == Some(event.question()) {
                validator::assert_valid(&scenario);
            }
            assert_eq!(scenario.evidence, control(&event, &setting).evidence);
            let context = context(&scenario);
            assert_eq!(passages(&context), passages(&plain));
            for text in evidence {
                let before = context[..context.find(text).unwrap()].matches('~').count();
                let at = 100 * before / context.matches('~').count();
                assert!(
                    at.abs_diff(percent) <= 2,
                    "{text} at {at}% for {position:?}"
                );
            }
        }
    }
}

#[test]
fn on_the_tape_the_later_padding_waits_for_the_results() {
    let changes = pad(Some(Position::Middle));
    let (tape, frozen) = (
        apply(&sales(), &changes, &TAPE).unwrap(),
        apply(&sales(), &changes, &FROZEN).unwrap(),
    );
    let trailing = tape.padded.unwrap().trailing.unwrap();
    assert_eq!(results(&frozen.messages)[3], format!("39{trailing}"));
    assert_eq!(tape.messages, frozen.messages[..tape.messages.len()]);
    assert_eq!(strings(tape.tape.available()), ["$1,250", "40", "39"]);
    assert_eq!(frozen.padded.unwrap().trailing, None);
}

#[test]
fn padding_is_sized_on_what_a_cut_leaves() {
    let changes = Changes {
        trim: Some(Trim::Chunks(1)),
        ..pad(Some(Position::Start))
    };
    let event = found(&format!("top\n{}", "x".repeat(5000)));
    let scenario = apply(&event, &changes, &FROZEN).unwrap();
    let size = message_chars(&scenario.messages) + tool_chars(&scenario.tools);
    assert!((3990..=4000).contains(&size), "{size}");
    assert_eq!(scenario.padded.unwrap().kept_share, 30.0 / 5031.0);
}

#[test]
fn a_bare_question_has_nothing_to_position() {
    let event = event(&[], &[say("user", "Why?")]);
    let reason = apply(&event, &pad(Some(Position::Start)), &TAPE).unwrap_err();
    assert_eq!(reason, Unchanged::NoEvidence);
}
