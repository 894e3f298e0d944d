//! Batches, apart from how either provider words them.

mod anthropic;
mod openai;

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, MutexGuard, PoisonError},
    time::{SystemTime, UNIX_EPOCH},
};

use axum::{
    Router,
    body::Bytes,
    extract::State,
    http::header::CONTENT_TYPE,
    response::{IntoResponse, Response},
};
use reenact_wire::{Api, read_request, write_reply};
use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use crate::{
    Settings,
    dice::Dice,
    failure::{self, Refusal},
    respond,
    server::Deployment,
};

const WINDOW_S: u64 = 86_400;
const DEFAULT_PAGE: usize = 20;

pub(crate) fn routes() -> Router<Arc<Deployment>> {
    anthropic::routes().merge(openai::routes())
}

/// Every batch and file since the simulator started.
#[derive(Default)]
pub(crate) struct Ledger {
    jobs: Vec<Job>,
    files: HashMap<String, Bytes>,
    uploads: u64,
    polls: u64,
}

/// What `/stats` says of batches.
#[derive(Serialize)]
pub(crate) struct Counts {
    batches: usize,
    batched_requests: usize,
    batched_answers: usize,
    batch_polls: u64,
    input_files: usize,
}

struct Job {
    id: String,
    api: Api,
    created: u64,
    ended: Option<u64>,
    polls_left: u32,
    cancelled: Option<u64>,
    /// Decided at once, in a shuffled order, and shown only when the batch has ended.
    fates: Vec<(String, Fate)>,
    /// What only OpenAI keeps.
    order: Option<openai::Order>,
}

enum Fate {
    Answered(Vec<u8>),
    Refused(Refusal),
    Expired,
    Cancelled,
}

type Served = Result<Response, Refusal>;
type Shared = State<Arc<Deployment>>;
type Entry<'a> = (String, &'a RawValue);

#[derive(Deserialize)]
struct Paging {
    limit: Option<usize>,
    after: Option<String>,
    after_id: Option<String>,
    before_id: Option<String>,
}

impl Deployment {
    pub(crate) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Ledger {
    pub fn counts(&self) -> Counts {
        let ended = self.jobs.iter().filter(|job| job.ended.is_some());
        Counts {
            batches: self.jobs.len(),
            batched_requests: self.jobs.iter().map(|job| job.fates.len()).sum(),
            batched_answers: ended
                .map(|job| job.count(|fate| matches!(fate, Fate::Answered(_))))
                .sum(),
            batch_polls: self.polls,
            input_files: self.files.len(),
        }
    }

    /// Takes a batch, and replies with what `show` makes of it.
    fn open(
        &mut self,
        settings: &Settings,
        api: Api,
        entries: Vec<Entry>,
        order: Option<openai::Order>,
        show: impl Fn(&Job) -> Value,
    ) -> Response {
        let number = self.jobs.len() as u64;
        // Rolled again for each batch, so that a resubmitted request can succeed.
        let dice = Dice::new(settings.seed).on("batch").nth(number);
        let mut fates: Vec<_> = (entries.into_iter())
            .map(|(id, body)| {
                let fate = Fate::of(settings, api, dice.on(&id), &id, body);
                (id, fate)
            })
            .collect();
        fates.sort_by_cached_key(|(id, _)| dice.on("order").on(id).hex());
        // Ids outlive a simulator in the records of its clients, so the next must not reuse them.
        let unique = dice.on(SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default()
            .as_nanos()
            .to_le_bytes());
        let prefix = if api == Api::Anthropic {
            "msgbatch"
        } else {
            "batch"
        };
        let mut job = Job {
            id: format!("{prefix}_{}", unique.hex()),
            api,
            created: now(),
            ended: None,
            polls_left: settings.batch.polls,
            cancelled: None,
            fates,
            order,
        };
        if number < settings.batch.expire_first.into() {
            job.cut_short(|| Fate::Expired);
        }
        let mut body = show(&job).to_string().into_bytes();
        if number < settings.batch.lose_first.into() {
            body.truncate(body.len() / 2);
        }
        self.jobs.push(job);
        failure::response(200, false, body)
    }

    fn job(&mut self, api: Api, id: &str) -> Result<&mut Job, Refusal> {
        let job = self
            .jobs
            .iter_mut()
            .find(|job| job.id == id && job.is_at(api));
        job.ok_or_else(|| failure::missing(api, &format!("No batch found with id '{id}'.")))
    }

    /// Time passes for a batch only when it is asked about.
    fn poll(&mut self, api: Api, id: &str) -> Result<&Job, Refusal> {
        self.polls += 1;
        let job = self.job(api, id)?;
        match job.polls_left.checked_sub(1) {
            Some(left) => job.polls_left = left,
            None => job.ended = job.ended.or(Some(now())),
        }
        Ok(job)
    }

    fn cancel(&mut self, api: Api, id: &str) -> Result<&Job, Refusal> {
        let job = self.job(api, id)?;
        if job.ended.is_some() {
            return Err(failure::malformed(
                api,
                "The batch has ended, and cannot be cancelled.",
            ));
        }
        job.cancelled = job.cancelled.or(Some(now()));
        job.polls_left = 0;
        job.cut_short(|| Fate::Cancelled);
        Ok(job)
    }

    /// One page of a provider's batches, newest first.
    fn page(
        &self,
        api: Api,
        paging: &Paging,
        show: impl Fn(&Job) -> Value,
    ) -> Result<Value, Refusal> {
        let (most, after, before) = match api {
            Api::Anthropic => (1000, &paging.after_id, &paging.before_id),
            Api::OpenAiChat | Api::OpenAiResponses => (100, &paging.after, &None),
        };
        let limit = paging.limit.unwrap_or(DEFAULT_PAGE);
        if !(1..=most).contains(&limit) {
            return Err(failure::malformed(
                api,
                &format!("limit: must be from 1 to {most}"),
            ));
        }
        let jobs: Vec<&Job> = self
            .jobs
            .iter()
            .rev()
            .filter(|job| job.is_at(api))
            .collect();
        let place = |id: &String| {
            (jobs.iter().position(|job| job.id == *id))
                .ok_or_else(|| failure::malformed(api, "The cursor names no batch."))
        };
        let (page, more) = if let Some(id) = before {
            let end = place(id)?;
            (&jobs[end.saturating_sub(limit)..end], end > limit)
        } else {
            let rest = &jobs[after
                .as_ref()
                .map(place)
                .transpose()?
                .map_or(0, |at| at + 1)..];
            (&rest[..limit.min(rest.len())], rest.len() > limit)
        };
        Ok(serde_json::json!({
            "data": page.iter().copied().map(show).collect::<Vec<_>>(),
            "first_id": page.first().map(|job| &job.id),
            "last_id": page.last().map(|job| &job.id),
            "has_more": more,
        }))
    }
}

impl Job {
    fn is_at(&self, api: Api) -> bool {
        (self.api == Api::Anthropic) == (api == Api::Anthropic)
    }

    fn count(&self, wanted: impl Fn(&Fate) -> bool) -> usize {
        self.fates.iter().filter(|(_, fate)| wanted(fate)).count()
    }

    /// Leaves the later half of the requests undone.
    fn cut_short(&mut self, undone: fn() -> Fate) {
        let done = self.fates.len() / 2;
        for (_, fate) in &mut self.fates[done..] {
            *fate = undone();
        }
    }
}

impl Fate {
    fn of(settings: &Settings, api: Api, dice: Dice, id: &str, body: &RawValue) -> Self {
        let request = match read_request(api, body.get().as_bytes()) {
            Ok((request, hints)) if !hints.stream => request,
            Ok(_) => {
                return Self::Refused(failure::malformed(
                    api,
                    "`stream` is not supported in a batch.",
                ));
            }
            Err(error) => return Self::Refused(failure::malformed(api, &error.to_string())),
        };
        if dice.on("expire").chance(settings.batch.expire_rate) {
            return Self::Expired;
        }
        if dice.on("error").chance(settings.batch.error_rate) {
            return Self::Refused(failure::server_error(api));
        }
        match respond(settings, &request, id.as_bytes()) {
            Ok(reply) => Self::Answered(write_reply(api, &reply)),
            Err(rejection) => Self::Refused(failure::rejected(api, &rejection)),
        }
    }
}

/// The index of the first id that an earlier entry has too.
fn first_doubled(entries: &[Entry]) -> Option<usize> {
    let mut seen = HashSet::new();
    entries.iter().position(|(id, _)| !seen.insert(id))
}

fn now() -> u64 {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .map_or(0, |time| time.as_secs())
}

fn ok(body: &Value) -> Response {
    failure::response(200, false, body.to_string().into_bytes())
}

/// A body that this crate wrote.
fn parsed(body: &[u8]) -> Value {
    serde_json::from_slice(body).unwrap_or_default()
}

fn jsonl(lines: impl Iterator<Item = Value>) -> Response {
    let text: String = lines.map(|line| line.to_string() + "\n").collect();
    ([(CONTENT_TYPE, "application/octet-stream")], text).into_response()
}
