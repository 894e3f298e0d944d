//! A batch's results, read a line at a time.

use std::collections::HashSet;

use bytes::BytesMut;
use reqwest::header::ACCEPT;
use reqwest::{Method, Response, Url};

use super::item::Item;
use super::retries::{Repeat, StepRetries};
use super::status::Batch;
use crate::apis::batch_service;
use crate::http::{Delivery, FailedTry, Http, MAX_REPLY_BYTES};
use crate::{Cause, Failure, Halt};

/// The results of an ended batch, in no order and each id once.
///
/// They are paid for, so a download that breaks or is too short is repeated. It is never mistaken
/// for a batch with fewer answers.
pub struct Results<'a> {
    http: &'a Http,
    halt: &'a Halt,
    retries: StepRetries<'a>,
    files: Vec<Url>,
    next_file: usize,
    download: Option<Download>,
    seen: HashSet<String>,
    succeeded: u64,
    unreadable: u64,
}

impl<'a> Results<'a> {
    pub(super) fn new(
        http: &'a Http,
        retries: u32,
        files: Vec<Url>,
        batch: &Batch,
        halt: &'a Halt,
    ) -> Self {
        Self {
            http,
            halt,
            retries: StepRetries::new(http, retries, Repeat::Safe, halt),
            files,
            next_file: 0,
            download: None,
            seen: HashSet::new(),
            succeeded: batch.succeeded.unwrap_or_default(),
            unreadable: 0,
        }
    }

    /// The next result, or `None` after the last. After a failure, a later run can read the rest.
    pub async fn next(&mut self) -> Result<Option<Item>, Failure> {
        loop {
            let halt = self.halt;
            match halt.unless_raised(self.advance()).await {
                None => return Err(self.retries.halted()),
                Some(Ok(item)) => return Ok(item),
                Some(Err(failed_try)) => {
                    self.download = None;
                    self.retries.wait_after(failed_try).await?;
                }
            }
        }
    }

    async fn advance(&mut self) -> Result<Option<Item>, FailedTry> {
        let http = self.http;
        while let Some(url) = self.files.get(self.next_file) {
            let download = match &mut self.download {
                Some(download) => download,
                none => {
                    let download = |key| {
                        let request = http.request_to(Method::GET, url.clone());
                        http.within_timeout(
                            http.open(request.header(ACCEPT, "application/binary"), key),
                        )
                    };
                    let response = http.with_key(download).await?;
                    none.insert(Download {
                        response,
                        buffer: BytesMut::new(),
                        searched: 0,
                    })
                }
            };
            let Some(line) = download.line(http).await? else {
                self.download = None;
                self.next_file += 1;
                continue;
            };
            match batch_service(http.api).and_then(|service| (service.read_item)(http, &line)) {
                Some(item) if self.seen.insert(item.id.clone()) => return Ok(Some(item)),
                Some(_) => {}
                None => self.unreadable += u64::from(!line.trim_ascii().is_empty()),
            }
        }
        let (read, unreadable) = (self.seen.len() as u64, std::mem::take(&mut self.unreadable));
        if unreadable == 0 && read >= self.succeeded {
            return Ok(None);
        }
        self.next_file = 0;
        let words = format!(
            "the batch reports {} answers, but its results have {read} readable lines and {unreadable} others",
            self.succeeded
        );
        Err(http.failed_try(Cause::MalformedReply, Delivery::Lost, &words))
    }
}

struct Download {
    response: Response,
    buffer: BytesMut,
    /// How much of the buffer is known to hold no line break.
    searched: usize,
}

impl Download {
    async fn line(&mut self, http: &Http) -> Result<Option<BytesMut>, FailedTry> {
        loop {
            if let Some(at) = memchr::memchr(b'\n', &self.buffer[self.searched..]) {
                let end = std::mem::take(&mut self.searched) + at + 1;
                return Ok(Some(self.buffer.split_to(end)));
            }
            self.searched = self.buffer.len();
            if self.searched > MAX_REPLY_BYTES {
                let words = format!("a result is over {} MiB", MAX_REPLY_BYTES >> 20);
                return Err(http.failed_try(Cause::ReplyTooLarge, Delivery::Lost, &words));
            }
            let chunk = async {
                self.response
                    .chunk()
                    .await
                    .map_err(|error| http.broken(error))
            };
            let Some(chunk) = http.within_timeout(chunk).await? else {
                self.searched = 0;
                return Ok(Some(self.buffer.split()).filter(|rest| !rest.is_empty()));
            };
            self.buffer.extend_from_slice(&chunk);
        }
    }
}
