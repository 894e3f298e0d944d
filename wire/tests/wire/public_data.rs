use std::path::Path;

use reenact_wire::*;
use serde_json::{Value, json};

use crate::support::*;

fn shared(path: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared");
    std::fs::read_to_string(folder.join(path)).unwrap()
}

fn sample(name: &str) -> Vec<Value> {
    let text = shared(&format!("reference/samples/{name}.jsonl"));
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Each recorded call of a sample. Its request must also be valid when written for any API.
fn calls(name: &str, api: Api) -> Vec<(Request, Result<Reply, ReplyError>)> {
    let read = |line: Value| {
        let (request, hints) = read_request(api, line["request"].to_string().as_bytes()).unwrap();
        let dialect = Dialect {
            token_cap: TokenCap::MaxCompletionTokens,
            ..Dialect::new(api)
        };
        let again = read_request(api, &write_request(&request, &dialect, hints));
        assert_eq!(again, Ok((request.clone(), hints)));
        for other in APIS {
            assert_eq!(check_request(&request, other), Ok(()));
            assert_valid(&received(&request, other), other);
        }
        assert_eq!(hints.stream, line["response"].is_string());
        let reply = match line["response"].as_str() {
            Some(stream) => streamed(api, stream.as_bytes(), 1),
            None => reply(api, line["response"].clone()),
        };
        (request, reply)
    };
    sample(name).into_iter().map(read).collect()
}

/// Asserts each reply's calls or the start of its answer, and its input and output tokens.
fn assert_replies(name: &str, api: Api, model: &str, expected: &[(&str, u64, u64)]) {
    let calls = calls(name, api);
    assert_eq!(calls.len(), expected.len());
    for ((_, reply), &(said, input, output)) in calls.into_iter().zip(expected) {
        let reply = reply.unwrap();
        assert_eq!(reply.model.as_deref(), Some(model));
        assert_eq!(reply.usage, usage(input, 0, 0, output));
        let made = reply
            .message
            .tool_calls()
            .map(|call| format!("{}{}", call.name, call.arguments));
        match reply.stop {
            Stop::ToolCalls => assert_eq!(made.collect::<Vec<_>>().join(" "), said),
            stop => assert!(stop == Stop::End && reply.message.text().starts_with(said)),
        }
    }
}

#[test]
#[ignore = "needs the public data in ../shared"]
fn anthropic_traffic() {
    let api = Api::Anthropic;
    let family = ["Alice", "Bob", "Charlie", "Daisy"]
        .map(|name| format!(r#"retrieve_entity_info{{"name":"{name}"}}"#))
        .join(" ");
    let replies = [(&*family, 423, 202), ("Based on the retrieved", 771, 77)];
    assert_replies(
        "anthropic-parallel-tools",
        api,
        "claude-haiku-4-5-20251001",
        &replies,
    );
    let replies = [
        ("get_user_country{}", 398, 155),
        ("Based on the information", 566, 126),
    ];
    assert_replies(
        "anthropic-thinking-tools",
        api,
        "claude-sonnet-4-20250514",
        &replies,
    );
    let made = r#"get_weather{"location": "San Francisco, CA", "unit": "celsius"} get_time{"timezone": "America/Los_Angeles"}"#;
    assert_replies(
        "anthropic-stream-tools",
        api,
        "claude-3-5-sonnet-20240620",
        &[(made, 506, 153)],
    );
}

#[test]
#[ignore = "needs the public data in ../shared"]
fn openai_traffic() {
    let made = r#"get_current_weather{"location": "Seattle, WA"} get_current_weather{"location": "San Francisco, CA"}"#;
    let replies = [(made, 75, 51), ("Today, the weather in Seattle", 99, 25)];
    let (api, model) = (Api::OpenAiChat, "gpt-4o-mini-2024-07-18");
    assert_replies("openai-chat-parallel-tools", api, model, &replies);
    assert_replies("openai-chat-stream-tools", api, model, &replies[..1]);
    let replies = [
        (r#"get_capital{"country":"PotatoLand"}"#, 40, 18),
        ("The capital of PotatoLand is Potato City.", 67, 11),
    ];
    assert_replies(
        "openai-responses-tools",
        Api::OpenAiResponses,
        "gpt-4o-2024-08-06",
        &replies,
    );
}

#[test]
#[ignore = "needs the public data in ../shared"]
fn compatible_servers_traffic() {
    let (api, model) = (Api::OpenAiChat, "gemini-2.5-pro-preview-05-06");
    let replies = [
        ("get_current_time{}", 35, 74),
        ("The current time is Noon.", 66, 34),
    ];
    assert_replies("gemini-compat-empty-call-id", api, model, &replies);
    let (request, reply) = calls("openrouter-stream-error", api).remove(0);
    assert_eq!(output_cap(&request.params, &Dialect::new(api)), Some(10));
    assert_eq!(reply.unwrap_err().to_string(), "Token limit reached (400)");
}

#[test]
#[ignore = "needs the public data in ../shared"]
fn a_reply_goes_back_as_the_real_client_sent_it() {
    for name in ["anthropic-thinking-tools", "anthropic-parallel-tools"] {
        let (mut request, reply) = calls(name, Api::Anthropic).remove(0);
        request.messages.push(reply.unwrap().message);
        let recorded = &sample(name)[1]["request"]["messages"][1];
        assert_eq!(&body(&request, Api::Anthropic)["messages"][1], recorded);
    }
    let name = "openai-chat-parallel-tools";
    let (request, _) = calls(name, Api::OpenAiChat).remove(0);
    assert_eq!(body(&request, Api::OpenAiChat), sample(name)[0]["request"]);
}

#[test]
#[ignore = "needs the public data in ../shared"]
fn legacy_function_logs() {
    let symbol = |line: &Value| {
        let tools = read_tools(&line["functions"]).unwrap();
        let messages = read_messages(&line["messages"]).unwrap();
        let call = messages[2].tool_calls().next().unwrap();
        assert_eq!((&*call.id, &call.name), ("", &tools[1].name));
        serde_json::from_str::<Value>(&call.arguments).unwrap()["symbol"].take()
    };
    let symbols: Value = sample("finetune-legacy-functions")
        .iter()
        .map(symbol)
        .collect();
    assert_eq!(symbols, json!(["AMZN", "WMT", "JNJ", "MS"]));
}

#[test]
#[ignore = "needs the public data in ../shared"]
fn real_conversations_keep_every_result_with_its_call_on_every_api() {
    let load =
        |name| serde_json::from_str::<Value>(&shared(&format!("data/tau-bench/{name}.json")));
    let tools = read_tools(&load("airline-tools").unwrap()).unwrap();
    let runs = load("gpt-4o-airline.trials-0-1").unwrap();
    let runs = runs.as_array().unwrap();
    assert_eq!(runs.len(), 100);
    let results = |request: &Request| -> Vec<(String, Text)> {
        let results = request.messages.iter().flat_map(Message::tool_results);
        results
            .map(|result| (result.call_id.clone(), result.text.clone()))
            .collect()
    };
    for run in runs {
        let logged = Request {
            tools: tools.clone(),
            ..request(run["traj"].clone())
        };
        for api in APIS {
            assert_eq!(check_request(&logged, api), Ok(()));
            let sent = received(&logged, api);
            assert_valid(&sent, api);
            let texts = results(&logged).into_iter().map(|(_, text)| text);
            assert_eq!(
                results(&sent),
                Vec::from_iter(call_ids(&sent).into_iter().zip(texts))
            );
        }
    }
}
