use reenact_providers::{Auth, Credential, Endpoint, Halt, SetupError, check_base_url};
use reenact_wire::{ANTHROPIC_VERSION, Api};

use crate::mock::*;

#[test]
fn an_address_is_normalised() {
    for (api, given, normal) in [
        (
            Api::OpenAiChat,
            " HTTP://LocalHost:8000/v1// ",
            "http://localhost:8000/v1",
        ),
        (
            Api::Anthropic,
            "https://llm.example:443/",
            "https://llm.example",
        ),
        (Api::Anthropic, "http://v1", "http://v1"),
    ] {
        assert_eq!(check_base_url(api, given).as_deref(), Ok(normal));
    }
}

#[test]
fn a_wrong_address_is_refused() {
    for (given, error) in [
        ("localhost:8000", SetupError::NotHttp),
        ("ftp://llm.example", SetupError::NotHttp),
        ("https://me:pw@llm.example", SetupError::CredentialsInUrl),
        ("https://llm.example?key=pw", SetupError::QueryInUrl),
        ("https://llm.example/v1/", SetupError::PathInUrl("/v1")),
        (
            "https://llm.example/v1/messages",
            SetupError::PathInUrl("/v1/messages"),
        ),
        (
            "https://llm.example/v1/chat/completions",
            SetupError::PathInUrl("/chat/completions"),
        ),
    ] {
        assert_eq!(check_base_url(Api::Anthropic, given), Err(error));
    }
}

#[test]
fn a_key_that_no_header_can_carry_is_refused() {
    let refused = |key: &str| Credential::new(key.to_owned(), Auth::Bearer).unwrap_err();
    assert_eq!(refused(" \n"), SetupError::EmptyKey);
    assert_eq!(refused("one\ntwo"), SetupError::UnsendableKey);
    assert_eq!(refused("“quoted”"), SetupError::UnsendableKey);
}

#[tokio::test]
async fn a_request_carries_its_path_query_and_headers() {
    let mock = Mock::start([json(404, "", "")]).await;
    let endpoint = Endpoint {
        api: Api::Anthropic,
        base_url: format!("{}/proxy/", mock.url),
        credential: Credential::new(format!(" {KEY}\r\n"), Auth::Header("x-api-key".into()))
            .ok()
            .map(Into::into),
        headers: vec![("X-Team".into(), "search".into())],
        query: vec![("api-version".into(), "a&b".into())],
    };
    let failure = client(endpoint, retries(0))
        .send(call(), &Halt::default())
        .await
        .unwrap_err();
    assert_eq!(failure.to_string(), "unknown model or path: HTTP 404");
    let request = &mock.requests()[0];
    for line in [
        "POST /proxy/v1/messages?api-version=a%26b HTTP/1.1",
        "content-type: application/json",
        "x-client-request-id: call-1",
        "x-team: search",
        concat!("user-agent: reenact/", env!("CARGO_PKG_VERSION")),
        &format!("x-api-key: {KEY}"),
        &format!("anthropic-version: {ANTHROPIC_VERSION}"),
    ] {
        assert!(
            request.lines().any(|sent| sent == line),
            "{line} in {request}"
        );
    }
}
