//! The text of a trial: its requests, replies, answer, tool calls and facts.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use reenact_cache::Key;
use reenact_events::{Event, calls_as_answer};
use reenact_judges::{FactSet, FactType, Reader};
use reenact_plan::{Error, PairQuestion, QuestionMatch, expected_text, reference_text};
use reenact_records::{Outcome, TrialRow};
use reenact_variants::question;
use reenact_wire::{Api, Message, Reply, Request, Role, Text};
use regex::Regex;

use super::calls::{Call, Calls};
use super::{StoredEvent, StoredRun};
use crate::files::JOURNAL;
use crate::journal::record::Purpose;

/// Reads the text behind a run's rows.
pub struct RunTexts<'a> {
    pub run: &'a StoredRun,
    pub(super) calls: Calls,
    pub(super) by_content: OnceCell<ByContent>,
    reader: Reader,
    pattern: Option<Regex>,
}

/// One call of a replay.
pub struct Step {
    pub key: String,
    pub api: Api,
    /// The request's bytes; `None` if the journal has lost part of them.
    pub body: Option<String>,
    pub request: Option<Request>,
    pub reply: Option<Reply>,
    /// Why it failed, in the server's words.
    pub error: Option<String>,
}

/// A tool call in the turn being tested.
pub struct ToolUse {
    pub name: String,
    pub arguments: Text,
    /// `None` if the trial ended before the model was sent one.
    pub result: Option<Text>,
    pub is_error: bool,
}

/// A fact of the reference, and whether an answer states it.
pub struct StatedFact {
    pub kind: FactType,
    pub text: String,
    pub found: bool,
}

impl RunTexts<'_> {
    /// The event's question, without any evidence that the application put into it.
    pub fn question(&self, stored: &StoredEvent) -> Text {
        match self.asked_of_both(stored) {
            Some(asked) => asked.question,
            None => question(&stored.event, self.pattern.as_ref()),
        }
    }

    /// The evidence of both sides of a comparison, in an order that favours neither.
    pub fn pooled_evidence(&self, stored: &StoredEvent) -> Option<String> {
        let events = [&stored.event, stored.candidate.as_ref()?];
        let asked = self.asked_of_both(stored)?;
        Some(asked.evidence_for_judges(events, self.pattern.as_ref()))
    }

    /// A comparison's question. Only the baseline's counts if the candidate's is missing or differs.
    fn asked_of_both(&self, stored: &StoredEvent) -> Option<PairQuestion> {
        let asked = |candidate| PairQuestion::of([&stored.event, candidate], self.pattern.as_ref());
        self.run.is_comparison().then(|| {
            let of_both = stored.candidate.as_ref().map(asked);
            let of_both = of_both.filter(|asked| asked.likeness != QuestionMatch::OtherQuestion);
            of_both.unwrap_or_else(|| asked(&stored.event))
        })
    }

    /// A trial's answer; `None` if a call failed.
    pub fn answer(&self, stored: &StoredEvent, row: &TrialRow) -> Result<Option<Text>, Error> {
        if matches!(row.outcome, Outcome::Failed(_)) {
            return Ok(None);
        }
        if self.run.is_logged(row) {
            return Ok(stored
                .logged(row)
                .filter(|_| row.answer_chars.is_some())
                .map(Event::answer));
        }
        let message = |key: &String| self.calls.answered(key).map(|(_, reply)| reply.message);
        if !row.answer_steps.is_empty() {
            let keys = (row.answer_steps.iter()).filter_map(|&step| row.calls.get(step as usize));
            let texts = keys.map(|key| Ok(calls_as_answer(&message(key)?).to_string()));
            let texts = texts.collect::<Result<Vec<_>, Error>>()?;
            return Ok(Some(texts.join("\n").into()));
        }
        let last = row.calls.last().map(message).transpose()?;
        Ok(last.map(|message| match row.outcome {
            Outcome::Called => calls_as_answer(&message),
            _ => message.text(),
        }))
    }

    /// A replay's calls in order, with the one that failed.
    pub fn steps(&self, row: &TrialRow) -> Result<Vec<Step>, Error> {
        let answered = row.calls.iter().map(|key| self.answered(key));
        answered.chain(self.failed(row).transpose()).collect()
    }

    /// A trial's first request. In a comparison, this is the logged request.
    pub fn opening(&self, stored: &StoredEvent, row: &TrialRow) -> Result<Option<Request>, Error> {
        if self.run.is_logged(row) {
            return Ok(stored.logged(row).map(|event| Request {
                model: event.model.clone().unwrap_or_default(),
                messages: event.prompt().to_vec(),
                tools: event.tools.clone(),
                params: event.params.clone(),
                ..Request::default()
            }));
        }
        match row.calls.first() {
            Some(key) => Ok(self.answered(key)?.request),
            None => Ok(self.failed(row)?.and_then(|step| step.request)),
        }
    }

    /// The tool calls since the question, whether the model made them or was supplied with them.
    pub fn tool_uses(&self, stored: &StoredEvent, row: &TrialRow) -> Result<Vec<ToolUse>, Error> {
        if self.run.is_logged(row) {
            let event = stored.logged(row).into_iter();
            return Ok(pair_with_results(
                event.flat_map(|event| event.steps().iter().chain(event.ending())),
            ));
        }
        let last = match self.failed(row)? {
            Some(failed) => Some(failed),
            None => row.calls.last().map(|key| self.answered(key)).transpose()?,
        };
        let Some(last) = last else {
            return Ok(Vec::new());
        };
        let sent = last
            .request
            .map(|request| request.messages)
            .unwrap_or_default();
        // The chat API sends a tool result's images in a user message, which is not a new question.
        let is_question = |&at: &usize| {
            let follows_result = at > 0 && sent[at - 1].role == Role::Tool;
            sent[at].role == Role::User && !follows_result
        };
        let turn = &sent[(0..sent.len()).rfind(is_question).unwrap_or(0)..];
        let reply = last.reply.as_ref().map(|reply| &reply.message);
        Ok(pair_with_results(turn.iter().chain(reply)))
    }

    /// The facts that the event's answers were scored against.
    pub fn fact_set(&self, stored: &StoredEvent) -> Option<FactSet> {
        let (spans, (_, mut reference)) = (stored.facts.as_ref()?, reference_text(&stored.event));
        // A comparison takes its facts from either side.
        if let (Some(candidate), None) = (&stored.candidate, expected_text(&stored.event)) {
            reference = [stored.event.statement(), candidate.statement()]
                .join("\n\n")
                .into();
        }
        let question = match self.asked_of_both(stored) {
            Some(asked) => asked.given().into(),
            None => self.question(stored),
        };
        let by_rules = FactSet::by_rules(&self.reader, &reference, &question);
        // The rules read a fact in its context, which its span alone may lack.
        Some(match by_rules.spans() == *spans {
            true => by_rules,
            false => FactSet::new(&self.reader, spans, &reference, &question),
        })
    }

    /// Whether a trial's answer states each fact. The list is empty if it disagrees with the row's
    /// counts, which can happen if another release scored the row.
    pub fn facts(&self, stored: &StoredEvent, row: &TrialRow, answer: &str) -> Vec<StatedFact> {
        let set = self.fact_set(stored);
        let answer = self.reader.read(answer);
        let facts = set.iter().flat_map(FactSet::facts);
        let stated = facts.map(|fact| StatedFact {
            kind: fact.kind(),
            text: fact.text().to_owned(),
            found: answer.states(fact),
        });
        let stated: Vec<_> = stated.collect();
        let counts = row.facts.by_type.values();
        let counted = counts.fold((0, 0), |sum, count| {
            (sum.0 + count.found, sum.1 + count.total)
        });
        let found = stated.iter().filter(|fact| fact.found).count();
        match counted == (found as u64, stated.len() as u64) {
            true => stated,
            false => Vec::new(),
        }
    }

    fn answered(&self, key: &str) -> Result<Step, Error> {
        let (call, reply) = self.calls.answered(key)?;
        self.step(key.to_owned(), call, Some(reply))
    }

    /// The failed model call that ended a trial, if it can be told apart from other arms' calls.
    fn failed(&self, row: &TrialRow) -> Result<Option<Step>, Error> {
        let Outcome::Failed(reason) = &row.outcome else {
            return Ok(None);
        };
        let step = u32::try_from(row.calls.len()).unwrap_or(u32::MAX);
        let (control, mut failures) = (self.run.control(), Vec::new());
        for line in self.calls.unlisted(&row.event) {
            let is_same_side = (line.arm.as_deref() == Some(control)) == (row.arm == control);
            if is_same_side
                && line.repeat == row.repeat
                && line.purpose == (Purpose::Replay { step })
            {
                let call = self.calls.get(&line.key)?;
                if call.error.is_some() {
                    failures.push((line, call));
                }
            }
        }
        let is_own = |arm: &Option<String>| arm.as_ref() == Some(&row.arm);
        if failures.iter().any(|(line, _)| is_own(&line.arm)) {
            failures.retain(|(line, _)| is_own(&line.arm));
        } else {
            // Another arm sent the same request first. Matching the reason excludes a live tool's
            // failure.
            failures.retain(|(_, call)| call.error.iter().any(|error| error.starts_with(reason)));
        }
        let keys: HashSet<_> = failures.iter().map(|(line, _)| line.key).collect();
        let only = failures.pop().filter(|_| keys.len() == 1);
        only.map(|(line, call)| self.step(line.key.to_string(), call, None))
            .transpose()
    }

    fn step(&self, key: String, call: Call, reply: Option<Reply>) -> Result<Step, Error> {
        let body = self.calls.body(&call)?;
        Ok(Step {
            key,
            api: call.api,
            request: body.as_deref().and_then(|body| call.read(body)),
            body,
            reply,
            error: call.error,
        })
    }
}

/// Pairs each result with the first unanswered call of its id, since logs reuse ids.
fn pair_with_results<'m>(messages: impl Iterator<Item = &'m Message>) -> Vec<ToolUse> {
    let (mut uses, mut waiting) = (Vec::new(), Vec::new());
    for message in messages {
        for call in message.tool_calls() {
            waiting.push((&call.id, uses.len()));
            uses.push(ToolUse {
                name: call.name.clone(),
                arguments: call.arguments.clone(),
                result: None,
                is_error: false,
            });
        }
        for result in message.tool_results() {
            if let Some(place) = waiting.iter().position(|(id, _)| **id == result.call_id) {
                let answered = &mut uses[waiting.remove(place).1];
                (answered.result, answered.is_error) = (Some(result.text.clone()), result.is_error);
            }
        }
    }
    uses
}

impl StoredRun {
    /// Indexes the journal, from which each text is then read when it is asked for.
    pub fn texts(&self) -> Result<RunTexts<'_>, Error> {
        Ok(RunTexts {
            run: self,
            calls: Calls::open(self.folder.join(JOURNAL))?,
            by_content: OnceCell::new(),
            reader: self.reader(),
            pattern: self.evidence_pattern(),
        })
    }
}

/// Each judge call's key and its judge's hash, by a hash of what the judge was shown.
pub type ByContent = HashMap<u128, Vec<(String, Key)>>;
