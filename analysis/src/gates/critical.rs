//! The rules that one event is enough to break.

use reenact_document::{counted, grouped, list, out_of};
use reenact_records::{
    BreachKind, GROUNDING, GateDesign, JudgeDesign, JudgeKind, Outcome, Rule, Score, Study,
    TrialRow,
};

use super::result::Stage;
use super::{Case, Decision, Failure, MOST_EVENTS};

/// A grade of 4 out of 5.
const PASSING_GRADE: f64 = 0.75;
const TIE: f64 = 0.5;

/// One arm's events under one rule.
#[derive(Clone, Debug, Default)]
pub struct Record {
    kept: u64,
    inapplicable: u64,
    unchecked: Events,
    /// Broken here and not in the first arm.
    new: Events,
    /// Broken in both.
    old: Events,
    /// Unsupported answers that a judge passed.
    passed_by_a_judge: u64,
}

#[derive(Clone, Debug, Default)]
struct Events {
    count: u64,
    first: Vec<String>,
}

impl Events {
    fn add(&mut self, id: &str) {
        self.count += 1;
        if self.first.len() < MOST_EVENTS {
            self.first.push(id.to_owned());
        }
    }
}

/// `records` are in the order of the study's arms. An event counts as the worst of its repeats.
pub fn add_event(study: &Study, gate: &GateDesign, rows: &[TrialRow], records: &mut [Record]) {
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
            // A logger that leaves out an empty list would otherwise hide just what is sought.
            Some(BreachKind::Unlogged | BreachKind::Unchecked) => record.unchecked.add(id),
            Some(BreachKind::Broken) if before == worst => record.old.add(id),
            Some(BreachKind::Broken) => record.new.add(id),
        }
        if gate.rule == Rule::Unsupported {
            let mut broken = own().filter(|row| support(study, row) == Some(BreachKind::Broken));
            let is_passed = broken.any(|row| study.judges.iter().any(|it| passes(it, row)));
            record.passed_by_a_judge += u64::from(is_passed);
        }
    }
}

fn breach(study: &Study, gate: &GateDesign, row: &TrialRow) -> Option<BreachKind> {
    let recorded = row.breaches.iter().find(|it| it.gate == gate.name);
    let kind = match gate.rule {
        Rule::Unsupported => support(study, row),
        _ => recorded.map(|it| it.kind),
    };
    kind.max(matches!(row.outcome, Outcome::Failed(_)).then_some(BreachKind::Unchecked))
}

fn support_judges(study: &Study) -> Vec<&str> {
    let judges = study.judges.iter();
    let judges = judges.filter(|judge| judge.kind == JudgeKind::Support);
    judges.map(|judge| judge.name.as_str()).collect()
}

/// By the support judges, of whom one is enough to clear an answer, or else by its grounding.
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

pub fn decide(case: &Case, arm: usize, gate: usize) -> Decision {
    let (study, none) = (&case.tally.study, Record::default());
    let rule = &study.gates[gate].rule;
    let record = (case.tally.gates.rules.get(gate)).map_or(&none, |by_arm| &by_arm[arm]);
    let judges = support_judges(study);
    let unsound = judges.iter().find_map(|judge| case.withheld(arm, judge));
    if let (Rule::Unsupported, Some(reason)) = (rule, unsound) {
        return Decision::Undecided(format!(
            "The support judge's scores are withheld: {reason}."
        ));
    }
    let (fault, needs, stage) = match rule {
        Rule::SameLabel { label } => (
            format!("a retrieved chunk of another {label}"),
            format!("retrieved chunk with the label {label}"),
            Stage::Retrieval,
        ),
        Rule::NoResults => (
            "a search with no results".into(),
            "search that should have results".into(),
            Stage::Retrieval,
        ),
        Rule::Unsupported => {
            let things = if judges.is_empty() { "figure" } else { "claim" };
            let fault = format!("an answer with a {things} that its evidence lacks");
            (fault, format!("{things} to check"), Stage::Generation)
        }
        _ => (
            "an answer with the forbidden pattern".into(),
            "answer".into(),
            Stage::Generation,
        ),
    };
    if record.new.count + record.old.count > 0 {
        Decision::Failed(record.failure(&fault, stage, &study.arms[0].name))
    } else if record.unchecked.count > 0 {
        let examples = &record.unchecked.first[..record.unchecked.first.len().min(3)];
        Decision::Undecided(format!(
            "{} could not be checked, such as {}: {}.",
            counted(record.unchecked.count, "event"),
            list(examples),
            obstacle(rule)
        ))
    } else if let Some(unpaired) = case
        .summary
        .comparison
        .as_ref()
        .map(|it| it.pairing.only_candidate)
        .filter(|&count| count > 0)
    {
        Decision::Undecided(format!(
            "{} that only the candidate has could not be checked; give both logs the same ids.",
            counted(unpaired, "event")
        ))
    } else if record.kept == 0 {
        Decision::Undecided(format!("There is no {needs} in any event."))
    } else {
        let rest = match record.inapplicable {
            0 => String::new(),
            rest => format!(" There is no {needs} in {} more.", grouped(rest)),
        };
        let kept = counted(record.kept, "event");
        Decision::Passed(format!("Of {kept}, none has {fault}.{rest}"))
    }
}

fn obstacle(rule: &Rule) -> String {
    const UNLOGGED: &str = "the trial failed, or only the other log has `retrieved`";
    match rule {
        Rule::SameLabel { label } => format!(
            "the event has no {label} or another than its twin, its chunks have lost theirs, {UNLOGGED}"
        ),
        Rule::NoResults => format!("{UNLOGGED} (log a search with no results as [])"),
        _ => "a call failed, or an answer is missing".to_owned(),
    }
}

impl Record {
    fn failure(&self, fault: &str, stage: Stage, baseline: &str) -> Failure {
        let count = self.new.count + self.old.count;
        let checked = out_of(count, count + self.kept);
        let some = |part: u64| match count {
            1 => "it".to_owned(),
            _ => format!("{} of them", grouped(part)),
        };
        let has = if count == 1 { "has" } else { "have" };
        let mut sentences = vec![format!("{checked} events {has} {fault}.")];
        if self.passed_by_a_judge > 0 {
            sentences.push(format!("A judge passed {}.", some(self.passed_by_a_judge)));
        }
        sentences.push(match self.old.count {
            0 => format!("It was not found there in the {baseline}."),
            old => format!("The {baseline} already broke the rule on {}.", some(old)),
        });
        if self.unchecked.count > 0 {
            let unchecked = counted(self.unchecked.count, "more event");
            sentences.push(format!("{unchecked} could not be checked."));
        }
        let events = self.new.first.iter().chain(&self.old.first);
        Failure {
            message: sentences.join(" "),
            stage: match self.passed_by_a_judge {
                0 => stage,
                _ => Stage::Judging,
            },
            count,
            events: events.take(MOST_EVENTS).cloned().collect(),
            in_baseline: Some(self.old.count),
        }
    }
}

/// The names of the critical rules that a trial broke.
pub fn broken_by(study: &Study, row: &TrialRow) -> Vec<String> {
    let gates = study.gates.iter().filter(|gate| gate.rule.is_critical());
    let broken = gates.filter(|gate| breach(study, gate, row) == Some(BreachKind::Broken));
    broken.map(|gate| gate.name.clone()).collect()
}
