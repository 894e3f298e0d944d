//! Reads the scores that another tool gave the answers of a comparison.

use reenact_events::{Event, INPUT_HASH, SCORING_HASH};
use reenact_records::Score;

use super::scorer::{Answers, Scorer, Scoring, done};
use crate::event_run::Scored;

const NOT_LOGGED: &str = "its log has no such score for the event";
const OTHER_CHECKS: &str = "the two logs were scored by different assertions";

pub struct LoggedScores;

impl Scorer for LoggedScores {
    fn score<'a>(&self, answers: &'a Answers<'a>, scored: &'a mut Scored) -> Scoring<'a> {
        let Some(events) = answers.logs else {
            return done();
        };
        for logged in answers.run.plan.logged_scores() {
            let values = events.map(|event| event.scores.get(&logged.key).copied());
            for (row, value) in scored.rows.iter_mut().zip(values) {
                let score = match value {
                    Some(_) if !are_scored_alike(events) => {
                        Score::Unscored(OTHER_CHECKS.to_owned())
                    }
                    Some(value) => Score::Value(value),
                    None if values == [None; 2] => Score::NotApplicable,
                    None => Score::Unscored(NOT_LOGGED.to_owned()),
                };
                row.scores.insert(logged.instrument.clone(), score);
            }
        }
        done()
    }
}

/// Whether an evaluation tool has graded both answers against their target. It knows how its target
/// is meant, as a criterion or a formula perhaps, so the rules must not grade them again.
pub fn are_graded_by_their_tool(answers: &Answers) -> bool {
    let logged = answers.run.plan.logged_scores();
    let is_graded = |event: &&Event| {
        event.labels.contains_key(INPUT_HASH)
            && (logged.iter()).any(|score| event.scores.contains_key(&score.key))
    };
    (answers.logs).is_some_and(|events| events.iter().all(is_graded) && are_scored_alike(events))
}

fn are_scored_alike([one, other]: [&Event; 2]) -> bool {
    one.labels.get(SCORING_HASH) == other.labels.get(SCORING_HASH)
}
