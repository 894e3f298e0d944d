//! The log as the input of the other commands.

use serde_json::json;

use super::app::{App, Log, serve};
use crate::harness::{APIS, Mock, SWAP, faithful};

#[test]
fn the_control_of_a_replay_sends_what_the_application_sent() {
    for api in APIS {
        let mock = Mock::new(faithful);
        let (project, served) = serve(&mock, api, "");
        for n in 1..=6 {
            let mut app = App::asking(api, n);
            app.request.params.insert("temperature".into(), json!(0.3));
            app.turn(&served);
        }
        assert_eq!(Log::at_the_end(&project, served).counts(), (6, 6));
        let live = mock.count();

        let file = format!(
            "events = 'canary/events.jsonl'\nproviders.mock.api = {}",
            json!(api)
        );
        project.configure(&mock, &format!("{file}\n{SWAP}"));
        let summary = project.run().exits(0).summary();
        assert!(summary.checks("pass").contains(&"fidelity".to_owned()));
        let calls = mock.calls();
        let (sent, replayed) = calls.split_at(live);
        for call in sent {
            let is_replayed = replayed.iter().any(|replay| replay.request == call.request);
            assert!(is_replayed, "never replayed: {}", call.body);
        }
    }
}
