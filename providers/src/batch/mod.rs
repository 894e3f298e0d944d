//! Anthropic's Message Batches, and OpenAI's Files and Batch API.
//!
//! Fill a [`Draft`], [`create`](Batches::create) it, ask for its [`status`](Batches::status) until
//! it ends, read its [`results`](Batches::results), and [`clean_up`](Batches::clean_up). A batch
//! whose id was never learnt can be [found](Batches::find) again.

mod draft;
mod item;
mod pursuit;
mod results;
mod status;

use std::collections::HashSet;
use std::fmt;

use bytes::Bytes;
use reenact_wire::Api;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder, Url};
use serde_json::{Value, json};

pub use draft::{BatchLimits, Draft, Unfit, limits};
pub use item::{Item, Outcome};
pub use results::Results;
pub use status::{Batch, State};

use crate::http::{Http, MAX_REPLY_BYTES, Reach, Setback};
use crate::{Cause, Endpoint, Failure, Halt, RetryPolicy, SetupError};
use pursuit::{Pursuit, Repeat};
use status::{TAG_KEY, read_batch, text};

const JSON: &str = "application/json";
const PAGE_SIZE: &str = "100";
/// How far this machine's clock may run ahead of the provider's. A tag cannot match by chance, so
/// its search can afford more.
const UNTAGGED_SLACK_S: u64 = 300;
const TAGGED_SLACK_S: u64 = 86_400;

/// The batches at one endpoint.
pub struct Batches {
    http: Http,
    /// What `batches` and `files` are under.
    root: Url,
    retries: u32,
}

impl fmt::Debug for Batches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batches").finish_non_exhaustive()
    }
}

impl Batches {
    /// Checks the endpoint. Nothing is sent yet.
    pub fn new(endpoint: Endpoint, patience: RetryPolicy) -> Result<Self, SetupError> {
        let mut root = endpoint.url()?;
        if endpoint.api != Api::Anthropic {
            let base = root.path().trim_end_matches(endpoint.api.path()).to_owned();
            root.set_path(&base);
        }
        Ok(Self {
            http: Http::new(&endpoint, patience.timeout)?,
            root,
            retries: patience.retries,
        })
    }

    /// The wire format of its requests.
    pub fn api(&self) -> Api {
        self.http.api
    }

    /// Buys a batch. `tag` should be unique to it, and at most 512 characters.
    ///
    /// After a failure with `lost_attempts`, the batch may exist: [`find`](Self::find) it. After
    /// any other, it does not.
    pub async fn create(&self, draft: Draft, tag: &str, halt: &Halt) -> Result<Batch, Failure> {
        let content = draft.finish();
        if self.api() == Api::Anthropic {
            return self.order(content, halt).await;
        }
        let file = self.upload(content, halt).await?;
        let order = json!({
            "completion_window": "24h",
            "endpoint": draft::openai_endpoint(self.api()),
            "input_file_id": file,
            "metadata": {TAG_KEY: tag},
        });
        let made = self.order(order.to_string().into(), halt).await;
        if made
            .as_ref()
            .is_err_and(|failure| failure.lost_attempts == 0)
        {
            // One try, even when halted. The refusal is what the user needs to hear of.
            let _ = self
                .fetch(self.request(Method::DELETE, &["files", &file]))
                .await;
        }
        made
    }

    /// The batches that a [`create`](Self::create) at `since` (Unix seconds) may have made, oldest
    /// first.
    ///
    /// OpenAI's are matched by `tag`. Anthropic has no tags, so any batch of as many `requests`
    /// is given, and only the ids in its results can show whose it is.
    pub async fn find(
        &self,
        tag: &str,
        requests: usize,
        since: u64,
        halt: &Halt,
    ) -> Result<Vec<Batch>, Failure> {
        let tagged = self.api() != Api::Anthropic;
        let earliest = since.saturating_sub(if tagged {
            TAGGED_SLACK_S
        } else {
            UNTAGGED_SLACK_S
        });
        let mut found = self.list(earliest, halt).await?;
        found.retain(|batch| {
            if tagged {
                batch.tag.as_deref() == Some(tag)
            } else {
                batch.requests.is_none_or(|count| count == requests as u64)
            }
        });
        found.reverse();
        Ok(found)
    }

    /// The batch as it is now.
    pub async fn status(&self, id: &str, halt: &Halt) -> Result<Batch, Failure> {
        let request = || self.request(Method::GET, &["batches", id]);
        self.call(Repeat::Safe, request, |object| self.batch(object), halt)
            .await
    }

    /// Asks the provider to stop. The batch ends a while later, with the answers made so far.
    pub async fn cancel(&self, id: &str, halt: &Halt) -> Result<Batch, Failure> {
        let request = || {
            self.request(Method::POST, &["batches", id, "cancel"])
                .body("")
        };
        self.call(Repeat::Safe, request, |object| self.batch(object), halt)
            .await
    }

    /// The results of a batch that has [ended](State::Ended).
    pub fn results<'a>(&'a self, batch: &Batch, halt: &'a Halt) -> Results<'a> {
        Results::new(self, batch, halt)
    }

    /// Deletes the batch's input file, which holds logged text, if there still is one.
    pub async fn clean_up(&self, batch: &Batch, halt: &Halt) -> Result<(), Failure> {
        let Some(file) = &batch.input_file else {
            return Ok(());
        };
        let request = || self.request(Method::DELETE, &["files", file]);
        match self.call(Repeat::Safe, request, |_| Some(()), halt).await {
            Err(failure) if failure.cause == Cause::NotFound => Ok(()),
            done => done,
        }
    }

    async fn upload(&self, content: Bytes, halt: &Halt) -> Result<String, Failure> {
        let request = || {
            let octets = HeaderValue::from_static("application/octet-stream");
            let file = Part::stream_with_length(content.clone(), content.len() as u64)
                .file_name("reenact.jsonl")
                .headers(HeaderMap::from_iter([(CONTENT_TYPE, octets)]));
            let form = Form::new().text("purpose", "batch").part("file", file);
            self.request(Method::POST, &["files"]).multipart(form)
        };
        let file = self.call(Repeat::Safe, request, |file| text(&file["id"]), halt);
        file.await.map_err(unserved)
    }

    async fn order(&self, body: Bytes, halt: &Halt) -> Result<Batch, Failure> {
        let request = || {
            let request = self.request(Method::POST, &["batches"]);
            request.header(CONTENT_TYPE, JSON).body(body.clone())
        };
        let batch = self.call(Repeat::Costly, request, |object| self.batch(object), halt);
        batch.await.map_err(unserved)
    }

    /// The batches made from `earliest` on, newest first.
    async fn list(&self, earliest: u64, halt: &Halt) -> Result<Vec<Batch>, Failure> {
        let cursor = if self.api() == Api::Anthropic {
            "after_id"
        } else {
            "after"
        };
        let (mut listed, mut seen) = (Vec::<Batch>::new(), HashSet::new());
        loop {
            let request = || {
                let mut url = self.url(&["batches"]);
                let after = listed.last().map(|last| (cursor, last.id.as_str()));
                url.query_pairs_mut()
                    .append_pair("limit", PAGE_SIZE)
                    .extend_pairs(after);
                self.request_to(Method::GET, url)
            };
            let read = |page: &Value| {
                let batches = page["data"]
                    .as_array()?
                    .iter()
                    .map(|object| self.batch(object));
                Some((
                    batches.collect::<Option<Vec<_>>>()?,
                    page["has_more"] == true,
                ))
            };
            let (page, more) = self
                .call(Repeat::Safe, request, read, halt)
                .await
                .map_err(unserved)?;
            let before = listed.len();
            for batch in page {
                if batch.created.is_some_and(|created| created < earliest) {
                    return Ok(listed);
                }
                if seen.insert(batch.id.clone()) {
                    listed.push(batch);
                }
            }
            if !more || listed.len() == before {
                return Ok(listed);
            }
        }
    }

    /// Sends a request until `read` makes sense of its reply.
    async fn call<T>(
        &self,
        repeat: Repeat,
        request: impl Fn() -> RequestBuilder,
        read: impl Fn(&Value) -> Option<T>,
        halt: &Halt,
    ) -> Result<T, Failure> {
        let mut pursuit = Pursuit::new(self, repeat, halt);
        loop {
            let fetch = self.fetch(request());
            let fetched = match repeat {
                // An order on the wire is seen through, so that its id is learnt.
                Repeat::Costly if !halt.is_raised() => Some(fetch.await),
                _ => halt.unless_raised(fetch).await,
            };
            let setback = match fetched.ok_or_else(|| pursuit.halted())? {
                Ok(body) => match serde_json::from_slice(&body)
                    .ok()
                    .and_then(|json| read(&json))
                {
                    Some(value) => return Ok(value),
                    None => {
                        let words = "it is not what the batch API sends";
                        self.http.setback(Cause::MalformedReply, Reach::Lost, words)
                    }
                },
                Err(setback) => setback,
            };
            pursuit.wait_after(setback).await?;
        }
    }

    async fn fetch(&self, request: RequestBuilder) -> Result<Vec<u8>, Setback> {
        let exchange = async {
            let mut response = self.http.open(request.header(ACCEPT, JSON)).await?;
            let mut body = Vec::new();
            let take = |chunk: Bytes| body.extend_from_slice(&chunk);
            self.http
                .drain(&mut response, MAX_REPLY_BYTES, take)
                .await?;
            Ok(body)
        };
        self.http.in_time(exchange).await
    }

    fn batch(&self, object: &Value) -> Option<Batch> {
        read_batch(self.api(), object, &self.http.scrubber)
    }

    fn request(&self, method: Method, path: &[impl AsRef<str>]) -> RequestBuilder {
        self.request_to(method, self.url(path))
    }

    fn request_to(&self, method: Method, url: Url) -> RequestBuilder {
        let mut headers = self.http.headers.clone();
        headers.remove(CONTENT_TYPE);
        self.http.client.request(method, url).headers(headers)
    }

    /// Each part is escaped, as ids come from the server.
    fn url(&self, path: &[impl AsRef<str>]) -> Url {
        let mut url = self.root.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        url
    }
}

/// At a path that names no batch or file, "not found" is about the API itself.
fn unserved(failure: Failure) -> Failure {
    match failure.cause {
        Cause::NotFound => Failure {
            cause: Cause::NoBatches,
            ..failure
        },
        _ => failure,
    }
}
