//! Scores and feedback files.

use super::*;

fn scored(name: &str, source: &str, values: [Value; 2]) -> (Value, Value) {
    let scores = ["a", "b"].into_iter().zip(values);
    let scores = scores
        .map(|(id, value)| json!({"name": name, "source": source, "value": value, "traceId": id}));
    let records: Vec<Value> = scores.chain([chat("a"), chat("b")]).collect();
    let imported = Job::lines(&records).run();
    (
        imported.flags(),
        imported.report["scores"][0]["used"].clone(),
    )
}

#[test]
fn only_scores_with_a_clear_meaning_become_flags() {
    let first_flagged = (json!([true, false]), json!(true));
    let unused = (json!([null, null]), json!(false));
    let numbers = |one: i8, other: i8| [json!(one), json!(other)];
    assert_eq!(scored("user-feedback", "API", numbers(0, 1)), first_flagged);
    assert_eq!(scored("thumbs", "API", numbers(-1, 1)), first_flagged);
    assert_eq!(scored("Flagged", "API", numbers(1, 0)), first_flagged);
    assert_eq!(
        scored("feedback", "API", [json!("down"), json!("up")]),
        first_flagged
    );
    assert_eq!(scored("user-feedback", "API", numbers(1, 5)), unused);
    assert_eq!(scored("user-feedback", "API", numbers(-1, 0)), unused);
    assert_eq!(scored("helpful", "EVAL", numbers(0, 1)), unused);
    assert_eq!(scored("toxicity", "API", numbers(0, 1)), unused);
}

#[test]
fn a_feedback_file_is_believed_over_the_log_and_its_strays_are_placed() {
    let mut flagged = chat("a");
    flagged["corrected"] = true.into();
    let rows = "Trace ID;Flagged;Expected\na;no;\nb;TRUE;Five\nz;yes;\n";
    let imported = Job::lines(&[flagged, chat("b"), chat("c")])
        .feedback("flags.csv", rows)
        .run();
    assert_eq!(imported.flags(), json!([false, true, null]));
    assert_eq!(
        imported.events[1]
            .expected
            .as_ref()
            .map(|expected| expected.first()),
        Some("Five")
    );
    let account = json!({"matched": 2, "unmatched": 1, "unmatched_places": ["flags.csv:4"]});
    assert_eq!(imported.report["feedback"], account);
}

#[test]
fn feedback_that_cannot_be_read_stops_the_import() {
    let error = |name, rows| Job::lines(&[chat("a")]).feedback(name, rows).error();
    assert_eq!(
        error("f.csv", "id,flag_kind\na,1\n"),
        "f.csv:2: feedback needs an `id` and `corrected`, and this has `id`, `flag_kind`"
    );
    assert!(
        error("f.csv", "id,corrected\na,maybe\n").starts_with("f.csv:2: `corrected` is not a flag")
    );
    assert!(
        error("f.jsonl", "{\"id\":\"a\",\"corr\n")
            .starts_with("f.jsonl:1: the line is not valid JSON")
    );
}
