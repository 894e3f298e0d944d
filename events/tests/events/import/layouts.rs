//! Events, tables and layouts of a team's own.

use super::*;

#[test]
fn events_pass_through_unchanged() {
    let full = json!({"id": 7, "model": "m", "conversation": "c", "time": "Tuesday", "corrected": "yes",
        "labels": {"a": {"b": 1}}, "expected": "E", "temperature": 0.5, "latency_ms": 1.234, "system": "S",
        "usage": {"input_tokens": 5, "cache_read_input_tokens": 100}, "context": "not sent",
        "tools": [{"name": "stock", "input_schema": {"type": "object"}}],
        "messages": [say("user", "Q"), asks("c"), result("c", "4"), say("assistant", "A")]});
    let records = [full, json!({"messages": chat("")["messages"], "note": 1})];
    let read = records
        .each_ref()
        .map(|record| Event::parse(record.to_string().as_bytes()).unwrap());
    assert_eq!(Job::lines(&records).run().events, read);
}

#[test]
fn scores_are_numbers_and_are_written_only_if_there_are_any() {
    let mut record = chat("a");
    record["scores"] = json!({"pass": true, "tone": 0.5, "why": "text"});
    let events = Job::lines(&[record, chat("b")]).run().events;
    assert_eq!(json!(events[0].scores), json!({"pass": 1.0, "tone": 0.5}));
    assert!(!events[1].to_line().contains("scores"));
}

#[test]
fn a_table_with_the_usual_names_needs_no_map() {
    let rows = "Weekly export\r\n\r\nID;Question;Answer;Context;Flagged;Date;Latency (ms);Prompt tokens\r\n\
        1;Stock?;Four;B-7: 4;TRUE;01/02/2026;1.234;1.200\r\n2;Price?;$5;;no;13/02/2026;2,5;9\r\n";
    let imported = Job::of("log.csv", rows).run();
    let question = "<context>\nB-7: 4\n</context>\n\nStock?";
    assert_eq!(
        imported.turns(),
        json!([
            [question, [], "Four", [1200, null]],
            ["Price?", [], "$5", [9, null]]
        ])
    );
    assert_eq!(
        imported.each(|event| json!([event.corrected, event.time, event.latency_ms])),
        json!([
            [true, "2026-02-01T00:00:00Z", 1234.0],
            [false, "2026-02-13T00:00:00Z", 2.5]
        ])
    );
    let unsettled = Job::of("log.csv", "question,answer,time\nQ,A,01/02/2026\n").error();
    assert!(unsettled.starts_with("log.csv:2: ") && unsettled.contains("--dates day-first"));
}

#[test]
fn paths_reach_into_lists_and_into_json_held_in_strings() {
    let record = json!({"k": 9, "in": "{\"text\":\"Q\",\"rules\":\"S\"}", "out": ["draft", "A"], "llm": "m",
        "hits": [{"text": "P1"}, {"text": "P2"}], "n": [5, 6, 7.5], "fix": "E", "bad": 1, "chat": "c",
        "at": 1796115600, "fns": [{"name": "stock"}], "meta": {"lang": "en", "email": "private"}});
    let rules = "id=k question=in.text system=$.in.rules answer=out[-1] model=llm context=hits[].text \
        input_tokens=n[0] output_tokens=n.1 latency_ms=n[2] expected=fix corrected=bad conversation=chat \
        time=at tools=fns labels.lang=meta.lang";
    let wanted = json!({"id": "9", "model": "m", "conversation": "c", "time": "2026-12-01T09:00:00Z",
        "corrected": true, "labels": {"lang": "en"}, "expected": "E", "latency_ms": 7.5, "tools": [{"name": "stock"}],
        "usage": {"input_tokens": 5, "output_tokens": 6},
        "messages": [say("system", "S"), say("user", "<context>\nP1\n\nP2\n</context>\n\nQ"), say("assistant", "A")]});
    assert_eq!(
        Job::lines(&[record]).map(rules).run().events,
        [crate::event(wanted)]
    );
    assert_eq!(
        Job::lines(&[chat("a")]).map("corrected=falg").error(),
        "no record has the path in `--map corrected=falg`; the first record has `id`, `messages`"
    );
}

fn dialogue(turns: usize) -> Vec<Value> {
    let turn = |n| {
        [
            say("user", &format!("Q{n}")),
            say("assistant", &format!("A{n}")),
        ]
    };
    (1..=turns).flat_map(turn).collect()
}

#[test]
fn each_turn_shares_a_conversation_and_leaves_the_flag_on_the_last() {
    let record = json!({"id": "a", "usage": {"input_tokens": 9}, "messages": dialogue(3)});
    let job = Job::lines(&[record])
        .each_turn()
        .feedback("f.csv", "id,corrected\na,1\na#1,0\n");
    assert_eq!(
        job.run().each(|event| json!([
            event.id,
            event.conversation,
            event.answer(),
            event.corrected,
            event.usage.is_some()
        ])),
        json!([
            ["a#1", "a", "A1", false, false],
            ["a#2", "a", "A2", null, false],
            ["a#3", "a", "A3", true, true]
        ])
    );
}

#[test]
fn each_turn_does_not_repeat_a_turn_that_has_its_own_record() {
    let record = |turns| json!({"session_id": "c", "messages": dialogue(turns)});
    let imported = Job::lines(&[record(3), record(2)]).each_turn().run();
    assert_eq!(
        imported.each(|event| json!(event.answer())),
        json!(["A1", "A3", "A2"])
    );
}

#[test]
fn supplies_fill_only_what_is_lacking() {
    let own = json!({"model": "own", "system": "Own", "tools": [{"name": "own"}], "messages": dialogue(1)});
    let mut job = Job::lines(&[chat("a"), own]);
    job.options.model = Some("given".into());
    job.options.system = Some(job.write("system.txt", "Given\r\n"));
    job.options.tools = Some(job.write("tools.json", r#"[{"name":"given"}]"#));
    assert_eq!(
        job.run().each(|event| json!([
            event.model,
            event.history()[0].text(),
            event.tools[0].name,
            event.tools.len()
        ])),
        json!([["given", "Given", "given", 1], ["own", "Own", "own", 1]])
    );
}

#[test]
fn a_reused_id_gets_a_suffix_and_a_repeat_is_skipped() {
    let other = json!({"id": "a", "messages": dialogue(2)});
    let imported = Job::lines(&[chat("a"), other, chat("a")]).run();
    assert!(imported.events[0].id == "a" && imported.events[1].id.starts_with("a~"));
    assert_eq!(imported.skipped("repeats"), json!(["log.jsonl:3"]));
}
