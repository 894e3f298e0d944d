//! Matches the events of two runs by id, and puts their diff together.

use std::collections::HashMap;

use super::result::{Change, DIFF_FORMAT, Diff, DiffedRun, Events};
use super::scores::{EventScores, RunScores};
use super::{changes, layout, paired};

/// Compares two runs on the events that they share. `rescaled` says why an instrument other than a
/// judge is on another scale in the second run, if it is. `changes` are the differences between the
/// two designs.
pub fn compare(
    runs: [&RunScores; 2],
    rescaled: impl Fn(&str) -> Option<String>,
    mut changes: Vec<Change>,
) -> Diff {
    let [before, after] = runs;
    let mut unmatched: HashMap<&str, &EventScores> =
        (before.events.iter().map(|event| (event.id.as_str(), event))).collect();
    let (mut events, mut shared) = (Events::default(), Vec::new());
    for later in &after.events {
        match unmatched.remove(later.id.as_str()) {
            Some(earlier) if earlier.hashes.content == later.hashes.content => {
                shared.push([earlier, later]);
            }
            Some(_) => events.other_content.push(later.id.clone()),
            None => events.only_after.push(later.id.clone()),
        }
    }
    events.shared = shared.len() as u64;
    events.only_before = unmatched.into_keys().map(str::to_owned).collect();
    events.only_before.sort();
    changes.extend(changes::observed(runs, &shared));
    let scores = paired::scores(runs, &shared, rescaled);
    Diff {
        format: DIFF_FORMAT,
        headline: layout::headline(&scores, &events),
        runs: runs.map(|run| DiffedRun {
            folder: run.folder.clone(),
            experiment: run.summary.experiment.clone(),
            complete: run.summary.complete,
            simulated: run.summary.simulated,
            comparison: run.summary.comparison.is_some(),
            altered: run.summary.differs_from_stored(),
        }),
        events,
        scores,
        changes,
    }
}
