//! What an import says about the things that it cannot place.

use super::*;

#[test]
fn a_wrapper_is_refused_with_its_paths_and_rules_that_work() {
    let record = json!({"input": {"lang": "en", "question": "Any left?"}, "output": {"answer": "Four left."}});
    let job = Job::lines(&[record]);
    let refused = job.run();
    assert_eq!(
        refused.skipped("has `lang`, `question`"),
        json!(["log.jsonl:1"])
    );
    assert_eq!(
        refused.report["next"],
        "reenact import log.jsonl -o events.jsonl --map question=input.question --map answer=output.answer"
    );
    let mapped = job
        .map("question=input.question answer=output.answer")
        .run();
    assert_eq!(
        mapped.turns(),
        json!([["Any left?", [], "Four left.", null]])
    );
}

#[test]
fn an_answer_that_may_be_a_wrapper_is_reported_unless_json_was_asked_for() {
    let mut record = json!({"question": "Q", "answer": "{\"text\":\"A\",\"sources\":[]}"});
    assert!(
        Job::lines(&[record.clone()])
            .run()
            .repaired("`text`, `sources`")
    );
    record["response_format"] = json!({"type": "json_object"});
    assert_eq!(Job::lines(&[record]).run().report["repaired"], json!([]));
    let printed =
        Job::lines(&[json!({"question": "Q", "answer": "ChatCompletion(id='c', choices=[])"})]);
    assert_eq!(
        printed.run().skipped("Python object"),
        json!(["log.jsonl:1"])
    );
}

#[test]
fn a_list_in_the_questions_path_is_split_into_events() {
    let record = json!({"id": "run", "model": "m", "suites": [
        {"name": "a", "cases": [{"ask": "Q", "got": "A", "expected": "E"}, {"ask": "R"}]},
        {"name": "b", "cases": [{"ask": "S", "got": "C"}]}]});
    let rules =
        "question=suites[].cases[].ask answer=suites[].cases[].got labels.suite=suites[].name";
    let imported = Job::lines(&[record]).map(rules).run();
    assert_eq!(
        imported.each(|event| json!([
            event.question().text(),
            event.answer(),
            event.expected,
            event.model,
            event.labels["suite"]
        ])),
        json!([["Q", "A", "E", "m", "a"], ["S", "C", null, "m", "b"]])
    );
    assert_eq!(
        imported.skipped("no user message has an answer"),
        json!(["log.jsonl:1 record 2"])
    );
    let turns =
        json!({"turns": [{"message": say("user", "Q")}, {"message": say("assistant", "A")}]});
    assert_eq!(
        Job::lines(&[turns])
            .map("messages=turns[].message")
            .run()
            .events
            .len(),
        1
    );
}

#[test]
fn an_output_follows_a_prompt_that_ends_in_instructions() {
    let input = [
        say("user", "Hi"),
        say("assistant", "Hello"),
        say("user", "Q"),
        say("system", "Be brief"),
    ];
    let imported = Job::lines(&[json!({"input": input, "output": "A"})]).run();
    assert_eq!(imported.turns(), json!([["Q", [], "A", null]]));
}

#[test]
fn input_tokens_far_above_what_an_event_holds_are_counted() {
    let row = |tokens| json!({"question": "Q", "answer": "A", "input_tokens": tokens, "notes": "private"});
    let report = Job::lines(&[row(30), row(3000)]).run().report;
    assert_eq!(
        (&report["lacking"]["input"], &report["unread"]),
        (&json!(1), &json!({"notes": 2}))
    );
}

#[test]
fn a_remark_does_not_stand_in_for_an_answer_whose_input_is_unreadable() {
    let call = |second, input: Value, output| {
        json!({"id": second, "traceId": "t", "type": "GENERATION", "model": "m",
        "startTime": format!("2026-07-01T09:00:0{second}Z"), "input": input, "output": output})
    };
    let job = Job::lines(&[
        call(1, json!("Q"), "Let me look."),
        call(2, json!({"state": 1}), "Four"),
    ]);
    assert_eq!(job.run().skipped("only a remark"), json!(["log.jsonl:1"]));
    assert_eq!(job.each_turn().run().events, []);
}

#[test]
fn the_traces_system_prompt_goes_only_to_a_call_that_asks_its_question() {
    let trace = json!({"id": "t", "timestamp": "2026-07-01", "project_id": "p", "input": {"system": "S", "prompt": "Q"}});
    for (question, system) in [("Q", json!("S")), ("Other", Value::Null)] {
        let call = json!({"id": "g", "traceId": "t", "type": "GENERATION", "startTime": "2026-07-01", "input": question, "output": "A"});
        assert_eq!(
            Job::lines(&[trace.clone(), call]).run().setups()[0][0],
            system
        );
    }
}
