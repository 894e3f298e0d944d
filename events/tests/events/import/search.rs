//! Searches, carried through an import.

use serde_json::{Value, json};

use super::{Job, chat};
use crate::say;

fn searches(job: &Job) -> Value {
    job.run().each(|event| {
        let line: Value = serde_json::from_str(&event.to_line()).unwrap();
        json!([
            line["retrieved"],
            line["relevant"],
            line["answerable"],
            event.answer()
        ])
    })
}

#[test]
fn events_keep_theirs_with_or_without_an_answer() {
    let mut empty = chat("1");
    empty["retrieved"] = json!([]);
    let asked = json!({"id": 2, "retrieved": ["a"], "messages": [say("user", "Q")]});
    let bare = json!({"id": 3, "retrieved": ["a"], "relevant": ["a"]});
    assert_eq!(
        searches(&Job::lines(&[empty, asked, bare])),
        json!([[[], null, null, "A"], [["a"], null, null, ""], [["a"], {"a": 1.0}, null, ""]])
    );
}

#[test]
fn they_are_mapped_or_read_from_cells() {
    let records = [json!([{"doc": 4}]), json!([])]
        .map(|hits| json!({"query": "Q", "answer": "A", "hits": hits, "gold": {"4": 2}}));
    assert_eq!(
        searches(&Job::lines(&records).map("retrieved=hits[].doc relevant=gold")),
        json!([[["4"], {"4": 2.0}, null, "A"], [[], {"4": 2.0}, null, "A"]])
    );
    let table = "question,answer,Retrieved IDs,relevant,answerable\nQ,A,\"[1,2]\",yes,No\n";
    let job = Job::of("log.csv", table);
    assert_eq!(searches(&job), json!([[["1", "2"], null, false, "A"]]));
    assert!(
        job.run()
            .report
            .to_string()
            .contains("`relevant` is not a JSON list")
    );
}

#[test]
fn a_search_is_its_last_turns_alone() {
    let messages = ["user", "assistant", "user", "assistant"].map(|role| say(role, "T"));
    let job = Job::lines(&[json!({"messages": messages, "retrieved": ["a"]})]).each_turn();
    assert_eq!(
        searches(&job),
        json!([[null, null, null, "T"], [["a"], null, null, "T"]])
    );
}
