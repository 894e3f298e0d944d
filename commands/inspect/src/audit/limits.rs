//! What an audit cannot prove, of any run and of this one.

use reenact_plan::{Plan, PlanRecord};
use reenact_records::METHOD;

use super::hashes::Sealed;
use super::report::Audit;
use super::tables::Derived;
use super::trials::Completeness;

const MOST_NAMED: usize = 10;

/// Each item goes on from "It cannot prove".
pub fn list(
    audit: &Audit,
    reach: Completeness,
    derived: Derived,
    record: Option<&PlanRecord>,
    plan: Option<&Plan>,
    seal: &Sealed,
) -> Vec<String> {
    let mut limits = vec![
        "That the replies came from the models named. Providers sign nothing, so whoever holds the folder can \
         invent replies, and make the rows, tables and hashes to fit. A digest shows only that nothing has \
         changed since it was published."
            .to_owned(),
        "That the events are what production logged, or were drawn fairly. The folder has only the sample, so \
         figures of the whole log are taken as stored."
            .to_owned(),
        "That this was the only run made, that the provider billed these prices, or that the judges are right."
            .to_owned(),
    ];
    if audit.method != METHOD {
        limits.push(format!(
            "That the rows follow from the stored replies. Method {} scored them, and this Reenact has only \
             method {METHOD}, so they are taken as stored.",
            audit.method
        ));
    }
    limits.extend(match derived {
        Derived::ButForSentences if audit.passed => Some(
            "That the summaries' sentences are as the run wrote them. This Reenact words them otherwise, so only \
             their figures, findings and statuses were compared."
                .to_owned(),
        ),
        Derived::InPart => Some(
            "The summaries' findings, checks, gates and sentences, which another method derived. Only the counts, \
             means, effects and spend of summary.json were derived again from the rows and the journal."
                .to_owned(),
        ),
        _ => None,
    });
    if let Some(plan) = plan {
        let scorers = plan.recipe.scorers.iter().map(|it| it.name.as_str());
        limits.extend(names(scorers).map(|names| {
            format!("The scores of {names}. An audit runs no command, so they are taken as stored.")
        }));
        let tools = plan.recipe.live.iter().flat_map(|it| &it.settings.tools);
        limits.extend(names(tools.map(String::as_str)).map(|names| {
            format!(
                "The live results of {names}. An audit calls no tool, so they are taken as stored."
            )
        }));
    }
    if let Some(shard) = record.and_then(|record| record.shard) {
        limits.push(format!(
            "Anything of the whole study. This is shard {shard}; merge the shards, and audit that."
        ));
    }
    if seal.has_marks {
        limits.push("Who made the marks in labels.jsonl. They are taken as stored.".into());
    }
    match reach {
        Completeness::Whole | Completeness::Pilot => {}
        Completeness::Stopped => limits.push(
            "Why the run stopped, or that it had no rows for other events. Finish it to account for every trial."
                .into(),
        ),
        Completeness::Torn => limits.push(
            "Any table, or that no row or call is gone. The run was killed or its disk filled, so its files \
             may break off anywhere. Finish it, and audit it again."
                .into(),
        ),
    }
    if audit.passed && audit.calls.unused > 0 {
        let unused = audit.calls.unused;
        limits.push(format!(
            "What the calls that no row draws on were for ({unused})."
        ));
    }
    limits.extend(
        names(seal.others.iter().map(String::as_str))
            .map(|names| format!("Anything of {names}, which the run did not write.")),
    );
    limits
}

fn names<'a>(names: impl Iterator<Item = &'a str>) -> Option<String> {
    let mut names: Vec<_> = names
        .take(MOST_NAMED + 1)
        .map(|it| format!("`{it}`"))
        .collect();
    if let Some(last) = names.get_mut(MOST_NAMED) {
        *last = "…".into();
    }
    (!names.is_empty()).then(|| names.join(", "))
}
