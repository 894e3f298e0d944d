//! Calls that look alike and are not one turn, and turns that need not wait.

use reenact_wire::{Api, Message, Role};
use serde_json::json;

use super::app::{App, Log, serve};
use crate::canary::proxying::by_hand::{Peer, Rig};
use crate::canary::served::{path_of, question};
use crate::harness::{APIS, Mock, Response, faithful};

const CHAT: Api = Api::OpenAiChat;

fn prompted(mut app: App, system: &str) -> App {
    app.request.messages[0] = Message::new(Role::System, system);
    app
}

#[test]
fn only_the_same_request_is_a_retry() {
    let mock = Mock::new(|_| Response::error(500, "api_error", "Oops."));
    let (_project, served) = serve(&mock, CHAT, "");
    let mut ids = Vec::new();
    for api in APIS {
        let shop = |name| prompted(App::asking(api, 1), name);
        let mut toolless = shop("Shop 1");
        toolless.request.tools.clear();
        for app in [shop("Shop 1"), shop("Shop 2"), toolless] {
            let id = app.send(&served).event();
            assert!(!ids.contains(&id));
            assert_eq!(app.send(&served).event(), id);
            ids.push(id);
        }
    }
}

#[test]
fn another_keys_request_is_no_retry_unless_it_names_the_same_user() {
    let mock = Mock::new(|_| Response::error(429, "rate_limit_error", "Later."));
    let (_project, served) = serve(&mock, CHAT, "");
    let body = question(CHAT, "Summarise this.", false);
    let ask = |key, user| {
        let headers = [("authorization", key), ("x-reenact-user", user)];
        served.call_with(CHAT, &headers, &body).event()
    };
    let first = ask("Bearer one", "");
    assert_ne!(ask("Bearer two", ""), first);
    assert_eq!(ask("Bearer one", ""), first);
    assert_eq!(ask("Bearer one", "7"), ask("Bearer two", "7"));
}

#[test]
fn nameless_tenants_keep_their_own_loops_though_a_clock_moves() {
    for api in APIS {
        let mock = Mock::new(faithful);
        let (_project, served) = serve(&mock, api, "");
        let prompts = ["Acme, 9:59", "Bolt, 9:59", "Shop 1", "Shop 2", "Shop 2"];
        let mut apps = prompts.map(|prompt| prompted(App::asking(api, 1), prompt));
        apps[4].request.tools[0].description = Some("In euros.".into());
        let ids = apps.each_mut().map(|app| app.step(&served));

        let stranger = prompted(apps[0].clone(), "Core, 9:59").step(&served);
        assert!(!ids.contains(&stranger));
        for (app, id) in apps.into_iter().zip(&ids).rev() {
            let later = app.request.messages[0].text().replace("9:59", "10:00");
            assert_eq!(&prompted(app, &later).step(&served), id);
        }
    }
}

#[test]
fn a_forced_call_is_written_at_once_until_its_tool_is_seen_to_begin_a_loop() {
    for api in APIS {
        let mock = Mock::new(faithful);
        let (project, served) = serve(&mock, api, "");
        let force = |app: &mut App| {
            app.request.tools.retain(|tool| &*tool.name == "price");
            let mut body = app.body();
            body["tool_choice"] = match api {
                Api::Anthropic => json!({"type": "tool", "name": "price"}),
                _ => json!("required"),
            };
            let answer = served.call(api, &body);
            app.take(&answer);
            answer.event()
        };
        let mut apps = [1, 2].map(|n| App {
            stream: true,
            ..App::asking(api, n)
        });
        let at_once = force(&mut apps[0]);
        served.wait_for_metric("turns_total", 1);
        assert_eq!(served.metric("turns_waiting"), 0.0);

        apps[0].step(&served);
        let looped = force(&mut apps[1]);
        assert_eq!(served.metric("turns_waiting"), 1.0);
        assert_eq!(apps[1].step(&served), looped);
        let log = Log::at_the_end(&project, served);
        assert_eq!(log.turn(&at_once)["outcome"], "ended_in_call");
        assert_eq!(log.counts(), (3, 3));
    }
}

#[test]
fn half_an_emoji_costs_one_letter_and_not_the_event() {
    let Rig {
        served,
        upstream,
        project,
    } = Rig::new("");
    let text = r"\ud83d \ud83d\ude00 \\ud83d \ude00";
    let body = question(CHAT, "TEXT", false)
        .to_string()
        .replace("TEXT", text);
    let mut client = Peer::post(&served, &path_of(CHAT), "", &body);
    upstream
        .accept()
        .reply(200, "", r#"{"choices":[{"message":{"content":"Yes."}}]}"#);
    assert_eq!(client.status(), 200);
    let log = Log::at_the_end(&project, served);
    assert_eq!(
        &*log.events[0].question().text(),
        "\u{fffd} \u{1f600} \\ud83d \u{fffd}"
    );
}

#[test]
fn a_receipt_for_a_background_response_is_no_error() {
    let api = Api::OpenAiResponses;
    let mock = Mock::new(|_| Response::raw(200, r#"{"id":"r","status":"queued","output":[]}"#));
    let (project, served) = serve(&mock, api, "split.share = 1.0");
    let mut body = question(api, "Well?", false);
    body["background"] = true.into();
    let id = served.call(api, &body).event();
    assert_eq!(served.metric("candidate_failures_total"), 0.0);
    let log = Log::at_the_end(&project, served);
    assert_eq!(log.turn(&id)["outcome"], "unreadable");
    assert_eq!(log.dropped, json!({"not_replayable": 1}));
}
