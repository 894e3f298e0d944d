//! Makes, finds, polls and cancels the batches at one endpoint.

use std::collections::HashSet;
use std::sync::Arc;

use bytes::Bytes;
use reenact_wire::Api;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder, Url};
use serde_json::Value;

use super::draft::Draft;
use super::results::Results;
use super::retries::{Repeat, StepRetries};
use super::service::BatchService;
use super::status::{Batch, text};
use crate::apis::batch_service;
use crate::http::{Delivery, FailedTry, Http};
use crate::{Cause, Endpoint, Failure, Halt, Key, RetryPolicy, SetupError};

const JSON: &str = "application/json";
const PAGE_SIZE: &str = "100";
/// How far this machine's clock may be ahead of the provider's. A tag cannot match by chance, so a
/// search by tag can look further back.
const UNTAGGED_SLACK_S: u64 = 300;
const TAGGED_SLACK_S: u64 = 86_400;

/// The batches at one endpoint.
pub struct Batches {
    http: Http,
    /// The URL that the paths `batches` and `files` are added to.
    root: Url,
    retries: u32,
}

impl Batches {
    /// Checks the endpoint. Nothing is sent yet.
    pub fn new(endpoint: Endpoint, policy: RetryPolicy) -> Result<Self, SetupError> {
        let mut root = endpoint.url()?;
        if batch_service(endpoint.api).is_some_and(|service| !service.is_under_api_path) {
            let base = root.path().trim_end_matches(endpoint.api.path()).to_owned();
            root.set_path(&base);
        }
        Ok(Self {
            http: Http::new(&endpoint, policy.timeout)?,
            root,
            retries: policy.retries,
        })
    }

    /// The wire format of its requests.
    pub fn api(&self) -> Api {
        self.http.api
    }

    /// Submits a batch. `tag` should be unique to it, and at most 512 characters.
    ///
    /// After a failure with `lost_attempts`, the batch may exist: [`find`](Self::find) it. After
    /// any other, it does not.
    pub async fn create(&self, draft: Draft, tag: &str, halt: &Halt) -> Result<Batch, Failure> {
        let content = draft.finish();
        let Some(submission) = self.service()?.submission else {
            return self.submit(content, halt).await;
        };
        let file = self.upload(content, halt).await?;
        let body = submission(self.api(), &file, tag).to_string();
        let made = self.submit(body.into(), halt).await;
        if made
            .as_ref()
            .is_err_and(|failure| failure.lost_attempts == 0)
        {
            // This is tried once, even when halted. Its failure would only hide the refusal.
            let delete = |key| self.fetch(self.request(Method::DELETE, &["files", &file]), key);
            let _ = self.http.with_key(delete).await;
        }
        made
    }

    /// The batches that a [`create`](Self::create) at `since` (Unix seconds) may have made, oldest
    /// first.
    ///
    /// They are matched by `tag`. A service without tags gives every batch of as many `requests`,
    /// and only the ids in a batch's results can show whose it is.
    pub async fn find(
        &self,
        tag: &str,
        requests: usize,
        since: u64,
        halt: &Halt,
    ) -> Result<Vec<Batch>, Failure> {
        let has_tags = self.service()?.has_tags;
        let slack = match has_tags {
            true => TAGGED_SLACK_S,
            false => UNTAGGED_SLACK_S,
        };
        let mut found = self.list(since.saturating_sub(slack), halt).await?;
        found.retain(|batch| match has_tags {
            true => batch.has_tag(tag),
            false => batch.requests.is_none_or(|count| count == requests as u64),
        });
        found.reverse();
        Ok(found)
    }

    /// The batch as it is now.
    pub async fn status(&self, id: &str, halt: &Halt) -> Result<Batch, Failure> {
        let request = &|| self.request(Method::GET, &["batches", id]);
        self.call(Repeat::Safe, request, &|object| self.batch(object), halt)
            .await
    }

    /// Asks the provider to stop. The batch ends a while later, with the answers made so far.
    pub async fn cancel(&self, id: &str, halt: &Halt) -> Result<Batch, Failure> {
        let request = &|| {
            self.request(Method::POST, &["batches", id, "cancel"])
                .body("")
        };
        self.call(Repeat::Safe, request, &|object| self.batch(object), halt)
            .await
    }

    /// The results of a batch that has [ended](super::State::Ended).
    pub fn results<'a>(&'a self, batch: &Batch, halt: &'a Halt) -> Results<'a> {
        let urls = batch.result_paths.iter().map(|path| self.url(path));
        Results::new(&self.http, self.retries, urls.collect(), batch, halt)
    }

    /// Deletes the batch's input file, which holds logged text, if there still is one.
    pub async fn clean_up(&self, batch: &Batch, halt: &Halt) -> Result<(), Failure> {
        let Some(file) = &batch.input_file else {
            return Ok(());
        };
        let request = &|| self.request(Method::DELETE, &["files", file]);
        match self.call(Repeat::Safe, request, &|_| Some(()), halt).await {
            Err(failure) if failure.cause == Cause::NotFound => Ok(()),
            done => done,
        }
    }

    async fn upload(&self, content: Bytes, halt: &Halt) -> Result<String, Failure> {
        let request = &|| {
            let octets = HeaderValue::from_static("application/octet-stream");
            let file = Part::stream_with_length(content.clone(), content.len() as u64)
                .file_name("reenact.jsonl")
                .headers(HeaderMap::from_iter([(CONTENT_TYPE, octets)]));
            let form = Form::new().text("purpose", "batch").part("file", file);
            self.request(Method::POST, &["files"]).multipart(form)
        };
        self.call(Repeat::Safe, request, &|file| text(&file["id"]), halt)
            .await
            .map_err(as_missing_service)
    }

    async fn submit(&self, body: Bytes, halt: &Halt) -> Result<Batch, Failure> {
        let request = &|| {
            let request = self.request(Method::POST, &["batches"]);
            request.header(CONTENT_TYPE, JSON).body(body.clone())
        };
        self.call(Repeat::Costly, request, &|object| self.batch(object), halt)
            .await
            .map_err(as_missing_service)
    }

    /// The batches made from `earliest` on, newest first.
    async fn list(&self, earliest: u64, halt: &Halt) -> Result<Vec<Batch>, Failure> {
        let cursor = self.service()?.cursor;
        let (mut listed, mut seen) = (Vec::<Batch>::new(), HashSet::new());
        loop {
            let request = &|| {
                let mut url = self.url(&["batches"]);
                let after = listed.last().map(|last| (cursor, last.id.as_str()));
                url.query_pairs_mut()
                    .append_pair("limit", PAGE_SIZE)
                    .extend_pairs(after);
                self.http.request_to(Method::GET, url)
            };
            let read = &|page: &Value| {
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
                .map_err(as_missing_service)?;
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

    /// Sends a request, with retries, until `read` accepts its reply.
    async fn call<T: Send>(
        &self,
        repeat: Repeat,
        request: &(dyn Fn() -> RequestBuilder + Sync),
        read: &(dyn Fn(&Value) -> Option<T> + Sync),
        halt: &Halt,
    ) -> Result<T, Failure> {
        let mut retries = StepRetries::new(&self.http, self.retries, repeat, halt);
        loop {
            let fetch = self.http.with_key(|key| self.fetch(request(), key));
            let fetched = match repeat {
                // A submission in flight is never cancelled, so that the batch's id is learnt.
                Repeat::Costly if !halt.is_raised() => Some(fetch.await),
                _ => halt.unless_raised(fetch).await,
            };
            let value = fetched.ok_or_else(|| retries.halted())?.and_then(|body| {
                let json = serde_json::from_slice(&body).ok();
                let why = "it is not what the batch API sends";
                let malformed = || {
                    self.http
                        .failed_try(Cause::MalformedReply, Delivery::Lost, why)
                };
                json.as_ref().and_then(read).ok_or_else(malformed)
            });
            match value {
                Ok(value) => return Ok(value),
                Err(failed_try) => retries.wait_after(failed_try).await?,
            }
        }
    }

    async fn fetch(
        &self,
        request: RequestBuilder,
        key: Option<Arc<Key>>,
    ) -> Result<Vec<u8>, FailedTry> {
        let exchange = async {
            let mut response = self.http.open(request.header(ACCEPT, JSON), key).await?;
            self.http.body(&mut response).await
        };
        self.http.within_timeout(exchange).await
    }

    fn service(&self) -> Result<&'static BatchService, Failure> {
        batch_service(self.api()).ok_or_else(|| Cause::NoBatches.into())
    }

    fn batch(&self, object: &Value) -> Option<Batch> {
        (batch_service(self.api())?.read_batch)(object, &self.http.scrubber)
    }

    fn request(&self, method: Method, path: &[impl AsRef<str>]) -> RequestBuilder {
        self.http.request_to(method, self.url(path))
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

/// At a path that names no batch or file, "not found" means that the server has no batch service.
fn as_missing_service(failure: Failure) -> Failure {
    match failure.cause {
        Cause::NotFound => Failure {
            cause: Cause::NoBatches,
            ..failure
        },
        _ => failure,
    }
}
