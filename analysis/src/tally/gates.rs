//! What the gates need to know about each event.

use reenact_records::{Study, TrialRow};
use reenact_stats::mean;

use super::critical;
use super::critical::RuleCounts;

#[derive(Clone, Debug, Default)]
pub struct GateTally {
    /// The counts for each gate, and within that for each arm.
    pub rules: Vec<Vec<RuleCounts>>,
    pub losses: LossTally,
}

impl GateTally {
    pub fn add_event(&mut self, study: &Study, rows: &[TrialRow]) {
        let by_arm = || vec![RuleCounts::default(); study.arms.len()];
        self.rules.resize_with(study.gates.len(), by_arm);
        for (gate, records) in study.gates.iter().zip(&mut self.rules) {
            if gate.rule.is_critical() {
                critical::add_event(study, gate, rows, records);
            }
        }
        if study.gates.iter().any(|gate| !gate.rule.is_critical()) {
            self.losses.add_event(study, rows);
        }
    }
}

/// Each event's id and where its facts were lost, in the order added.
#[derive(Clone, Debug, Default)]
pub struct LossTally {
    pub ids: Vec<Box<str>>,
    /// For each event and then each arm: the missed facts that never reached the model, minus those
    /// that did.
    pub unshown: Vec<f32>,
}

impl LossTally {
    pub fn add_event(&mut self, study: &Study, rows: &[TrialRow]) {
        let id = rows.first().map_or("", |row| &row.event);
        self.ids.push(id.into());
        self.unshown.extend(study.arms.iter().map(|arm| {
            let own = rows.iter().filter(|row| row.arm == arm.name);
            let excess = own.map(|TrialRow { facts, tape, .. }| {
                // A fact that neither arm's log holds was not lost in retrieval, unless the tool
                // was live, in which case all its results are recorded.
                let lost = match tape.live {
                    0 => facts.unavailable.min(facts.removed),
                    _ => facts.unavailable,
                };
                f64::from(lost + facts.not_fetched) - f64::from(facts.not_used)
            });
            mean(excess).unwrap_or_default() as f32
        }));
    }
}
