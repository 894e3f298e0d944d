//! The queries and answers behind the retrieval scores, counted for each arm.

use reenact_records::{Citations, RetrievalRow, Study, TrialRow};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::measure::Instrument;
use crate::summary::Summary;
use crate::tally::Tally;

/// The rest are in `trials.jsonl`.
const MOST_NAMED: usize = 10;

/// What retrieval gave each arm.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Retrieval {
    /// In the order of the summary's arms.
    pub arms: Vec<ArmRetrieval>,
    /// Events for which the two logs differ in `relevant` or `answerable`.
    pub judged_differently: u64,
}

/// One arm's counts, over all its trials.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ArmRetrieval {
    /// The arm's name.
    pub arm: String,
    /// Its searches. A replay makes none.
    pub searches: u64,
    /// Those that gave nothing.
    pub no_results: Queries,
    /// Those whose ranking was scored.
    pub judged: u64,
    /// The judged ones for which no document is relevant, so that every score is 0.
    pub none_relevant: u64,
    /// The judged ones with no relevant document in the top k.
    pub no_hit: Queries,
    /// Those with a hit where the baseline has none.
    pub rescued: Queries,
    /// Those with none where the baseline has one.
    pub lost: Queries,
    /// Its answers that were searched for citations.
    pub answers: u64,
    /// Those that cite something.
    pub citing: u64,
    /// What they cite.
    pub citations: Citations,
    /// Its answers that abstain.
    pub abstained: u64,
    /// Its answers to questions that can be answered, which should not abstain.
    pub answerable: Abstentions,
    /// Its answers to those that cannot, which should.
    pub unanswerable: Abstentions,
}

/// Some queries.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Queries {
    /// How many.
    pub count: u64,
    /// The ids of up to ten.
    pub ids: Vec<String>,
}

/// Answers to one kind of question.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Abstentions {
    /// All of them.
    pub total: u64,
    /// Those that abstain.
    pub abstained: u64,
}

#[derive(Clone, Debug, Default)]
pub struct RetrievalTally(Option<Retrieval>);

impl RetrievalTally {
    pub fn add_event(&mut self, study: &Study, _event: usize, rows: &[TrialRow]) {
        if rows.iter().all(|row| row.retrieval.is_none()) {
            return;
        }
        let counts = self.0.get_or_insert_with(|| Retrieval::new(study));
        let control = rows.iter().find(|row| row.arm == study.control());
        let control_hit = control.and_then(|row| row.retrieval?.hit);
        for row in rows {
            let arm = counts.arms.iter_mut().find(|it| it.arm == row.arm);
            if let Some((arm, own)) = arm.zip(row.retrieval) {
                arm.add_search(&row.event, own, control_hit);
                arm.add_answer(own);
            }
        }
        let differs = |row: &TrialRow| row.retrieval.is_some_and(|it| it.judged_differently);
        counts.judged_differently += u64::from(rows.iter().any(differs));
    }
}

pub fn conclude(tally: &Tally, _instruments: &[Instrument], summary: &mut Summary) {
    summary.retrieval.clone_from(&tally.retrieval.0);
}

impl Retrieval {
    fn new(study: &Study) -> Self {
        let arms = study.arms.iter().map(|design| ArmRetrieval {
            arm: design.name.clone(),
            ..ArmRetrieval::default()
        });
        Self {
            arms: arms.collect(),
            judged_differently: 0,
        }
    }
}

impl ArmRetrieval {
    fn add_search(&mut self, id: &str, row: RetrievalRow, control_hit: Option<bool>) {
        self.searches += u64::from(row.results.is_some());
        self.judged += u64::from(row.hit.is_some());
        self.none_relevant += u64::from(row.relevant == Some(0));
        let change = control_hit.zip(row.hit);
        let kinds = [
            (&mut self.no_results, row.results == Some(0)),
            (&mut self.no_hit, row.hit == Some(false)),
            (&mut self.rescued, change == Some((false, true))),
            (&mut self.lost, change == Some((true, false))),
        ];
        for (queries, _) in kinds.into_iter().filter(|(_, applies)| *applies) {
            queries.count += 1;
            if queries.ids.len() < MOST_NAMED {
                queries.ids.push(id.to_owned());
            }
        }
    }

    fn add_answer(&mut self, row: RetrievalRow) {
        if let Some(cited) = row.citations {
            self.answers += 1;
            self.citing += u64::from(cited.total > 0);
            self.citations.total += cited.total;
            self.citations.not_retrieved += cited.not_retrieved;
            self.citations.not_relevant += cited.not_relevant;
        }
        self.abstained += u64::from(row.abstained == Some(true));
        if let Some((answerable, abstained)) = row.answerable.zip(row.abstained) {
            let questions = match answerable {
                true => &mut self.answerable,
                false => &mut self.unanswerable,
            };
            questions.total += 1;
            questions.abstained += u64::from(abstained);
        }
    }
}
