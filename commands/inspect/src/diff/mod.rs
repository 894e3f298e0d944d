//! One run against another: what moved, on which events, and what was different.
//!
//! Each run is folded into [`RunScores`], an event at a time and without its text. [`compare`]
//! gives a [`Diff`], which [`document`] lays out.

mod changes;
mod layout;
mod movers;
mod paired;
mod result;
mod runs;
mod scores;

pub use changes::design_changes;
pub use layout::document;
pub use result::{Change, NoiseSource, ScoreChange};
pub use runs::diff;
pub use scores::{Marks, RunScores};

use std::collections::HashMap;

use self::scores::EventScores;
use crate::diff::result::{DIFF_FORMAT, Diff, DiffedRun, Events};

/// One event in both runs.
type Twins<'a> = [&'a EventScores; 2];

/// Pairs the events that two runs share. `rescaled` says why an instrument other than a judge is
/// on another scale in the second run, if it is, and `changes` are those of the two designs.
pub fn compare(
    runs: [&RunScores; 2],
    rescaled: impl Fn(&str) -> Option<String>,
    mut changes: Vec<Change>,
) -> Diff {
    let [before, after] = runs;
    let mut unmatched: HashMap<&str, &EventScores> =
        (before.events.iter().map(|it| (it.id.as_str(), it))).collect();
    let (mut events, mut shared) = (Events::default(), Vec::new());
    for later in &after.events {
        match unmatched.remove(later.id.as_str()) {
            Some(earlier) if earlier.marks.content == later.marks.content => {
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
