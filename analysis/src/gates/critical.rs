//! Decides the gates on critical rules, which a single event can fail.

use reenact_document::{counted, grouped, list, out_of};
use reenact_records::Rule;

use super::inputs::{Failure, GateInputs, GateOutcome};
use crate::summary::Stage;
use crate::tally::critical::{MOST_EVENTS, RuleCounts, support_judges};

pub fn decide(inputs: &GateInputs, arm: usize, gate: usize) -> GateOutcome {
    let (study, none) = (&inputs.tally.study, RuleCounts::default());
    let rule = &study.gates[gate].rule;
    let record = (inputs.tally.gates.rules.get(gate)).map_or(&none, |by_arm| &by_arm[arm]);
    let judges = support_judges(study);
    let unsound = judges.iter().find_map(|judge| inputs.withheld(arm, judge));
    if let (Rule::Unsupported, Some(reason)) = (rule, unsound) {
        return GateOutcome::Undecided(format!(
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
        GateOutcome::Failed(record.failure(&fault, stage, &study.arms[0].name))
    } else if record.unchecked.count > 0 {
        let examples = &record.unchecked.first[..record.unchecked.first.len().min(3)];
        GateOutcome::Undecided(format!(
            "{} could not be checked, such as {}: {}.",
            counted(record.unchecked.count, "event"),
            list(examples),
            obstacle(rule)
        ))
    } else if let unpaired @ 1.. = inputs.unpaired_events() {
        GateOutcome::Undecided(format!(
            "{} that only the candidate has could not be checked; give both logs the same ids.",
            counted(unpaired, "event")
        ))
    } else if record.kept == 0 {
        GateOutcome::Undecided(format!("There is no {needs} in any event."))
    } else {
        let rest = match record.inapplicable {
            0 => String::new(),
            rest => format!(" There is no {needs} in {} more.", grouped(rest)),
        };
        let kept = counted(record.kept, "event");
        GateOutcome::Passed(format!("Of {kept}, none has {fault}.{rest}"))
    }
}

fn obstacle(rule: &Rule) -> String {
    const UNLOGGED: &str = "the trial failed, or only the other log has `retrieved`";
    match rule {
        Rule::SameLabel { label } => format!(
            "the event has no {label} or another than the baseline's, its chunks have lost theirs, {UNLOGGED}"
        ),
        Rule::NoResults => format!("{UNLOGGED} (log a search with no results as [])"),
        _ => "a call failed, or an answer is missing".to_owned(),
    }
}

impl RuleCounts {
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
