//! Where each tracer, cloud and data set keeps its messages.

use std::sync::Arc;

use parquet::data_type::{ByteArray, ByteArrayType};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use super::*;

fn completion(answer: &str) -> Value {
    json!({"choices": [{"message": say("assistant", answer)}], "usage": {"prompt_tokens": 5, "completion_tokens": 1}})
}

fn request(question: &str) -> Value {
    json!({"model": "m", "temperature": 0.5, "messages": [say("system", "S"), say("user", question)]})
}

fn assert_plain(imported: &Imported) {
    assert_eq!(imported.turns(), json!([["Q", [], "A", [5, 1]]]));
    assert_eq!(imported.setups(), json!([["S", [], {"temperature": 0.5}]]));
    assert_eq!(imported.events[0].model.as_deref(), Some("m"));
}

#[test]
fn a_langsmith_run_is_joined_from_its_post_and_its_patch() {
    let post = json!({"id": "r", "trace_id": "r", "run_type": "llm", "session_id": "project", "inputs": request("Q"),
        "outputs": {}, "extra": {"metadata": {"thread_id": "c"}}});
    let patch = json!({"id": "r", "trace_id": "r", "dotted_order": "1Zr", "end_time": "2026-07-01T09:00:00Z",
        "outputs": completion("A"), "feedback_stats": {"thumbs_up": {"n": 1, "avg": 0.0}}});
    let imported = Job::lines(&[json!({"patch": [patch], "post": [post]})]).run();
    assert_plain(&imported);
    assert_eq!(
        imported.each(|event| json!([event.conversation, event.corrected])),
        json!([["c", true]])
    );
}

#[test]
fn an_mlflow_trace_counts_nested_calls_once_and_keeps_its_assessments() {
    let span = |id, parent: Value, inputs: Value| {
        json!({"trace_id": "AQ==", "span_id": id, "parent_span_id": parent, "attributes": {
        "mlflow.traceRequestId": "\"tr-1\"", "mlflow.spanType": "\"CHAT_MODEL\"",
        "mlflow.spanInputs": inputs.to_string(), "mlflow.spanOutputs": completion("A").to_string()}})
    };
    let spans = [
        span("a", Value::Null, json!([[say("user", "Q")]])),
        span("b", json!("a"), request("Q")),
    ];
    let info = json!({"trace_id": "tr-1", "trace_metadata": {"mlflow.trace.session": "c"}, "assessments": [
        {"assessment_name": "expected_response", "expectation": {"value": "E"}},
        {"assessment_name": "helpful", "source": {"source_type": "LLM_JUDGE"}, "feedback": {"value": false}}]});
    for trace in [
        json!({"info": info, "data": {"spans": spans}}),
        json!({"data": {"spans": spans}, "info": info}),
    ] {
        let imported = Job::lines(&[trace]).run();
        assert_plain(&imported);
        assert_eq!(
            imported.each(|event| json!([
                event.id,
                event.conversation,
                event.expected,
                event.corrected
            ])),
            json!([["tr-1", "c", "E", null]])
        );
    }
}

#[test]
fn braintrust_takes_the_right_answer_from_the_root_and_ignores_its_scorers() {
    let row = |id, attributes: Value, input: Value, output: Value| {
        json!({"span_id": id, "root_span_id": "r", "span_parents": ["r"],
        "span_attributes": attributes, "input": input, "output": output, "context": {"caller_filename": "app.py"},
        "metadata": {"model": "m", "temperature": 0.5}, "metrics": {"prompt_tokens": 5, "completion_tokens": 1}})
    };
    let imported = Job::lines(&[
        json!({"span_id": "r", "root_span_id": "r", "span_attributes": {"type": "eval"}, "expected": "E"}),
        row("a", json!({"type": "llm"}), json!([say("user", "Q"), say("system", "S")]), json!([{"type": "text", "text": "A"}])),
        row("b", json!({"type": "llm", "purpose": "scorer"}), json!([say("user", "Grade it")]), json!("Good")),
    ]).run();
    assert_plain(&imported);
    assert_eq!(imported.each(|event| json!(event.expected)), json!(["E"]));
}

#[test]
fn jaegers_tags_and_phoenixs_columns_are_attributes() {
    let tags = json!({"llm.request.type": "chat", "input.value": request("Q").to_string(), "output.value": completion("A").to_string()});
    let tags: Value = (tags.as_object().unwrap().iter())
        .map(|(key, value)| json!({"key": key, "value": value}))
        .collect();
    let span = json!({"traceID": "t", "spanID": "s", "operationName": "chat", "startTime": 1_796_115_600_000_000u64, "duration": 2000, "tags": tags});
    let imported =
        Job::lines(&[json!({"total": 0, "data": [{"traceID": "t", "spans": [span]}]})]).run();
    assert_plain(&imported);
    assert_eq!(imported.events[0].latency_ms, Some(2.0));

    let frame = "span_kind,context.trace_id,context.span_id,attributes.llm.model_name,attributes.llm.invocation_parameters,\
        attributes.llm.input_messages,attributes.llm.output_messages,attributes.llm.token_count.prompt,attributes.llm.token_count.completion\n\
        LLM,t,s,m,\"{\"\"temperature\"\": 0.5}\",\"[{'message.role': 'system', 'message.content': 'S'}, {'message': {'role': 'user', 'content': 'Q'}}]\",\
        \"[{'message.role': 'assistant', 'message.content': 'A'}]\",5.0,1.0\n";
    assert_plain(&Job::of("spans.csv", frame).run());
}

#[test]
fn a_bedrock_record_is_read_from_cloudwatch_and_an_embedding_is_no_answer() {
    let record = |output: Value| {
        json!({"schemaType": "ModelInvocationLog", "modelId": "m",
        "input": {"inputBodyJson": request("Q")}, "output": {"outputBodyJson": output}})
    };
    let events = [completion("A"), json!({"embedding": [0.1]}), Value::Null]
        .map(|output| json!({"message": record(output).to_string()}));
    let imported = Job::lines(&[json!({"events": events})]).run();
    assert_plain(&imported);
    assert_eq!(
        imported.skipped("`embedding`"),
        json!(["log.jsonl:1 record 2"])
    );
    assert_eq!(imported.skipped("in S3"), json!(["log.jsonl:1 record 3"]));
}

#[test]
fn a_batch_is_joined_by_custom_id_unless_one_is_used_twice() {
    let asked = |id, question| json!({"custom_id": id, "body": request(question)});
    let answered = |id, answer| json!({"id": "line", "custom_id": id, "response": {"status_code": 200, "body": completion(answer)}});
    let imported = Job::lines(&[
        answered("b", "B"),
        asked("a", "Q"),
        asked("b", "R"),
        asked("c", "S"),
        answered("a", "A"),
    ])
    .run();
    assert_eq!(
        imported.each(|event| json!([event.id, event.question().text(), event.answer()])),
        json!([["b", "R", "B"], ["a", "Q", "A"]])
    );
    assert_eq!(imported.skipped("no result"), json!(["log.jsonl:4"]));
    let twice = Job::lines(&[asked("a", "Q"), asked("a", "R")]).error();
    assert!(twice.starts_with("log.jsonl:2: this `custom_id` or `key` is used twice"));
}

#[test]
fn alpaca_and_ragas_rows_keep_their_whole_question_and_their_reference() {
    let alpaca = json!({"instruction": "Count", "input": "a b", "output": "2", "history": [["Hi", "Hello"]]});
    let imported = Job::lines(&[alpaca]).run();
    assert_eq!(imported.turns(), json!([["Count\na b", [], "2", null]]));
    assert_eq!(imported.events[0].history().len(), 2);

    let ragas = Job::of(
        "ragas.csv",
        "user_input,retrieved_contexts,response,reference\nQ,\"['P\\n1' \"\"it's\"\"]\",A,E\n",
    )
    .run();
    assert_eq!(
        ragas.each(|event| json!([event.question().text(), event.expected])),
        json!([["<context>\nP\n1\n\nit's\n</context>\n\nQ", "E"]])
    );
    let ticket = Job::of("log.csv", "question,answer,reference\nQ,A,T-17\n").run();
    assert_eq!(
        (&ticket.events[0].expected, &ticket.report["unread"]),
        (&None, &json!({"reference": 1}))
    );
}

#[test]
fn numbers_and_lists_are_read_as_data_frames_write_them() {
    let mut response = completion("A");
    response["usage"] = json!({"prompt_tokens": "5", "completion_tokens": "1"});
    let request = "{'model': 'm', 'temperature': 0.5, 'messages': array([{'role': 'system', 'content': 'S'},\n {'role': 'user', 'content': 'Q'}], dtype=object)}";
    assert_plain(&Job::lines(&[json!({"request": request, "response": response})]).run());
}

#[test]
fn pythons_json_is_read_wherever_a_buffer_ends() {
    for padding in (1 << 20) - 60..(1 << 20) - 30 {
        let text = format!(
            "[{}{{\"n\": -Infinity, \"question\": \"NaN \\\\ud83d\", \"answer\": \"\\ud83d\\ude00\\ud83d\"}}]",
            " ".repeat(padding)
        );
        assert_eq!(
            Job::of("log.json", text).run().turns(),
            json!([["NaN \\ud83d", [], "😀\u{FFFD}", null]])
        );
    }
}

#[test]
fn parquet_rows_are_records_and_a_damaged_file_is_an_error() {
    let schema = "message row { required binary question (UTF8); required binary answer (UTF8); }";
    let mut bytes = Vec::new();
    let mut writer = SerializedFileWriter::new(
        &mut bytes,
        Arc::new(parse_message_type(schema).unwrap()),
        Arc::default(),
    )
    .unwrap();
    let mut group = writer.next_row_group().unwrap();
    for cells in [["Q", "R"], ["A", "B"]] {
        let mut column = group.next_column().unwrap().unwrap();
        column
            .typed::<ByteArrayType>()
            .write_batch(&cells.map(ByteArray::from), None, None)
            .unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    writer.close().unwrap();
    assert_eq!(
        Job::of("rows", &bytes).run().turns(),
        json!([["Q", [], "A", null], ["R", [], "B", null]])
    );
    let damaged = Job::of("rows.parquet", &bytes[..bytes.len() - 9]).error();
    assert!(damaged.starts_with("rows.parquet: the Parquet file cannot be read"));
}
