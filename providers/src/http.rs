//! One try at a call: the request, and the reading of its reply.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use reenact_wire::{
    Api, ApiError, Reply, ReplyError, StreamReader, mend_surrogates, read_error, read_reply,
};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Method, Request, RequestBuilder, Response, Url};

use crate::classify::classify;
use crate::connect::{client_builder, redirect_target, root_cause};
use crate::retry::Hint;
use crate::scrub::Scrubber;
use crate::{Call, Cause, Detail, Endpoint, SetupError};

pub(crate) const MAX_REPLY_BYTES: usize = 32 << 20;
const MAX_ERROR_BYTES: usize = 1 << 20;
const EVENT_STREAM: &str = "text/event-stream";

/// How far a failed try got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    /// Nothing was sent.
    Unsent,
    /// The server turned it down, which is free.
    Refused,
    /// The provider may have done the work and billed it.
    Lost,
}

/// A failed try.
pub(crate) struct Setback {
    pub(crate) cause: Cause,
    pub(crate) reach: Reach,
    pub(crate) hint: Hint,
    pub(crate) detail: Detail,
}

/// The connections to one endpoint.
pub(crate) struct Http {
    pub(crate) client: reqwest::Client,
    pub(crate) api: Api,
    url: Url,
    pub(crate) headers: HeaderMap,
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

    /// Sends the call once, and gives the reply's unstreamed body and its meaning.
    pub(crate) async fn post(&self, call: &Call) -> Result<(String, Reply), Setback> {
        self.in_time(self.exchange(call)).await
    }

    /// The outcome of `work`, unless it takes longer than a try may.
    pub(crate) async fn in_time<T>(
        &self,
        work: impl Future<Output = Result<T, Setback>>,
    ) -> Result<T, Setback> {
        let outcome = tokio::time::timeout(self.timeout, work).await;
        outcome.unwrap_or_else(|_| {
            let detail = format!("no full reply in {} s", self.timeout.as_secs_f64());
            Err(self.setback(Cause::Timeout, Reach::Lost, &detail))
        })
    }

    /// Sends a request, and gives its response if that is a success.
    pub(crate) async fn open(&self, request: RequestBuilder) -> Result<Response, Setback> {
        let response = request.send().await.map_err(|error| self.broken(error))?;
        self.reached.store(true, Ordering::Relaxed);
        if !response.status().is_success() {
            return Err(self.refusal(response).await);
        }
        Ok(response)
    }

    async fn exchange(&self, call: &Call) -> Result<(String, Reply), Setback> {
        let request = RequestBuilder::from_parts(self.client.clone(), self.request(call));
        let mut response = self.open(request).await?;
        self.read(&mut response, call.stream)
            .await
            .map_err(|setback| Setback {
                hint: Hint::read(response.headers(), SystemTime::now()),
                ..setback
            })
    }

    fn request(&self, call: &Call) -> Request {
        let mut request = Request::new(Method::POST, self.url.clone());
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
        *request.body_mut() = Some(call.body.clone().into());
        request
    }

    async fn read(
        &self,
        response: &mut Response,
        asked_stream: bool,
    ) -> Result<(String, Reply), Setback> {
        let body = if is_stream(response.headers()).unwrap_or(asked_stream) {
            let mut reader = StreamReader::new(self.api);
            self.drain(response, MAX_REPLY_BYTES, |chunk| reader.feed(&chunk))
                .await?;
            // A stream may have been billed for what came before its error.
            reader
                .finish()
                .map_err(|error| self.unusable(error, Reach::Lost))?
        } else {
            let mut body = Vec::new();
            self.drain(response, MAX_REPLY_BYTES, |chunk| {
                body.extend_from_slice(&chunk)
            })
            .await?;
            body
        };
        self.check(&body)
    }

    /// A whole reply without the key, and its meaning.
    pub(crate) fn check(&self, body: &[u8]) -> Result<(String, Reply), Setback> {
        // A server may cut a reply inside a character, and the rest is paid for.
        let body = String::from_utf8_lossy(&mend_surrogates(body)).into_owned();
        let body = self.scrubber.reply(body);
        let reply = read_reply(self.api, body.as_bytes())
            .map_err(|error| self.unusable(error, Reach::Refused))?;
        Ok((body, reply))
    }

    /// Hands each piece of the body to `take`, and stops as soon as it is known to pass `limit`.
    pub(crate) async fn drain(
        &self,
        response: &mut Response,
        limit: usize,
        mut take: impl FnMut(Bytes),
    ) -> Result<(), Setback> {
        let too_large = || {
            let detail = format!("it is over {} MiB", limit >> 20);
            self.setback(Cause::ReplyTooLarge, Reach::Lost, &detail)
        };
        if response
            .content_length()
            .is_some_and(|length| length > limit as u64)
        {
            return Err(too_large());
        }
        let mut room = limit;
        while let Some(chunk) = response.chunk().await.map_err(|error| self.broken(error))? {
            room = room.checked_sub(chunk.len()).ok_or_else(too_large)?;
            take(chunk);
        }
        Ok(())
    }

    async fn refusal(&self, mut response: Response) -> Setback {
        let status = response.status().as_u16();
        let mut body = Vec::new();
        // The status stands even if the body breaks off.
        let _ = self
            .drain(&mut response, MAX_ERROR_BYTES, |chunk| {
                body.extend_from_slice(&chunk)
            })
            .await;
        let reported = read_error(&body);
        // A gateway may fail after its provider has billed. A provider's own errors are free.
        let is_direct = matches!(
            self.url.host_str(),
            Some("api.anthropic.com" | "api.openai.com")
        );
        let reach = match status {
            501 | 529 => Reach::Refused,
            500 if is_direct && reported.is_some() => Reach::Refused,
            503 if reported.is_some() => Reach::Refused,
            408 | 500.. => Reach::Lost,
            _ => Reach::Refused,
        };
        let error = reported.unwrap_or_else(|| ApiError {
            message: String::from_utf8_lossy(&body).into_owned(),
            ..ApiError::default()
        });
        let known = match redirect_target(&response) {
            Some(target) => format!("HTTP {status}: `base_url` redirects to {target}"),
            None => format!("HTTP {status}"),
        };
        Setback {
            hint: Hint::read(response.headers(), SystemTime::now()).or_in_body(&body),
            ..self.reported(classify(status, &error), reach, &known, &error)
        }
    }

    /// A 200 that holds no reply. `reach` applies if the server turned the call down in its place.
    fn unusable(&self, error: ReplyError, reach: Reach) -> Setback {
        match error {
            ReplyError::Api(error) => {
                let cause = classify(200, &error);
                let reach = match cause {
                    Cause::ServerError | Cause::Timeout => Reach::Lost,
                    _ => reach,
                };
                self.reported(cause, reach, "an error in place of a reply", &error)
            }
            ReplyError::Malformed(why) => self.setback(Cause::MalformedReply, Reach::Lost, &why),
        }
    }

    /// For an error in the server's own words.
    pub(crate) fn reported(
        &self,
        cause: Cause,
        reach: Reach,
        known: &str,
        error: &ApiError,
    ) -> Setback {
        let is_code = |code: &&String| {
            code.len() <= 64 && code.chars().all(|it| it.is_ascii_alphabetic() || it == '_')
        };
        let known = match error.code.iter().chain(&error.kind).find(is_code) {
            Some(code) => format!("{known} ({code})"),
            None => known.to_owned(),
        };
        let mut setback = self.setback(cause, reach, &known);
        setback.detail.words = self.scrubber.detail(error.message.trim());
        setback
    }

    pub(crate) fn broken(&self, error: reqwest::Error) -> Setback {
        let (cause, reach) = if error.is_connect() {
            (Cause::Unreachable, Reach::Unsent)
        } else {
            (Cause::Disconnected, Reach::Lost)
        };
        let origin = self.url.origin().ascii_serialization();
        self.setback(
            cause,
            reach,
            &format!("{origin}: {}", root_cause(&error.without_url())),
        )
    }

    pub(crate) fn setback(&self, cause: Cause, reach: Reach, known: &str) -> Setback {
        Setback {
            cause,
            reach,
            hint: Hint::default(),
            detail: self.scrubber.detail(known).into(),
        }
    }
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
