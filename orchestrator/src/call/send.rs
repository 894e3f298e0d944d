//! The paid half of the call path: budget, provider, journal, cache.

use bytes::Bytes;
use reenact_cache::{Entry, Key};
use reenact_providers::{Answered, Cause, Failure, Scope};
use reenact_wire::{Hints, PromptCache, write_request};

use super::{
    Answer, Ask, Bought, CallError, Failed, Purchase, Refusal, Sender, Unbought, locked,
    money::Money,
};
use crate::{folder::record::Status, plan::ASSUMED_OUTPUT_TOKENS};

/// What providers add to a prompt, such as their instructions for using tools.
const HIDDEN_INPUT_TOKENS: u64 = 600;
/// An image or a document can cost far more than the address that stands for it in the body.
const TOKENS_PER_MEDIA: u64 = 100_000;

impl Sender<'_> {
    /// `plain` is the body without hints.
    pub(super) async fn send(
        &self,
        ask: &Ask<'_>,
        key: Key,
        plain: Vec<u8>,
    ) -> Result<Answer, CallError> {
        self.check_live().await?;
        let line = self
            .lines
            .get(&ask.model.name)
            .ok_or_else(|| self.stop(format!("model `{}` has no client", ask.model.name)))?;
        let hints = self.hinter.hints(ask.model, ask.request, ask.outlook);
        let body = if hints == Hints::default() {
            plain
        } else {
            drop(plain);
            write_request(ask.request, &ask.model.dialect, hints)
        };
        let body = Bytes::from(body);
        let purchase = Purchase {
            ask,
            key,
            body: body.clone(),
            stream: hints.stream,
        };
        match purchase.make(line, &self.budget, &self.halt).await {
            Ok(bought) => {
                let answer = self.keep(ask, key, &body, bought).await;
                let is_prompt_cached = hints.prompt_cache == PromptCache::Conversation;
                answer.map(|answer| Answer {
                    is_prompt_cached,
                    ..answer
                })
            }
            Err(Unbought::Refused(refusal)) => Err(self.refuse(refusal)),
            Err(Unbought::Failed(failure)) => Err(self.fail(ask, key, &body, &failure)),
        }
    }

    fn refuse(&self, refusal: Refusal) -> CallError {
        match refusal {
            Refusal::Spent(reason) => self.stop(reason),
            Refusal::Halted => CallError::Stopped,
            Refusal::CannotRecord(error) => self.stop_for_disk(&error),
        }
    }

    /// Writes a paid reply to the journal and the cache, each even if the other fails, and only then frees its slot.
    async fn keep(
        &self,
        ask: &Ask<'_>,
        key: Key,
        body: &[u8],
        bought: Bought<'_>,
    ) -> Result<Answer, CallError> {
        let Answered {
            body: mut reply_body,
            reply,
            latency,
            slot,
            lost_attempts,
            ..
        } = bought.answered;
        if reply_body.contains(['\n', '\r']) {
            // In JSON a raw line break is only ever spacing, and the journal has a line a call.
            reply_body = reply_body.replace(['\n', '\r'], " ");
        }
        let entry = Entry {
            body: reply_body,
            latency_us: u64::try_from(latency.as_micros()).ok(),
            time: jiff::Timestamp::now().as_second(),
        };
        let journaled = self.journal(ask, key, body, Status::Sent, Ok((&entry, reply.usage)));
        let cost =
            locked(&self.ledger).add_paid(key, ask.model.price.as_ref(), reply.usage.as_ref());
        // What the journal lacks, the next start knows of only as unconfirmed.
        let cost = cost.filter(|_| journaled.is_ok());
        let unconfirmed = lost_attempts + u32::from(cost.is_none());
        (self.budget).settle(bought.reservation, cost.unwrap_or_default(), unconfirmed);
        self.report();
        let cached = self.cache.add(&key, &entry).await;
        let cached = cached.map_err(|error| self.stop(error));
        drop(slot);
        journaled
            .and(cached)
            .map(|_| Answer::new(key, reply, &entry))
    }

    pub(super) fn fail(&self, ask: &Ask, key: Key, body: &[u8], failure: &Failure) -> CallError {
        let Failure { cause, detail, .. } = failure;
        if *cause == Cause::Halted {
            return CallError::Stopped;
        }
        let (model, phrase) = (&ask.model.name, cause.phrase());
        let advice = ask.model.provider.advice(*cause);
        let provider = &ask.model.provider.name;
        if locked(&self.noticed).insert((model.clone(), *cause)) {
            // The advice for what stops a run is given once, as the reason that it stopped.
            let advice = if cause.scope() == Scope::Trial {
                format!(" Such trials go unscored; {advice}.")
            } else {
                String::new()
            };
            self.observer.notice(format!(
                "{model} (provider {provider}): {phrase}: {}.{advice}",
                detail.trim_end_matches('.')
            ));
        }
        locked(&self.ledger).add_failed(key);
        self.report();
        if let Err(stopped) = self.journal(
            ask,
            key,
            body,
            Status::Failed,
            Err(Failed {
                error: format!("{phrase}: {detail}"),
                reason: (cause.scope() == Scope::Trial).then_some(phrase),
            }),
        ) {
            return stopped;
        }
        match cause.scope() {
            Scope::Run => self.stop(format!("{model} (provider {provider}): {phrase}; {advice}")),
            Scope::Trial => {
                locked(&self.failed).insert(key, phrase);
                CallError::Failed(phrase)
            }
        }
    }
}

/// No tokenizer makes more than one token of a byte. The plan refuses a budget with an unknown price.
pub(super) fn worst_case(ask: &Ask, body: &[u8]) -> Money {
    let blocks = ask
        .request
        .messages
        .iter()
        .flat_map(|message| &message.content);
    let linked = |media: &reenact_wire::Media| u64::from(!media.url.starts_with("data:"));
    let media: u64 = blocks
        .map(|block| match block {
            reenact_wire::Block::Media(media) => linked(media),
            reenact_wire::Block::ToolResult(result) => result.media.iter().map(linked).sum(),
            _ => 0,
        })
        .sum();
    let hidden = if ask.request.tools.is_empty() && ask.request.output.is_none() {
        0
    } else {
        HIDDEN_INPUT_TOKENS
    };
    let input = body.len() as u64 + hidden + media * TOKENS_PER_MEDIA;
    let output = ask
        .model
        .most_output(&ask.request.params)
        .unwrap_or(ASSUMED_OUTPUT_TOKENS);
    Money::from_usd(
        ask.model
            .price
            .as_ref()
            .map_or(0.0, |price| price.worst_case(input, output)),
    )
}
