use reenact_wire::*;
use serde_json::json;

use crate::support::*;

#[test]
fn chat_logs_are_read_in_their_older_and_looser_forms() {
    let read = read_messages(&json!([
        {"role": "SYSTEM", "content": [{"type": "text", "text": "S"}]},
        {"role": "User", "content": "Q"},
        {"role": "assistant", "function_call": {"name": "f", "arguments": {"b": 1, "a": 2}}},
        {"role": "function", "name": "f", "content": [{"type": "file", "size": 3}]},
        {"role": "assistant", "content": null, "tool_calls": [{"id": 7, "function": {"name": "g"}}]},
        {"role": "tool", "tool_call_id": 7, "content": null},
        {"role": "assistant", "content": "<think>hm</think>\n\nA", "reasoning_content": "hm"},
    ]));
    let expected = vec![
        Message::new(Role::System, "S"),
        Message::new(Role::User, "Q"),
        message(Role::Assistant, [call("", "f", r#"{"b":1,"a":2}"#)]),
        message(Role::Tool, [result("", r#"[{"type":"file","size":3}]"#)]),
        message(Role::Assistant, [call("7", "g", "{}")]),
        message(Role::Tool, [result("7", "")]),
        Message::new(Role::Assistant, "A"),
    ];
    assert_eq!(read, Ok(expected));
}

#[test]
fn anthropic_results_become_a_tool_message_before_the_users_text() {
    let read = read_messages(&json!([
        {"role": "assistant", "content": [
            {"type": "thinking", "thinking": "hm", "signature": "s"},
            {"type": "tool_use", "id": "a", "name": "f", "input": {}}]},
        {"role": "user", "content": [
            {"type": "tool_result", "tool_use_id": "a", "content": [{"type": "text", "text": "4"}]},
            {"type": "document", "title": "T", "source": {"type": "text", "data": "D"}}]},
    ]));
    let expected = vec![
        message(Role::Assistant, [call("a", "f", "{}")]),
        message(Role::Tool, [result("a", "4")]),
        Message::new(Role::User, "T\nD"),
    ];
    assert_eq!(read, Ok(expected));
}

#[test]
fn what_cannot_be_carried_is_refused_by_place_without_quoting_it() {
    let part = |part| json!({"role": "user", "content": ["ok", part]});
    let cases = [
        (json!({"role": "secret"}), ".role: missing or unknown role"),
        (json!("secret"), ": found a string; give an object"),
        (
            json!({"role": "user", "content": {"secret": 1}}),
            ".content: found an object",
        ),
        (
            json!({"role": "assistant", "audio": {"id": "secret"}}),
            ".audio: audio",
        ),
        (
            json!({"role": "assistant", "tool_calls": [{"function": {"arguments": "secret"}}]}),
            ".tool_calls[0].function.name: found nothing",
        ),
        (part(json!({"type": "input_audio"})), ".content[1]: audio"),
        (part(json!({"type": "secret"})), ".content[1]: this type"),
        (
            part(json!({"type": "container_upload"})),
            ".content[1]: this type",
        ),
        (
            part(json!({"type": "file", "file": {"file_id": "secret"}})),
            ".content[1]: a provider's file id",
        ),
    ];
    for (bad, expected) in cases {
        let error = read_messages(&json!([{"role": "user"}, bad])).unwrap_err();
        let error = error.to_string();
        assert!(
            error.starts_with(&format!("messages[1]{expected}")),
            "{error}"
        );
        assert!(!error.contains("secret"), "{error}");
    }
}

#[test]
fn the_written_form_is_the_logged_form() {
    let image =
        json!({"type": "image_url", "image_url": {"url": "https://x.test/a", "detail": "low"}});
    let file = json!({"type": "file", "file": {"file_data": "data:application/pdf;base64,AA", "filename": "a.pdf"}});
    let logged = json!([
        {"role": "developer", "content": "S"},
        {"role": "user", "content": [{"type": "text", "text": "Q"}, file]},
        {"role": "assistant", "content": null, "tool_calls": [{"id": "a", "type": "function",
            "function": {"name": "f", "arguments": "{"}, "extra_content": {"google": 1}}]},
        {"role": "tool", "tool_call_id": "a", "is_error": true,
            "content": [{"type": "text", "text": ""}, image]},
    ]);
    assert_eq!(write_messages(&read_messages(&logged).unwrap()), logged);
}

#[test]
fn tools_are_read_nested_flat_or_with_an_input_schema() {
    let schema = json!({"type": "object"});
    let function = json!({"name": "f", "description": "d", "parameters": schema, "strict": true});
    let nested = json!([{"type": "function", "function": function}]);
    let anthropic =
        json!([{"name": "f", "description": "d", "input_schema": schema, "strict": true}]);
    for logged in [&nested, &json!([function]), &anthropic] {
        assert_eq!(write_tools(&read_tools(logged).unwrap()), nested);
    }
    let built_in = read_tools(&json!([{"type": "computer_20250124", "name": "computer"}]));
    assert!(
        built_in
            .unwrap_err()
            .to_string()
            .starts_with("tools[0]: only function tools")
    );
}
