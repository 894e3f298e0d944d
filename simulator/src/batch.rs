//! The state of batches, in a form that belongs to no one provider.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, UNIX_EPOCH};

use axum::body::Bytes;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use reenact_wire::{read_request, write_reply};
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::dice::Dice;
use crate::failure::{self, Refusal};
use crate::imitation::Imitation;
use crate::{Settings, respond};

pub(crate) const WINDOW_S: u64 = 86_400;
const DEFAULT_PAGE: usize = 20;

/// Every batch and file since the simulator started.
#[derive(Default)]
pub(crate) struct BatchStore {
    pub jobs: Vec<Job>,
    pub files: HashMap<String, Bytes>,
    pub uploads: u64,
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

/// One provider's batch service.
pub(crate) struct Service {
    /// The API whose errors it gives.
    pub api: &'static Imitation,
    /// What the ids of its batches start with, which also tells them from another service's.
    pub prefix: &'static str,
    pub max_page: usize,
}

pub(crate) struct Job {
    pub id: String,

    pub created: u64,
    pub ended: Option<u64>,
    polls_left: u32,
    pub cancelled: Option<u64>,
    /// Decided at once, in a shuffled order, and shown only when the batch has ended.
    pub outcomes: Vec<(String, Outcome)>,
    /// Whatever else the provider keeps of a batch.
    pub details: Value,
}

pub(crate) enum Outcome {
    Answered(Vec<u8>),
    Refused(Refusal),
    Expired,
    Cancelled,
}

pub(crate) type Handled = Result<Response, Refusal>;

pub(crate) type Entry<'a> = (String, &'a RawValue);

impl BatchStore {
    pub fn counts(&self) -> Counts {
        let ended = self.jobs.iter().filter(|job| job.ended.is_some());
        Counts {
            batches: self.jobs.len(),
            batched_requests: self.jobs.iter().map(|job| job.outcomes.len()).sum(),
            batched_answers: ended
                .map(|job| job.count(|outcome| matches!(outcome, Outcome::Answered(_))))
                .sum(),
            batch_polls: self.polls,
            input_files: self.files.len(),
        }
    }

    /// Accepts a batch, and replies with the JSON that `show` gives for it.
    pub fn open(
        &mut self,
        settings: &Settings,
        service: &Service,
        api: &Imitation,
        entries: Vec<Entry>,
        details: Value,
        show: &dyn Fn(&Job) -> Value,
    ) -> Response {
        let number = self.jobs.len() as u64;
        // Each batch gets new random choices, so that a resubmitted request can succeed.
        let dice = Dice::new(settings.seed).on("batch").nth(number);
        let mut outcomes: Vec<_> = (entries.into_iter())
            .map(|(id, body)| {
                let outcome = Outcome::of(settings, api, dice.on(&id), &id, body);
                (id, outcome)
            })
            .collect();
        outcomes.sort_by_cached_key(|(id, _)| dice.on("order").on(id).hex());
        // Clients keep ids after a simulator stops, so the next simulator must not reuse them.
        let unique = dice.on(since_1970().as_nanos().to_le_bytes());
        let mut job = Job {
            id: format!("{}{}", service.prefix, unique.hex()),
            created: now(),
            ended: None,
            polls_left: settings.batch.polls,
            cancelled: None,
            outcomes,
            details,
        };
        if number < settings.batch.expire_first.into() {
            job.cut_short(|| Outcome::Expired);
        }
        let mut body = show(&job).to_string().into_bytes();
        if number < settings.batch.lose_first.into() {
            body.truncate(body.len() / 2);
        }
        self.jobs.push(job);
        failure::response(200, false, body)
    }

    pub fn job(&mut self, service: &Service, id: &str) -> Result<&mut Job, Refusal> {
        let job = self
            .jobs
            .iter_mut()
            .find(|job| job.id == id && job.id.starts_with(service.prefix));
        job.ok_or_else(|| failure::missing(service.api, &format!("No batch found with id '{id}'.")))
    }

    /// A batch makes progress only when it is polled.
    pub fn poll(&mut self, service: &Service, id: &str) -> Result<&Job, Refusal> {
        self.polls += 1;
        let job = self.job(service, id)?;
        match job.polls_left.checked_sub(1) {
            Some(left) => job.polls_left = left,
            None => job.ended = job.ended.or(Some(now())),
        }
        Ok(job)
    }

    pub fn cancel(&mut self, service: &Service, id: &str) -> Result<&Job, Refusal> {
        let job = self.job(service, id)?;
        if job.ended.is_some() {
            return Err(failure::malformed(
                service.api,
                "The batch has ended, and cannot be cancelled.",
            ));
        }
        job.cancelled = job.cancelled.or(Some(now()));
        job.polls_left = 0;
        job.cut_short(|| Outcome::Cancelled);
        Ok(job)
    }

    /// One page of a provider's batches, newest first.
    pub fn page(
        &self,
        service: &Service,
        limit: Option<usize>,
        after: Option<String>,
        before: Option<String>,
        show: &dyn Fn(&Job) -> Value,
    ) -> Result<Value, Refusal> {
        let (api, most) = (service.api, service.max_page);
        let limit = limit.unwrap_or(DEFAULT_PAGE);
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
            .filter(|job| job.id.starts_with(service.prefix))
            .collect();
        let place = |id: &String| {
            (jobs.iter().position(|job| job.id == *id))
                .ok_or_else(|| failure::malformed(api, "The cursor names no batch."))
        };
        let (page, more) = if let Some(id) = &before {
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
    pub fn count(&self, wanted: impl Fn(&Outcome) -> bool) -> usize {
        self.outcomes
            .iter()
            .filter(|(_, outcome)| wanted(outcome))
            .count()
    }

    /// Leaves the later half of the requests undone.
    fn cut_short(&mut self, undone: fn() -> Outcome) {
        let done = self.outcomes.len() / 2;
        for (_, outcome) in &mut self.outcomes[done..] {
            *outcome = undone();
        }
    }
}

impl Outcome {
    fn of(settings: &Settings, api: &Imitation, dice: Dice, id: &str, body: &RawValue) -> Self {
        let request = match read_request(api.api, body.get().as_bytes()) {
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
            Ok(reply) => Self::Answered(write_reply(api.api, &reply)),
            Err(rejection) => Self::Refused(failure::rejected(api, &rejection)),
        }
    }
}

/// The index of the first id that an earlier entry has too.
pub(crate) fn first_duplicate(entries: &[Entry]) -> Option<usize> {
    let mut seen = HashSet::new();
    entries.iter().position(|(id, _)| !seen.insert(id))
}

pub(crate) fn now() -> u64 {
    since_1970().as_secs()
}

fn since_1970() -> Duration {
    UNIX_EPOCH.elapsed().unwrap_or_default()
}

pub(crate) fn ok(body: &Value) -> Response {
    failure::response(200, false, body.to_string().into_bytes())
}

/// Parses a body that this crate wrote.
pub(crate) fn parsed(body: &[u8]) -> Value {
    serde_json::from_slice(body).unwrap_or_default()
}

pub(crate) fn jsonl(lines: impl Iterator<Item = Value>) -> Response {
    let text: String = lines.map(|line| line.to_string() + "\n").collect();
    ([(CONTENT_TYPE, "application/octet-stream")], text).into_response()
}
