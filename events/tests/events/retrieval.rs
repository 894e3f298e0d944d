//! `retrieved`, `relevant` and `answerable`.

use reenact_events::{Event, Grades};
use serde_json::{Value, json};

use crate::{event, refusal, say};

fn read_back(event: &Event) {
    assert_eq!(&Event::parse(event.to_line().as_bytes()).unwrap(), event);
}

#[test]
fn every_spelling_is_read_and_written_back() {
    let chunk = json!({"id": 8.0, "labels": {"tenant": 4}, "score": "0.5", "text": "T"});
    let spellings = [
        json!({"7": 1, "9": null}),
        json!([7, "7"]),
        json!([{"id": 7, "grade": 1}]),
    ];
    for relevant in spellings {
        let event =
            event(json!({"retrieved": [7, chunk], "relevant": relevant, "answerable": "no"}));
        let results = event.retrieved.as_ref().unwrap();
        assert_eq!([&results[0].id, &results[1].id], ["7", "8"]);
        assert_eq!(
            (&*results[1].labels["tenant"], results[1].score),
            ("4", Some(0.5))
        );
        assert_eq!(event.relevant, Some(Grades::from([("7".into(), 1.0)])));
        assert_eq!(event.answerable, Some(false));
        read_back(&event);
    }
}

#[test]
fn a_chunks_plain_keys_and_metadata_are_labels() {
    let chunk = json!({"id": "d", "a": 1, "b": 1, "c": 1, "metadata": {"b": 2, "c": 2}, "labels": {"c": 3}});
    let event = event(json!({"retrieved": [chunk]}));
    read_back(&event);
    let labels = &event.retrieved.unwrap()[0].labels;
    assert_eq!(json!(labels), json!({"a": "1", "b": "2", "c": "3"}));
}

#[test]
fn an_empty_answer_is_read_and_written_back() {
    let event = event(json!({"messages": [say("user", "Q"), say("assistant", "")]}));
    assert!(!event.has_answer());
    read_back(&event);
}

#[test]
fn empty_is_not_absent() {
    let empty = event(json!({"retrieved": [], "relevant": []}));
    read_back(&empty);
    assert_eq!(
        (empty.retrieved, empty.relevant),
        (Some(vec![]), Some(Grades::new()))
    );
    assert_eq!(event(json!({"retrieved": null})).retrieved, None);
}

#[test]
fn a_search_needs_no_answer_and_belongs_to_the_last_question() {
    let (first, last) = (say("user", "First"), say("user", "Last"));
    let conversations = [
        (json!([last]), "Last"),
        (json!([last, say("assistant", " ")]), "Last"),
        (json!([first, say("assistant", "A"), last]), "Last"),
        (json!([]), ""),
        (Value::Null, ""),
    ];
    for (messages, question) in conversations {
        let event = event(json!({"retrieved": ["a"], "messages": messages}));
        assert!(!event.has_answer());
        assert_eq!(&*event.question().text(), question);
        read_back(&event);
    }
    let stray = json!({"retrieved": ["a"], "messages": [last], "answer": "A"});
    assert!(refusal(stray).contains("end `messages` with the logged answer"));
}

#[test]
fn what_is_unclear_is_refused() {
    let cases = [
        ("retrieved", json!("a, b")),
        ("retrieved", json!([{"text": "T"}])),
        ("retrieved", json!([null])),
        ("relevant", json!({"a": "high"})),
        ("relevant", json!([{"id": "a", "relevance": 0}])),
        ("relevant", json!(["a", {"id": "a", "grade": 0}])),
        ("answerable", json!("maybe")),
    ];
    for (field, value) in cases {
        assert!(refusal(json!({field: value})).starts_with(&format!("`{field}` cannot")));
    }
}
