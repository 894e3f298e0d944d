//! A candidate with its own change of system prompt.
#![cfg(unix)]

use reenact_wire::Api;
use serde_json::{Value, json};

use super::served::{Served, configure, project, question};
use crate::harness::{APIS, Mock, Response};

const ALL: &str = "split.share = 1.0\n";
const APPEND: &str = "system.append = 'Give \"units\".'\n";
const APPENDED: &str = "Be brief.\n\nGive \"units\".";
const USER: [(&str, &str); 1] = [("x-reenact-user", "u1")];

/// The same call with its system prompt in each place and shape that the API takes.
fn prompted(api: Api) -> Vec<Value> {
    let (apart, list, part) = match api {
        Api::Anthropic => ("system", "", "text"),
        Api::OpenAiResponses => ("instructions", "input", "input_text"),
        _ => ("", "messages", "text"),
    };
    let mut bodies = Vec::new();
    for content in [
        json!("Be brief."),
        json!([{"type": part, "text": "Be brief."}]),
    ] {
        let mut body = question(api, "Be brief. Hi", false);
        if api == Api::Anthropic || !apart.is_empty() && content.is_string() {
            bodies.push(body.clone());
            bodies.last_mut().unwrap()[apart] = content.clone();
        }
        if let Some(items) = body.get_mut(list).and_then(Value::as_array_mut) {
            items.insert(0, json!({"role": "system", "content": content}));
            bodies.push(body);
        }
    }
    bodies
}

fn recorded_prompt(event: &Value) -> &Value {
    &event["messages"][0]["content"]
}

#[test]
fn each_change_reaches_the_candidate_in_each_api_and_is_recorded_as_sent() {
    let changes = [
        (APPEND, APPENDED),
        ("system.text = 'New.'", "New."),
        ("system.replace = ['brief', 'kind']", "Be kind."),
        (
            "system = { replace = ['brief', 'kind'], append = 'Now.' }",
            "Be kind.\n\nNow.",
        ),
    ];
    for (api, (setting, expected)) in APIS
        .into_iter()
        .flat_map(|api| changes.map(|change| (api, change)))
    {
        let mock = Mock::new(|_| Response::text("Hello."));
        let project = project(&mock.origin, api, &format!("{ALL}{setting}"));
        let served = Served::start(&project);
        for body in prompted(api) {
            served.call_with(api, &USER, &body).has_status(200);
            let call = mock.calls().pop().unwrap();
            assert_eq!((call.model(), &*call.system()), ("new", expected), "{body}");
            assert_eq!(call.question(), "Be brief. Hi");
        }
        served.stop();
        let events = project.read_lines("canary/events.jsonl");
        assert_eq!(events.len(), prompted(api).len());
        assert!(
            events
                .iter()
                .all(|event| recorded_prompt(event) == expected)
        );
    }
}

#[test]
fn a_call_with_no_prompt_gets_one_and_a_chain_records_it_once() {
    for api in APIS {
        let mock = Mock::new(|_| Response::text("Hello."));
        let project = project(&mock.origin, api, &format!("{ALL}{APPEND}"));
        let served = Served::start(&project);
        let first = served
            .call_with(api, &USER, &question(api, "Hi", false))
            .json();
        if api == Api::OpenAiResponses {
            let next =
                json!({"model": "old", "input": "More", "previous_response_id": first["id"]});
            served.call_with(api, &USER, &next).has_status(200);
        }
        served.stop();
        assert!(
            mock.calls()
                .iter()
                .all(|call| call.system() == "Give \"units\".")
        );
        let mut events = project.read_lines("canary/events.jsonl");
        assert_eq!(events.len(), mock.count());
        let last = events.pop().unwrap();
        assert_eq!(recorded_prompt(&last), "Give \"units\".");
        assert_eq!(last.to_string().matches("units").count(), 1, "{last}");
    }
}

#[test]
fn a_new_prompt_keeps_the_mark_for_the_prompt_cache() {
    let (mock, api) = (Mock::new(|_| Response::text("Hello.")), Api::Anthropic);
    let project = project(&mock.origin, api, &format!("{ALL}system.text = 'New.'"));
    let marked =
        |text| json!([{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]);
    let mut body = question(api, "Hi", false);
    body["system"] = marked("Old.");
    Served::start(&project).call_with(api, &USER, &body);
    assert_eq!(mock.calls()[0].json()["system"], marked("New."));
}

#[test]
fn the_incumbent_that_steps_in_gets_the_applications_own_prompt() {
    let mock = Mock::new(|call| match call.model() {
        "new" => Response::error(500, "server_error", "Down."),
        _ => Response::text("Hello."),
    });
    let api = Api::OpenAiChat;
    let project = project(&mock.origin, api, &format!("{ALL}{APPEND}"));
    let (served, body) = (Served::start(&project), &prompted(api)[0]);
    served.call_with(api, &USER, body).has_status(200);
    served.stop();
    assert_eq!(mock.calls()[0].system(), APPENDED);
    assert_eq!(mock.calls()[1].json(), *body);
    assert_eq!(
        recorded_prompt(&project.read_lines("canary/events.jsonl")[0]),
        "Be brief."
    );
}

#[test]
fn a_prompt_is_tried_on_the_incumbents_own_model_and_only_its_turns_are_shadowed() {
    let (mock, api) = (Mock::new(|_| Response::text("Hello.")), Api::OpenAiChat);
    let settings = format!(
        "{ALL}{APPEND}split.by = 'user'\nmodels.new.id = 'old'\nshadow = {{ share = 1.0, budget_usd = 1 }}"
    );
    let project = project(&mock.origin, api, &settings);
    let (served, body) = (Served::start(&project), &prompted(api)[0]);
    served.call_with(api, &USER, body).has_status(200);
    // With no user, this one is outside the split.
    served.call(api, body).has_status(200);
    served.wait_for_metric("shadow_pairs_total", 1);
    served.stop();
    let prompts: Vec<_> = mock.calls().iter().map(|call| call.system()).collect();
    assert_eq!(prompts, [APPENDED, "Be brief.", APPENDED]);
    for (side, prompt) in [("baseline", "Be brief."), ("candidate", APPENDED)] {
        let events = project.read_lines(format!("canary/shadow/{side}.jsonl"));
        assert_eq!(recorded_prompt(&events[0]), prompt);
    }
    project.reenact("canary report canary.toml").exits(0);
}

#[test]
fn text_that_is_not_found_is_told_and_another_prompt_may_not_share_the_folder() {
    let (mock, api) = (Mock::new(|_| Response::text("Hello.")), Api::OpenAiChat);
    let project = project(
        &mock.origin,
        api,
        "split.share = 0.999\nsystem.replace = ['absent', 'x']",
    );
    let served = Served::start(&project);
    served
        .call_with(api, &USER, &prompted(api)[0])
        .has_status(200);
    served.stop().says("`system` found nothing to change");
    for other in [APPEND, ""] {
        configure(&project, &mock.origin, api, &format!("{ALL}{other}"));
        project
            .reenact("canary report canary.toml")
            .exits(2)
            .says("with another `system`");
    }
}
