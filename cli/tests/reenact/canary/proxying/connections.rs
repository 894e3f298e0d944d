//! Connections that outlast one request.

use std::{thread::sleep, time::Duration};

use super::by_hand::{ASK, CHAT, Peer, Rig};

const KEPT_ALIVE: &str = "HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\n{}";
const UPGRADE: &str = "connection: Upgrade\r\nupgrade: websocket\r\n";

#[test]
fn a_connection_that_a_server_may_be_about_to_close_is_not_used() {
    let rig = Rig::new("");
    let mut client = Peer::post(&rig.served, CHAT, "", ASK);
    let mut idle = rig.upstream.accept();
    idle.send(KEPT_ALIVE).heard.clear();
    assert_eq!(client.status(), 200);

    sleep(Duration::from_millis(1900));
    let mut client = Peer::post(&rig.served, CHAT, "", ASK);
    assert_eq!(idle.read_to_close(), "");
    rig.upstream.accept().send(KEPT_ALIVE);
    assert_eq!(client.status(), 200);
}

#[test]
fn a_call_that_the_upstream_may_have_billed_is_not_sent_again() {
    let rig = Rig::new("");
    let mut client = Peer::post(&rig.served, CHAT, "", ASK);
    drop(rig.upstream.accept());
    assert_eq!(client.status(), 502);
    assert!(rig.upstream.has_no_call());
}

#[test]
fn a_websocket_is_carried_both_ways_until_one_end_closes() {
    let rig = Rig::new("");
    let mut client = Peer::request(&rig.served, "GET /v1/realtime", UPGRADE);
    let mut server = rig.upstream.accept();
    assert_eq!(server.header("upgrade"), Some("websocket"));
    server.send(&format!("HTTP/1.1 101 X\r\n{UPGRADE}\r\nhello"));
    client.read_until("hello");
    assert_eq!(client.status(), 101);
    assert_eq!(client.header("upgrade"), Some("websocket"));
    client.send("goodbye");
    server.read_until("goodbye");
    assert_eq!(rig.served.metric("requests_in_flight"), 1.0);
    drop(client);
    server.read_to_close();
}

#[test]
fn no_other_protocol_is_offered_to_the_upstream() {
    let rig = Rig::new("");
    let headers = UPGRADE.replace("websocket", "h2c");
    let _client = Peer::request(&rig.served, "GET /v1/models", &headers);
    assert_eq!(rig.upstream.accept().header("upgrade"), None);
}
