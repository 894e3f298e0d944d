//! Sends a model call within the budget, and stores its reply or its failure.

use reenact_cache::Key;
use reenact_plan::discounted_usd;
use reenact_providers::{Answered, Cause, Failure, Scope};
use reenact_runfolder::CallStatus;
use reenact_wire::{Hints, PromptCache};

use crate::budget::Refusal;
use crate::call::{Answer, CallError, ModelCall, new_entry};
use crate::context::{Failed, RunContext};
use crate::paid_call::{PaidCall, PaidReply, SendError};
use crate::progress::Forecast;
use crate::stages::next_stage;

impl RunContext<'_> {
    /// `plain` is the body without hints.
    pub(crate) async fn send(
        &self,
        call: &ModelCall<'_>,
        key: Key,
        plain: Vec<u8>,
    ) -> Result<Answer, CallError> {
        self.approve_cost(false)?;
        self.check_live().await?;
        let connection = self
            .connections
            .get(&call.model.name)
            .ok_or_else(|| self.stop(format!("model `{}` has no client", call.model.name)))?;
        let mut hints = (self.hinter).hints(call.model, call.request, call.outlook, &self.budget);
        let turn = self.order.turn(call, hints.prompt_cache).await;
        hints.prompt_cache = turn.prompt_cache;
        let body = if hints == Hints::default() {
            plain
        } else {
            drop(plain);
            reenact_wire::write_request(call.request, &call.model.dialect, hints)
        };
        let paid_call = PaidCall {
            call,
            key,
            body: body.into(),
            hints,
            has_failed_before: self.failed_before.contains(&key),
        };
        let body = &paid_call.body;
        match paid_call.make(connection, &self.budget, &self.halt).await {
            Ok(bought) => {
                turn.answered();
                let answer = self.keep(call, key, body, bought).await;
                let is_prompt_cached = hints.prompt_cache == PromptCache::Conversation;
                answer.map(|answer| Answer {
                    is_prompt_cached,
                    ..answer
                })
            }
            Err(SendError::Refused(refusal)) => Err(self.refuse(refusal)),
            Err(SendError::Failed(failure)) => Err(self.fail(call, key, body, &failure)),
        }
    }

    /// Reports the expected cost once, and stops the run if the user does not approve it.
    pub(crate) fn approve_cost(&self, is_batched: bool) -> Result<(), CallError> {
        let is_approved = self.is_approved.get_or_init(|| {
            let price = |usd| if is_batched { discounted_usd(usd) } else { usd };
            let cost_usd = self
                .forecast
                .cost_usd
                .map(|(low, high)| (price(low), price(high)));
            self.observer.approves(Forecast {
                cost_usd,
                ..self.forecast
            })
        });
        match is_approved {
            true => Ok(()),
            false => Err(self.stop("its cost was not approved, so nothing was sent")),
        }
    }

    fn refuse(&self, refusal: Refusal) -> CallError {
        match refusal {
            Refusal::Spent(reason) => self.stop(reason),
            Refusal::Halted => CallError::Stopped,
            Refusal::CannotRecord(error) => self.stop_for_disk(&error),
        }
    }

    /// Writes a paid reply to both the journal and the cache, even if one fails, and then frees its
    /// slot.
    async fn keep(
        &self,
        call: &ModelCall<'_>,
        key: Key,
        body: &[u8],
        bought: PaidReply<'_>,
    ) -> Result<Answer, CallError> {
        let Answered { reply, slot, .. } = bought.answered;
        let entry = new_entry(bought.answered.body, Some(bought.answered.latency));
        let journaled = self.journal(call, key, body, CallStatus::Sent, Ok((&entry, reply.usage)));
        let price = call.model.price.as_ref();
        (self.ledger.lock()).add_paid(key, CallStatus::Sent, price, reply.usage.as_ref());
        bought.bill.settle(&self.budget, journaled.is_ok());
        self.report();
        next_stage().await;
        let cached = self.cache.add(&key, &entry).await;
        let cached = cached.map_err(|error| self.stop(error));
        drop(slot);
        journaled
            .and(cached)
            .map(|_| Answer::new(key, reply, &entry))
    }

    pub(crate) fn fail(
        &self,
        call: &ModelCall,
        key: Key,
        body: &[u8],
        failure: &Failure,
    ) -> CallError {
        let Failure { cause, detail, .. } = failure;
        if *cause == Cause::Halted {
            return CallError::Stopped;
        }
        let (model, phrase) = (&call.model.name, cause.phrase());
        let advice = call.model.advice(failure, call.request.output.is_some());
        let title = call.model.title();
        if self.reported.lock().insert((model.clone(), *cause)) {
            // If the failure stops the run, the advice is given with the stop reason instead.
            let advice = if cause.scope() == Scope::Trial {
                format!(" Such trials go unscored; {advice}.")
            } else {
                String::new()
            };
            let words = match cause {
                // A key command never sees an event, so its complaint can be shown.
                Cause::NoKey if !detail.words.is_empty() => format!(" It said: {}", detail.words),
                _ => detail.pointer().into(),
            };
            (self.observer).notice(format!("{title}: {failure}.{words}{advice}"));
        }
        self.ledger.lock().add_failed(key);
        self.report();
        let failed = Failed {
            error: format!("{phrase}: {}", detail.with_words()),
            reason: (cause.scope() == Scope::Trial).then_some(phrase),
        };
        if let Err(stopped) = self.journal(call, key, body, CallStatus::Failed, Err(failed)) {
            return stopped;
        }
        match cause.scope() {
            Scope::Run => self.stop(format!("{title}: {phrase}; {advice}")),
            Scope::Trial => {
                self.failed.lock().insert(key, phrase);
                CallError::Failed(phrase.into())
            }
        }
    }
}
