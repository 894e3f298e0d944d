//! What the same command has done before, so that running it again never starts a budget anew.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use reenact_analysis::Ending;
use reenact_cache::Key;
use reenact_providers::Price;

use super::options::{Fresh, RESULTS, RunOptions};
use crate::{
    Error, Plan,
    call::{Money, Order, spend_in, stored_unconfirmed},
    folder::{
        JOURNAL, SUMMARY,
        place::{folders_before, newest_first, read_plan},
        record::scan,
    },
    progress::Observer,
    read_summary,
};

const DAY: Duration = Duration::from_secs(86_400);

/// Whether the run in `folder` made all its trials.
pub fn is_finished(folder: &Path) -> bool {
    read_summary(folder).is_ok_and(|it| it.complete || it.ending == Ending::Shard)
}

/// The calls that the newest finished run beside `own` gave up on.
pub fn failed_calls(own: &Path) -> Vec<Key> {
    let last = folders_before(own).into_iter().find(|it| is_finished(it));
    let last = last.filter(|it| read_summary(it).is_ok_and(|summary| summary.calls.failed > 0));
    let mut failed = Vec::new();
    if let Some(journal) = last.and_then(|it| File::open(it.join(JOURNAL)).ok()) {
        // Without them a run is only quicker to suspect an outage.
        let _ = scan(&journal, |record, _| {
            failed.extend(record.reason.map(|_| record.key));
            Ok(())
        });
    }
    failed
}

/// Whether the run in `folder` came to its end, or to a pilot that failed.
fn has_ended(folder: &Path) -> bool {
    read_summary(folder).is_ok_and(|it| !matches!(it.ending, Ending::Stopped(_)))
}

/// The folder whose result a job that polls `--detach --fresh` is to get, since its last poll would
/// otherwise buy the whole study again.
pub fn just_ended(plan: &Plan, options: &RunOptions) -> Option<PathBuf> {
    let is_polling = options.detach && options.fresh == Fresh::New && !options.keep_going;
    let folder = latest(plan).filter(|it| is_polling && has_ended(it))?;
    let mut last_reply = None;
    let note = |record: crate::folder::record::Record, _| {
        last_reply = last_reply.max(record.reply.map(|it| it.time.unsigned_abs()));
        Ok(())
    };
    scan(&File::open(folder.join(JOURNAL)).ok()?, note).ok()?;
    // Copying a folder or marking its pairs makes its summary look newer than it is.
    let written = fs::metadata(folder.join(SUMMARY))
        .and_then(|it| it.modified())
        .ok()?;
    let ended = last_reply.map_or(written, |it| {
        written.min(SystemTime::UNIX_EPOCH + Duration::from_secs(it))
    });
    (ended.elapsed().unwrap_or_default() < DAY).then_some(folder)
}

fn latest(plan: &Plan) -> Option<PathBuf> {
    newest_first(&Path::new(RESULTS).join(plan.name())).find(|it| it.join(JOURNAL).is_file())
}

/// The plan on the events that its unfinished run sampled, if the log has grown since.
pub fn on_same_sample(plan: &Plan, named: Option<PathBuf>, options: &RunOptions) -> Option<Plan> {
    let folder = match named {
        Some(folder) => Some(folder).filter(|it| !has_ended(it)),
        None => latest(plan)
            .filter(|it| !has_ended(it))
            .or_else(|| just_ended(plan, options)),
    }?;
    let stored = read_plan(&folder).ok()??;
    if stored.hash == plan.hash(&options.fresh) || stored.shard != options.shard {
        return None;
    }
    let same = plan.on_sample_of(&folder, &stored, &options.fresh)?;
    options.observer.notice(format!(
        "The log has changed since {} began. That run keeps the events that it sampled, and a later one will see the rest.",
        folder.display()
    ));
    Some(same)
}

/// What was spent in the folders beside `own`, since the last of them that `is_finished`.
pub fn unfinished_spend(
    own: &Path,
    order: Order,
    is_finished: fn(&Path) -> bool,
    observer: &Observer,
) -> Result<Money, Error> {
    let (mut spent, mut names) = (Money::default(), Vec::new());
    let parent = own.parent().filter(|_| order.budget_usd.is_some());
    let others = parent.into_iter().flat_map(newest_first);
    let others = others.filter(|it| it != own && it.join(JOURNAL).is_file());
    for folder in others.take_while(|it| !is_finished(it)) {
        let plan = read_plan(&folder).ok().flatten();
        let price = |model: &str| -> Option<Price> {
            let stored = plan
                .iter()
                .flat_map(|it| it.prices())
                .find(|it| it.0 == model);
            stored
                .and_then(|it| it.1)
                .or(order.price_of(model).cloned())
        };
        let cost = File::open(folder.join(JOURNAL))
            .and_then(|journal| Ok(spend_in(&journal, price)? + stored_unconfirmed(&folder)?))
            .map_err(|error| {
                Error::bad_input(format!(
                    "cannot tell what {} has spent: {error}",
                    folder.display()
                ))
            })?;
        spent += cost;
        names.extend((cost > Money::default()).then(|| folder.display().to_string()));
    }
    if !names.is_empty() {
        observer.notice(format!(
            "The budget includes ${:.4} that was spent in {}, since only a finished run starts a new one. \
             To start one now, name a folder with --out.",
            spent.usd(),
            names.join(", ")
        ));
    }
    Ok(spent)
}
