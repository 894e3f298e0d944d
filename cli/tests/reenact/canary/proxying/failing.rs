//! A candidate that fails too late to be replaced, and failures that are not its own.

use serde_json::json;

use super::{
    by_hand::{ASK, CHAT, FIRST_EVENT, LAST_CHUNK, Peer, Rig},
    splitting::{ALL, incumbent_answers},
};

const BROKEN: &str = r#"candidate_failures_total{reason="broken"}"#;
const SILENT: &str = r#"candidate_failures_total{reason="silent"}"#;
const SERVED: &str = r#"requests_total{outcome="served"}"#;

/// Another user's call, which the candidate gets.
fn call(rig: &Rig, n: usize) -> (Peer, Peer) {
    let client = Peer::post(&rig.served, CHAT, &format!("x-reenact-user: {n}\r\n"), ASK);
    let server = rig.upstream.accept();
    assert_eq!(server.body(), ASK.replace("old", "new"));
    (client, server)
}

#[test]
fn a_reply_that_goes_wrong_after_its_first_bytes_is_a_failure_and_three_pause_it() {
    const ERROR: &str = "data: {\"error\":{\"message\":\"Overloaded\"}}\n\n";
    type Ending = fn(&mut Peer);
    let endings: [(&str, Ending); 4] = [
        (FIRST_EVENT, |server| {
            _ = server.send_chunk(ERROR).send(LAST_CHUNK)
        }),
        (FIRST_EVENT, |server| _ = server.send(LAST_CHUNK)),
        (FIRST_EVENT, |_| {}),
        ("Please sign in", |server| _ = server.send(LAST_CHUNK)),
    ];
    for (beginning, end) in endings {
        let rig = Rig::new(ALL);
        for n in 1..=3 {
            let (mut client, mut server) = call(&rig, n);
            server.begin_stream().send_chunk(beginning);
            client.read_until(beginning);
            end(&mut server);
            drop(server);
            rig.served.wait_for_metric(BROKEN, n);
        }
        assert_eq!(rig.served.metric(SERVED), 0.0);
        incumbent_answers(&rig, Peer::post(&rig.served, CHAT, "", ASK));
        rig.served
            .stop()
            .says("did not finish it")
            .says("is paused");
    }
}

#[test]
fn a_client_that_leaves_a_stream_gone_silent_counts_against_the_candidate_once() {
    let rig = Rig::new(&format!("{ALL}split.first_byte_s = 1"));
    let (client, _server) = rig.open_stream();
    std::thread::sleep(std::time::Duration::from_millis(1050));
    drop(client);
    rig.served.wait_for_metric(SILENT, 1);
    incumbent_answers(&rig, Peer::post(&rig.served, CHAT, "", ASK));
    assert_eq!(rig.served.metric("candidate_failures_total"), 1.0);
}

#[test]
fn the_retry_of_a_call_that_was_left_or_broken_goes_to_the_incumbent() {
    for client_leaves in [true, false] {
        let rig = Rig::new(ALL);
        let mut client = Peer::post(&rig.served, CHAT, "", ASK);
        let mut server = rig.upstream.accept();
        if client_leaves {
            drop(client);
            rig.served.wait_for_metric("turns_waiting", 1);
        } else {
            server.begin_stream().send_chunk(FIRST_EVENT);
            client.read_until(FIRST_EVENT);
            server.send(LAST_CHUNK);
            client.read_until(LAST_CHUNK);
        }
        incumbent_answers(&rig, Peer::post(&rig.served, CHAT, "", ASK));
        assert_eq!(rig.served.metric("candidate_failures_total"), 1.0);
        assert_eq!(rig.turns(1, "served"), ["substituted"]);
    }
}

#[test]
fn a_user_who_stops_a_flowing_reply_and_asks_again_stays_with_the_candidate() {
    let rig = Rig::new(ALL);
    let (mut client, mut server) = call(&rig, 0);
    server.begin_stream().send_chunk(FIRST_EVENT);
    client.read_until(FIRST_EVENT);
    drop(client);
    rig.served.wait_for_metric("turns_waiting", 1);
    let (mut client, mut server) = call(&rig, 0);
    server.reply(200, "", r#"{"choices":[{"message":{"content":"Yes."}}]}"#);
    assert_eq!(client.status(), 200);
    assert_eq!(rig.turns(1, "served"), ["as_assigned"]);
    assert_eq!(rig.served.metric("candidate_failures_total"), 0.0);
}

#[test]
fn a_404_points_at_the_name_unless_the_incumbent_gets_it_too() {
    for (incumbents, served, status) in [
        (200, "substituted", json!(404)),
        (404, "as_assigned", json!(null)),
    ] {
        let rig = Rig::new(ALL);
        let (mut client, mut server) = call(&rig, 0);
        server.reply(404, "", "{}");
        let answer = r#"{"choices":[{"message":{"content":"Yes."}}]}"#;
        rig.upstream.accept().reply(incumbents, "", answer);
        assert_eq!(client.status(), incumbents);
        assert_eq!(rig.turns(1, "served"), [served]);
        assert_eq!(rig.turns(1, "candidate_status"), [status]);
        let is_blamed = incumbents == 200;
        assert_eq!(
            rig.served.metric("candidate_failures_total"),
            f64::from(is_blamed)
        );
        let said = rig.served.stop().stderr;
        assert_eq!(said.contains("a model named `new`"), is_blamed, "{said}");
    }
}

#[test]
fn a_candidate_with_nothing_to_do_is_pointed_out() {
    Rig::new("")
        .served
        .stop()
        .says("the candidate gets no calls");
}
