//! Each flag and each token belongs to the right answer, once.

use super::*;

fn repaired(imported: &Imported, words: &str) -> bool {
    imported.report["repaired"].to_string().contains(words)
}

#[test]
fn a_question_follows_its_history_unless_it_is_already_there() {
    let roles = || ["user", "assistant"].into_iter().cycle();
    let cases: [(&[&str], &[&str]); 7] = [
        (&["Hi", "Hello"], &["Hi", "Hello", "Open?"]),
        (&["Hi", "Hello", "Lost"], &["Hi", "Hello", "Lost", "Open?"]),
        (&["Free?", "Yes"], &["Free?", "Yes", "Open?"]),
        (&["Open?", "No"], &["Open?", "No", "Open?"]),
        (&["Open?"], &["Open?"]),
        (&["Open?", "Yes"], &["Open?"]),
        (&["Notes. Open?", "Yes"], &["Notes. Open?"]),
    ];
    for (history, wanted) in cases {
        for name in ["messages", "history"] {
            let history: Value = roles()
                .zip(history)
                .map(|(role, text)| say(role, text))
                .collect();
            let record =
                json!({name: history, "question": "Open?", "answer": "Yes", "flagged": true});
            let found = Job::lines(&[record]).run().each(|event| {
                let prompt: Vec<_> = event
                    .prompt()
                    .iter()
                    .map(|message| message.text())
                    .collect();
                json!([prompt, event.answer(), event.corrected])
            });
            assert_eq!(found, json!([[wanted, "Yes", true]]), "{name}: {history}");
        }
    }
}

#[test]
fn an_unanswered_turn_leaves_nothing_on_the_answer_before_it() {
    let (hi, hello, price) = (
        say("user", "Hi"),
        say("assistant", "Hello"),
        say("user", "Price?"),
    );
    let endings = [
        json!({"messages": [hi, hello, price, say("assistant", " ")]}),
        json!({"messages": [hi, hello], "question": "Price?", "answer": null, "context": "List"}),
    ];
    for mut record in endings {
        let facts = json!({"id": "a", "corrected": true, "expected": "5", "latency_ms": 9, "usage": {"input_tokens": 9}});
        (record.as_object_mut().unwrap()).extend(facts.as_object().unwrap().clone());
        let job = Job::lines(&[record]).feedback("f.csv", "id\na\n");
        let imported = job.run();
        assert_eq!(imported.turns(), json!([["Hi", [], "Hello", null]]));
        assert_eq!(
            imported.each(|event| json!([
                event.id,
                event.corrected,
                event.expected,
                event.latency_ms
            ])),
            json!([["a#1", null, null, null]])
        );
        assert_eq!(imported.report["feedback"]["unmatched"], 1);
        assert_eq!(
            job.feedback("f.csv", "id\na#1\n").run().flags(),
            json!([true])
        );
    }
}

#[test]
fn a_users_reply_leaves_the_flag_on_the_answer_that_it_is_about() {
    let messages = [
        say("user", "Hi"),
        say("assistant", "Hello"),
        say("user", "That is wrong."),
    ];
    let imported = Job::lines(&[json!({"id": "a", "corrected": true, "messages": messages})]).run();
    assert_eq!(
        imported.each(|event| json!([event.id, event.corrected])),
        json!([["a", true]])
    );
}

fn generation(id: &str, second: u64, question: &str, answer: &str) -> Value {
    let time = |second: u64| format!("2026-07-01T09:00:0{second}Z");
    json!({"id": id, "traceId": "t", "type": "GENERATION", "model": "m", "output": answer,
        "startTime": time(second), "endTime": time(second + 2), "input": [say("user", question)],
        "usageDetails": {"input": 10, "output": 2}})
}

#[test]
fn a_flag_stays_with_a_last_turn_that_ends_in_calls() {
    let earlier = [say("user", "Hi"), say("assistant", "Hello")];
    let last = [say("user", "Stock?"), asks("c"), result("c", "4")];
    let job = |steps: usize| {
        let messages = [&earlier, &last[..steps]].concat();
        Job::lines(&[json!({"id": "a", "corrected": true, "messages": messages})])
    };
    let found =
        |job: Job| (job.run()).each(|event| json!([event.question().text(), event.corrected]));
    assert_eq!(found(job(2)), json!([["Stock?", true]]));
    assert_eq!(found(job(3)), json!([["Hi", null]]));
    let both = json!([["Hi", null], ["Stock?", true]]);
    assert_eq!(found(job(3).each_turn()), both);
}

#[test]
fn a_title_does_not_take_the_answers_flag_and_a_guess_is_called_one() {
    let outcome = |answer: &str, later: (&str, &str), mut trace: Value| {
        (trace["id"], trace["timestamp"], trace["projectId"]) =
            ("t".into(), "2026-07-01".into(), "p".into());
        let imported = Job::lines(&[
            generation("g1", 0, "Stock?", answer),
            generation("g2", 2, later.0, later.1),
            trace,
            json!({"name": "thumbs", "value": 0, "traceId": "t"}),
        ])
        .run();
        assert_eq!(imported.flags(), json!([true]));
        let is_guess = repaired(&imported, "only guessed");
        assert_eq!(imported.skipped("by a guess") != json!([]), is_guess);
        json!([imported.events[0].answer(), is_guess])
    };
    let (quoting, plain) = (("Title for: Stock?", "Title"), ("Name this chat", "Title"));
    assert_eq!(outcome("Four", quoting, json!({})), json!(["Four", true]));
    assert_eq!(
        outcome("Four", plain, json!({"input": {"q": "Stock?"}})),
        json!(["Four", true])
    );
    assert_eq!(
        outcome("Four", plain, json!({"output": "Four"})),
        json!(["Four", false])
    );
    let long = "Four".repeat(60);
    let after_a_classifier = outcome("safe", ("Notes. Stock?", &long), json!({"input": "Stock?"}));
    assert_eq!(after_a_classifier, json!([long, true]));
}

#[test]
fn a_feedback_column_is_read_where_its_meaning_is_clear() {
    let flags = |rows| {
        Job::lines(&[chat("a"), chat("b")])
            .feedback("f.csv", rows)
            .run()
            .flags()
    };
    assert_eq!(flags("id,dislike\na,yes\nb,no\n"), json!([true, false]));
    assert_eq!(
        flags("id,like,dislike\na,0,1\nb,0,0\n"),
        json!([true, false])
    );
    assert_eq!(
        flags("id,dislike,incorrect\na,0,1\nb,0,0\n"),
        json!([true, false])
    );
    assert_eq!(flags("id,rating\na,1\nb,1\n"), json!([null, null]));
    assert_eq!(flags("id,rating\na,0\nb,1\n"), json!([true, false]));
    assert_eq!(flags("id,thumbs_up\na,1\nb,1\n"), json!([false, false]));
    let logged = Job::of("log.csv", "question,answer,dislike\nQ,A,true\n");
    assert_eq!(logged.run().flags(), json!([true]));
}

#[test]
fn requests_with_one_trace_id_are_a_trace() {
    let pair = |id: &str, question: &str, answer: &str| {
        let choice = json!({"message": say("assistant", answer), "finish_reason": "stop"});
        json!({"trace_id": "t", "request": {"model": "m", "messages": [say("user", question)]},
            "response": {"id": id, "choices": [choice]}})
    };
    let records = [
        pair("r1", "Stock?", "Four"),
        pair("r2", "Title for Stock?", "Title"),
    ];
    let job = Job::lines(&records).feedback("f.csv", "id\nt\n");
    let found = |job: &Job| {
        job.run()
            .each(|event| json!([event.id, event.answer(), event.corrected]))
    };
    assert_eq!(found(&job), json!([["t", "Four", true]]));
    assert_eq!(
        found(&job.each_turn()),
        json!([["t", "Four", true], ["r2", "Title", null]])
    );
}

#[test]
fn sibling_spans_of_one_call_count_once_but_a_retry_counts_again() {
    let run = |other: Value| {
        Job::lines(&[generation("a", 0, "Q", "A"), other])
            .feedback("f.csv", "id\nb\n")
            .run()
    };
    let mut hollow = generation("b", 1, "", "");
    (hollow["input"], hollow["output"]) = (Value::Null, Value::Null);
    for copy in [generation("b", 1, "Q", "A"), hollow] {
        let imported = run(copy);
        assert_eq!(imported.turns(), json!([["Q", [], "A", [10, 2]]]));
        assert_eq!(imported.flags(), json!([true]));
        assert_eq!(imported.report["calls"]["count"], 1);
    }
    assert_eq!(
        run(generation("b", 2, "Q", "A")).report["calls"]["count"],
        2
    );
}

#[test]
fn a_kind_of_usage_under_two_names_counts_once() {
    for details in [
        json!({"input": 100, "input_tokens": 100, "output": 5, "output_tokens": 5}),
        json!({"input_tokens": 100, "input": 20, "input_cached_tokens": 80, "cache_read_input_tokens": 80, "output": 5}),
        json!({"prompt_tokens": 100, "cache_read_input_tokens": 80, "completion_tokens": 5}),
    ] {
        let mut record = generation("g", 0, "Q", "A");
        record["usageDetails"] = details;
        assert_eq!(Job::lines(&[record]).run().turns()[0][3], json!([100, 5]));
    }
}

#[test]
fn identical_records_with_no_id_are_kept_as_one_conversation() {
    let rows = "question,answer,corrected\nQ,A,no\nQ,A,no\nQ,A,no\nPrice?,5,yes\n";
    let call =
        |question| json!({"request": {"messages": [say("user", question)]}, "response": "A"});
    for job in [
        Job::of("log.csv", rows),
        Job::lines(&["Q", "Q", "Q", "Price?"].map(call)),
    ] {
        let imported = job.run();
        let (id, other) = (&imported.events[0].id, &imported.events[3].id);
        assert_eq!(
            imported.each(|event| json!([event.id, event.conversation])),
            json!([
                [id, id],
                [format!("{id}~2"), id],
                [format!("{id}~3"), id],
                [other, null]
            ])
        );
        assert!(repaired(&imported, "both were kept"));
    }
}
