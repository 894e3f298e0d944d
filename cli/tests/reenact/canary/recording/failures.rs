//! Calls that fail, are tried again or are left.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::thread;

use reenact_wire::{Api, Block, write_stream};
use serde_json::json;

use super::app::{App, Log, reply_in, serve};
use crate::canary::served::{Served, project, question};
use crate::harness::{APIS, Mock, Response, faithful};

const API: Api = Api::OpenAiChat;

#[test]
fn a_retry_goes_on_with_its_turn_and_the_failure_is_no_event() {
    for api in APIS {
        let mock = Mock::new(|call| match call.number {
            0 => Response::error(429, "rate_limit_error", "Slow down."),
            1 => faithful(call).ending_early(),
            3 => Response::error(529, "overloaded_error", "Busy."),
            _ => faithful(call),
        });
        let (project, served) = serve(&mock, api, "");
        let mut app = App::asking(api, 1);
        app.stream = true;
        let ids = [
            app.send(&served).has_status(429).event(),
            app.send(&served).event(),
            app.step(&served),
            app.send(&served).has_status(529).event(),
            app.step(&served),
        ];
        assert!(ids.iter().all(|id| *id == ids[0]), "{ids:?}");
        let log = Log::at_the_end(&project, served);
        assert_eq!(log.counts(), (1, 1));
        let turn = log.turn(&ids[0]);
        assert_eq!(
            (&turn["calls"], &turn["output_tokens"]),
            (&json!(2), &json!(20))
        );
    }
}

#[test]
fn a_call_that_stays_failed_is_a_row_that_says_how() {
    const ERROR: &str = r#"{"type":"error","error":{"type":"overloaded_error","message":"Busy."}}"#;
    for api in APIS {
        let mock = Mock::new(|call| match call.number {
            0 => Response::error(400, "invalid_request_error", "No."),
            1 => Response::error(500, "api_error", "Oops."),
            2 => Response::raw(200, ERROR),
            3 => Response::raw(200, &format!("event: error\ndata: {ERROR}\n\n")),
            4 => Response::text(&"Yes. ".repeat(500)).ending_early(),
            _ => Response::raw(200, "<html>Sign in</html>"),
        });
        let (project, served) = serve(&mock, api, "");
        let ask = |n| served.call(api, &question(api, &format!("Question {n}"), true));
        let ids: Vec<_> = (0..6).map(|n| ask(n).event()).collect();
        let log = Log::at_the_end(&project, served);
        assert_eq!(log.counts(), (6, 0));
        let outcomes = ["error", "error", "error", "error", "broken", "unreadable"];
        for ((id, outcome), status) in ids.iter().zip(outcomes).zip([400, 500, 200, 200, 200, 200])
        {
            let turn = log.turn(id);
            assert_eq!(
                (&turn["outcome"], &turn["status"]),
                (&json!(outcome), &json!(status))
            );
            assert!(turn["output_tokens"].is_null() && turn["latency_ms"].is_null());
        }
    }
}

#[test]
fn a_loop_that_fails_half_way_is_no_event() {
    let mock = Mock::new(|call| match call.number {
        0 => faithful(call),
        _ => Response::error(400, "context_length_exceeded", "Too long."),
    });
    let (project, served) = serve(&mock, API, "");
    let mut app = App::asking(API, 1);
    let id = app.step(&served);
    assert_eq!(app.send(&served).has_status(400).event(), id);
    let log = Log::at_the_end(&project, served);
    assert_eq!(
        (log.counts(), &log.turn(&id)["outcome"]),
        ((1, 0), &json!("error"))
    );
}

/// An upstream that sends `body` to one call and then says no more, until the proxy hangs up.
fn never_ending(body: String) -> (String, thread::JoinHandle<()>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    let server = thread::spawn(move || {
        let (mut connection, _) = listener.accept().unwrap();
        assert!(connection.read(&mut [0; 4096]).unwrap() > 0);
        let head =
            "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked";
        let reply = format!("{head}\r\n\r\n{:x}\r\n{body}\r\n", body.len());
        connection.write_all(reply.as_bytes()).unwrap();
        let _ = connection.read_to_end(&mut Vec::new());
    });
    (origin, server)
}

#[test]
fn a_client_that_hangs_up_was_answered_if_the_model_had_stopped() {
    let whole = json!({"choices": [{"message": {"content": "Yes."}}], "usage": {"prompt_tokens": 5, "completion_tokens": 2}});
    let reply = reply_in(API, whole.to_string().as_bytes());
    assert_eq!(reply.message.content, [Block::Text("Yes.".into())]);
    for (api, last_read, outcome, tokens) in [
        (Api::Anthropic, "message_stop", "answered", Some(2)),
        (Api::Anthropic, "end_turn", "answered", Some(2)),
        (Api::Anthropic, "Yes.", "abandoned", None),
        (API, "[DONE]", "answered", Some(2)),
        (API, r#""stop""#, "answered", None),
        (API, "Yes.", "abandoned", None),
        (
            Api::OpenAiResponses,
            "response.completed",
            "answered",
            Some(2),
        ),
        (Api::OpenAiResponses, "Yes.", "abandoned", None),
    ] {
        let stream = String::from_utf8(write_stream(api, &reply)).unwrap();
        let at = stream.find(last_read).unwrap();
        let sent = &stream[..at + stream[at..].find("\n\n").unwrap() + 2];
        let (origin, upstream) = never_ending(sent.into());
        let project = project(&origin, api, "");
        let served = Served::start(&project);
        served
            .stream(api, &question(api, "Well?", true))
            .read_until(sent);
        upstream.join().unwrap();
        let log = Log::at_the_end(&project, served);
        assert_eq!(
            log.counts(),
            (1, usize::from(outcome == "answered")),
            "{last_read}"
        );
        assert_eq!(log.turns[0]["outcome"], outcome, "{last_read}");
        assert_eq!(
            log.turns[0]["output_tokens"].as_u64(),
            tokens,
            "{last_read}"
        );
    }
}

#[test]
fn a_turn_that_the_candidate_failed_says_who_served_it() {
    let mock = Mock::new(|call| match (call.model(), call.results().len()) {
        ("new", 1) => Response::error(500, "api_error", "Oops."),
        _ => faithful(call),
    });
    let (project, served) = serve(&mock, API, "split = { share = 1.0 }");
    let id = App::asking(API, 1).turn(&served);
    let log = Log::at_the_end(&project, served);
    let event = log.event(&id);
    assert_eq!(log.turn(&id)["served"], "substituted");
    assert_eq!(event.model.as_deref(), Some("old"));
    let labels = json!({"substituted": "true", "mixed_models": "true"});
    assert_eq!(json!(event.labels), labels);
}
