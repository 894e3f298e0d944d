use reenact_providers::{Call, Cause, Halt};
use reenact_wire::{Api, read_reply};

use crate::mock::*;

const START: &str = "data: {\"model\":\"m\",\"choices\":[{\"index\":0,\"delta\":{\"role\":\"assistant\",\"content\":\"Four.\"}}]}\n\n";
const END: &str = "data: {\"choices\":[{\"index\":0,\"delta\":{},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n";

fn stream(events: &[&str]) -> Step {
    let headers = format!("content-type: text/event-stream; charset=utf-8\r\n{NO_DELAY}");
    Step::Send(response(200, &headers, &events.concat()))
}

#[tokio::test]
async fn a_reply_is_read_by_its_content_type() {
    let expected = read_reply(Api::OpenAiChat, REPLY.as_bytes()).unwrap();
    for step in [ok(), stream(&[START, END])] {
        let mock = Mock::start([step]).await;
        for stream in [false, true] {
            let answered = mock.send(Call { stream, ..call() }).await.unwrap();
            assert_eq!(answered.reply, expected);
            assert_eq!(
                read_reply(Api::OpenAiChat, answered.body.as_bytes()).unwrap(),
                expected
            );
        }
    }
}

#[tokio::test]
async fn what_is_not_a_reply_fails_and_is_retried() {
    let overloaded = "data: {\"error\":{\"code\":502,\"message\":\"Upstream failed\"}}\n\n";
    let cut = format!("HTTP/1.1 200 OK\r\ncontent-length: 999\r\n{NO_DELAY}\r\n{{");
    for (step, cause, lost) in [
        (
            json(200, NO_DELAY, r#"{"error":"rate limit"}"#),
            Cause::RateLimited,
            0,
        ),
        (json(200, NO_DELAY, "<html>"), Cause::MalformedReply, 1),
        (stream(&[START]), Cause::MalformedReply, 1),
        (stream(&[START, overloaded]), Cause::ServerError, 1),
        (Step::Send(cut), Cause::Disconnected, 1),
        (Step::Send(String::new()), Cause::Disconnected, 1),
    ] {
        let mock = Mock::start([step.clone(), step, ok()]).await;
        let once = mock.client(retries(0));
        let failure = once.send(call(), &Halt::default()).await.unwrap_err();
        assert_eq!((failure.cause, failure.lost_attempts), (cause, lost));
        let answered = mock.send(call()).await.unwrap();
        assert_eq!(
            (answered.body.as_str(), answered.lost_attempts),
            (REPLY, lost)
        );
    }
}

#[tokio::test]
async fn only_lost_attempts_use_up_the_allowance() {
    let mock = Mock::start([json(529, NO_DELAY, ""), stream(&[START])]).await;
    let failure = mock
        .send(Call {
            may_lose: 2,
            ..call()
        })
        .await
        .unwrap_err();
    assert_eq!(
        (failure.cause, failure.attempts, failure.lost_attempts),
        (Cause::Lost, 3, 2)
    );
}

#[tokio::test]
async fn an_overflow_is_not_retried() {
    let body = r#"{"error":{"code":400,"message":"request (5021 tokens) exceeds","type":"exceed_context_size_error"}}"#;
    let failure = Mock::start([json(400, "", body)])
        .await
        .send(call())
        .await
        .unwrap_err();
    assert_eq!(
        failure.to_string(),
        "context overflow: HTTP 400 (exceed_context_size_error)"
    );
    assert_eq!(failure.attempts, 1);
}

#[tokio::test]
async fn a_reply_over_the_limit_is_refused_whether_declared_or_not() {
    let over = (32 << 20) + 1;
    for text in [
        format!("HTTP/1.1 200 OK\r\ncontent-length: {over}\r\n\r\n"),
        format!("HTTP/1.1 200 OK\r\n\r\n{}", " ".repeat(over)),
    ] {
        let failure = Mock::start([Step::Send(text)])
            .await
            .send(call())
            .await
            .unwrap_err();
        assert_eq!(
            (failure.cause, failure.attempts, failure.lost_attempts),
            (Cause::ReplyTooLarge, 1, 1)
        );
    }
}
