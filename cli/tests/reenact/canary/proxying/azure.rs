//! Azure's classic calls, which name their model in the path.

use serde_json::Value;

use super::{
    super::served::{Served, project},
    by_hand::{ASK, Peer, Rig, Upstream},
    splitting::ALL,
};

const UNNAMED: &str = r#"{"messages":[{"role":"user","content":"Hi"}]}"#;
const ANSWER: &str = r#"{"model":"old-2024-08-06","choices":[{"message":{"content":"Yes."}}]}"#;
const BASES: [&str; 4] = ["", "/openai", "/openai/v1", "/openai/deployments/old"];

fn path(deployment: &str) -> String {
    format!("/openai/deployments/{deployment}/chat/completions?api-version=1")
}

fn rig(base: &str, settings: &str) -> Rig {
    let upstream = Upstream::new();
    let origin = &upstream.origin;
    let settings = format!("{settings}providers.mock.base_url = '{origin}{base}'");
    let project = project(origin, reenact_wire::Api::OpenAiChat, &settings);
    Rig {
        served: Served::start(&project),
        upstream,
        project,
    }
}

#[test]
fn the_deployment_is_recorded_as_the_model() {
    for base in BASES {
        let rig = rig(base, "");
        for body in [UNNAMED, &ASK.replace("old", "gpt-4o")] {
            let mut client = Peer::post(&rig.served, &path("old"), "", body);
            let mut server = rig.upstream.accept();
            assert_eq!(
                server.first_line(),
                format!("POST {} HTTP/1.1", path("old"))
            );
            assert_eq!(server.body(), body);
            server.reply(200, "", ANSWER);
            assert_eq!(client.status(), 200);
        }
        assert_eq!(rig.turns(2, "model"), ["old", "old"], "{base}");
        let events = rig.project.read_lines("canary/events.jsonl");
        let models: Vec<&Value> = events.iter().map(|event| &event["model"]).collect();
        assert_eq!(models, ["old", "old"], "{base}");
    }
}

#[test]
fn a_split_rewrites_the_path_and_the_incumbent_gets_the_original() {
    for base in BASES {
        let rig = rig(base, ALL);
        let _client = Peer::post(&rig.served, &path("old"), "", ASK);
        for (model, status) in [("new", 500), ("old", 200)] {
            let mut server = rig.upstream.accept();
            assert_eq!(
                server.first_line(),
                format!("POST {} HTTP/1.1", path(model))
            );
            assert_eq!(server.body(), ASK.replace("old", model));
            server.reply(status, "", ANSWER);
        }
    }
}

#[test]
fn another_deployment_is_not_split_whatever_its_body_says() {
    let rig = rig("/openai/v1", ALL);
    let _client = Peer::post(&rig.served, &path("mini"), "", ASK);
    let server = rig.upstream.accept();
    assert_eq!(
        server.first_line(),
        format!("POST {} HTTP/1.1", path("mini"))
    );
    assert_eq!(server.body(), ASK);
}

#[test]
fn a_candidate_elsewhere_is_called_as_its_own_provider_expects() {
    let version = "providers.other.query.api-version = '1'\n";
    for (base, query, sent) in [
        ("/v1", "", "/v1/chat/completions"),
        ("/openai", version, &path("new")),
        ("/openai/deployments/eu", version, &path("eu")),
    ] {
        let other = Upstream::new();
        let settings = format!(
            "{ALL}{query}models.new.provider = 'other'\nproviders.other.api = 'openai-chat'\n\
             providers.other.base_url = '{}{base}'\n",
            other.origin
        );
        let rig = rig("/openai", &settings);
        let _client = Peer::post(&rig.served, &path("old"), "", UNNAMED);
        let server = other.accept();
        assert_eq!(server.first_line(), format!("POST {sent} HTTP/1.1"));
        assert_eq!(server.body().parse::<Value>().unwrap()["model"], "new");
    }
}
