//! One try at a call: the request, and the reading of its reply.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use reenact_wire::{
    Api, ApiError, Reply, ReplyError, StreamReader, mend_surrogates, read_error, read_reply, route,
};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Method, Request, RequestBuilder, Response, Url};
use tokio::time::Instant;

use crate::classify::classify;
use crate::connect::{client_builder, redirect_target, root_cause};
use crate::retry::RetryHint;
use crate::scrub::Scrubber;
use crate::{Call, Cause, Detail, Endpoint, Failure, Key, SetupError};

pub(crate) const MAX_REPLY_BYTES: usize = 32 << 20;
const MAX_ERROR_BYTES: usize = 1 << 20;
const EVENT_STREAM: &str = "text/event-stream";

/// How far a failed try got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Delivery {
    /// Nothing was sent.
    Unsent,
    /// The server turned it down, which is free.
    Refused,
    /// The provider may have done the work and billed it.
    Lost,
}

pub(crate) struct FailedTry {
    pub(crate) cause: Cause,
    pub(crate) delivery: Delivery,
    pub(crate) hint: RetryHint,
    pub(crate) detail: Detail,
}

impl FailedTry {
    pub(crate) fn into_failure(self, attempts: u32, lost_attempts: u32) -> Failure {
        Failure {
            cause: self.cause,
            detail: self.detail,
            attempts,
            lost_attempts,
        }
    }
}

/// The connections to one endpoint.
pub(crate) struct Http {
    client: reqwest::Client,
    pub(crate) api: Api,
    endpoint: Endpoint,
    url: Url,
    headers: HeaderMap,
    timeout: Duration,
    pub(crate) scrubber: Scrubber,
    reached: AtomicBool,
}

impl Http {
    pub(crate) fn new(endpoint: &Endpoint, timeout: Duration) -> Result<Self, SetupError> {
        let url = endpoint.url()?;
        Ok(Self {
            headers: endpoint.header_map()?,
            client: client_builder(&url, timeout)
                .build()
                .map_err(|e| SetupError::Http(root_cause(&e)))?,
            api: endpoint.api,
            endpoint: endpoint.clone(),
            url,
            timeout,
            scrubber: Scrubber::new(endpoint.secrets()),
            reached: AtomicBool::new(false),
        })
    }

    /// Whether the server has ever answered, with any status.
    pub(crate) fn was_reached(&self) -> bool {
        self.reached.load(Ordering::Relaxed)
    }

    /// Sends the call, and gives the reply as an unstreamed body and parsed, and the time it took.
    pub(crate) async fn post(&self, call: &Call) -> Result<(String, Reply, Duration), FailedTry> {
        self.with_key(|key| async {
            let start = Instant::now();
            let (body, reply) = self.within_timeout(self.exchange(call, key)).await?;
            Ok((body, reply, start.elapsed()))
        })
        .await
    }

    /// Makes a try with the current key, and one more if that is rejected and there is a newer one.
    pub(crate) async fn with_key<T, Try: Future<Output = Result<T, FailedTry>>>(
        &self,
        make_try: impl Fn(Option<Arc<Key>>) -> Try,
    ) -> Result<T, FailedTry> {
        let Some(source) = &self.endpoint.credential else {
            return make_try(None).await;
        };
        let no_key = |detail: Detail| FailedTry {
            detail: Detail {
                words: self.scrubber.detail(&detail.words),
                ..detail
            },
            ..self.failed_try(Cause::NoKey, Delivery::Unsent, "")
        };
        let key = source.current().await.map_err(no_key)?;
        match make_try(Some(key.clone())).await {
            Err(failed_try) if failed_try.cause == Cause::RejectedKey => {
                match source.replace(&key).await.map_err(no_key)? {
                    Some(newer) if newer.secrets() != key.secrets() => make_try(Some(newer)).await,
                    _ => Err(failed_try),
                }
            }
            outcome => outcome,
        }
    }

    /// The outcome of `work`, unless it takes longer than a try may.
    pub(crate) async fn within_timeout<T>(
        &self,
        work: impl Future<Output = Result<T, FailedTry>>,
    ) -> Result<T, FailedTry> {
        let outcome = tokio::time::timeout(self.timeout, work).await;
        outcome.unwrap_or_else(|_| {
            let detail = format!("no full reply in {} s", self.timeout.as_secs_f64());
            Err(self.failed_try(Cause::Timeout, Delivery::Lost, &detail))
        })
    }

    /// Sends a request, and gives its response if that is a success.
    pub(crate) async fn open(
        &self,
        request: RequestBuilder,
        key: Option<Arc<Key>>,
    ) -> Result<Response, FailedTry> {
        let mut request = request.build().map_err(|error| self.broken(error))?;
        if let Some(key) = key {
            (key.secrets().into_iter()).for_each(|secret| self.scrubber.add(secret));
            let unsigned =
                |why: String| self.failed_try(Cause::RejectedKey, Delivery::Unsent, &why);
            key.authorize(&mut request).await.map_err(unsigned)?;
        }
        let response = self
            .client
            .execute(request)
            .await
            .map_err(|error| self.broken(error))?;
        self.reached.store(true, Ordering::Relaxed);
        if !response.status().is_success() {
            return Err(self.refusal(response).await);
        }
        Ok(response)
    }

    async fn exchange(
        &self,
        call: &Call,
        key: Option<Arc<Key>>,
    ) -> Result<(String, Reply), FailedTry> {
        let request = RequestBuilder::from_parts(self.client.clone(), self.request(call)?);
        let mut response = self.open(request, key).await?;
        self.read(&mut response, call.stream)
            .await
            .map_err(|failed_try| FailedTry {
                hint: RetryHint::read(response.headers(), SystemTime::now()),
                ..failed_try
            })
    }

    /// A request with the endpoint's headers, but no content type.
    pub(crate) fn request_to(&self, method: Method, url: Url) -> RequestBuilder {
        let mut headers = self.headers.clone();
        headers.remove(CONTENT_TYPE);
        self.client.request(method, url).headers(headers)
    }

    fn request(&self, call: &Call) -> Result<Request, FailedTry> {
        let (url, body) = match route(self.api, &call.body, call.stream) {
            Some(routed) => (self.endpoint.url_of(&routed.path), routed.body.into()),
            None => (Ok(self.url.clone()), call.body.clone()),
        };
        let unfit = |error: SetupError| {
            self.failed_try(Cause::NotFound, Delivery::Unsent, &error.to_string())
        };
        let mut request = Request::new(Method::POST, url.map_err(unfit)?);
        let headers = request.headers_mut();
        headers.clone_from(&self.headers);
        let accept = if call.stream {
            EVENT_STREAM
        } else {
            "application/json"
        };
        headers
            .entry(ACCEPT)
            .or_insert(HeaderValue::from_static(accept));
        // The id only helps to trace a call, so one that no header can carry is left out.
        if let Ok(id) = HeaderValue::from_str(&call.request_id) {
            headers.insert("x-client-request-id", id);
        }
        *request.body_mut() = Some(body.into());
        Ok(request)
    }

    async fn read(
        &self,
        response: &mut Response,
        asked_stream: bool,
    ) -> Result<(String, Reply), FailedTry> {
        let body = if is_stream(response.headers()).unwrap_or(asked_stream) {
            let mut reader = StreamReader::new(self.api);
            self.drain(response, MAX_REPLY_BYTES, &mut |chunk| reader.feed(&chunk))
                .await?;
            // A stream may have been billed for what came before its error.
            reader
                .finish()
                .map_err(|error| self.unusable(error, Delivery::Lost))?
        } else {
            self.body(response).await?
        };
        self.check(&body)
    }

    /// Removes the key from a whole reply, and parses it.
    pub(crate) fn check(&self, body: &[u8]) -> Result<(String, Reply), FailedTry> {
        // A server may cut a reply in the middle of a character. The rest is paid for, so it is
        // kept.
        let body = String::from_utf8(mend_surrogates(body).into_owned())
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        let body = self.scrubber.reply(body);
        let reply = read_reply(self.api, body.as_bytes())
            .map_err(|error| self.unusable(error, Delivery::Refused))?;
        Ok((body, reply))
    }

    pub(crate) async fn body(&self, response: &mut Response) -> Result<Vec<u8>, FailedTry> {
        let mut body = Vec::new();
        let take = &mut |chunk: Bytes| body.extend_from_slice(&chunk);
        self.drain(response, MAX_REPLY_BYTES, take).await?;
        Ok(body)
    }

    /// Hands each piece of the body to `take`, and stops as soon as it is known to pass `limit`.
    async fn drain(
        &self,
        response: &mut Response,
        limit: usize,
        take: &mut (dyn FnMut(Bytes) + Send),
    ) -> Result<(), FailedTry> {
        let too_large = || {
            let detail = format!("it is over {} MiB", limit >> 20);
            self.failed_try(Cause::ReplyTooLarge, Delivery::Lost, &detail)
        };
        if response
            .content_length()
            .is_some_and(|length| length > limit as u64)
        {
            return Err(too_large());
        }
        let mut left = limit;
        while let Some(chunk) = response.chunk().await.map_err(|error| self.broken(error))? {
            left = left.checked_sub(chunk.len()).ok_or_else(too_large)?;
            take(chunk);
        }
        Ok(())
    }

    async fn refusal(&self, mut response: Response) -> FailedTry {
        let status = response.status().as_u16();
        let mut body = Vec::new();
        // The status is reported even if the body cannot be read.
        let _ = self
            .drain(&mut response, MAX_ERROR_BYTES, &mut |chunk| {
                body.extend_from_slice(&chunk)
            })
            .await;
        let reported = read_error(&body);
        // A gateway may fail after its provider has billed. A provider's own errors are free.
        let is_direct = self.url.host_str().is_some_and(is_providers_own);
        let delivery = match status {
            501 | 529 => Delivery::Refused,
            500 if is_direct && reported.is_some() => Delivery::Refused,
            503 if reported.is_some() => Delivery::Refused,
            408 | 500.. => Delivery::Lost,
            _ => Delivery::Refused,
        };
        let mut error = reported.unwrap_or_else(|| ApiError {
            message: String::from_utf8_lossy(&body).into_owned(),
            ..ApiError::default()
        });
        error.kind = error.kind.or_else(|| aws_error_type(response.headers()));
        let known = match redirect_target(&response) {
            Some(target) => format!("HTTP {status}: `base_url` redirects to {target}"),
            None => format!("HTTP {status}"),
        };
        FailedTry {
            hint: RetryHint::read(response.headers(), SystemTime::now()).or_in_body(&body),
            ..self.reported(classify(status, &error), delivery, &known, &error)
        }
    }

    /// The failure for a 200 that holds no reply. `delivery` applies if it holds a refusal instead.
    fn unusable(&self, error: ReplyError, delivery: Delivery) -> FailedTry {
        match error {
            ReplyError::Api(error) => {
                let cause = classify(200, &error);
                let delivery = match cause {
                    Cause::ServerError | Cause::Timeout => Delivery::Lost,
                    _ => delivery,
                };
                self.reported(cause, delivery, "an error in place of a reply", &error)
            }
            ReplyError::Malformed(why) => {
                self.failed_try(Cause::MalformedReply, Delivery::Lost, &why)
            }
        }
    }

    /// The failure for an error that the server described.
    pub(crate) fn reported(
        &self,
        cause: Cause,
        delivery: Delivery,
        known: &str,
        error: &ApiError,
    ) -> FailedTry {
        let is_code = |code: &&String| {
            code.len() <= 64
                && code
                    .chars()
                    .all(|letter| letter.is_ascii_alphabetic() || letter == '_')
        };
        let known = match error.code.iter().chain(&error.kind).find(is_code) {
            Some(code) => format!("{known} ({code})"),
            None => known.to_owned(),
        };
        let mut failed_try = self.failed_try(cause, delivery, &known);
        failed_try.detail.words = self.scrubber.detail(error.message.trim());
        failed_try
    }

    pub(crate) fn broken(&self, error: reqwest::Error) -> FailedTry {
        let (cause, delivery) = if error.is_connect() {
            (Cause::Unreachable, Delivery::Unsent)
        } else {
            (Cause::Disconnected, Delivery::Lost)
        };
        let origin = self.url.origin().ascii_serialization();
        self.failed_try(
            cause,
            delivery,
            &format!("{origin}: {}", root_cause(&error.without_url())),
        )
    }

    pub(crate) fn failed_try(&self, cause: Cause, delivery: Delivery, known: &str) -> FailedTry {
        FailedTry {
            cause,
            delivery,
            hint: RetryHint::default(),
            detail: self.scrubber.detail(known).into(),
        }
    }
}

fn is_providers_own(host: &str) -> bool {
    matches!(host, "api.anthropic.com" | "api.openai.com")
        || host.ends_with(".googleapis.com")
        || host.starts_with("bedrock-runtime.") && host.ends_with(".amazonaws.com")
}

/// AWS gives an error's type in a header, with a namespace after it.
fn aws_error_type(headers: &HeaderMap) -> Option<String> {
    let text = headers.get("x-amzn-errortype")?.to_str().ok()?;
    text.split(':').next().map(String::from)
}

/// Whether the reply is a stream, if its content type says.
fn is_stream(headers: &HeaderMap) -> Option<bool> {
    let kind = headers
        .get(CONTENT_TYPE)?
        .to_str()
        .ok()?
        .split(';')
        .next()?
        .trim();
    if kind.eq_ignore_ascii_case(EVENT_STREAM) {
        Some(true)
    } else {
        kind.eq_ignore_ascii_case("application/json")
            .then_some(false)
    }
}
