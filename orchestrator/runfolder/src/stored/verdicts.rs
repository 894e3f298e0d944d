//! Finds what each judge said about a trial.
//!
//! Equal calls share a journal line, whose label names only the first of them. A trial with no line
//! of its own is therefore found by the text that the judge was shown.

use reenact_cache::Key;
use reenact_judges::{read_grade, read_objects, read_support, read_verdict};
use reenact_plan::{Error, expected_text};
use reenact_records::{Against, JudgeDesign, JudgeKind, Score, TrialRow};
use reenact_wire::{Reply, Text};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::StoredEvent;
use super::calls::Unlisted;
use super::trial::{ByContent, RunTexts};
use crate::journal::record::{Purpose, Shown};

/// One reply of a judge.
#[derive(Debug, Serialize)]
pub struct Verdict {
    pub judge: String,
    /// Where this trial's answer stood.
    pub shown: Shown,
    /// This trial's score, as its row has it.
    pub score: Score,
    /// `None` if the judge gave none, or its reply cannot be told from another trial's.
    pub explanation: Option<String>,
    /// What a support judge listed.
    pub claims: Vec<Claim>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub claim: String,
    pub supported: bool,
}

/// What a judge was shown, without the evidence.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct JudgeInput {
    judge: (String, Option<String>),
    repeat: u32,
    question: String,
    expected: serde_json::Value,
    #[serde(alias = "answer")]
    answer_a: String,
    answer_b: String,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default)]
struct Reasons {
    explanation: Option<String>,
    claims: Vec<Claim>,
}

impl JudgeInput {
    fn hash(self, judge: &JudgeDesign, repeat: u32) -> u128 {
        let whole = Self {
            judge: (judge.model.clone(), judge.rubric.clone()),
            repeat,
            // A pairwise call is identified by its answers, so that any method's call matches.
            expected: match judge.kind {
                JudgeKind::Absolute => self.expected,
                _ => serde_json::Value::Null,
            },
            ..self
        };
        xxh3_128(&serde_json::to_vec(&whole).unwrap_or_default())
    }
}

impl RunTexts<'_> {
    /// The verdicts in the order of the judges. A pairwise judge gives two, and the others one.
    pub fn verdicts(&self, stored: &StoredEvent, row: &TrialRow) -> Result<Vec<Verdict>, Error> {
        let mut verdicts = Vec::new();
        for judge in &self.run.plan.study.judges {
            let orders = row.judges.get(&judge.name).map(|judged| &judged.orders);
            let orders = orders.into_iter().flat_map(|orders| {
                [
                    (Shown::First, &orders.first),
                    (Shown::Second, &orders.second),
                ]
            });
            let alone = row
                .scores
                .get(&judge.name)
                .map(|score| (Shown::Alone, score));
            for (shown, score) in orders.chain(alone) {
                let reasons = match score {
                    Score::Value(value) => self.reasons(stored, row, judge, shown, *value)?,
                    _ => Reasons::default(),
                };
                verdicts.push(Verdict {
                    judge: judge.name.clone(),
                    shown,
                    score: score.clone(),
                    explanation: reasons.explanation,
                    claims: reasons.claims,
                });
            }
        }
        Ok(verdicts)
    }

    fn reasons(
        &self,
        stored: &StoredEvent,
        row: &TrialRow,
        judge: &JudgeDesign,
        shown: Shown,
        score: f64,
    ) -> Result<Reasons, Error> {
        let giving_score = |keys: Vec<Key>| {
            let mut all = Vec::new();
            for key in keys {
                let reply = self.calls.get(&key)?.reply;
                let reply = reply.filter(|reply| gives(reply, judge.kind, shown, score));
                all.extend(reply.as_ref().map(read_reasons));
            }
            all.dedup();
            Ok::<_, Error>(all)
        };
        let name = judge.name.clone();
        let own = Purpose::Judge { name, shown };
        let lines = self.calls.unlisted(&row.event).iter();
        let lines: Vec<_> = lines.filter(|line| line.repeat == row.repeat).collect();
        let is_own = |line: &&&Unlisted| line.purpose == own && line.arm.as_ref() == Some(&row.arm);
        let mut found = giving_score(lines.iter().filter(is_own).map(|line| line.key).collect())?;
        if found.is_empty() {
            let asked = self.asked(stored, row, judge, shown)?;
            // An event's arms share their evidence, except when a support judge is asked.
            if judge.kind != JudgeKind::Support {
                let of_event = self.index(lines.into_iter())?.remove(&asked);
                found = giving_score(closest(judge, of_event.unwrap_or_default()))?;
            }
            if found.is_empty() {
                found = giving_score(closest(judge, self.anywhere(asked)?))?;
            }
        }
        Ok(found.pop().filter(|_| found.is_empty()).unwrap_or_default())
    }

    fn asked(
        &self,
        stored: &StoredEvent,
        row: &TrialRow,
        judge: &JudgeDesign,
        shown: Shown,
    ) -> Result<u128, Error> {
        let ours = self.answer(stored, row)?.unwrap_or_default();
        let meets_control = !stored.is_control(row) && judge.against == Against::Control;
        let theirs = match stored.control_of(row) {
            _ if shown == Shown::Alone => Text::default(),
            Some(control) if meets_control => self.answer(stored, control)?.unwrap_or_default(),
            _ => stored.event.answer(),
        };
        let (a, b) = match shown {
            Shown::Second => (theirs, ours),
            _ => (ours, theirs),
        };
        let expected = expected_text(&stored.event);
        let asked = JudgeInput {
            question: self.question(stored).to_string(),
            expected: expected.unwrap_or_default().into(),
            answer_a: a.to_string(),
            answer_b: b.to_string(),
            ..JudgeInput::default()
        };
        Ok(asked.hash(judge, row.repeat))
    }

    /// Searches the calls of all events. The first use reads every judge's request.
    fn anywhere(&self, asked: u128) -> Result<Vec<(String, Key)>, Error> {
        let index = match self.by_content.get() {
            Some(index) => index,
            None => {
                let index = self.index(self.calls.all_unlisted())?;
                self.by_content.get_or_init(|| index)
            }
        };
        Ok(index.get(&asked).cloned().unwrap_or_default())
    }

    fn index<'l>(&self, lines: impl Iterator<Item = &'l Unlisted>) -> Result<ByContent, Error> {
        let mut index = ByContent::new();
        for line in lines {
            let (Purpose::Judge { name, .. } | Purpose::Probe { name, .. }) = &line.purpose else {
                continue;
            };
            let mut judges = self.run.plan.study.judges.iter();
            let request = self.calls.request(&self.calls.get(&line.key)?)?;
            let message = request.and_then(|mut request| request.messages.pop());
            let asked = message
                .and_then(|message| serde_json::from_str::<JudgeInput>(&message.text()).ok());
            if let Some((asked, judge)) = asked.zip(judges.find(|judge| judge.name == *name)) {
                let same = index.entry(asked.hash(judge, line.repeat));
                same.or_default().push((judge.hash.clone(), line.key));
            }
        }
        Ok(index)
    }
}

/// Prefers the judge's own calls. Another judge with the same model and rubric sends the same
/// request if the two differ only in `against`.
fn closest(judge: &JudgeDesign, mut calls: Vec<(String, Key)>) -> Vec<Key> {
    if calls.iter().any(|(hash, _)| *hash == judge.hash) {
        calls.retain(|(hash, _)| *hash == judge.hash);
    }
    calls.into_iter().map(|(_, key)| key).collect()
}

/// Whether a reply gives this score. An unreadable attempt gives none.
fn gives(reply: &Reply, kind: JudgeKind, shown: Shown, score: f64) -> bool {
    let for_a = || {
        read_verdict(reply)
            .ok()
            .map(|verdict| verdict.score_for_a())
    };
    let given = match (kind, shown) {
        (JudgeKind::Absolute, _) => read_grade(reply).ok(),
        (JudgeKind::Support, _) => read_support(reply).ok().flatten(),
        (JudgeKind::Pairwise, Shown::Second) => for_a().map(|for_a| 1.0 - for_a),
        (JudgeKind::Pairwise, _) => for_a(),
    };
    given.is_some_and(|given| (given - score).abs() < 1e-9)
}

fn read_reasons(reply: &Reply) -> Reasons {
    let mut objects = read_objects(reply).into_iter();
    let result = objects.find(|object| {
        ["verdict", "grade", "claims"]
            .iter()
            .any(|key| object.get(key).is_some())
    });
    let reasons = result.and_then(|object| serde_json::from_value(object).ok());
    reasons.unwrap_or_default()
}
