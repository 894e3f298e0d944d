//! Turns texts into vectors, through an `/embeddings` endpoint like OpenAI's.

use std::sync::Arc;

use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, Url};
use serde::Deserialize;
use serde_json::json;

use crate::batch::retries::{Repeat, StepRetries};
use crate::http::{Delivery, Http};
use crate::{Cause, Endpoint, Failure, Gate, Halt, RetryPolicy, SetupError};

/// The list price of one of OpenAI's embedding models, in US dollars per million tokens.
pub fn embedding_price(model: &str) -> Option<f64> {
    match model {
        "text-embedding-3-small" => Some(0.02),
        "text-embedding-3-large" => Some(0.13),
        "text-embedding-ada-002" => Some(0.10),
        _ => None,
    }
}

/// The reply to one call.
pub struct Embedded {
    /// One for each text, in their order.
    pub vectors: Vec<Vec<f32>>,
    /// The tokens that were billed, if the server says.
    pub tokens: Option<u64>,
}

/// Calls one endpoint.
pub struct Embedder {
    http: Http,
    url: Url,
    gate: Arc<Gate>,
    retries: u32,
}

impl Embedder {
    /// Checks the endpoint. Nothing is sent yet.
    pub fn new(
        endpoint: &Endpoint,
        gate: Arc<Gate>,
        policy: RetryPolicy,
    ) -> Result<Self, SetupError> {
        Ok(Self {
            http: Http::new(endpoint, policy.timeout)?,
            url: endpoint.url_of("/embeddings")?,
            gate,
            retries: policy.retries,
        })
    }

    /// Embeds these texts in one call. A try that may have been billed is not repeated.
    pub async fn embed(
        &self,
        model: &str,
        texts: &[&str],
        halt: &Halt,
    ) -> Result<Embedded, Failure> {
        let body = json!({"model": model, "input": texts}).to_string();
        let mut retries = StepRetries::new(&self.http, self.retries, Repeat::Costly, halt);
        loop {
            let slot = halt
                .unless_raised(self.gate.enter(body.len() as u64 / 4))
                .await;
            let slot = slot.ok_or_else(|| retries.halted())?;
            let fetched = self.http.with_key(|key| {
                let request = self.http.request_to(Method::POST, self.url.clone());
                let request = request
                    .header(CONTENT_TYPE, "application/json")
                    .body(body.clone());
                self.http.within_timeout(async {
                    let mut response = self.http.open(request, key).await?;
                    self.http.body(&mut response).await
                })
            });
            match fetched.await {
                Ok(reply) => {
                    slot.answered();
                    return read(&reply, texts.len()).ok_or_else(|| {
                        let why = "it does not hold one vector for each text";
                        let failed =
                            self.http
                                .failed_try(Cause::MalformedReply, Delivery::Lost, why);
                        failed.into_failure(1, 1)
                    });
                }
                Err(failed_try) => {
                    if failed_try.cause == Cause::RateLimited {
                        slot.throttled(failed_try.hint.acceptable_delay());
                    }
                    drop(slot);
                    retries.wait_after(failed_try).await?;
                }
            }
        }
    }
}

#[derive(Deserialize)]
struct Reply {
    data: Vec<Item>,
    usage: Option<Usage>,
}

#[derive(Deserialize)]
struct Item {
    /// Some servers leave out an index of 0.
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

#[derive(Deserialize)]
struct Usage {
    prompt_tokens: Option<u64>,
    total_tokens: Option<u64>,
}

fn read(body: &[u8], texts: usize) -> Option<Embedded> {
    let Reply { mut data, usage } = serde_json::from_slice(body).ok()?;
    data.sort_by_key(|item| item.index);
    let is_sound = |item: &Item| {
        !item.embedding.is_empty() && item.embedding.iter().all(|value| value.is_finite())
    };
    (data.len() == texts && data.iter().all(is_sound)).then(|| Embedded {
        vectors: data.into_iter().map(|item| item.embedding).collect(),
        tokens: usage.and_then(|usage| usage.prompt_tokens.or(usage.total_tokens)),
    })
}
