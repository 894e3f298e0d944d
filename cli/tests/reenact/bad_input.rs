//! Bad input gives exit 2 before any call, with the place and the fix.

use serde_json::{Value, json};

use crate::harness::{Mock, Project, SWAP, assert_has, faithful, sale, sales};

/// Asserts that `run` refuses the project with this start and fix, having sent and made nothing.
#[track_caller]
fn assert_refused(project: &Project, mock: &Mock, start: &str, fix: &str) {
    let output = project.run().exits(2);
    assert_has(&output.stderr, &format!("error: {start}"));
    assert_has(&output.stderr, fix);
    assert_eq!((&*output.stdout, mock.count()), ("", 0));
    assert!(!project.path("results").exists());
}

/// Writes `top` from line 2 of the file, and `tables` from line 10.
#[track_caller]
fn assert_settings_refused(top: &str, tables: &str, start: &str, fix: &str) {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &sales(3), "");
    let origin = &mock.origin;
    let text = format!(
        "name = 'test'
        {top}
        [models.old]
        provider = 'mock'
        [models.neutral]
        provider = 'mock'
        [providers.mock]
        api = 'openai-chat'
        base_url = '{origin}/v1'
        {tables}"
    );
    project.write("test.toml", text);
    assert_refused(&project, &mock, start, fix);
}

#[track_caller]
fn assert_tables_refused(tables: &str, start: &str, fix: &str) {
    assert_settings_refused("events = 'events.jsonl'", tables, start, fix);
}

#[track_caller]
fn assert_second_line_refused(line: impl std::fmt::Display, fix: &str) {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &[], "");
    project.write(
        "events.jsonl",
        format!("{}\n{line}\n{}\n", sale(1), sale(3)),
    );
    assert_refused(&project, &mock, "events.jsonl:2: ", fix);
}

#[test]
fn a_misspelt_setting() {
    assert_settings_refused(
        "event = 'events.jsonl'",
        "",
        "test.toml:2: unknown setting `event`",
        "did you mean `events`?",
    );
    assert_tables_refused(
        "concurency = 2",
        "test.toml:10: unknown setting",
        "did you mean `concurrency`?",
    );
    assert_tables_refused(
        "[[variants]]\nname = 'a'\ndecoys = { cuont = 3 }",
        "test.toml:12: ",
        "did you mean `count`?",
    );
    assert_tables_refused(
        "[replay]\ntools = 'frozn'",
        "test.toml:11: ",
        "did you mean `frozen`?",
    );
}

#[test]
fn a_misspelt_model_or_tool() {
    assert_tables_refused(
        "[[judges]]\nmodel = 'nuetral'",
        "test.toml:11: ",
        "did you mean `neutral`?",
    );
    assert_tables_refused(
        "[[variants]]\nname = 'a'\nprune = { drop = ['prices'] }",
        "test.toml:12: ",
        "did you mean `price`?",
    );
}

#[test]
fn a_missing_file() {
    let fix = "check the path";
    assert_settings_refused(
        "events = 'absent.jsonl'",
        "",
        "test.toml:2: cannot read absent.jsonl",
        fix,
    );
    assert_tables_refused(
        "[facts]\nfile = 'absent.jsonl'",
        "test.toml:11: cannot read absent.jsonl",
        fix,
    );
    let pad = "[[variants]]\nname = 'a'\npad = { to_tokens = 900, corpus = 'absent.txt' }";
    assert_tables_refused(pad, "test.toml:12: cannot read absent.txt", fix);
    assert_refused(
        &Project::empty(),
        &Mock::new(faithful),
        "cannot read test.toml",
        "reenact init",
    );
}

#[test]
fn an_empty_sample() {
    assert_tables_refused(
        "[[sample]]\nwhere = { model = 'older' }",
        "test.toml:11: this sample is empty",
        "the log's models: old",
    );
    assert_tables_refused(
        "[[sample]]\nn = 0",
        "test.toml:11: the sample is empty",
        "raise it",
    );
}

#[test]
fn an_unset_key_variable() {
    assert_tables_refused(
        "api_key_env = 'LAB_KEY'",
        "test.toml:10: LAB_KEY is not set",
        "export LAB_KEY=",
    );
}

#[test]
fn a_judge_that_answers_in_an_arm() {
    let fix = "allow_arm_model = true";
    assert_tables_refused("[[judges]]\nmodel = 'old'", "test.toml:11: ", fix);
    let tables = "[[judges]]\nmodel = 'neutral'\n[[variants]]\nname = 'a'\nmodel = 'neutral'";
    assert_tables_refused(tables, "test.toml:11: ", fix);
}

#[test]
fn a_swap_to_the_controls_own_model() {
    assert_tables_refused(
        "[[variants]]\nname = 'a'\nmodel = 'old'",
        "test.toml:10: ",
        "name another model",
    );
}

#[test]
fn a_budget_with_an_unknown_price() {
    assert_settings_refused(
        "budget_usd = 5\nevents = 'events.jsonl'",
        "",
        "test.toml:2: a budget needs every model's price",
        "[models.\"old\"]",
    );
}

#[test]
fn a_request_larger_than_a_minutes_tokens() {
    assert_tables_refused(
        "tokens_per_minute = 20",
        "events.jsonl:",
        "tokens_per_minute = 20",
    );
}

#[test]
fn a_broken_line() {
    assert_second_line_refused(&sale(2).to_string()[..60], "cut short");
    assert_second_line_refused("id,question", "write one event a line");
}

#[test]
fn a_duplicate_id() {
    assert_second_line_refused(sale(1), "duplicate id: line 1 has the same one");
}

#[test]
fn parallel_results_without_ids() {
    let call = json!({"type": "function", "function": {"name": "price", "arguments": "{}"}});
    let result = json!({"role": "tool", "content": "listed"});
    let mut event = sale(2);
    let steps = [
        json!({"role": "assistant", "tool_calls": [call, call]}),
        result.clone(),
        result,
    ];
    event["messages"]
        .as_array_mut()
        .unwrap()
        .splice(2..4, steps);
    assert_second_line_refused(event, "give each call an `id`");
}

#[test]
fn an_event_over_64_mib() {
    let line = format!(r#"{{"messages":"{}"}}"#, "a".repeat(64 << 20));
    assert_second_line_refused(line, "over the limit of 64 MiB");
}

#[test]
fn an_event_nested_too_deeply() {
    let line = format!(
        r#"{{"messages":{}{}}}"#,
        "[".repeat(100_000),
        "]".repeat(100_000)
    );
    assert_second_line_refused(line, "under 128 deep");
}

#[test]
fn a_mistake_in_the_second_file_stops_the_first_too() {
    let mock = Mock::new(faithful);
    let project = Project::new(
        &mock,
        &sales(3),
        "name = 'second'\nproviders.mock.api_key_env = 'LAB_KEY'",
    );
    project.write("second.toml", project.read("test.toml"));
    project.configure(&mock, SWAP);
    project
        .reenact("run test.toml second.toml")
        .exits(2)
        .says("second.toml:");
    assert_eq!(mock.count(), 0);
}

#[test]
fn a_tool_call_with_no_schema() {
    let mut event = sale(2);
    event["tools"] = Value::Null;
    assert_second_line_refused(event, "add the tool's schema to the event");
}

#[test]
fn files_saved_with_a_byte_order_mark_and_crlf_give_the_same_tables() {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &sales(3), SWAP);
    let clean = project.run().exits(0).summary();
    for name in ["test.toml", "events.jsonl"] {
        project.write(
            name,
            format!("\u{feff}{}", project.read(name).replace('\n', "\r\n")),
        );
    }
    let saved = project.run().exits(0).summary();
    assert_eq!(saved["arms"], clean["arms"]);
    assert_eq!(saved["calls"]["sent"], 0);
}
