//! Measures how much of each logged answer its logged evidence supports. A replay cannot be
//! faithful without that evidence, and this shows the gap before anything is paid for.

use reenact_events::Event;
use reenact_judges::{Evidence, FactSet};
use reenact_variants::logged_evidence;
use serde::Serialize;

use crate::error::Error;
use crate::plan::Plan;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Support {
    /// The mean share of an answer's facts that its evidence states, over answers with facts.
    pub mean: Option<f64>,
    pub median: Option<f64>,
    pub events_with_facts: u64,
    /// Answers whose evidence states every fact.
    pub fully_supported: u64,
    /// Answers whose evidence states no fact.
    pub unsupported: u64,
    pub facts: u64,
    /// Facts left out because the question gives them.
    pub echoes: u64,
}

impl Plan {
    pub fn support(&self) -> Result<Support, Error> {
        let (mut support, mut shares) = (Support::default(), Vec::new());
        for member in &self.members {
            let (facts, stated) = self.supported_facts(&self.log.read(member.place)?);
            let total = facts.facts().len();
            support.facts += total as u64;
            support.echoes += u64::from(facts.echoes);
            if total > 0 {
                support.fully_supported += u64::from(stated == total);
                support.unsupported += u64::from(stated == 0);
                shares.push(stated as f64 / total as f64);
            }
        }
        shares.sort_by(f64::total_cmp);
        support.events_with_facts = shares.len() as u64;
        if let Some(last) = shares.len().checked_sub(1) {
            support.mean = Some(shares.iter().sum::<f64>() / shares.len() as f64);
            support.median = Some((shares[last / 2] + shares[last.div_ceil(2)]) / 2.0);
        }
        Ok(support)
    }

    /// The logged answer's facts by the built-in rules, and how many of them the evidence states.
    fn supported_facts(&self, event: &Event) -> (FactSet, usize) {
        let reader = &self.trials.reader;
        let facts = FactSet::by_rules(reader, &event.statement(), &self.trials.question(event));
        let evidence = logged_evidence(event, self.trials.evidence_pattern.as_ref());
        let readings: Vec<_> = evidence
            .iter()
            .map(|passage| reader.read_evidence(&passage.text))
            .collect();
        let readings = Evidence::new(&readings);
        let stated = facts
            .facts()
            .iter()
            .filter(|fact| readings.states(fact))
            .count();
        (facts, stated)
    }
}

impl Support {
    /// `floor` is the recall under which the `fidelity` check warns.
    pub fn warning(&self, floor: f64, has_pattern: bool) -> Option<String> {
        if self.echoes > 3 * self.facts && !has_pattern {
            return Some(format!(
                "The questions already give {} of the logged answers' {} facts, which leaves recall little to measure. \
                 If your application puts retrieved text in the user's message, mark it with [evidence] pattern.",
                self.echoes,
                self.echoes + self.facts
            ));
        }
        match self.mean {
            Some(mean) if mean >= floor => None,
            Some(mean) => Some(format!(
                "The logged context supports only {:.0}% of the logged answers' facts, so the control will probably \
                 fail the fidelity check. The log seems to lack evidence that production had: add the system \
                 prompt, the tools and their results, or the retrieved text.",
                mean * 100.0
            )),
            None => Some(
                "No logged answer has a fact that the built-in rules can read, so recall will have nothing to \
                 measure; rely on a judge, or name an extractor under [facts]."
                    .to_owned(),
            ),
        }
    }
}
