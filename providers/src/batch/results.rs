//! A batch's results, read a line at a time.

use std::collections::HashSet;
use std::fmt;

use bytes::BytesMut;
use reenact_wire::Api;
use reqwest::header::ACCEPT;
use reqwest::{Method, Response};

use super::item::{Item, read_item};
use super::{Batch, Batches, Pursuit, Repeat};
use crate::http::{Http, MAX_REPLY_BYTES, Reach, Setback};
use crate::{Cause, Failure, Halt};

/// The results of an ended batch, in no order and each id once.
///
/// They are paid for, so a download that breaks or comes short is made again, and is never taken
/// for a batch with fewer answers.
pub struct Results<'a> {
    batches: &'a Batches,
    halt: &'a Halt,
    pursuit: Pursuit<'a>,
    files: Vec<Vec<String>>,
    next_file: usize,
    download: Option<Download>,
    seen: HashSet<String>,
    succeeded: u64,
    unreadable: u64,
}

impl fmt::Debug for Results<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Results").finish_non_exhaustive()
    }
}

impl<'a> Results<'a> {
    pub(super) fn new(batches: &'a Batches, batch: &Batch, halt: &'a Halt) -> Self {
        let path = |parts: [&str; 3]| parts.map(str::to_owned).to_vec();
        let files = match batches.api() {
            // Built from `base_url`, and never taken from `results_url`, so the key stays there.
            Api::Anthropic => vec![path(["batches", &batch.id, "results"])],
            Api::OpenAiChat | Api::OpenAiResponses => batch
                .result_files
                .iter()
                .map(|id| path(["files", id, "content"]))
                .collect(),
        };
        Self {
            batches,
            halt,
            pursuit: Pursuit::new(batches, Repeat::Safe, halt),
            files,
            next_file: 0,
            download: None,
            seen: HashSet::new(),
            succeeded: batch.succeeded.unwrap_or_default(),
            unreadable: 0,
        }
    }

    /// The next result, or `None` after the last. After a failure the rest can be read another day.
    pub async fn next(&mut self) -> Result<Option<Item>, Failure> {
        loop {
            let halt = self.halt;
            match halt.unless_raised(self.advance()).await {
                None => return Err(self.pursuit.halted()),
                Some(Ok(item)) => return Ok(item),
                Some(Err(setback)) => {
                    self.download = None;
                    self.pursuit.wait_after(setback).await?;
                }
            }
        }
    }

    async fn advance(&mut self) -> Result<Option<Item>, Setback> {
        let batches = self.batches;
        let http = &batches.http;
        while let Some(path) = self.files.get(self.next_file) {
            let download = match &mut self.download {
                Some(download) => download,
                none => {
                    let request = batches
                        .request(Method::GET, path)
                        .header(ACCEPT, "application/binary");
                    let response = http.in_time(http.open(request)).await?;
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
            match read_item(http, &line) {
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
        Err(http.setback(Cause::MalformedReply, Reach::Lost, &words))
    }
}

struct Download {
    response: Response,
    buffer: BytesMut,
    /// How much of the buffer is known to hold no line break.
    searched: usize,
}

impl Download {
    async fn line(&mut self, http: &Http) -> Result<Option<BytesMut>, Setback> {
        loop {
            if let Some(at) = memchr::memchr(b'\n', &self.buffer[self.searched..]) {
                let end = std::mem::take(&mut self.searched) + at + 1;
                return Ok(Some(self.buffer.split_to(end)));
            }
            self.searched = self.buffer.len();
            if self.searched > MAX_REPLY_BYTES {
                let words = format!("a result is over {} MiB", MAX_REPLY_BYTES >> 20);
                return Err(http.setback(Cause::ReplyTooLarge, Reach::Lost, &words));
            }
            let chunk = async {
                self.response
                    .chunk()
                    .await
                    .map_err(|error| http.broken(error))
            };
            let Some(chunk) = http.in_time(chunk).await? else {
                self.searched = 0;
                return Ok(Some(self.buffer.split()).filter(|rest| !rest.is_empty()));
            };
            self.buffer.extend_from_slice(&chunk);
        }
    }
}
