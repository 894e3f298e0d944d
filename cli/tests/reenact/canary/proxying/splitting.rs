//! The candidate serves its share, and the incumbent whatever it fails at.

use reenact_wire::Api;

use super::{
    super::served::{Served, configure, project, question},
    by_hand::{ASK, CHAT, FIRST_EVENT, LAST_CHUNK, LAST_EVENTS, Peer, Rig, Upstream, closed_port},
};
use crate::harness::{APIS, Mock, Response};

pub const ALL: &str = "split.share = 1.0\n";

/// Settings that put the candidate on a provider of its own.
fn elsewhere(origin: &str) -> String {
    format!(
        "{ALL}models.new.provider = 'other'\nproviders.other.api = 'openai-chat'\nproviders.other.base_url = '{origin}/v1'\n"
    )
}

/// Has the incumbent answer the call that `client` made, and checks that it got the caller's bytes.
#[track_caller]
pub fn incumbent_answers(rig: &Rig, mut client: Peer) {
    let mut server = rig.upstream.accept();
    assert_eq!(server.body(), ASK);
    server
        .begin_stream()
        .send_chunk(FIRST_EVENT)
        .send_chunk(LAST_EVENTS)
        .send(LAST_CHUNK);
    client.read_until(LAST_CHUNK);
    assert_eq!(client.status(), 200);
    assert!(!client.heard.contains("error"), "{}", client.heard);
}

fn failures(served: &Served) -> [f64; 4] {
    ["unreachable", "error", "silent", "paused"]
        .map(|reason| served.metric(&format!("candidate_failures_total{{reason=\"{reason}\"}}")))
}

#[test]
fn only_the_models_value_changes_and_the_callers_key_goes_with_it() {
    let rig = Rig::new(&format!("{ALL}models.new.id = 'new-1'"));
    let body = r#"{"messages":[{"role":"user","content":"\"model\":\"old\""}], "model" : "\u006fld" ,"top_p":1.50}"#;
    let _client = Peer::post(
        &rig.served,
        CHAT,
        "authorization: Bearer sk-caller\r\n",
        body,
    );
    let server = rig.upstream.accept();
    assert_eq!(server.body(), body.replace(r"\u006fld", "new-1"));
    assert_eq!(server.header("authorization"), Some("Bearer sk-caller"));

    let other_model = ASK.replace("old", "older");
    let _client = Peer::post(&rig.served, CHAT, "", &other_model);
    assert_eq!(rig.upstream.accept().body(), other_model);
}

#[test]
fn the_candidates_own_settings_are_laid_over_the_call() {
    let mock = Mock::new(|_| Response::text("Hello."));
    let settings = "models.new.drop_params = ['temperature']\nmodels.new.params.top_p = 0.5";
    for api in APIS {
        let project = project(&mock.origin, api, &format!("{ALL}{settings}"));
        let (served, mut expected) = (Served::start(&project), question(api, "Hi", true));
        let mut body = expected.clone();
        body["temperature"] = 0.2.into();
        served.call(api, &body).has_status(200);
        (expected["model"], expected["top_p"]) = ("new".into(), 0.5.into());
        assert_eq!(mock.calls().last().unwrap().json(), expected);
    }
}

#[test]
fn a_user_keeps_their_model_across_a_restart_and_a_larger_share() {
    let (mock, api) = (Mock::new(|_| Response::text("Hello.")), Api::OpenAiChat);
    let project = project(&mock.origin, api, "");
    let on_candidate = |share: f64| -> Vec<usize> {
        configure(
            &project,
            &mock.origin,
            api,
            &format!("split = {{ share = {share}, by = 'user' }}"),
        );
        let served = Served::start(&project);
        let gets_candidate = |headers: &[(&str, &str)]| {
            let body = question(api, &format!("Question {}", mock.count()), false);
            served.call_with(api, headers, &body).json()["model"] == "new"
        };
        assert!(!gets_candidate(&[]));
        (0..40)
            .filter(|user| gets_candidate(&[("x-reenact-user", &user.to_string())]))
            .collect()
    };
    let (few, again, more) = (on_candidate(0.3), on_candidate(0.3), on_candidate(0.7));
    assert_eq!(few, again);
    assert!(few.iter().all(|user| more.contains(user)));
    assert!(!few.is_empty() && few.len() < more.len() && more.len() < 40);
}

#[test]
fn another_provider_gets_its_own_key_and_nothing_of_the_callers() {
    let other = Upstream::new();
    let settings = elsewhere(&other.origin) + "providers.other.api_key_env = 'OTHER_KEY'";
    let rig = Rig::with(&settings, |rig| rig.with_variable("OTHER_KEY", "sk-other"));
    let headers = "authorization: Bearer caller\r\nx-gateway-pass: caller\r\ncookie: caller\r\n";
    let client = Peer::post(&rig.served, &format!("{CHAT}?key=caller"), headers, ASK);
    let mut server = other.accept();
    assert_eq!(server.header("authorization"), Some("Bearer sk-other"));
    assert!(!server.heard.contains("caller"), "{}", server.heard);

    server.reply(401, "", "{}");
    let server = rig.upstream.accept();
    assert_eq!(server.header("authorization"), Some("Bearer caller"));
    assert!(!server.heard.contains("sk-other"));
    drop(client);
}

#[test]
fn the_incumbent_answers_whatever_the_candidate_fails_to_begin() {
    let overloaded = "event: error\ndata: {\"error\":{\"message\":\"Overloaded\"}}\n\n";
    type Failing<'a> = &'a dyn Fn(&mut Peer);
    let failings: [(Failing, _); 5] = [
        (
            &|server| server.reply(200, "", "<html>Sign in</html>"),
            [0.0, 1.0, 0.0, 0.0],
        ),
        (
            &|server| server.reply(400, "", "{\"error\":\"no\"}"),
            [0.0, 1.0, 0.0, 0.0],
        ),
        (&|server| server.reply(529, "", ""), [0.0, 1.0, 0.0, 0.0]),
        (
            &|server| _ = server.begin_stream().send_chunk(overloaded),
            [0.0, 1.0, 0.0, 0.0],
        ),
        (&|server| _ = server.begin_stream(), [1.0, 0.0, 0.0, 0.0]),
    ];
    for (fail, counted) in failings {
        let rig = Rig::new(ALL);
        let client = Peer::post(&rig.served, CHAT, "", ASK);
        fail(&mut rig.upstream.accept());
        incumbent_answers(&rig, client);
        assert_eq!(failures(&rig.served), counted);
        assert_eq!(rig.turns(1, "model"), ["old"]);
    }
}

#[test]
fn a_silent_candidate_is_waited_for_three_times_and_then_paused() {
    let silent = Upstream::new();
    let rig = Rig::new(&(elsewhere(&silent.origin) + "split.first_byte_s = 0.1"));
    for _ in 0..5 {
        incumbent_answers(&rig, Peer::post(&rig.served, CHAT, "", ASK));
    }
    assert_eq!(failures(&rig.served), [0.0, 0.0, 3.0, 2.0]);
}

#[test]
fn a_candidate_that_is_down_is_told_of_once() {
    let (origin, _socket) = closed_port();
    let rig = Rig::new(&elsewhere(&origin));
    for _ in 0..2 {
        incumbent_answers(&rig, Peer::post(&rig.served, CHAT, "", ASK));
    }
    assert_eq!(failures(&rig.served), [2.0, 0.0, 0.0, 0.0]);
    #[cfg(unix)]
    assert_eq!(
        rig.served
            .stop()
            .stderr
            .matches("cannot be reached")
            .count(),
        1
    );
}

#[test]
fn one_callers_bad_calls_do_not_pause_the_candidate_for_all() {
    let rig = Rig::new(ALL);
    for _ in 0..5 {
        let client = Peer::post(&rig.served, CHAT, "", ASK);
        rig.upstream.accept().reply(401, "", "{}");
        incumbent_answers(&rig, client);
    }
    assert_eq!(failures(&rig.served), [0.0, 5.0, 0.0, 0.0]);
}
