//! Calls and replies pass unchanged, and so do their failures.

use reenact_wire::{Api, read_reply};
use serde_json::json;

use super::{
    super::served::{Served, project, question},
    by_hand::{ASK, CHAT, FIRST_EVENT, LAST_CHUNK, LAST_EVENTS, Peer, Rig, Upstream, closed_port},
};
use crate::harness::{APIS, Mock, Project, Response, assert_has};

#[test]
fn each_api_is_served_with_or_without_the_version_in_the_base_url() {
    let mock = Mock::new(|_| Response::text("Hello."));
    for api in APIS {
        let project = project(&mock.origin, api, "");
        let served = Served::start(&project);
        let base_url = served.started["base_url"].as_str().unwrap();
        let sdk_path = base_url.strip_prefix(&served.origin).unwrap().to_owned() + api.path();
        let bare = api.path().trim_start_matches("/v1");
        assert_eq!(sdk_path, format!("/v1{bare}"));
        for prefix in ["", "/v1", "/v1/v1"] {
            let body = question(api, "Hi", false).to_string();
            let answer = served
                .post(&format!("{prefix}{bare}"), &[], body)
                .has_status(200);
            assert_eq!(
                &*read_reply(api, &answer.body).unwrap().message.text(),
                "Hello."
            );
            assert!(answer.event().starts_with("ev_"));
        }
    }
}

#[test]
fn bodies_statuses_and_end_to_end_headers_pass_and_the_others_do_not() {
    let rig = Rig::new("");
    let body = r#"{ "messages" : [ ], "model":"old" ,"top_p":1.50, "x":"\u00e9"}"#;
    let headers = "authorization: Bearer sk-caller\r\nx-trace: 7\r\naccept-encoding: gzip\r\n\
        connection: x-hop\r\nx-hop: 1\r\nte: trailers\r\nproxy-authorization: p\r\n\
        x-reenact-user: ann\r\n";
    let mut client = Peer::post(&rig.served, &format!("{CHAT}?a=%20b"), headers, body);
    let mut server = rig.upstream.accept();
    assert_eq!(server.first_line(), format!("POST {CHAT}?a=%20b HTTP/1.1"));
    assert_eq!(server.body(), body);
    let host = rig.upstream.origin.trim_start_matches("http://");
    assert_eq!(
        ["authorization", "x-trace", "accept-encoding", "host"].map(|name| server.header(name)),
        ["Bearer sk-caller", "7", "identity", host].map(Some)
    );
    for name in [
        "connection",
        "x-hop",
        "te",
        "proxy-authorization",
        "x-reenact-user",
    ] {
        assert_eq!(server.header(name), None, "{name}");
    }

    server.reply(
        429,
        "retry-after: 7\r\nkeep-alive: timeout=5\r\n",
        " slow  down ",
    );
    assert_eq!(client.status(), 429);
    assert_eq!(client.body(), " slow  down ");
    assert_eq!(
        ["retry-after", "keep-alive", "connection"].map(|name| client.header(name)),
        [Some("7"), None, None]
    );
    assert!(client.header("x-reenact-event").is_some());
    assert_eq!(
        rig.served
            .metric(r#"requests_total{outcome="upstream_error"}"#),
        1.0
    );
}

#[test]
fn other_paths_go_below_the_upstreams_prefix_with_its_query_and_headers() {
    let upstream = Upstream::new();
    let settings = format!(
        "[providers.mock]\nbase_url = '{}/team'\nquery.version = '3'\nheaders.x-team = 'sales'",
        upstream.origin
    );
    let project = project(&upstream.origin, Api::Anthropic, &settings);
    let served = Served::start(&project);
    for (asked, sent) in [
        (
            "GET /v1/models?limit=2",
            "GET /team/v1/models?limit=2&version=3",
        ),
        (
            "DELETE /files/a%2Fb",
            "DELETE /team/v1/files/a%2Fb?version=3",
        ),
        (
            "POST /team/v1/messages/count_tokens",
            "POST /team/v1/messages/count_tokens?version=3",
        ),
    ] {
        let mut client = Peer::request(&served, asked, "");
        let mut server = upstream.accept();
        assert_eq!(server.first_line(), format!("{sent} HTTP/1.1"));
        assert_eq!(server.header("x-team"), Some("sales"));
        assert_eq!(server.header("transfer-encoding"), None);
        server.reply(200, "", "");
        assert_eq!(client.status(), 200);
        assert_eq!(client.header("x-reenact-event"), None);
    }
    assert_eq!(served.metric(r#"requests_total{outcome="served"}"#), 3.0);
}

#[test]
fn a_redirect_is_passed_on_and_not_followed() {
    let rig = Rig::new("");
    let mut client = Peer::post(&rig.served, CHAT, "", ASK);
    rig.upstream
        .accept()
        .reply(307, "location: /elsewhere\r\n", "");
    assert_eq!(client.status(), 307);
    assert_eq!(client.header("location"), Some("/elsewhere"));
    assert!(rig.upstream.has_no_call());
}

#[test]
fn each_piece_of_a_stream_arrives_before_the_next_is_sent() {
    let rig = Rig::new("");
    let mut client = Peer::post(&rig.served, CHAT, "", ASK);
    let mut server = rig.upstream.accept();
    server.begin_stream();
    assert_eq!(client.status(), 200);
    for piece in [FIRST_EVENT, ": half a comm", "ent\n\n", LAST_EVENTS] {
        server.send_chunk(piece);
        client.read_until(piece);
    }
    server.send(LAST_CHUNK);
    client.read_until(LAST_CHUNK);
    assert_eq!(rig.turns(1, "outcome"), ["answered"]);
}

#[test]
fn a_stream_that_breaks_upstream_breaks_for_the_client_after_what_came() {
    let rig = Rig::new("");
    let mut client = Peer::post(&rig.served, CHAT, "", ASK);
    rig.upstream.accept().begin_stream().send_chunk(FIRST_EVENT);
    assert!(
        client
            .read_to_close()
            .ends_with(&format!("{FIRST_EVENT}\r\n"))
    );
    assert_eq!(
        rig.served.metric(r#"requests_total{outcome="broken"}"#),
        1.0
    );
}

#[test]
fn a_client_that_leaves_cancels_the_upstream_call() {
    let rig = Rig::new("");
    let client = Peer::post(&rig.served, CHAT, "", ASK);
    let mut before_its_head = rig.upstream.accept();
    drop(client);
    before_its_head.read_to_close();

    let (client, mut in_mid_stream) = rig.open_stream();
    drop(client);
    in_mid_stream.read_to_close();
    rig.served
        .wait_for_metric(r#"requests_total{outcome="abandoned"}"#, 2);
}

#[test]
fn a_client_that_leaves_before_the_upstream_has_connected_still_has_a_turn() {
    // This upstream never answers the TLS handshake.
    let upstream = Upstream::new();
    let origin = upstream.origin.replace("http:", "https:");
    let project = project(&origin, Api::OpenAiChat, "");
    let served = Served::start(&project);
    let client = Peer::post(&served, CHAT, "", ASK);
    let _connecting = upstream.accept_connection();
    drop(client);
    served.wait_for_metric(r#"requests_total{outcome="abandoned"}"#, 1);
    served.wait_for_metric("turns_waiting", 1);
}

#[test]
fn a_client_that_leaves_at_the_last_event_was_served() {
    let rig = Rig::new("");
    let (mut client, mut server) = rig.open_stream();
    server.send_chunk(LAST_EVENTS);
    client.read_until(LAST_EVENTS);
    drop(client);
    rig.served
        .wait_for_metric(r#"requests_total{outcome="served"}"#, 1);
    assert_eq!(rig.turns(1, "outcome"), ["answered"]);
}

#[test]
fn an_upstream_that_is_down_gives_502_in_the_shape_of_the_api_called() {
    let (origin, _socket) = closed_port();
    let project = project(&origin, Api::OpenAiChat, "");
    let served = Served::start(&project);
    for api in APIS {
        let answer = served.call(api, &question(api, "Hi", true)).has_status(502);
        let body = answer.json();
        let kinds = match api {
            Api::Anthropic => json!(["error", "api_error"]),
            _ => json!([null, "server_error"]),
        };
        assert_eq!(json!([body["type"], body["error"]["type"]]), kinds);
        assert_has(&answer.text(), "reenact canary: cannot reach the upstream");
        served.flag(&answer.event(), true).has_status(200);
    }
}

#[test]
fn silence_for_the_providers_timeout_ends_a_call_at_any_point() {
    let rig = Rig::new("providers.mock.timeout_s = 1.5");
    let mut waiting = Peer::post(&rig.served, CHAT, "", ASK);
    let _silent = rig.upstream.accept();
    let (mut streaming, _stalled) = rig.open_stream();
    assert_eq!(waiting.status(), 504);
    assert!(!streaming.read_to_close().ends_with(LAST_CHUNK));
}

#[test]
fn the_simulator_can_be_the_upstream_and_the_start_is_told_in_words() {
    let project = Project::empty();
    project.write(
        "canary.toml",
        "incumbent = 'heron-1'\nlisten = '127.0.0.1:0'\n\
         providers.sim = { api = 'anthropic', simulator = {} }\nmodels.heron-1.provider = 'sim'",
    );
    let served = Served::start(&project);
    let mut body = question(Api::Anthropic, "Hi", true);
    body["model"] = "heron-1".into();
    let version = [("anthropic-version", "2023-06-01")];
    let answer = served.call_with(Api::Anthropic, &version, &body);
    assert_has(&answer.has_status(200).text(), "message_stop");
    served.kill();

    let mut process = project.start("canary serve canary.toml");
    let said: String = (0..3).filter_map(|_| process.next_line()).collect();
    assert_has(&said, "forwarding to the simulator");
    assert_has(
        &said,
        "Give the application this base URL: http://127.0.0.1:",
    );
}
