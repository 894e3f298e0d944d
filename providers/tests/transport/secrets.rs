use std::process::Command;

use reenact_providers::{Cause, Halt};

use crate::mock::*;

#[tokio::test]
async fn an_echoed_key_reaches_no_failure() {
    let body =
        format!(r#"{{"error":{{"message":"Bad {KEY} (mk-ma***Zx1C)\u001b\nor gw-5Hn8Jk2Lm"}}}}"#);
    let mock = Mock::start([json(401, "", &body)]).await;
    let mut endpoint = endpoint(&mock.url);
    endpoint
        .headers
        .push(("x-gateway-auth".into(), "Bearer gw-5Hn8Jk2Lm".into()));
    let shown = format!("{endpoint:?} {:?}", endpoint.credential);
    assert!(!shown.contains(KEY) && !shown.contains("gw-5"), "{shown}");
    let failure = client(endpoint, retries(7))
        .send(call(), &Halt::default())
        .await
        .unwrap_err();
    assert_eq!(
        failure.detail.with_words(),
        "HTTP 401: Bad [key] ([key]) or [key]"
    );
    assert_eq!(failure.attempts, 1);
}

#[tokio::test]
async fn an_echoed_key_reaches_no_reply() {
    let mock = Mock::start([json(200, "", &REPLY.replace("Four.", KEY))]).await;
    let answered = mock.send(call()).await.unwrap();
    assert_eq!(answered.body, REPLY.replace("Four.", "[key]"));
    assert!(!format!("{answered:?}").contains(KEY));
}

#[tokio::test]
async fn no_redirect_leaves_the_origin() {
    let other = Mock::start([ok()]).await;
    for status in [301, 302, 303, 307, 308] {
        let location = format!("location: {}/new?token=abc\r\n", other.url);
        let failure = Mock::start([json(status, &location, "")])
            .await
            .send(call())
            .await
            .unwrap_err();
        assert_eq!(failure.cause, Cause::Redirect);
        assert_eq!(
            failure.detail.known,
            format!("HTTP {status}: `base_url` redirects to {}/new", other.url)
        );
    }
    assert_eq!(other.requests().len(), 0);
}

#[tokio::test]
async fn a_redirect_within_the_origin_is_followed_but_not_for_ever() {
    let hop = json(307, "location: /new\r\n", "");
    let mock = Mock::start([hop.clone(), ok(), hop]).await;
    assert_eq!(mock.send(call()).await.unwrap().body, REPLY);
    assert!(mock.requests()[1].starts_with("POST /new "));
    assert_eq!(mock.send(call()).await.unwrap_err().cause, Cause::Redirect);
}

#[tokio::test]
async fn loopback_does_not_go_through_a_proxy() {
    let proxy = Mock::start([json(403, "", "")]).await;
    // A process cannot safely change its own environment, so another test runs in a child.
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args(["--exact", "secrets::an_echoed_key_reaches_no_reply"]);
    child.env_clear().env("http_proxy", &proxy.url);
    let output = tokio::task::spawn_blocking(move || child.output())
        .await
        .unwrap()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"));
    assert_eq!(proxy.requests().len(), 0);
}
