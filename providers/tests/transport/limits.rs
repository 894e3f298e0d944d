use std::sync::Arc;
use std::time::Duration;

use reenact_providers::{Cause, Halt, RetryPolicy, Scope};
use tokio::net::TcpSocket;
use tokio::sync::Notify;
use tokio::time::timeout;

use crate::mock::*;

#[tokio::test]
async fn a_rate_limit_is_retried_and_costs_nothing() {
    let mock = Mock::start([json(429, NO_DELAY, "{}"), json(529, NO_DELAY, ""), ok()]).await;
    let answered = mock.send(call()).await.unwrap();
    assert_eq!((answered.body.as_str(), answered.lost_attempts), (REPLY, 0));
    assert_eq!(mock.requests().len(), 3);
}

#[tokio::test]
async fn what_will_not_lift_stops_the_run() {
    let quota = r#"{"error":{"message":"No quota","type":"insufficient_quota","code":null}}"#;
    let cap = r#"{"type":"error","error":{"type":"rate_limit_error","message":"Cap","details":{"error_code":"enforced_spend_limit_reached"}}}"#;
    let setting = r#"[{"error":{"code":400,"message":"temperature is not supported"}}]"#;
    for (step, cause, attempts) in [
        (json(429, NO_DELAY, ""), Cause::RateLimited, 8),
        (
            json(429, "retry-after: 86400\r\n", ""),
            Cause::RateLimited,
            1,
        ),
        (
            json(429, "x-should-retry: false\r\n", ""),
            Cause::RateLimited,
            1,
        ),
        (
            json(503, "retry-after: 3600\r\n", ""),
            Cause::Unavailable,
            1,
        ),
        (json(429, NO_DELAY, quota), Cause::NoMoney, 1),
        (json(429, NO_DELAY, cap), Cause::NoMoney, 1),
        (json(400, "", setting), Cause::RefusedSetting, 1),
    ] {
        let failure = Mock::start([step]).await.send(call()).await.unwrap_err();
        assert_eq!((failure.cause, failure.attempts), (cause, attempts));
        assert_eq!(cause.scope(), Scope::Run);
    }
}

#[tokio::test]
async fn a_server_that_was_never_reached_is_soon_given_up() {
    // Bound but not listening, so the port stays ours and refuses connections.
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    let client = client(endpoint(&url), retries(u32::MAX));
    let failure = client.send(call(), &Halt::default()).await.unwrap_err();
    assert_eq!(
        (failure.cause, failure.attempts, failure.lost_attempts),
        (Cause::Unreachable, 0, 0)
    );
    assert!(failure.detail.known.starts_with(&url), "{failure}");
}

#[tokio::test]
async fn a_timeout_may_have_been_billed() {
    let mock = Mock::start([Step::SendAfter(Arc::default(), String::new())]).await;
    let client = mock.client(retries(0));
    let sending = tokio::spawn(async move { client.send(call(), &Halt::default()).await });
    mock.has_seen(1).await;
    tokio::time::pause();
    let failure = sending.await.unwrap().unwrap_err();
    assert_eq!(failure.to_string(), "timed out: no full reply in 600 s");
    assert_eq!((failure.attempts, failure.lost_attempts), (1, 1));
}

#[tokio::test]
async fn the_slot_is_held_until_the_caller_drops_it() {
    let mock = Mock::start([ok()]).await;
    let (client, halt) = (mock.client(RetryPolicy::default()), Halt::default());
    let first = client.send(call(), &halt).await.unwrap();
    tokio::time::pause();
    assert!(
        timeout(Duration::from_secs(3600), client.send(call(), &halt))
            .await
            .is_err()
    );
    tokio::time::resume();
    drop(first);
    client.send(call(), &halt).await.unwrap();
    assert_eq!(mock.requests().len(), 2);
}

#[tokio::test]
async fn backoff_frees_the_slot_and_a_halt_ends_it() {
    let mock = Mock::start([json(503, "retry-after: 100\r\n", ""), ok()]).await;
    let (client, halt) = (mock.client(RetryPolicy::default()), Halt::default());
    let (waiting, ()) = tokio::join!(client.send(call(), &halt), async {
        mock.has_seen(1).await;
        client.send(call(), &halt).await.unwrap();
        halt.raise();
    });
    let failure = waiting.unwrap_err();
    assert_eq!((failure.cause, failure.attempts), (Cause::Halted, 1));
}

#[tokio::test]
async fn a_halt_drops_the_queue_but_not_the_call_on_the_wire() {
    let release = Arc::new(Notify::new());
    let mock = Mock::start([Step::SendAfter(
        Arc::clone(&release),
        response(200, "", REPLY),
    )])
    .await;
    let (client, halt) = (mock.client(RetryPolicy::default()), Halt::default());
    let queued = async {
        mock.has_seen(1).await;
        let (outcome, ()) =
            tokio::join!(biased; client.send(call(), &halt), async { halt.raise() });
        release.notify_one();
        outcome.unwrap_err()
    };
    let (paid, queued) = tokio::join!(client.send(call(), &halt), queued);
    assert_eq!(paid.unwrap().body, REPLY);
    assert_eq!((queued.cause, queued.attempts), (Cause::Halted, 0));
    assert_eq!(
        client.send(call(), &halt).await.unwrap_err().cause,
        Cause::Halted
    );
    assert_eq!(mock.requests().len(), 1);
}
