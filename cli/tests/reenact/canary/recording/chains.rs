//! Calls to Responses whose history the provider holds.

use reenact_wire::{Api, Role};
use serde_json::{Value, json};

use super::app::{Log, serve};
use crate::canary::served::Served;
use crate::harness::{Call, Mock, Response};

const API: Api = Api::OpenAiResponses;

/// Calls a tool when asked for a price, and numbers its responses.
fn provider(call: &Call) -> Response {
    let output = match call.question().starts_with("Price") {
        true => {
            json!({"type": "function_call", "call_id": "call_0", "name": "price", "arguments": "{}"})
        }
        false => {
            let text = format!("Answer {}.", call.number);
            json!({"type": "message", "content": [{"type": "output_text", "text": text}]})
        }
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 10});
    let body = json!({"id": format!("resp_{}", call.number), "output": [output], "usage": usage});
    Response::raw(200, &body.to_string())
}

fn result() -> Value {
    json!([{"type": "function_call_output", "call_id": "call_0", "output": "$5"}])
}

fn call(served: &Served, mut body: Value) -> String {
    body["model"] = "old".into();
    served.call(API, &body).has_status(200).event()
}

#[test]
fn a_chain_is_rebuilt_with_only_the_last_instructions() {
    let mock = Mock::new(provider);
    let (project, served) = serve(&mock, API, "");
    let first = call(
        &served,
        json!({"instructions": "Be kind.", "input": "Price?"}),
    );
    let next =
        json!({"instructions": "Be kind.", "input": result(), "previous_response_id": "resp_0"});
    assert_eq!(call(&served, next), first);
    let after = |input| json!({"instructions": "Be brief.", "input": input, "previous_response_id": "resp_1"});
    let (second, branch) = (call(&served, after("Why?")), call(&served, after("How?")));
    let log = Log::at_the_end(&project, served);

    assert_eq!(log.counts(), (3, 3));
    assert_eq!(log.event(&first).exchanges().count(), 1);
    assert_eq!(log.turn(&first)["input_tokens"], 200);
    for (id, question) in [(second, "Why?"), (branch, "How?")] {
        let event = log.event(&id);
        let said: Vec<_> = (event.prompt().iter())
            .map(|message| (message.role, message.text().to_string()))
            .collect();
        let expected = [
            (Role::System, "Be brief."),
            (Role::User, "Price?"),
            (Role::Assistant, ""),
            (Role::Tool, ""),
            (Role::Assistant, "Answer 1."),
            (Role::User, question),
        ];
        assert_eq!(said, expected.map(|(role, text)| (role, text.to_owned())));
        assert_eq!(event.conversation, log.event(&first).conversation);
    }
}

#[test]
fn history_that_was_not_seen_gives_a_row_and_never_a_wrong_event() {
    let mock = Mock::new(provider);
    let (project, served) = serve(&mock, API, "");
    let unseen = call(
        &served,
        json!({"input": "Price?", "previous_response_id": "resp_old"}),
    );
    assert_eq!(
        call(
            &served,
            json!({"input": result(), "previous_response_id": "resp_0"})
        ),
        unseen
    );
    let held = call(
        &served,
        json!({"input": "Price?", "conversation": "conv_1"}),
    );
    assert_eq!(
        call(
            &served,
            json!({"input": result(), "conversation": {"id": "conv_1"}})
        ),
        held
    );
    let later = call(&served, json!({"input": "Why?", "conversation": "conv_1"}));
    call(
        &served,
        json!({"input": "Why?", "prompt": {"id": "pmpt_1"}}),
    );
    let log = Log::at_the_end(&project, served);

    assert_eq!(
        (log.counts(), &log.dropped),
        ((4, 0), &json!({"history_unknown": 4}))
    );
    assert!(log.turn(&unseen)["conversation"].is_null());
    assert_eq!(log.turn(&held)["input_tokens"], 200);
    assert!(log.turn(&held)["conversation"].is_string());
    assert_eq!(
        log.turn(&held)["conversation"],
        log.turn(&later)["conversation"]
    );
}

#[test]
fn a_response_id_that_was_given_twice_names_no_history() {
    let mock = Mock::new(|_| Response::text("Yes."));
    let (project, served) = serve(&mock, API, "");
    call(&served, json!({"input": "I am Ann."}));
    call(&served, json!({"input": "I am Bob."}));
    let id = call(
        &served,
        json!({"input": "Who am I?", "previous_response_id": "resp_reenact"}),
    );
    let log = Log::at_the_end(&project, served);
    assert_eq!(
        (log.counts(), &log.turn(&id)["logged"]),
        ((3, 2), &json!(false))
    );
}
