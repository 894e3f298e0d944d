//! The `--map` line that an import suggests, and what a map leaves unread.

use super::*;

#[test]
fn a_path_is_suggested_only_where_its_name_says_what_it_holds() {
    let unknown = "'question=<PATH-OF-THE-QUESTION>'";
    for (record, question, answer) in [
        (
            json!({"req": {"sys": "Be brief", "text": "Any left?"}, "res": {"text": "Four", "ms": 4}}),
            "question=req.text",
            "answer=res.text",
        ),
        (
            json!({"id": "i", "input": {"args": ["Be brief", "Any left?"]}, "output": "Four"}),
            unknown,
            "answer=output",
        ),
        (
            json!({"id": "i", "span_id": "s", "root_span_id": "s", "input": "2+2", "output": 4}),
            "question=input",
            "answer=output",
        ),
        (
            json!({"input": {"contentType": "a/b", "message": "Q", "chat_history": [{"role": "USER"}]}, "output": {"text": "A"}}),
            "question=input.message",
            "answer=output.text",
        ),
        (
            json!({"requestId": "r", "one": "Any left?", "two": "Four left."}),
            unknown,
            "'answer=<PATH-OF-THE-ANSWER>'",
        ),
    ] {
        assert_eq!(
            Job::lines(&[record]).run().report["next"],
            format!("reenact import log.jsonl -o events.jsonl --map {question} --map {answer}")
        );
    }
    let job =
        Job::lines(&[json!({"path": "Q", "answer": "A"})]).map("question=<PATH-OF-THE-QUESTION>");
    assert!(job.error().starts_with("no record has the path"));
}

#[test]
fn keys_beside_a_mapped_one_are_listed_as_not_read() {
    let input = json!({"question": "Q", "system": "S", "hits": [{"text": "T", "title": "U"}]});
    let record = json!({"input": input.to_string(), "replies": ["Draft", "A"], "expected": {"answer": "E"}, "meta": {"a": 1}});
    let imported = Job::lines(&[record])
        .map("question=input.question answer=replies[-1] context=input.hits[].text")
        .run();
    assert_eq!(
        imported.report["unread"],
        json!({"input.system": 1, "input.hits[].title": 1, "replies[]": 1, "meta": 1})
    );
    assert_eq!(imported.each(|event| json!(event.expected)), json!(["E"]));
}
