//! Finds earlier runs of the same command, so that running it again does not restart its budget.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use reenact_analysis::Ending;
use reenact_calls::Options;
use reenact_plan::{Fresh, Plan};
use reenact_runfolder::{
    JOURNAL, RESULTS, Record, SUMMARY, newest_first, read_plan, read_summary, scan,
};

const DAY: Duration = Duration::from_secs(86_400);

/// Whether the run in `folder` came to its end, or to a pilot that failed.
fn has_ended(folder: &Path) -> bool {
    read_summary(folder).is_ok_and(|summary| !matches!(summary.ending, Ending::Stopped(_)))
}

/// The folder of a run that ended within the last day, for a job that polls with `--detach
/// --fresh`. Otherwise its last poll would pay for the whole study again.
pub fn just_ended(plan: &Plan, options: &Options) -> Option<PathBuf> {
    let is_polling = options.detach && options.fresh == Fresh::New && !options.keep_going;
    let folder = latest(plan).filter(|folder| is_polling && has_ended(folder))?;
    let mut last_reply = None;
    let note = |record: Record, _| {
        last_reply = last_reply.max(record.reply.map(|reply| reply.time.unsigned_abs()));
        Ok(())
    };
    scan(&File::open(folder.join(JOURNAL)).ok()?, note).ok()?;
    // Copying a folder or marking its pairs makes its summary look newer than it is.
    let written = fs::metadata(folder.join(SUMMARY))
        .and_then(|file| file.modified())
        .ok()?;
    let ended = last_reply.map_or(written, |seconds| {
        written.min(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds))
    });
    (ended.elapsed().unwrap_or_default() < DAY).then_some(folder)
}

fn latest(plan: &Plan) -> Option<PathBuf> {
    newest_first(&Path::new(RESULTS).join(plan.name()))
        .find(|folder| folder.join(JOURNAL).is_file())
}

/// The plan on the events that its unfinished run sampled, if the log has grown since.
pub fn on_same_sample(plan: &Plan, named: Option<PathBuf>, options: &Options) -> Option<Plan> {
    let folder = match named {
        Some(folder) => Some(folder).filter(|folder| !has_ended(folder)),
        None => latest(plan)
            .filter(|folder| !has_ended(folder))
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
