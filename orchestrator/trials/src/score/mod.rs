//! The scorers. A new one is a file in this folder, named in the two lists below.

mod actions;
pub(crate) mod command;
mod fields;
mod grades;
pub(crate) mod judge_call;
pub(crate) mod judging;
mod likeness;
mod logged_scores;
pub(crate) mod pairwise;
pub(crate) mod probe;
mod recall;
pub(crate) mod retrieval;
pub(crate) mod scorer;
mod single;

use reenact_calls::next_stage;
use reenact_plan::{EventFacts, FACTS_FORMAT};
use reenact_records::TrialRow;

use self::scorer::{Answers, Scorer};
use crate::event_run::{Scored, Stopped};

/// Every scorer, in the order in which they run. A scorer may read what earlier ones wrote.
const SCORERS: &[&dyn Scorer] = &[
    &judging::Judges,
    &recall::Facts,
    &actions::Actions,
    &retrieval::Retrieval,
    &fields::Fields,
    &grades::Grades,
    &likeness::Likeness,
    &logged_scores::LoggedScores,
    &command::Commands,
];

impl Answers<'_> {
    pub async fn score(&self, rows: Vec<TrialRow>) -> Result<Scored, Stopped> {
        let facts = self.facts.as_ref().ok().map(|facts| EventFacts {
            format: Some(FACTS_FORMAT),
            event: self.run.event.id.clone(),
            facts: facts.spans(),
        });
        let mut scored = Scored {
            rows,
            facts,
            submissions: Vec::new(),
        };
        for scorer in SCORERS {
            next_stage().await;
            scorer.score(self, &mut scored).await?;
        }
        Ok(scored)
    }
}
