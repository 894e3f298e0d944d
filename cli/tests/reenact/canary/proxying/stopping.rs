//! A signal drains it.

use super::{
    super::served::wait_until,
    by_hand::{LAST_CHUNK, LAST_EVENTS, Peer, Rig},
};

const DRAINING: &str = "Stopping when the calls in flight (1) end";

#[test]
fn a_signal_closes_the_port_and_idle_connections_and_lets_a_stream_finish() {
    for signal in ["TERM", "INT"] {
        let mut rig = Rig::new("drain_s = 600");
        let mut idle = Peer::request(&rig.served, "GET /healthz", "");
        assert_eq!(idle.status(), 200);
        let (mut client, mut server) = rig.open_stream();

        rig.served.process.signal(signal);
        rig.served.process.wait_until_it_says(DRAINING);
        idle.read_to_close();
        let address = rig.served.started["listen"].as_str().unwrap();
        wait_until("a free port", || {
            std::net::TcpListener::bind(address).is_ok()
        });

        server.send_chunk(LAST_EVENTS).send(LAST_CHUNK);
        assert!(client.read_to_close().ends_with(LAST_CHUNK));
        rig.served.process.finish().exits(0);
        assert_eq!(rig.project.read_lines("canary/events.jsonl").len(), 1);
    }
}

#[test]
fn the_end_of_the_drain_or_a_second_signal_cuts_a_stream_off_and_keeps_its_turn() {
    for (drain_s, is_signalled_twice) in [(0.1, false), (600.0, true)] {
        let mut rig = Rig::new(&format!("drain_s = {drain_s}"));
        let (mut client, _server) = rig.open_stream();
        rig.served.process.signal("TERM");
        rig.served.process.wait_until_it_says(DRAINING);
        if is_signalled_twice {
            rig.served.process.signal("INT");
        }
        assert!(!client.read_to_close().ends_with(LAST_CHUNK));
        rig.served.process.finish().exits(0).says("cut off");
        assert_eq!(
            rig.project.read_lines("canary/turns.jsonl")[0]["outcome"],
            "broken"
        );
    }
}
