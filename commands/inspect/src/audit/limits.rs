//! Lists what an audit cannot prove, about any run and about this one.

use reenact_plan::{Plan, Shard};
use reenact_records::METHOD;

use super::folder::{AuditedFolder, Completeness};
use super::hashes::ManifestCheck;
use super::report::{Audit, quoted_names};
use super::tables::Derived;

/// Each item completes the heading "What it cannot prove".
pub fn list(
    audit: &Audit,
    folder: &AuditedFolder,
    derived: Derived,
    shard: Option<Shard>,
    plan: Option<&Plan>,
    manifest: &ManifestCheck,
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
        Derived::AllButSentences if audit.passed => Some(
            "That the summaries' sentences are as the run wrote them. This Reenact words them otherwise, so only \
             their figures, findings and statuses were compared."
                .to_owned(),
        ),
        Derived::FiguresOnly => Some(
            "The summaries' findings, checks, gates and sentences, which another method derived. Only the counts, \
             means, effects and spend of summary.json were derived again from the rows and the journal."
                .to_owned(),
        ),
        _ => None,
    });
    if let Some(plan) = plan {
        let scorers = plan
            .trials
            .scorers
            .iter()
            .map(|scorer| scorer.name.as_str());
        limits.extend(quoted_names(scorers).map(|names| {
            format!("The scores of {names}. An audit runs no command, so they are taken as stored.")
        }));
        let tools = plan
            .trials
            .live
            .iter()
            .flat_map(|live| &live.settings.tools);
        limits.extend(quoted_names(tools.map(String::as_str)).map(|names| {
            format!(
                "The live results of {names}. An audit calls no tool, so they are taken as stored."
            )
        }));
    }
    if let Some(shard) = shard {
        limits.push(format!(
            "Anything of the whole study. This is shard {shard}; merge the shards, and audit that."
        ));
    }
    if manifest.has_marks {
        limits.push("Who made the marks in labels.jsonl. They are taken as stored.".into());
    }
    match folder.completeness {
        Completeness::Whole | Completeness::Pilot => {}
        Completeness::Stopped => limits.push(
            "Why the run stopped, or that it had no rows for other events. Finish it to account for every trial."
                .into(),
        ),
        Completeness::Truncated => limits.push(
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
        quoted_names(manifest.others.iter().map(String::as_str))
            .map(|names| format!("Anything of {names}, which the run did not write.")),
    );
    limits
}
