//! Batches against servers that misbehave. The simulator's tests have the ones that do not.
#![allow(clippy::unwrap_used, reason = "a broken helper should fail its test")]

use proptest::prelude::*;
use reenact_providers::batch::{BatchLimits, Batches, Draft, DraftError, Item, Outcome};
use reenact_providers::{Cause, Endpoint, Failure, Halt};
use reenact_wire::Api;

use crate::mock::{KEY, Mock, NO_DELAY, REPLY, Step, endpoint, json, response, retries};

const BODY: &[u8] = br#"{"model":"m"}"#;
const FILE: &str = r#"{"id":"file-1"}"#;
const DONE: &str =
    r#"{"id":"b","status":"completed","output_file_id":"out","request_counts":{"completed":2}}"#;

fn batches(mock: &Mock, api: Api) -> Batches {
    Batches::new(
        Endpoint {
            api,
            ..endpoint(&mock.url)
        },
        retries(1),
    )
    .unwrap()
}

fn routes(mock: &Mock) -> Vec<String> {
    let route = |request: &String| request.split(" HTTP/").next().unwrap().to_owned();
    mock.requests().iter().map(route).collect()
}

fn answer(id: &str) -> String {
    format!(
        "{{\"custom_id\":\"{id}\",\"response\":{{\"status_code\":200,\"body\":{REPLY}}},\"error\":null}}\n"
    )
}

async fn collect(mock: &Mock, api: Api) -> (Vec<Item>, Option<Failure>) {
    let (batches, halt) = (batches(mock, api), Halt::default());
    let batch = batches.status("b", &halt).await.unwrap();
    let (mut results, mut items) = (batches.results(&batch, &halt), Vec::new());
    loop {
        match results.next().await {
            Ok(Some(item)) => items.push(item),
            end => return (items, end.err()),
        }
    }
}

#[tokio::test]
async fn an_order_is_repeated_only_if_it_surely_had_no_effect() {
    let (upload, order, delete) = ("POST /files", "POST /batches", "DELETE /files/file-1");
    for (step, cause, lost, sent) in [
        (json(502, NO_DELAY, ""), Cause::Lost, 1, vec![upload, order]),
        (json(504, NO_DELAY, ""), Cause::Lost, 1, vec![upload, order]),
        (
            Step::Send(String::new()),
            Cause::Lost,
            1,
            vec![upload, order],
        ),
        (
            json(429, NO_DELAY, ""),
            Cause::RateLimited,
            0,
            vec![upload, order, order, delete],
        ),
        (
            json(402, "", ""),
            Cause::NoMoney,
            0,
            vec![upload, order, delete],
        ),
    ] {
        let mock = Mock::start([json(200, "", FILE), step]).await;
        let mut draft = Draft::new(Api::OpenAiChat);
        draft.push("a", BODY).unwrap();
        let failure = batches(&mock, Api::OpenAiChat)
            .create(draft, "t", &Halt::default())
            .await
            .unwrap_err();
        assert_eq!((failure.cause, failure.lost_attempts), (cause, lost));
        assert_eq!(routes(&mock), sent);
    }
}

#[tokio::test]
async fn a_download_that_breaks_or_comes_short_is_made_again() {
    let whole = answer("a") + &answer("b");
    let mut broken = response(200, "", &whole);
    broken.truncate(broken.len() - 20);
    let cut = json(200, "", &whole[..whole.len() - 20]);
    for first in [Step::Send(broken), cut, json(200, "", &answer("a"))] {
        let second = json(200, "", (answer("b") + &answer("a")).trim_end());
        let mock = Mock::start([json(200, "", DONE), first, second]).await;
        let (items, failure) = collect(&mock, Api::OpenAiChat).await;
        assert_eq!(
            items.iter().map(|item| &item.id).collect::<Vec<_>>(),
            ["a", "b"]
        );
        assert_eq!(failure, None);
    }
    let mock = Mock::start([json(200, "", DONE), json(200, "", &answer("a"))]).await;
    let (items, failure) = collect(&mock, Api::OpenAiChat).await;
    assert_eq!(
        (items.len(), failure.unwrap().cause),
        (1, Cause::MalformedReply)
    );
}

#[tokio::test]
async fn the_key_follows_no_results_url_and_shows_in_no_result() {
    let elsewhere = Mock::start([json(200, "", "")]).await;
    let ended =
        serde_json::json!({"id": "b", "processing_status": "ended", "results_url": elsewhere.url});
    let message = serde_json::json!({
        "type": "message", "role": "assistant", "model": "m", "stop_reason": "end_turn",
        "content": [{"type": "text", "text": KEY}],
    });
    let error =
        serde_json::json!({"type": "error", "error": {"type": "billing_error", "message": KEY}});
    let lines = [
        serde_json::json!({"custom_id": "a", "result": {"type": "succeeded", "message": message}}),
        serde_json::json!({"custom_id": "b", "result": {"type": "errored", "error": error}}),
        serde_json::json!({"custom_id": "c", "result": {"type": "succeeded", "message": {}}}),
    ];
    let lines = lines.map(|line| line.to_string()).join("\r\n");
    let mock = Mock::start([json(200, "", &ended.to_string()), json(200, "", &lines)]).await;
    let (items, _) = collect(&mock, Api::Anthropic).await;
    assert!(matches!(&items[0].outcome, Outcome::Answered { .. }));
    assert!(
        matches!(&items[1].outcome, Outcome::Failed(failure) if failure.cause == Cause::NoMoney)
    );
    assert!(matches!(&items[2].outcome, Outcome::Again(failure) if failure.lost_attempts == 1));
    assert!(!format!("{items:?}").contains(KEY));
    assert_eq!(routes(&mock)[1], "GET /v1/messages/batches/b/results");
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_draft_refuses_what_the_provider_would() {
    for (api, other_model) in [
        (Api::Anthropic, Ok(())),
        (Api::OpenAiChat, Err(DraftError::Full)),
    ] {
        let mut draft = Draft::new(api);
        draft.push("a", BODY).unwrap();
        for (id, body) in [
            ("a", BODY),
            ("", BODY),
            ("a b", BODY),
            (&"x".repeat(65), BODY),
            ("b", b"[]"),
        ] {
            assert!(
                matches!(draft.push(id, body), Err(DraftError::Invalid(_))),
                "{id}"
            );
        }
        assert_eq!(draft.push("b", br#"{"model":"n"}"#), other_model);
    }
}

proptest! {
    #[test]
    fn a_draft_never_passes_its_limits(requests in 1..6usize, bytes in 0..600usize, anthropic: bool) {
        let api = if anthropic { Api::Anthropic } else { Api::OpenAiResponses };
        let mut draft = Draft::within(api, BatchLimits { requests, bytes, one_model: false });
        let unfit = (0..7).find_map(|n| draft.push(&n.to_string(), BODY).err());
        prop_assert_eq!(unfit, Some(if draft.is_empty() { DraftError::TooLarge } else { DraftError::Full }));
        prop_assert!(draft.is_empty() || (draft.len() <= requests && draft.bytes() <= bytes));
    }
}
