//! Changes to the question's message.

use std::sync::Arc;

use proptest::prelude::*;
use reenact_events::Event;
use reenact_variants::{
    Changes, Redact, ReplayContext, Scenario, Trim, Unchanged, UserChange, UserSettings, apply,
};
use reenact_wire::Block;
use regex::Regex;
use serde_json::{Value, json};

use crate::{TAPE, event, quick, say, strings};

const ASKED: &str = "Is {evidence} in?\n<doc>sku: B-7\nstock: {question}</doc>\n<doc>Leeds</doc>";

fn resolve(table: Value, has_pattern: bool) -> Result<UserChange, String> {
    let settings: UserSettings = serde_json::from_value(table).unwrap();
    settings.resolve(has_pattern)
}

fn user(table: Value) -> Changes {
    Changes {
        user: Some(resolve(table, true).unwrap()),
        ..Changes::default()
    }
}

fn changed(event: &Event, changes: &Changes) -> Result<Scenario, Unchanged> {
    let pattern = Regex::new("(?s)<doc>.*?</doc>").unwrap();
    apply(
        event,
        changes,
        &ReplayContext {
            evidence_pattern: Some(&pattern),
            ..TAPE
        },
    )
}

fn asking(text: &str) -> Event {
    event(&[], &[say("user", text)])
}

fn sent(text: &str, changes: &Changes) -> String {
    changed(&asking(text), changes).unwrap().messages[0]
        .text()
        .to_string()
}

#[test]
fn a_template_moves_the_evidence_and_logged_braces_stay_text() {
    let changes =
        user(json!({"template": "{evidence}\nQ: {question} {\"a\": {\"b\": 1}} {{question}}"}));
    assert_eq!(
        sent(ASKED, &changes),
        "<doc>sku: B-7\nstock: {question}</doc>\n\n<doc>Leeds</doc>\nQ: Is {evidence} in? {\"a\": {\"b\": 1}} {question}"
    );
    assert!(!changes.removes_evidence());
}

#[test]
fn only_the_question_of_a_conversation_changes_and_its_image_stays() {
    let image = json!({"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}});
    let parts =
        json!([image, {"type": "text", "text": "What?"}, {"type": "text", "text": "<doc>A</doc>"}]);
    let question = vec![json!({"role": "user", "content": parts})];
    let event = event(
        &[],
        &[say("user", "What?"), say("assistant", "That."), question],
    );
    for (table, text) in [
        (
            json!({"template": "{evidence} {question}"}),
            "<doc>A</doc> What?",
        ),
        (
            json!({"prepend": "First."}),
            "First.\n\nWhat?\n<doc>A</doc>",
        ),
        (json!({"append": "Last."}), "What?\n<doc>A</doc>\n\nLast."),
        (json!({"replace": ["What?", ""]}), "<doc>A</doc>"),
    ] {
        let messages = changed(&event, &user(table)).unwrap().messages;
        assert_eq!(messages[..2], *event.history());
        assert_eq!(&*messages[2].text(), text);
        assert!(!matches!(messages[2].content[0], Block::Text(_)));
        assert_eq!(messages[2].content[0], event.question().content[0]);
    }
}

#[test]
fn a_template_without_the_evidence_removes_it() {
    let changes = user(json!({"template": "{question}"}));
    assert!(changes.removes_evidence());
    assert!(
        changed(&asking(ASKED), &changes)
            .unwrap()
            .evidence
            .is_empty()
    );
    assert_eq!(
        changed(&asking("Well?"), &changes).unwrap_err(),
        Unchanged::NoRetrievedText
    );
    let unmarked = resolve(json!({"template": "Q: {question}"}), false).unwrap();
    assert!(
        !Changes {
            user: Some(unmarked),
            ..Changes::default()
        }
        .removes_evidence()
    );
}

#[test]
fn an_event_with_no_evidence_to_move_is_left_out() {
    let changes = user(json!({"template": "{evidence}\n\n{question}"}));
    for (asked, reason) in [
        ("Well?", Unchanged::NoRetrievedText),
        ("<doc>A</doc>\n\nWell?", Unchanged::SameMessage),
    ] {
        assert_eq!(changed(&asking(asked), &changes).unwrap_err(), reason);
    }
}

#[test]
fn the_cuts_still_find_evidence_that_has_moved_or_lost_its_markers() {
    let redact = Redact {
        fields: vec!["sku".into()],
        patterns: Vec::new(),
        in_tools: true,
        in_prompt: true,
    };
    let redact = Some(Arc::new(redact));
    let asked = "Well?\n<doc>sku: B-7\nstock: 4</doc>\n<doc>Leeds</doc>";
    for (table, text) in [
        (
            json!({"template": "{evidence}\n{question}"}),
            "<doc>stock: 4</doc>\nWell?",
        ),
        (
            json!({"prepend": "sku: mine"}),
            "sku: mine\n\nWell?\n<doc>stock: 4</doc>\n",
        ),
        (
            json!({"replace": ["doc>", "source>"]}),
            "Well?\n<source>stock: 4</source>\n",
        ),
    ] {
        let changes = Changes {
            redact: redact.clone(),
            trim: Some(Trim::Chunks(1)),
            ..user(table)
        };
        assert_eq!(sent(asked, &changes), text);
    }
}

#[test]
fn what_a_replacement_takes_out_is_no_longer_evidence() {
    let changes = user(json!({"replace": ["Leeds", "York"]}));
    let evidence = changed(&asking("Where? <doc>Leeds</doc>"), &changes)
        .unwrap()
        .evidence;
    assert_eq!(strings(evidence), ["<doc>York</doc>", "York"]);
    assert_eq!(
        changed(&asking("Where?"), &changes).unwrap_err(),
        Unchanged::TextNotInMessage
    );
}

#[test]
fn a_table_that_could_not_do_what_it_says_is_refused() {
    for (table, words) in [
        (json!({}), "exactly one"),
        (json!({"append": "a", "prepend": "b"}), "exactly one"),
        (json!({"append": " "}), "empty"),
        (json!({"replace": ["", "a"]}), "replace nothing"),
        (json!({"template": r"{question}\nAnswer:"}), "double quotes"),
        (json!({"template": "Answer."}), "put {question}"),
        (
            json!({"template": "{context} {question}"}),
            "write {{context}}",
        ),
        (json!({"template": "{evidence} {question}"}), "`pattern`"),
    ] {
        let message = resolve(table, false).unwrap_err();
        assert!(message.contains(words), "{message}");
    }
}

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn a_replacement_is_made_wherever_it_falls_among_the_passages(
        text in "Q(é|a|<doc>|</doc>){4,14}",
        from in "(é|a|<|>|c>|<d){1,2}",
        to in "(x|日){0,3}",
    ) {
        let changes = user(json!({"replace": [from, to]}));
        let sent = changed(&asking(&text), &changes).ok();
        let sent = sent.map(|sent| sent.messages[0].text().to_string());
        prop_assert_eq!(sent, text.contains(&from).then(|| text.replace(&from, &to)));
    }
}
