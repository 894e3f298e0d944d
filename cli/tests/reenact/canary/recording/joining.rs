//! Which calls are one turn, and which turns are one conversation.

use reenact_wire::{Api, Block, Message, Role};
use serde_json::json;

use super::app::{App, Log, serve};
use crate::canary::served::{Served, question};
use crate::harness::{APIS, Call, Mock, Response, faithful};

const API: Api = Api::OpenAiChat;

/// Calls `price` for each of these items, with this id.
fn prices(calls: &[(&str, usize)]) -> Response {
    Response::tool_call("price", "").with(|reply| {
        let Some(Block::ToolCall(template)) = reply.message.content.pop() else {
            unreachable!();
        };
        for (id, n) in calls {
            let mut call = template.clone();
            (call.id, call.arguments) = ((*id).into(), format!(r#"{{ "sku": "B-{n}" }}"#).into());
            reply.message.content.push(Block::ToolCall(call));
        }
    })
}

#[test]
fn a_tool_loop_is_one_turn_with_the_sum_of_its_tokens() {
    for api in APIS {
        let mock = Mock::new(faithful);
        let (project, served) = serve(&mock, api, "");
        let ids = [false, true].map(|stream| {
            let mut app = App::asking(api, 7);
            app.stream = stream;
            app.turn(&served)
        });
        let log = Log::at_the_end(&project, served);
        assert_eq!(log.counts(), (2, 2));
        for (id, billed) in ids.iter().zip(mock.billed().chunks(2)) {
            let (turn, event) = (log.turn(id), log.event(id));
            let input = billed[0].input + billed[1].input;
            let expected = json!({
                "model": "old", "outcome": "answered", "status": 200, "calls": 2, "tool_calls": 1,
                "input_tokens": input, "output_tokens": 20,
            });
            for (key, value) in expected.as_object().unwrap() {
                assert_eq!(&turn[key], value, "{key}");
            }
            assert_eq!(event.usage.unwrap().input_tokens, Some(input));
            assert_eq!(event.latency_ms.unwrap(), turn["latency_ms"]);
            assert_eq!(event.time.as_deref().unwrap(), turn["time"]);
            assert_eq!(event.conversation.as_deref().unwrap(), turn["conversation"]);
            assert_eq!(event.prompt(), App::asking(api, 7).request.messages);
            assert_eq!(event.exchanges().count(), 1);
            assert_eq!(&*event.answer(), "listed at $1350 a drum; 47 in stock");
            assert!(event.labels.is_empty());
        }
    }
}

#[test]
fn turns_that_share_call_ids_and_even_a_question_are_kept_apart() {
    for api in APIS {
        // Every call has the same id. The model chooses another item for the last to ask.
        let mock = Mock::new(|call| match call.number {
            4 => prices(&[("call_1", 9)]),
            _ => faithful(call),
        });
        let (project, served) = serve(&mock, api, "");
        let mut apps = [1, 2, 1, 1, 1].map(|n| App::asking(api, n));
        apps[2].headers.push(("x-reenact-user", "ann"));
        apps[3].headers.push(("x-reenact-user", "bob"));
        let ids = apps.each_mut().map(|app| app.step(&served));
        for (app, id) in apps.iter_mut().zip(&ids).rev() {
            assert_eq!(&app.step(&served), id);
        }
        let log = Log::at_the_end(&project, served);
        assert_eq!(log.counts(), (5, 5));
        for (id, price) in ids
            .iter()
            .zip(["$1050", "$1100", "$1050", "$1050", "$1450"])
        {
            assert!(log.event(id).answer().contains(price));
        }
    }
}

#[test]
fn two_who_cannot_be_told_apart_still_make_two_turns() {
    let mock = Mock::new(faithful);
    let (project, served) = serve(&mock, API, "");
    let mut apps = [App::asking(API, 1), App::asking(API, 1)];
    let firsts = apps.each_mut().map(|app| app.step(&served));
    assert_eq!(apps.each_mut().map(|app| app.step(&served)), firsts);
    assert_ne!(firsts[0], firsts[1]);
    assert_eq!(Log::at_the_end(&project, served).counts(), (2, 2));
}

#[test]
fn parallel_calls_and_several_rounds_are_one_turn() {
    let script = |call: &Call| match call.results().len() {
        0 => prices(&[("call_0", 1), ("call_1", 2)]),
        2 => prices(&[("call_0", 3)]),
        _ => Response::text("All three are in stock."),
    };
    for api in APIS {
        let mock = Mock::new(script);
        let (project, served) = serve(&mock, api, "");
        let mut app = App::asking(api, 1);
        app.request.params["max_tokens"] = 77.into();
        let id = app.step(&served);
        // Results come in any order, and later calls may have other settings.
        app.request.messages.last_mut().unwrap().content.reverse();
        app.request.params["max_tokens"] = 99.into();
        assert_eq!(app.turn(&served), id);
        let log = Log::at_the_end(&project, served);
        assert_eq!(log.counts(), (1, 1));
        assert_eq!(
            (&log.turns[0]["calls"], &log.turns[0]["tool_calls"]),
            (&json!(3), &json!(3))
        );
        assert_eq!(log.events[0].exchanges().count(), 3);
        assert_eq!(Vec::from_iter(log.events[0].params.values()), [77]);
    }
}

#[test]
fn a_loop_keeps_its_id_when_the_history_is_trimmed() {
    let mock = Mock::new(|call| match call.results().len() {
        0 => prices(&[("call_Xq3vB8kLm2Np7RtY", 1)]),
        _ => faithful(call),
    });
    let (project, served) = serve(&mock, API, "split = { share = 0.5 }");
    let mut app = App::asking(API, 1);
    let earlier = [Role::User, Role::Assistant].map(|role| Message::new(role, "Hello."));
    app.request.messages.splice(1..1, earlier);
    let id = app.step(&served);
    app.request.messages.drain(1..3);
    assert_eq!(app.step(&served), id);
    assert_eq!(Log::at_the_end(&project, served).counts(), (1, 1));
}

#[test]
fn a_loop_that_outlives_the_proxy_is_whole_but_for_its_tokens() {
    let mock = Mock::new(faithful);
    let (project, served) = serve(&mock, API, "");
    let mut app = App::asking(API, 1);
    let before = app.step(&served);
    served.stop();
    let served = Served::start(&project);
    let after = app.step(&served);
    let log = Log::at_the_end(&project, served);

    assert_eq!(log.turn(&before)["outcome"], "ended_in_call");
    assert!(log.event(&before).ends_in_call());
    let (turn, event) = (log.turn(&after), log.event(&after));
    assert_eq!(
        (event.exchanges().count(), &turn["tool_calls"]),
        (1, &json!(1))
    );
    assert_eq!((event.usage, event.latency_ms), (None, None));
    assert!(turn["input_tokens"].is_null() && turn["latency_ms"].is_null());
    assert_eq!(turn["conversation"], log.turn(&before)["conversation"]);
}

#[test]
fn conversations_are_named_or_else_known_by_their_user_and_opening() {
    let mock = Mock::new(|_| Response::text("Yes."));
    let (project, served) = serve(&mock, API, "");
    let mut app = App::asking(API, 1);
    let first = app.turn(&served);
    app.ask("Are you sure?");
    let second = app.turn(&served);
    app.headers.push(("x-reenact-conversation", "c-17"));
    app.ask("Really?");
    let named = app.turn(&served);
    let by_user = |key: &str, user: &str, headers: &[(&str, &str)]| {
        let mut body = question(API, "Hello?", false);
        body[key] = if key == "metadata" {
            json!({"user_id": user})
        } else {
            json!(user)
        };
        served.call_with(API, headers, &body).event()
    };
    let anns = [
        by_user("user", "ann", &[]),
        by_user("metadata", "ann", &[]),
        by_user("safety_identifier", "ann", &[]),
        by_user("user", "bob", &[("x-reenact-user", "ann")]),
    ];
    let bobs = by_user("user", "bob", &[]);
    let log = Log::at_the_end(&project, served);

    let conversation = |id: &String| log.event(id).conversation.clone().unwrap();
    assert_eq!(conversation(&first), conversation(&second));
    assert_eq!(log.event(&second).history().len(), 3);
    assert_eq!(conversation(&named), "c-17");
    assert!(
        anns.iter()
            .all(|id| conversation(id) == conversation(&anns[0]))
    );
    assert_ne!(conversation(&bobs), conversation(&anns[0]));
    assert_ne!(conversation(&first), conversation(&anns[0]));
}

#[test]
fn an_event_of_a_split_names_its_arm_and_the_model_that_served() {
    let mock = Mock::new(faithful);
    let (project, served) = serve(&mock, API, "split = { share = 0.5 }");
    let ids: Vec<_> = (1..=12)
        .map(|n| App::asking(API, n).turn(&served))
        .collect();
    let log = Log::at_the_end(&project, served);
    for (id, calls) in ids.iter().zip(mock.calls().chunks(2)) {
        let (event, model) = (log.event(id), calls[0].model());
        assert_eq!(
            (event.model.as_deref(), calls[1].model()),
            (Some(model), model)
        );
        let arm = if model == "new" {
            "candidate"
        } else {
            "incumbent"
        };
        assert_eq!(event.labels["arm"], arm);
        assert_eq!(log.turn(id)["model"], model);
    }
    assert!((1..24).contains(&mock.calls_where(|call| call.model() == "new").len()));
}

#[test]
fn telemetry_joins_the_same_turns_and_writes_no_text_or_name() {
    for api in APIS {
        let mock = Mock::new(faithful);
        let (project, served) = serve(&mock, api, "keep = 'telemetry'");
        let mut app = App::asking(api, 7);
        app.headers = vec![
            ("x-reenact-user", "ann@"),
            ("x-reenact-conversation", "chat#17"),
        ];
        let id = app.turn(&served);
        let log = Log::at_the_end(&project, served);
        assert_eq!((log.counts(), &log.dropped), ((1, 0), &json!({})));
        assert_eq!(log.turn(&id)["output_tokens"], 20);
        for file in project.list("canary") {
            let text = project.read(format!("canary/{file}"));
            for private in ["ann@", "chat#17", "cost of", "sales team", "a drum"] {
                assert!(!text.contains(private), "{private} is in {file}");
            }
        }
    }
}
