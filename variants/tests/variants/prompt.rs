use reenact_events::Event;
use reenact_variants::{Changes, SystemChange, Unchanged, apply, event_chars};
use serde_json::json;

use crate::{FROZEN, TAPE, control, event, sales, say};

fn prompt(event: &Event, change: SystemChange) -> Result<String, Unchanged> {
    let changes = Changes {
        system: Some(change),
        ..Changes::default()
    };
    let messages = apply(event, &changes, &TAPE)?.messages;
    let shown = messages
        .iter()
        .map(|m| format!("{:?}:{}", m.role, m.text()));
    Ok(shown.collect::<Vec<_>>().join("|"))
}

fn replace(from: &str, to: &str) -> SystemChange {
    SystemChange::Replace {
        from: from.into(),
        to: to.into(),
    }
}

#[test]
fn the_control_sends_what_was_logged() {
    let event = sales();
    let tape = control(&event, &TAPE);
    assert_eq!(
        (&tape.messages[..], &tape.tools),
        (event.prompt(), &event.tools)
    );
    assert_eq!(tape.padded, None);
    assert_eq!(
        control(&event, &FROZEN).messages,
        [event.prompt(), event.steps()].concat()
    );
}

#[test]
fn params_are_laid_over_the_logged_ones() {
    let mut event = sales();
    event.params = json!({"max_tokens": 9, "top_p": 1})
        .as_object()
        .unwrap()
        .clone();
    let params = json!({"max_output_tokens": 20}).as_object().cloned();
    let scenario = apply(
        &event,
        &Changes {
            params,
            ..Changes::default()
        },
        &TAPE,
    )
    .unwrap();
    assert_eq!(
        json!(scenario.params),
        json!({"top_p": 1, "max_output_tokens": 20})
    );
}

#[test]
fn the_system_prompt_is_set_extended_or_edited() {
    use SystemChange::{Append, Text};
    let messages = [
        say("developer", "a a"),
        say("system", "b"),
        say("user", "a?"),
        say("system", "a!"),
    ];
    let event = event(&[], &messages);
    for (change, expected) in [
        (Text("N".into()), Ok("Developer:N|User:a?|System:a!")),
        (Text("".into()), Ok("User:a?|System:a!")),
        (
            Append("N".into()),
            Ok("Developer:a a|System:b\n\nN|User:a?|System:a!"),
        ),
        (
            Append("".into()),
            Ok("Developer:a a|System:b|User:a?|System:a!"),
        ),
        (
            replace("a", "N"),
            Ok("Developer:N N|System:b|User:a?|System:N!"),
        ),
        (replace("a", "a"), Err(Unchanged::SamePrompt)),
        (replace("?", "N"), Err(Unchanged::TextNotFound)),
        (replace("", "N"), Err(Unchanged::TextNotFound)),
    ] {
        assert_eq!(prompt(&event, change), expected.map(String::from));
    }
}

#[test]
fn an_event_with_no_system_prompt_gets_one() {
    let event = event(&[], &[say("user", "Q")]);
    for change in [
        SystemChange::Text("N".into()),
        SystemChange::Append("N".into()),
    ] {
        assert_eq!(prompt(&event, change).unwrap(), "System:N|User:Q");
    }
}

#[test]
fn size_counts_characters_of_the_prompt_tools_and_steps() {
    let event = event(
        &["tool"],
        &[say("user", "Größe?"), crate::step(&[("tool", "{}", "40")])],
    );
    assert_eq!(event_chars(&event), 6 + 4 + (8 + 4 + 2) + 2);
}
