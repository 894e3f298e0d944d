//! Reenact's batch client against the simulator's batches.

use std::collections::BTreeMap;

use reenact_providers::batch::{Batch, Batches, Draft, Outcome, State};
use reenact_providers::{Auth, Cause, Credential, Endpoint, Halt, RetryPolicy};
use reenact_simulator::{BatchSettings, Settings, Simulator};
use reenact_wire::Api;
use serde_json::{Value, json};

use crate::server::{PROMPT, body, send};

pub const APIS: [(Api, &str); 3] = [
    (Api::Anthropic, "POST /v1/messages"),
    (Api::OpenAiChat, "POST /v1/chat/completions"),
    (Api::OpenAiResponses, "POST /v1/responses"),
];

pub async fn start(batch: BatchSettings) -> Simulator {
    Simulator::start(Settings {
        batch,
        ..Settings::default()
    })
    .await
    .unwrap()
}

pub fn client(api: Api, base_url: String) -> Batches {
    let credential = Some(
        Credential::new("made-up".into(), Auth::Bearer)
            .unwrap()
            .into(),
    );
    let endpoint = Endpoint {
        api,
        base_url,
        credential,
        headers: Vec::new(),
        query: Vec::new(),
    };
    Batches::new(endpoint, RetryPolicy::default()).unwrap()
}

/// Requests that ask for a stream, which a batch must leave out.
pub fn draft(api: Api, route: &str, model: &str, count: usize) -> Draft {
    let mut draft = Draft::new(api);
    for n in 0..count {
        draft
            .push(
                &format!("r{n:02}"),
                body(route, model, PROMPT, true).as_bytes(),
            )
            .unwrap();
    }
    draft
}

pub async fn collect(batches: &Batches, id: &str) -> (Batch, Vec<(String, Outcome)>) {
    let halt = Halt::default();
    let mut batch = batches.status(id, &halt).await.unwrap();
    while batch.state == State::Working {
        batch = batches.status(id, &halt).await.unwrap();
    }
    let (mut results, mut items) = (batches.results(&batch, &halt), Vec::new());
    while let Some(item) = results.next().await.unwrap() {
        items.push((item.id, item.outcome));
    }
    (batch, items)
}

fn tally(items: &[(String, Outcome)]) -> Value {
    let mut counts = BTreeMap::<String, u32>::new();
    for (_, outcome) in items {
        let kind = match outcome {
            Outcome::Answered { .. } => "answered".to_owned(),
            Outcome::Again(failure) => format!("again {:?}", failure.cause),
            Outcome::Failed(failure) => format!("failed {:?}", failure.cause),
        };
        *counts.entry(kind).or_default() += 1;
    }
    json!(counts)
}

async fn stats(simulator: &Simulator) -> Value {
    serde_json::from_str(&send(simulator.address(), "GET /stats", "a", "").await.body).unwrap()
}

#[tokio::test]
async fn a_batch_gives_the_direct_answers_in_another_order() {
    for (api, route) in APIS {
        let simulator = start(BatchSettings {
            polls: 2,
            ..BatchSettings::default()
        })
        .await;
        let (batches, halt) = (client(api, simulator.base_url(api)), Halt::default());
        let made = batches
            .create(draft(api, route, "heron-mini", 12), "t", &halt)
            .await
            .unwrap();
        let (batch, items) = collect(&batches, &made.id).await;
        assert_eq!(tally(&items), json!({"answered": 12}));
        assert!(!items.is_sorted_by_key(|(id, _)| id));
        for (id, outcome) in &items {
            let direct = send(
                simulator.address(),
                route,
                id,
                &body(route, "heron-mini", PROMPT, false),
            )
            .await;
            assert!(matches!(outcome, Outcome::Answered { body, .. } if *body == direct.body));
        }
        assert_eq!(
            stats(&simulator).await["input_files"],
            u8::from(api != Api::Anthropic)
        );
        for _ in 0..2 {
            batches.clean_up(&batch, &halt).await.unwrap();
        }
        let stats = stats(&simulator).await;
        let names = [
            "batches",
            "batched_requests",
            "batched_answers",
            "batch_polls",
            "input_files",
        ];
        assert_eq!(
            names.map(|name| stats[name].as_u64().unwrap()),
            [1, 12, 12, 3, 0]
        );
    }
}

#[tokio::test]
async fn what_was_not_answered_is_sorted_by_what_to_do_next() {
    for (api, route) in APIS {
        let plain = BatchSettings::default;
        for (settings, cancel, expected) in [
            (
                BatchSettings {
                    expire_first: 1,
                    ..plain()
                },
                false,
                json!({"answered": 2, "again Expired": 2}),
            ),
            (plain(), true, json!({"answered": 2, "again Expired": 2})),
            (
                BatchSettings {
                    expire_rate: 1.0,
                    ..plain()
                },
                false,
                json!({"again Expired": 4}),
            ),
            (
                BatchSettings {
                    error_rate: 1.0,
                    ..plain()
                },
                false,
                json!({"again ServerError": 4}),
            ),
        ] {
            let simulator = start(settings).await;
            let (batches, halt) = (client(api, simulator.base_url(api)), Halt::default());
            let made = batches
                .create(draft(api, route, "heron-2", 4), "t", &halt)
                .await
                .unwrap();
            if cancel {
                assert_eq!(
                    batches.cancel(&made.id, &halt).await.unwrap().state,
                    State::Working
                );
            }
            assert_eq!(tally(&collect(&batches, &made.id).await.1), expected);
        }
    }
}

#[tokio::test]
async fn a_bad_request_spoils_itself_and_a_bad_model_stops_the_run() {
    for (api, route) in APIS {
        let simulator = start(BatchSettings::default()).await;
        let (batches, halt) = (client(api, simulator.base_url(api)), Halt::default());
        let mut mixed = draft(api, route, "heron-mini", 1);
        mixed
            .push(
                "long",
                body(route, "heron-mini", &"word ".repeat(30_000), false).as_bytes(),
            )
            .unwrap();
        let made = batches.create(mixed, "t", &halt).await.unwrap();
        let items = collect(&batches, &made.id).await.1;
        assert_eq!(
            tally(&items),
            json!({"answered": 1, "failed ContextOverflow": 1})
        );

        let made = batches
            .create(draft(api, route, "egret", 1), "u", &halt)
            .await
            .unwrap();
        let (batch, items) = collect(&batches, &made.id).await;
        if let State::Failed(failure) = batch.state {
            assert_eq!(failure.cause, Cause::NotFound);
            assert!(
                failure
                    .detail
                    .with_words()
                    .starts_with("the batch failed validation at line 1: "),
                "{failure}"
            );
        } else {
            assert_eq!(
                (api, tally(&items)),
                (Api::Anthropic, json!({"failed NotFound": 1}))
            );
        }
    }
}

#[tokio::test]
async fn a_full_queue_is_a_rate_limit() {
    let (api, route) = APIS[1];
    let simulator = start(BatchSettings {
        fail_first: 1,
        ..BatchSettings::default()
    })
    .await;
    let batches = client(api, simulator.base_url(api));
    let made = batches
        .create(draft(api, route, "heron-2", 2), "t", &Halt::default())
        .await
        .unwrap();
    let state = collect(&batches, &made.id).await.0.state;
    assert!(matches!(state, State::Failed(failure) if failure.cause == Cause::RateLimited));
    assert_eq!(stats(&simulator).await["batched_requests"], 0);
}

#[tokio::test]
async fn a_batch_whose_id_was_lost_is_found_on_a_later_page_and_not_bought_again() {
    for (api, route) in &APIS[..2] {
        let simulator = start(BatchSettings {
            lose_first: 1,
            ..BatchSettings::default()
        })
        .await;
        let (batches, halt) = (client(*api, simulator.base_url(*api)), Halt::default());
        let now = jiff::Timestamp::now().as_second().unsigned_abs();
        let lost = batches
            .create(draft(*api, route, "heron-2", 3), "mine", &halt)
            .await
            .unwrap_err();
        assert_eq!((lost.cause, lost.lost_attempts), (Cause::Lost, 1));
        for _ in 0..101 {
            batches
                .create(draft(*api, route, "heron-2", 1), "other", &halt)
                .await
                .unwrap();
        }
        assert_eq!(stats(&simulator).await["batches"], 102);
        let found = batches.find("mine", 3, now, &halt).await.unwrap();
        assert_eq!(found.len(), 1);
        assert_eq!(
            tally(&collect(&batches, &found[0].id).await.1),
            json!({"answered": 3})
        );
        assert_eq!(batches.find("never", 2, now, &halt).await.unwrap(), []);
        assert_eq!(
            batches.find("mine", 3, now + 200_000, &halt).await.unwrap(),
            []
        );
    }
}

#[tokio::test]
async fn a_server_without_batches_is_named_as_such() {
    let simulator = start(BatchSettings {
        disabled: true,
        ..BatchSettings::default()
    })
    .await;
    for (api, route) in APIS {
        let (batches, halt) = (client(api, simulator.base_url(api)), Halt::default());
        let failure = batches
            .create(draft(api, route, "heron-2", 1), "t", &halt)
            .await
            .unwrap_err();
        assert_eq!(failure.to_string(), "server takes no batches: HTTP 404");
        assert_eq!((failure.attempts, failure.lost_attempts), (1, 0));
    }
}
