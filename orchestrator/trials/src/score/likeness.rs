//! Scores how similar each answer is to the control's, and the control's to the logged one.

use reenact_judges::{FactSet, Grade, Prose, differ_in_substance, word_overlap};
use reenact_records::{CHANGED, FIDELITY, RECALL, Reference, Score, TrialRow};

use super::scorer::{Answers, Scorer, Scoring, done};
use crate::event_run::Scored;

/// Two good answers in prose share about half of their words, so that much counts as a full match.
const WHOLE_OVERLAP: f64 = 0.5;

pub struct Likeness;

impl Scorer for Likeness {
    fn score<'a>(&self, answers: &'a Answers<'a>, scored: &'a mut Scored) -> Scoring<'a> {
        for (at, row) in scored.rows.iter_mut().enumerate() {
            // Answers that are JSON or a label have already been compared by their fields.
            (row.scores.entry(CHANGED.to_owned())).or_insert_with(|| changed(answers, at));
            let is_replayed_control = answers.other(at).is_none();
            if is_replayed_control && !answers.run.event.ends_in_call() {
                row.scores
                    .insert(FIDELITY.to_owned(), fidelity(answers, at, row));
            }
        }
        done()
    }
}

fn changed(answers: &Answers, at: usize) -> Score {
    let (trial, texts) = (&answers.trials[at], answers.prose);
    let Some(ours) = &texts.answers[at] else {
        return Score::Unscored(trial.replayed.failure().to_owned());
    };
    let other = match answers.other(at) {
        // A baseline is the log, so it cannot have changed.
        Some(_) if trial.arm.is_control => return Score::Value(0.0),
        other => other,
    };
    let theirs = match other.map(|other| &texts.answers[other]) {
        Some(Some(theirs)) => theirs,
        Some(None) => return Score::Unscored("its control failed".to_owned()),
        None => &texts.logged,
    };
    let other = other.map(|other| &answers.trials[other]);
    let differs = match answers.run.calls_differ(trial, other) {
        Some(differ) if differ || answers.run.event.ends_in_call() => differ,
        _ => differ_in_substance(&texts.question, ours, theirs),
    };
    Score::Value(f64::from(differs))
}

/// How much of the log the control reproduced. Where the logged answer was flagged and the right
/// one is known, a faithful replay may give either.
fn fidelity(answers: &Answers, at: usize, row: &TrialRow) -> Score {
    let (event, replayed) = (answers.run.event, &answers.trials[at].replayed);
    let Some(prose) = &answers.prose.answers[at] else {
        return Score::Unscored(replayed.failure().to_owned());
    };
    let reader = &answers.run.plan.reader;
    // A pattern sees too little of an answer to show that its replay is faithful.
    let rules = answers.run.plan.fields.as_ref();
    let has_logged_fields = row.fields.is_some()
        && rules.is_some_and(|rules| rules.pattern.is_none())
        && row.scores.get(CHANGED) == Some(&Score::Value(0.0));
    let of_log = match (row.reference, answers.facts) {
        (Reference::Flagged, _) => return Score::NotApplicable,
        _ if has_logged_fields => 1.0,
        (Reference::Logged, Err(reason)) => return Score::Unscored(reason.clone()),
        (Reference::Logged, Ok(facts)) => reproduced(answers, facts, prose),
        (Reference::Expected, _) => {
            let facts = FactSet::by_rules(reader, &event.statement(), answers.question);
            reproduced(answers, &facts, prose)
        }
    };
    let of_expected = match row.scores.get(RECALL) {
        _ if !event.is_flagged() => 0.0,
        _ if row.grade == Grade::Correct => 1.0,
        Some(Score::Value(share)) => *share,
        _ => 0.0,
    };
    Score::Value(of_log.max(of_expected))
}

/// An answer that is mostly facts is scored by its facts. In prose the few facts vary with the
/// wording, so shared words count too.
fn reproduced(answers: &Answers, facts: &FactSet, prose: &Prose) -> f64 {
    let texts = answers.prose;
    let recalled = facts.share_stated_in(&prose.reading());
    match recalled {
        // No overlap of words could raise a full recall.
        Some(1.0) => 1.0,
        Some(recalled) if !texts.logged.is_mostly_words(facts.facts().len()) => recalled,
        _ => {
            let overlap = word_overlap(&texts.question, prose, &texts.logged) / WHOLE_OVERLAP;
            overlap.min(1.0).max(recalled.unwrap_or(0.0))
        }
    }
}
