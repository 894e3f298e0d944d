//! Who may call, and where a call may lead.

use reenact_wire::Api;

use super::{
    super::served::project,
    by_hand::{ASK, CHAT, Peer, Rig, Upstream},
};
use crate::harness::assert_has;

#[test]
fn a_target_that_is_no_plain_path_is_refused() {
    let (rig, other) = (Rig::new(""), Upstream::new());
    for line in [
        &format!("GET {}/v1/models", other.origin),
        &format!("CONNECT {}", other.origin.trim_start_matches("http://")),
        "OPTIONS *",
        "GET /v1/../admin",
        "GET /v1/%2e%2E/admin",
        "GET /v1/..%2fadmin",
        "GET /v1/..\\admin",
        "GET /v1/..;/admin",
    ] {
        assert_eq!(Peer::request(&rig.served, line, "").status(), 400, "{line}");
    }
    assert!(rig.upstream.has_no_call() && other.has_no_call());
}

#[test]
fn a_path_that_looks_like_a_host_stays_a_path() {
    let (rig, other) = (Rig::new(""), Upstream::new());
    let path = other.origin.trim_start_matches("http:");
    let _client = Peer::request(&rig.served, &format!("GET {path}"), "");
    assert_eq!(
        rig.upstream.accept().first_line(),
        format!("GET /v1{path} HTTP/1.1")
    );
}

#[test]
fn a_call_that_comes_round_again_is_stopped() {
    let rig = Rig::new("");
    let _client = Peer::post(&rig.served, CHAT, "via: 1.1 balancer\r\n", ASK);
    let server = rig.upstream.accept();
    let hops = server.heard.lines().filter(|line| line.starts_with("via"));
    let hops: String = hops.map(|line| format!("{line}\r\n")).collect();
    let mut again = Peer::post(&rig.served, CHAT, &hops, ASK);
    assert_eq!(again.status(), 508);
    assert_has(again.body(), "leads back to itself");
}

#[test]
fn it_will_not_start_as_its_own_upstream_or_on_a_port_in_use() {
    let taken = Upstream::new();
    let address = taken.origin.trim_start_matches("http://");
    let listen = format!("listen = '{address}'");
    let elsewhere = Upstream::new();
    let project = project(&elsewhere.origin, Api::Anthropic, &listen);
    let serve = "canary serve canary.toml";
    project
        .reenact(serve)
        .exits(2)
        .says("cannot listen on")
        .says("`listen`");

    project.write(
        "canary.toml",
        format!("incumbent = 'claude-sonnet-4-6'\n{listen}"),
    );
    let project = project.with_variable("ANTHROPIC_BASE_URL", &taken.origin);
    project.reenact(serve).exits(2).says("which is this proxy");
    assert_eq!(project.list("."), ["canary.toml"]);
}

#[test]
fn a_token_is_demanded_everywhere_but_healthz_and_is_never_forwarded() {
    let rig = Rig::with("token_env = 'TOKEN'", |rig| {
        rig.with_variable("TOKEN", "s3cret")
    });
    let (served, bearer) = (&rig.served, ("authorization", "Bearer s3cret"));
    served.get("/healthz", &[]).has_status(200);
    for wrong in [
        &[][..],
        &[("x-reenact-token", "s3cre")],
        &[("authorization", "Bearer x")],
    ] {
        served.get("/metrics", wrong).has_status(401);
        served.get("/v1/models", wrong).has_status(401);
        served.post("/feedback", wrong, "{}").has_status(401);
        served.post(CHAT, wrong, ASK).has_status(401);
    }
    served.post(CHAT, &[bearer], ASK).has_status(401);
    assert!(rig.upstream.has_no_call());
    served.get("/metrics", &[bearer]).has_status(200);
    served
        .get("/metrics", &[("x-reenact-token", "s3cret")])
        .has_status(200);

    for (given, sent) in [
        ("Bearer sk-caller", Some("Bearer sk-caller")),
        (bearer.1, None),
    ] {
        let headers = format!("x-reenact-token: s3cret\r\nauthorization: {given}\r\n");
        let _client = Peer::post(served, CHAT, &headers, ASK);
        let server = rig.upstream.accept();
        assert_eq!(server.header("authorization"), sent);
        assert!(!server.heard.contains("s3cret"));
    }
}

#[test]
fn with_no_token_a_web_page_cannot_use_it() {
    let rig = Rig::new("");
    for header in [
        ("origin", "https://page.example"),
        ("origin", "null"),
        ("sec-fetch-site", "cross-site"),
        ("host", "page.example:8787"),
        ("host", "localhost.page.example"),
    ] {
        rig.served.post(CHAT, &[header], ASK).has_status(403);
        rig.served
            .post("/feedback", &[header], "{}")
            .has_status(403);
        rig.served.get("/metrics", &[header]).has_status(403);
    }
    assert!(rig.upstream.has_no_call());
    // Node's fetch sends the first, and an address typed into a browser the second.
    for header in [
        ("sec-fetch-mode", "cors"),
        ("sec-fetch-site", "none"),
        ("host", "[::1]:8787"),
    ] {
        rig.served.get("/metrics", &[header]).has_status(200);
    }
}
