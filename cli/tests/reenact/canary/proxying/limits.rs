//! Past a limit it gives up the record, and never the call.

use std::{
    thread::{self, sleep},
    time::Duration,
};

use reenact_wire::Api;

use super::{
    super::served::{Served, project, wait_until},
    by_hand::{ASK, CHAT, LAST_CHUNK, Peer, Rig, Upstream},
};

const MIB: usize = 1 << 20;
const TOO_LARGE: &str = r#"dropped_total{reason="request_too_large"}"#;
const BUSY: &str = r#"dropped_total{reason="proxy_busy"}"#;
const ANSWER: &str = r#"{"choices":[{"message":{"content":"Yes."}}]}"#;

fn ask_of(bytes: usize) -> String {
    ASK.to_owned() + &" ".repeat(bytes - ASK.len())
}

#[test]
fn a_call_over_the_limit_is_served_by_the_incumbent_and_counted() {
    let rig = Rig::new("max_body_mb = 1\nsplit.share = 1.0");
    let body = ask_of(8 * MIB);
    let answer = thread::scope(|scope| {
        let client = scope.spawn(|| rig.served.post(CHAT, &[], &*body));
        let mut server = rig.upstream.accept();
        assert!(server.body() == body);
        server.reply(200, "", ANSWER);
        client.join().unwrap().has_status(200)
    });
    assert_eq!(answer.text(), ANSWER);
    rig.served.flag(&answer.event(), true).has_status(200);
    assert_eq!(rig.served.metric(TOO_LARGE), 1.0);

    let _at_the_limit = Peer::post(&rig.served, CHAT, "", &ask_of(MIB));
    assert!(rig.upstream.accept().body().contains("new"));
    assert_eq!(rig.served.metric("dropped_total"), 1.0);
    #[cfg(unix)]
    {
        rig.served.stop();
        let report = rig.project.reenact("canary report canary.toml");
        report.prints("over `max_body_mb`");
    }
}

#[test]
fn a_body_of_unknown_length_goes_on_from_where_the_limit_was_met() {
    let rig = Rig::new("max_body_mb = 0.001");
    let line = format!("POST {CHAT}");
    let mut client = Peer::request(&rig.served, &line, "transfer-encoding: chunked\r\n");
    let start = "a".repeat(600) + &"b".repeat(600);
    client.send_chunk(&start[..600]).send_chunk(&start[600..]);
    let mut server = rig.upstream.accept();
    server.read_until(&start);
    client.send_chunk("the rest").send(LAST_CHUNK);
    server.read_until(&format!("the rest\r\n{LAST_CHUNK}"));
    server.reply(200, "", ANSWER);
    assert_eq!(client.status(), 200);
    assert_eq!(rig.served.metric(TOO_LARGE), 1.0);
}

#[test]
#[cfg(target_os = "linux")]
fn an_upload_of_any_size_passes_in_little_memory() {
    const MIBS: usize = 256;
    let rig = Rig::new("");
    let before = rig.served.process.peak_bytes();
    let length = format!("content-length: {}\r\n", MIBS * MIB);
    let mut client = Peer::request(&rig.served, "POST /v1/files", &length);
    thread::scope(|scope| {
        scope.spawn(|| {
            let piece = " ".repeat(MIB);
            (0..MIBS).for_each(|_| _ = client.send(&piece));
        });
        let mut server = rig.upstream.accept_head();
        server.discard_body(MIBS * MIB);
        server.reply(200, "", "{}");
    });
    assert_eq!(client.status(), 200);
    assert!(rig.served.process.peak_bytes() < before + 16 * MIB);
    assert_eq!(rig.served.metric("dropped_total"), 0.0);
}

#[test]
fn a_call_past_max_in_flight_is_served_and_counted() {
    let rig = Rig::new("max_in_flight = 2");
    let open = [rig.open_stream(), rig.open_stream(), rig.open_stream()];
    assert_eq!(rig.served.metric(BUSY), 1.0);
    assert_eq!(rig.served.metric("requests_in_flight"), 3.0);
    for (client, _) in &open {
        let id = client.header("x-reenact-event").unwrap();
        rig.served.flag(id, false).has_status(200);
    }

    drop(open);
    wait_until("room", || rig.served.metric("requests_in_flight") == 0.0);
    rig.open_stream();
    assert_eq!(rig.served.metric(BUSY), 1.0);
}

#[test]
fn calls_past_the_memory_for_bodies_are_served_and_counted() {
    let rig = Rig::new("max_body_mb = 0.125");
    let body = ask_of(MIB / 8);
    let hold = || {
        let client = Peer::post(&rig.served, CHAT, "", &body);
        (client, rig.upstream.accept())
    };
    let held: Vec<_> = (0..12).map(|_| hold()).collect();
    for (mut client, mut server) in held {
        assert!(server.body() == body);
        server.reply(200, "", ANSWER);
        assert_eq!(client.status(), 200);
    }
    assert_eq!(rig.turns(8, "outcome"), ["answered"; 8]);
    wait_until("room", || rig.served.metric("requests_in_flight") == 0.0);
    hold();
    assert_eq!(rig.served.metric(BUSY), 4.0);
}

#[test]
#[cfg(unix)]
fn calls_past_the_limit_on_open_files_wait_their_turn() {
    const CALLS: usize = 100;
    let upstream = Upstream::new();
    let project = project(&upstream.origin, Api::OpenAiChat, "");
    let served = Served::start_with_limit(&project, "-n 96");
    let mut clients: Vec<_> = (0..CALLS).map(|_| Peer::connect(&served)).collect();
    for client in &mut clients {
        client.send("GET /v1/models HTTP/1.1\r\nhost: localhost\r\n\r\n");
    }
    (0..CALLS).for_each(|_| upstream.accept().reply(200, "", "{}"));
    assert!(clients.iter_mut().all(|client| client.status() == 200));
}

#[test]
fn an_upload_may_outlast_the_timeout_while_it_moves() {
    let rig = Rig::new("providers.mock.timeout_s = 2");
    let length = format!("content-length: {}\r\n", ASK.len());
    let mut clients = [CHAT, "/v1/files"]
        .map(|path| Peer::request(&rig.served, &format!("POST {path}"), &length));
    for piece in ASK.as_bytes().chunks(ASK.len() / 10) {
        sleep(Duration::from_millis(250));
        for client in &mut clients {
            client.send(str::from_utf8(piece).unwrap());
        }
    }
    for _ in &clients {
        let mut server = rig.upstream.accept();
        assert_eq!(server.body(), ASK);
        server.reply(200, "", ANSWER);
    }
    assert_eq!(clients.map(|mut client| client.status()), [200, 200]);
    assert_eq!(rig.turns(1, "logged"), [true]);
}

#[test]
fn a_request_that_never_finishes_is_let_go() {
    let rig = Rig::new("providers.mock.timeout_s = 1");
    let mut mute = Peer::connect(&rig.served);
    let mut slow_head = Peer::connect(&rig.served);
    slow_head.send("POST /v1/chat/completions HTTP/1.1\r\nhost: loc");
    let stalled = [CHAT, "/v1/files"].map(|path| {
        let mut client = Peer::request(
            &rig.served,
            &format!("POST {path}"),
            "content-length: 9\r\n",
        );
        client.send("{");
        client
    });
    assert_eq!(stalled.map(|mut client| client.status()), [408, 408]);
    assert_eq!([mute.read_to_close(), slow_head.read_to_close()], ["", ""]);
}

#[test]
fn an_upload_that_the_client_breaks_off_never_looks_whole() {
    let rig = Rig::new("");
    let mut client = Peer::request(
        &rig.served,
        "POST /v1/files",
        "transfer-encoding: chunked\r\n",
    );
    client.send_chunk("half");
    let mut server = rig.upstream.accept();
    server.read_until("half");
    drop(client);
    assert!(!server.read_to_close().ends_with(LAST_CHUNK));
    let abandoned = r#"requests_total{outcome="abandoned"}"#;
    rig.served.wait_for_metric(abandoned, 1);
}

#[test]
fn a_body_that_cannot_be_read_passes_unchanged_and_is_counted() {
    let rig = Rig::new("split.share = 1.0\nkeep = 'telemetry'");
    let headers = "content-encoding: gzip\r\nx-reenact-user: ann\r\n";
    let mut client = Peer::post(&rig.served, CHAT, headers, "\u{1f}\u{8b}\u{8}");
    let mut server = rig.upstream.accept();
    assert_eq!(server.body(), "\u{1f}\u{8b}\u{8}");
    assert_eq!(server.header("content-encoding"), Some("gzip"));
    server.reply(200, "", ANSWER);
    assert_eq!(client.status(), 200);
    let unreadable = r#"dropped_total{reason="request_unreadable"}"#;
    rig.served.wait_for_metric(unreadable, 1);
}

#[test]
fn over_a_hundred_headers_pass_both_ways() {
    let rig = Rig::new("");
    let headers: String = (0..150).map(|n| format!("x-{n}: {n}\r\n")).collect();
    let mut client = Peer::post(&rig.served, CHAT, &headers, ASK);
    rig.upstream.accept().reply(200, &headers, ANSWER);
    assert_eq!(client.status(), 200);
    assert_eq!(client.header("x-149"), Some("149"));
}
