//! Counts the events that break a critical rule, which is one that a single event can fail.

use reenact_records::{
    BreachKind, GROUNDING, GateDesign, JudgeDesign, JudgeKind, Outcome, Rule, Score, Study,
    TrialRow,
};

/// A grade of 4 out of 5.
const PASSING_GRADE: f64 = 0.75;

const TIE: f64 = 0.5;

/// One arm's events under one rule.
#[derive(Clone, Debug, Default)]
pub struct RuleCounts {
    pub kept: u64,
    pub inapplicable: u64,
    pub unchecked: EventIds,
    /// The events that break the rule in this arm and not in the control.
    pub new: EventIds,
    /// The events that break it in both.
    pub old: EventIds,
    /// Unsupported answers that a judge passed.
    pub passed_by_a_judge: u64,
}

#[derive(Clone, Debug, Default)]
pub struct EventIds {
    pub count: u64,
    pub first: Vec<String>,
}

impl EventIds {
    fn add(&mut self, id: &str) {
        self.count += 1;
        if self.first.len() < MOST_EVENTS {
            self.first.push(id.to_owned());
        }
    }
}

/// `records` are in the order of the study's arms. An event counts as the worst of its repeats.
pub fn add_event(study: &Study, gate: &GateDesign, rows: &[TrialRow], records: &mut [RuleCounts]) {
    let mut before = None;
    for (at, (arm, record)) in study.arms.iter().zip(records).enumerate() {
        let own = || rows.iter().filter(|row| row.arm == arm.name);
        let Some(worst) = own().map(|row| breach(study, gate, row)).max() else {
            continue;
        };
        if at == 0 {
            before = worst;
        }
        let id = &rows[0].event;
        match worst {
            None => record.kept += 1,
            Some(BreachKind::Inapplicable) => record.inapplicable += 1,
            Some(BreachKind::Unlogged) if before == worst => record.inapplicable += 1,
            // If only one log lacks the field, its logger may be leaving out empty lists, which are
            // just what the rule looks for.
            Some(BreachKind::Unlogged | BreachKind::Unchecked) => record.unchecked.add(id),
            Some(BreachKind::Broken) if before == worst => record.old.add(id),
            Some(BreachKind::Broken) => record.new.add(id),
        }
        if gate.rule == Rule::Unsupported {
            let mut broken = own().filter(|row| support(study, row) == Some(BreachKind::Broken));
            let is_passed = broken.any(|row| study.judges.iter().any(|judge| passes(judge, row)));
            record.passed_by_a_judge += u64::from(is_passed);
        }
    }
}

fn breach(study: &Study, gate: &GateDesign, row: &TrialRow) -> Option<BreachKind> {
    let recorded = row.breaches.iter().find(|breach| breach.gate == gate.name);
    let kind = match gate.rule {
        Rule::Unsupported => support(study, row),
        _ => recorded.map(|breach| breach.kind),
    };
    kind.max(matches!(row.outcome, Outcome::Failed(_)).then_some(BreachKind::Unchecked))
}

pub fn support_judges(study: &Study) -> Vec<&str> {
    let judges = study.judges.iter();
    let judges = judges.filter(|judge| judge.kind == JudgeKind::Support);
    judges.map(|judge| judge.name.as_str()).collect()
}

/// Whether an answer is unsupported. Any one support judge can clear it. With no such judge, its
/// grounding score decides.
fn support(study: &Study, row: &TrialRow) -> Option<BreachKind> {
    let mut names = support_judges(study);
    if names.is_empty() {
        names.push(GROUNDING);
    }
    let readings = names.into_iter().map(|name| match row.scores.get(name) {
        Some(Score::Value(share)) => (*share < 1.0).then_some(BreachKind::Broken),
        Some(Score::Unscored(_)) => Some(BreachKind::Unchecked),
        Some(Score::NotApplicable) | None => Some(BreachKind::Inapplicable),
    });
    readings.min().flatten()
}

/// Whether a judge graded the answer well, or found it no worse than the other.
fn passes(judge: &JudgeDesign, row: &TrialRow) -> bool {
    let value = |score: &Score| match score {
        Score::Value(value) => Some(*value),
        _ => None,
    };
    match judge.kind {
        JudgeKind::Support => false,
        JudgeKind::Absolute => row.scores.get(&judge.name).and_then(value) >= Some(PASSING_GRADE),
        JudgeKind::Pairwise => row.judges.get(&judge.name).is_some_and(|judged| {
            let orders = value(&judged.orders.first).zip(value(&judged.orders.second));
            orders.is_some_and(|(first, second)| first.midpoint(second) >= TIE)
        }),
    }
}

/// The names of the critical rules that a trial broke.
pub fn broken_by(study: &Study, row: &TrialRow) -> Vec<String> {
    let gates = study.gates.iter().filter(|gate| gate.rule.is_critical());
    let broken = gates.filter(|gate| breach(study, gate, row) == Some(BreachKind::Broken));
    broken.map(|gate| gate.name.clone()).collect()
}

/// A gate names no more events than this.
pub const MOST_EVENTS: usize = 20;
