//! Counts from the candidate's rows in a comparison of two logs.

use reenact_records::{ComparedRow, Conflict, RECALL, Reference, Score, TrialRow};

#[derive(Clone, Debug, Default)]
pub struct ComparisonTally {
    /// The events whose prompts lost any line.
    pub losses: Vec<(usize, ComparedRow)>,
    pub agreements: Vec<(usize, f64)>,
    pub without_expected: u64,
    pub with_recall: u64,
    pub swapped: u64,
    /// The swapped events in which each answer follows evidence that the other pipeline lacked.
    pub other_evidence: u64,
    /// Of the other swapped events, those in which the candidate took the earlier fact, and the
    /// later.
    pub earlier_and_later: [u64; 2],
}

impl ComparisonTally {
    pub fn add_event(&mut self, event: usize, rows: &[TrialRow]) {
        for row in rows {
            let Some(compared) = &row.compared else {
                continue;
            };
            let is_pooled = row.reference != Reference::Expected;
            self.without_expected += u64::from(is_pooled && row.answer_chars.is_some());
            self.with_recall += u64::from(matches!(row.scores.get(RECALL), Some(Score::Value(_))));
            if is_pooled && rows.iter().all(|other| other.facts.removed > 0) {
                self.swapped += 1;
                self.other_evidence += 1;
            } else if let Some(conflict) = compared.conflict {
                self.swapped += 1;
                self.earlier_and_later[0] += u64::from(conflict == Conflict::Earlier);
                self.earlier_and_later[1] += u64::from(conflict == Conflict::Later);
            }
            self.agreements
                .extend(compared.agreement.map(|share| (event, share)));
            if !compared.vanished.is_empty() || compared.lost_other_lines {
                self.losses.push((event, compared.clone()));
            }
        }
    }
}
