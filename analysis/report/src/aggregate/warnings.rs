//! Warnings about comparing or trusting the figures of several runs.

use std::collections::BTreeSet;

use reenact_analysis::Summary;
use reenact_document::{gather, list};
use reenact_records::PANEL;

use super::run::Run;

const UNPOOLED: &str = "Each effect is against its own run's control or baseline, over n paired \
    conversations. Runs are not pooled, and p is adjusted within a run only: across many runs, \
    expect some findings by chance.";

pub fn of_runs(runs: &[Run]) -> Vec<String> {
    let of = |applies: fn(&Run) -> bool, caution: &str| {
        let names = runs.iter().filter(|run| applies(run));
        let names: Vec<&str> = names.map(|run| run.run.as_str()).collect();
        (!names.is_empty()).then(|| format!("{caution}: {}.", list(&names)))
    };
    let mut warnings = vec![UNPOOLED.to_owned()];
    warnings.extend(judges_differ(runs));
    warnings.extend(margins_differ(runs));
    let others = [
        of(
            |run| run.simulated,
            "Simulated, and no evidence about any real model",
        ),
        of(
            |run| !run.complete,
            "Incomplete, so any findings are provisional",
        ),
        of(|run| !run.valid, "A check failed"),
        of(|run| run.summary.is_held(), "A gate holds the release"),
        of(
            |run| run.summary.differs_from_stored(),
            "The stored summary differs from the rebuilt one, and `reenact audit` says how",
        ),
    ];
    warnings.extend(others.into_iter().flatten());
    warnings
}

fn margins_differ(runs: &[Run]) -> Option<String> {
    let margins = gather(runs.iter().map(|run| (run.margin, run.run.as_str())));
    let each = margins.iter();
    let each = each.map(|(margin, names)| format!("{margin} in {}", list(names)));
    let each: Vec<String> = each.collect();
    (each.len() > 1).then(|| {
        let each = each.join("; ");
        format!("The margins differ ({each}), so `equivalent` does not mean the same in each run.")
    })
}

/// For each judge's name, sorts the runs that have such a metric into those that share one scale.
fn judges_differ(runs: &[Run]) -> Vec<String> {
    let judges = runs.iter().flat_map(|run| &run.summary.judge_identities);
    let judges = judges.map(|judge| judge.name.as_str());
    let names: BTreeSet<&str> = judges.chain([PANEL]).collect();
    let warning = |name: &str| {
        let has_it = |run: &&Run| {
            let mut arms = run.summary.arms.iter();
            arms.any(|arm| arm.metrics.contains_key(name))
        };
        let mut scales: Vec<(&Summary, Vec<&str>)> = Vec::new();
        for run in runs.iter().filter(has_it) {
            let is_same = |first: &Summary| first.check_same_judge(&run.summary, name).is_ok();
            match scales.iter_mut().find(|scale| is_same(scale.0)) {
                Some(scale) => scale.1.push(&run.run),
                None => scales.push((&run.summary, vec![&run.run])),
            }
        }
        let scales: Vec<String> = scales.iter().map(|scale| list(&scale.1)).collect();
        (scales.len() > 1).then(|| {
            format!(
                "Scores on {name} are not on one scale, since its model, prompt or settings \
                 differ. Compare them only within these groups: {}.",
                scales.join("; ")
            )
        })
    };
    names.into_iter().filter_map(warning).collect()
}
