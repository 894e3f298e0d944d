//! The queries and answers behind the retrieval scores, counted for each arm.

use reenact_records::{RetrievalRow, Study, TrialRow};

use crate::summary::{ArmRetrieval, Retrieval};

/// The most event ids that a summary lists. The rest are in `trials.jsonl`.
const MOST_NAMED: usize = 10;

#[derive(Clone, Debug, Default)]
pub struct RetrievalTally(pub Option<Retrieval>);

impl RetrievalTally {
    pub fn add_event(&mut self, study: &Study, rows: &[TrialRow]) {
        if rows.iter().all(|row| row.retrieval.is_none()) {
            return;
        }
        let counts = self.0.get_or_insert_with(|| Retrieval::new(study));
        let control = rows.iter().find(|row| row.arm == study.control());
        let control_hit = control.and_then(|row| row.retrieval?.hit);
        for row in rows {
            let arm = counts.arms.iter_mut().find(|arm| arm.arm == row.arm);
            if let Some((arm, own)) = arm.zip(row.retrieval) {
                arm.add_search(&row.event, own, control_hit);
                arm.add_answer(own);
            }
        }
        let differs = |row: &TrialRow| {
            row.retrieval
                .is_some_and(|retrieval| retrieval.judged_differently)
        };
        counts.judged_differently += u64::from(rows.iter().any(differs));
    }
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
