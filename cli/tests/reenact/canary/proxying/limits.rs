//! Past a limit it refuses, and then serves on.

use super::{
    super::served::wait_until,
    by_hand::{ASK, CHAT, Peer, Rig},
};
use crate::harness::assert_has;

const MIB: usize = 1 << 20;

#[test]
fn a_body_over_the_limit_gets_413_however_it_is_sent() {
    let rig = Rig::new("max_body_mb = 1");
    let answer = rig
        .served
        .post("/v1/messages", &[], vec![b' '; 8 * MIB])
        .has_status(413);
    assert_eq!(answer.json()["error"]["type"], "request_too_large");
    assert_has(&answer.text(), "max_body_mb");
    assert!(answer.header("x-reenact-event").is_none());

    let line = format!("POST {CHAT}");
    let promise = "content-length: 99999999999\r\n";
    assert_eq!(Peer::request(&rig.served, &line, promise).status(), 413);
    let mut chunked = Peer::request(&rig.served, &line, "transfer-encoding: chunked\r\n");
    assert_eq!(chunked.send_chunk(&" ".repeat(MIB + 1)).status(), 413);
    assert!(rig.upstream.has_no_call());

    let _at_the_limit = Peer::post(&rig.served, "/v1/files", "", &" ".repeat(MIB));
    assert_eq!(rig.upstream.accept().body().len(), MIB);
}

#[test]
fn a_call_too_many_gets_503_while_the_own_routes_answer() {
    let rig = Rig::new("max_in_flight = 2");
    let open = [rig.open_stream(), rig.open_stream()];
    let answer = rig.served.post(CHAT, &[], ASK).has_status(503);
    assert_eq!(answer.header("retry-after"), Some("1"));
    assert_eq!(rig.served.metric("requests_in_flight"), 2.0);
    let id = open[0].0.header("x-reenact-event").unwrap();
    rig.served.flag(id, false).has_status(200);
    assert_eq!(
        rig.served.metric("turns_waiting") + rig.served.metric("turns_total"),
        0.0
    );

    drop(open);
    wait_until("room", || rig.served.metric("requests_in_flight") == 0.0);
    rig.open_stream();
}

#[test]
fn the_bodies_in_flight_are_bounded_together() {
    let rig = Rig::new("max_body_mb = 0.125");
    let body = " ".repeat(MIB / 8);
    let hold = || {
        (
            Peer::post(&rig.served, "/v1/files", "", &body),
            rig.upstream.accept(),
        )
    };
    let held: Vec<_> = (0..8).map(|_| hold()).collect();
    assert_has(
        &rig.served.post(CHAT, &[], ASK).has_status(503).text(),
        "bytes",
    );

    drop(held);
    wait_until("room", || rig.served.metric("requests_in_flight") == 0.0);
    hold();
}

#[test]
fn a_request_that_never_finishes_is_let_go() {
    let rig = Rig::new("providers.mock.timeout_s = 1");
    let mut mute = Peer::connect(&rig.served);
    let mut slow_head = Peer::connect(&rig.served);
    slow_head.send("POST /v1/chat/completions HTTP/1.1\r\nhost: loc");
    let mut slow_body = Peer::request(&rig.served, "POST /v1/files", "content-length: 9\r\n");
    assert_eq!(slow_body.send("{").status(), 408);
    assert_eq!([mute.read_to_close(), slow_head.read_to_close()], ["", ""]);
}
