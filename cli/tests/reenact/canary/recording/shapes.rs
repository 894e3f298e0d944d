//! What each API's less common requests and replies become.

use reenact_wire::{Api, Block, Stop};
use serde_json::{Value, json};

use super::app::{Log, serve};
use crate::canary::served::question;
use crate::harness::{APIS, Mock, Response, faithful};

const MESSAGES: Api = Api::Anthropic;
const CHAT: Api = Api::OpenAiChat;

fn messages(messages: Value) -> Value {
    let tool = json!({"name": "price", "input_schema": {"type": "object"}});
    json!({"model": "old", "max_tokens": 100, "tools": [tool], "messages": messages})
}

fn price_call() -> Value {
    json!({"type": "tool_use", "id": "call_1", "name": "price", "input": {"sku": "B-7"}})
}

fn result() -> Value {
    json!({"type": "tool_result", "tool_use_id": "call_1", "content": "$5"})
}

#[test]
fn cache_marks_may_move_and_thinking_is_left_out() {
    let mock = Mock::new(faithful);
    let (project, served) = serve(&mock, MESSAGES, "");
    let mark = json!({"type": "ephemeral"});
    let marked = json!([{"type": "text", "text": "Price of B-7?", "cache_control": mark}]);
    let id = served
        .call(
            MESSAGES,
            &messages(json!([{"role": "user", "content": marked}])),
        )
        .event();
    let thinking = json!({"type": "thinking", "thinking": "Let me look.", "signature": "c2ln"});
    let mut result = result();
    result["cache_control"] = mark;
    let next = messages(json!([
        {"role": "user", "content": "Price of B-7?"},
        {"role": "assistant", "content": [thinking, price_call()]},
        {"role": "user", "content": [result]},
    ]));
    assert_eq!(served.call(MESSAGES, &next).event(), id);
    assert_eq!(Log::at_the_end(&project, served).counts(), (1, 1));
    assert!(!project.read("canary/events.jsonl").contains("Let me look."));
}

#[test]
fn words_beside_results_go_on_with_the_turn_and_stay_where_they_were_sent() {
    let mock = Mock::new(faithful);
    let (project, served) = serve(&mock, MESSAGES, "");
    let asked = json!({"role": "user", "content": "Price of B-7?"});
    let id = served.call(MESSAGES, &messages(json!([asked]))).event();
    let next = messages(json!([
        asked,
        {"role": "assistant", "content": [price_call()]},
        {"role": "user", "content": [result(), {"type": "text", "text": "Be brief."}]},
    ]));
    assert_eq!(served.call(MESSAGES, &next).event(), id);
    let log = Log::at_the_end(&project, served);
    assert_eq!(log.counts(), (1, 1));
    let event = log.event(&id);
    assert_eq!(event.prompt(), mock.calls()[1].request.messages);
    assert_eq!(event.usage.unwrap().output_tokens, Some(10));
    assert_eq!(log.turn(&id)["output_tokens"], 20);
}

#[test]
fn a_paused_turn_and_a_prefilled_one_each_have_one_answer() {
    let mock = Mock::new(|call| match call.number {
        0 => Response::text("It is").with(|reply| reply.stop = Stop::Paused),
        _ => Response::text(" $5."),
    });
    let (project, served) = serve(&mock, MESSAGES, "");
    let asked = json!({"role": "user", "content": "Price of B-7?"});
    let begun = messages(json!([asked, {"role": "assistant", "content": "It is"}]));
    let paused = served.call(MESSAGES, &messages(json!([asked]))).event();
    assert_eq!(served.call(MESSAGES, &begun).event(), paused);
    let prefilled = served.call(MESSAGES, &begun).event();
    let log = Log::at_the_end(&project, served);
    assert_eq!(log.counts(), (2, 2));
    for (id, calls, labels) in [
        (paused, 2, json!({})),
        (prefilled, 1, json!({"prefilled": "true"})),
    ] {
        assert_eq!(&*log.event(&id).answer(), "It is $5.");
        assert_eq!(json!(log.event(&id).labels), labels);
        assert_eq!(log.turn(&id)["calls"], calls);
    }
}

#[test]
fn a_turn_that_ends_in_a_call_is_written_at_the_drain() {
    for api in APIS {
        let mock = Mock::new(|_| Response::tool_call("file_ticket", r#"{"urgent":true}"#));
        let (project, served) = serve(&mock, api, "");
        let id = served
            .call(api, &question(api, "It is broken.", true))
            .event();
        let log = Log::at_the_end(&project, served);
        assert_eq!(log.turn(&id)["outcome"], "ended_in_call");
        assert_eq!(
            &*log.event(&id).answer(),
            r#"[tool call] file_ticket({"urgent":true})"#
        );
        assert_eq!(log.event(&id).usage.unwrap().output_tokens, Some(10));
    }
}

#[test]
fn a_stream_with_no_usage_has_unknown_tokens() {
    let chunk = json!({"model": "lab/q4", "choices": [{"delta": {"content": "Yes."}, "finish_reason": "stop"}]});
    let mock =
        Mock::new(move |_| Response::raw(200, &format!("data: {chunk}\n\ndata: [DONE]\n\n")));
    let (project, served) = serve(&mock, CHAT, "");
    let id = served.call(CHAT, &question(CHAT, "Well?", true)).event();
    let log = Log::at_the_end(&project, served);
    let (turn, event) = (log.turn(&id), log.event(&id));
    assert!(turn["input_tokens"].is_null() && turn["output_tokens"].is_null());
    assert!(event.usage.is_none() && event.latency_ms.is_some());
    assert_eq!(event.model.as_deref(), Some("old"));
    assert_eq!(event.labels["served_model"], "lab/q4");
}

#[test]
fn images_and_every_setting_are_kept_and_the_users_name_is_not() {
    let mock = Mock::new(|_| Response::text("{}"));
    let (project, served) = serve(&mock, CHAT, "");
    let format =
        json!({"type": "json_schema", "json_schema": {"name": "a", "schema": {"type": "object"}}});
    let params = json!({"temperature": 0.2, "tool_choice": "none", "response_format": format,
        "chat_template_kwargs": {"enable_thinking": false}, "provider": {"order": ["a"]}, "novel_knob": 3});
    let urls = ["data:image/png;base64,AAAA", "data:image/png;base64,BBBB"];
    let ids = urls.map(|url| {
        let parts = json!([{"type": "text", "text": "What is it?"}, {"type": "image_url", "image_url": {"url": url}}]);
        let mut body = params.clone();
        (body["model"], body["user"]) = ("old".into(), "ann@".into());
        body["messages"] = json!([{"role": "user", "content": parts}]);
        served.call(CHAT, &body).event()
    });
    let log = Log::at_the_end(&project, served);
    for (id, url) in ids.iter().zip(urls) {
        let event = log.event(id);
        assert!(matches!(&event.question().content[1], Block::Media(it) if &*it.url == url));
        assert_eq!(json!(event.params), params);
    }
    assert_ne!(log.events[0].conversation, log.events[1].conversation);
    assert!(!project.read("canary/events.jsonl").contains("ann@"));
}

#[test]
fn what_no_replay_can_send_is_a_row_and_no_event() {
    let search = json!({"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {}});
    let searched =
        json!({"content": [search, {"type": "text", "text": "Yes."}], "stop_reason": "end_turn"});
    let mock = Mock::new(move |call| match &*call.question() {
        "Search." => Response::raw(200, &searched.to_string()),
        "Say nothing." => Response::text(""),
        _ => Response::text("Yes."),
    });
    let (project, served) = serve(&mock, MESSAGES, "");
    let with = |api, key: &str, value| {
        let mut body = question(api, "Well?", false);
        body[key] = value;
        (api, body)
    };
    let server = json!({"type": "url", "name": "crm", "authorization_token": "secret-token"});
    let after_an_answer = json!([
        {"role": "user", "content": "Well?"},
        {"role": "assistant", "content": "Yes."},
        {"role": "user", "content": "Say nothing."},
    ]);
    for (api, body) in [
        with(CHAT, "n", json!(2)),
        with(MESSAGES, "mcp_servers", json!([server])),
        with(MESSAGES, "messages", after_an_answer),
        (MESSAGES, question(MESSAGES, "Search.", false)),
    ] {
        served.call(api, &body).has_status(200);
    }
    let log = Log::at_the_end(&project, served);
    assert_eq!(log.counts(), (4, 0));
    assert!(log.turns.iter().all(|turn| turn["outcome"] == "answered"));
    assert_eq!(log.dropped, json!({"not_replayable": 4}));
}

#[test]
fn a_reply_past_the_limit_reaches_its_client_and_is_counted() {
    let reply = format!(
        r#"{{"choices":[{{"message":{{"content":"{}"}}}}]}}"#,
        "x".repeat(9 << 20)
    );
    let length = reply.len();
    let mock = Mock::new(move |_| Response::raw(200, &reply));
    let (project, served) = serve(&mock, CHAT, "");
    let answer = served.call(CHAT, &question(CHAT, "Well?", false));
    assert_eq!((answer.is_whole, answer.body.len()), (true, length));
    let log = Log::at_the_end(&project, served);
    assert_eq!(
        (log.counts(), &log.dropped),
        ((1, 0), &json!({"too_large": 1}))
    );
    assert_eq!(log.turns[0]["outcome"], "unreadable");
}
