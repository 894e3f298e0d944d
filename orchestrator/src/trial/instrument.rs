//! Calls to judges and to the extractor.

use futures_util::future::join;
use reenact_analysis::{Orders, Score};
use reenact_cache::Draw;
use reenact_judges::{
    FactSet, Pair, Reading, Span, Unreadable, extractor_request, judge_request, live_judge_request,
    read_spans, read_verdict,
};
use reenact_variants::logged_evidence;
use reenact_wire::{Params, Reply, Request};

use super::{Stopped, Work};
use crate::{
    call::{Ask, CallError, Outlook},
    folder::record::{Label, Purpose, Shown},
    plan::{Judge, Model},
};

/// A reply that cannot be read is asked for once more.
const ATTEMPTS: u32 = 2;
/// Room for a model that thinks before it answers. Without a cap, a budget would have to reserve
/// the model's whole output limit for each verdict.
const DEFAULT_MAX_TOKENS: u64 = 4096;

/// What an instrument made of something, or why it could not.
pub type Measured<T> = Result<T, String>;

/// Two answers to put to a judge. The scores are `ours`'s.
#[derive(Clone, Copy)]
pub struct Comparison<'a> {
    pub question: &'a str,
    pub evidence: &'a str,
    pub has_live_results: bool,
    pub ours: &'a str,
    pub theirs: &'a str,
}

impl Work<'_> {
    /// The reference's facts: as given, else by the extractor, else by the built-in rules.
    pub(super) async fn facts(
        &self,
        reference: &Reading<'_>,
        question: &Reading<'_>,
    ) -> Result<Measured<FactSet>, Stopped> {
        let of_spans = |spans: &[Span]| {
            FactSet::new(
                &self.recipe.reader,
                spans,
                reference.text(),
                question.text(),
            )
        };
        if let Some(spans) = self.recipe.given_facts.get(&self.event.id) {
            return Ok(Ok(of_spans(spans)));
        }
        let Some(model) = &self.recipe.extractor else {
            return Ok(Ok(FactSet::of_reading(reference, question)));
        };
        let request = extractor_request(reference.text(), model.structured);
        let (spans, _) = self
            .ask_instrument(
                model,
                request,
                self.label(None, 0, Purpose::Extract),
                read_spans,
            )
            .await?;
        Ok(spans
            .map(|spans| of_spans(&spans))
            .map_err(|why| format!("extractor: {why}")))
    }

    /// What the logged model had to answer from, as a judge reads it.
    pub(super) fn evidence_for_judges(&self) -> String {
        let passages = logged_evidence(self.event, self.recipe.evidence_pattern.as_ref());
        passages
            .iter()
            .map(|passage| format!("[{}]\n{}", passage.source, passage.text))
            .collect::<Vec<_>>()
            .join("\n\n")
    }

    /// Asks in both orders. Also gives the models that served the verdicts.
    pub(super) async fn compare<'a>(
        &self,
        judge: &Judge,
        comparison: Comparison<'_>,
        label: impl Fn(Shown) -> Label<'a>,
    ) -> Result<(Orders, Vec<String>), Stopped> {
        let ask = |shown| self.verdict(&judge.model, comparison, shown, label(shown));
        let (first, second) = join(ask(Shown::First), ask(Shown::Second)).await;
        let ((first, served_first), (second, served_second)) = (first?, second?);
        Ok((
            Orders { first, second },
            served_first.into_iter().chain(served_second).collect(),
        ))
    }

    async fn verdict(
        &self,
        model: &Model,
        comparison: Comparison<'_>,
        shown: Shown,
        label: Label<'_>,
    ) -> Result<(Score, Option<String>), Stopped> {
        let Comparison {
            question,
            evidence,
            has_live_results,
            ours,
            theirs,
        } = comparison;
        let (answer_a, answer_b) = if shown == Shown::First {
            (ours, theirs)
        } else {
            (theirs, ours)
        };
        let write = if has_live_results {
            live_judge_request
        } else {
            judge_request
        };
        let request = write(
            &Pair {
                question,
                evidence,
                answer_a,
                answer_b,
            },
            model.structured,
        );
        let (verdict, served) = self
            .ask_instrument(model, request, label, read_verdict)
            .await?;
        let score = verdict.map(|verdict| {
            if shown == Shown::First {
                verdict.score_for_a()
            } else {
                1.0 - verdict.score_for_a()
            }
        });
        Ok((score.map_or_else(Score::Unscored, Score::Value), served))
    }

    async fn ask_instrument<T>(
        &self,
        model: &Model,
        request: Request,
        label: Label<'_>,
        read: fn(&Reply) -> Result<T, Unreadable>,
    ) -> Result<(Measured<T>, Option<String>), Stopped> {
        let cap = Params::from_iter([(
            "max_tokens".to_owned(),
            model.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS).into(),
        )]);
        let request = Request {
            model: model.id.clone(),
            params: model.params(&cap),
            ..request
        };
        let mut attempt = 0;
        loop {
            let draw = Draw::Instrument {
                repeat: label.repeat,
                attempt,
            };
            let reply = match self
                .caller
                .call(Ask {
                    model,
                    request: &request,
                    draw,
                    label: label.clone(),
                    outlook: Outlook::default(),
                })
                .await
            {
                Ok(answer) => answer.reply,
                Err(CallError::Failed(reason)) => return Ok((Err(reason.to_owned()), None)),
                Err(CallError::Stopped) => return Err(Stopped),
            };
            attempt += 1;
            let reading = read(&reply);
            if reading.is_ok() || attempt == ATTEMPTS {
                return Ok((reading.map_err(|why| why.to_string()), reply.model));
            }
        }
    }
}
