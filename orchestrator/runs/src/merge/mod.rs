//! Merges the folders of a study's shards into the folder of one run. Nothing is sent.
//!
//! `shards` refuses shards that do not belong together. Each event is then scored again by the
//! run's own code, while `replies` answers its calls and copies them into the new journal. So the
//! rows use one reply for each key, even where two shards bought different ones.

mod replies;
mod shards;
mod spare;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use futures_util::future::BoxFuture;
use reenact_analysis::{Ending, Summary, Tally};
use reenact_events::Log;
use reenact_plan::{EVENTS, Error, INPUTS, Plan, PlanRecord};
use reenact_records::{METHOD, Score, TrialRow};
use reenact_runfolder::{
    FACTS, Folder, JOURNAL, Money, Readers, Rows, Run, SPARE, StoredRun, TRIALS, UNCONFIRMED,
    check_folder, is_unused, read_inputs, read_summary, stored_unconfirmed,
};
use reenact_trials::{Scored, TrialInputs};

use self::replies::Replies;
use self::shards::ShardFolder;
use self::spare::SpareReplies;

/// Makes in `out` the run that one process would have made, from its shards' folders.
pub fn merge<'f>(shards: &'f [PathBuf], out: &'f Path) -> BoxFuture<'f, Result<Run, Error>> {
    Box::pin(async move {
        let (record, shards) = shards::gather(shards)?;
        let first = &shards[0].path;
        let inputs =
            read_inputs(first).map_err(|error| Error::cannot_read(&first.join(INPUTS), error))?;
        let plan = Plan::reopen(first, inputs, &record)?;
        let folder = take(out)?;
        folder.write_plan(&record)?;
        for name in [INPUTS, EVENTS] {
            let mut file = File::open(first.join(name))
                .map_err(|error| Error::cannot_read(&first.join(name), error))?;
            folder.replace(name, Readers::Owner, |to| io::copy(&mut file, to).map(drop))?;
        }
        let summary = join(&plan, &record, &shards, &folder).await?;
        folder.write_summary(&summary)?;
        Ok(Run::new(out.to_owned(), summary, None))
    })
}

/// Locks a folder that is empty, or that holds an interrupted merge or one of a failed pilot.
fn take(out: &Path) -> Result<Folder, Error> {
    check_folder(out, "--out")?;
    let has_begun = out.join(SPARE).exists() && out.join(JOURNAL).exists();
    let broke_off = has_begun && !read_summary(out).is_ok_and(|summary| summary.complete);
    if !broke_off && !is_unused(out, SPARE)? {
        return Err(Error::bad_input(format!(
            "{} is not empty; name another folder with --out",
            out.display()
        )));
    }
    let folder = reenact_runfolder::take(out)?;
    folder.replace(SPARE, Readers::Owner, |_| Ok(()))?;
    folder.clear_derived()?;
    (folder.journal_file().and_then(|file| file.set_len(0)))
        .map_err(|error| Error::cannot_write(out, &error))?;
    Ok(folder)
}

async fn join(
    plan: &Plan,
    record: &PlanRecord,
    shards: &[ShardFolder],
    folder: &Folder,
) -> Result<Summary, Error> {
    let log = Log::open(&folder.path().join(EVENTS))?;
    let inputs = TrialInputs::new(plan, folder.path(), log, plan.members.clone())?;
    let unconfirmed = add_unconfirmed(shards, folder)?;
    let replies = Replies::open(folder, record, SpareReplies::survey(shards)?, unconfirmed)?;
    let (mut rows, mut tally) = (folder.rows()?, Tally::new(&record.study));
    let (pilot, arms) = (plan.pilot(), &plan.trials.arms[..]);
    let has_failed = shards[0].failed_pilot;
    for (at, shard) in shards.iter().enumerate() {
        replies.open_shard(at)?;
        let (positions, arms) = match has_failed {
            true if at == 0 => (pilot.clone(), &arms[..1]),
            true => continue,
            false => (shard.share.positions(plan.members.len()).collect(), arms),
        };
        if record.study.method != METHOD {
            replies.copy_rest()?;
            copy_rows(&shard.path, &mut rows, &mut tally)?;
            continue;
        }
        let trials = File::open(shard.path.join(TRIALS));
        let trials = trials.map_err(|error| Error::cannot_read(&shard.path.join(TRIALS), error))?;
        let mut stored = BufReader::new(trials).lines();
        for position in positions {
            let score = async |arms| {
                let scored = inputs.score(plan, &replies, position, arms).await;
                scored.map_err(|_| replies.error())
            };
            // With live tools, the pilot can make calls that the trials do not.
            if pilot.contains(&position) {
                score(&arms[..1]).await?;
            }
            let mut scored = score(arms).await?;
            copy_custom_scores(plan, &mut scored, &mut stored)
                .map_err(|error| Error::cannot_read(&shard.path.join(TRIALS), error))?;
            tally.add_event(&scored.rows);
            rows.write(&scored.rows, scored.facts.as_ref())?;
        }
    }
    rows.finish()?;
    replies.finish(folder)?;
    Ok(tally.summarize(&replies.facts(match has_failed {
        true => Ending::Pilot,
        false => Ending::Complete,
    })))
}

/// Copies rows that an older method scored, since today's would ask the judges other questions.
fn copy_rows(shard: &Path, rows: &mut Rows, tally: &mut Tally) -> Result<(), Error> {
    StoredRun::open(shard)?.each_events_rows(|own| {
        tally.add_event(&own);
        rows.write(&own, None)
    })?;
    let unreadable = |error: io::Error| Error::cannot_read(&shard.join(FACTS), error);
    let facts = BufReader::new(File::open(shard.join(FACTS)).map_err(unreadable)?);
    for facts in serde_json::Deserializer::from_reader(facts).into_iter() {
        rows.write(&[], Some(&facts.map_err(|error| unreadable(error.into()))?))?;
    }
    Ok(())
}

/// A merge runs no command, so the custom scorers' scores are those of the shard's own rows.
fn copy_custom_scores(
    plan: &Plan,
    scored: &mut Scored,
    lines: &mut impl Iterator<Item = io::Result<String>>,
) -> io::Result<()> {
    if plan.trials.scorers.is_empty() {
        return Ok(());
    }
    for row in &mut scored.rows {
        let line = lines.next().transpose()?.unwrap_or_default();
        let mut stored: TrialRow = serde_json::from_str(&line)?;
        if (&stored.event, &stored.arm, &stored.calls) != (&row.event, &row.arm, &row.calls) {
            let problem = format!("it has no row for event `{}` as merged", row.event);
            return Err(io::Error::other(problem));
        }
        for scorer in &plan.trials.scorers {
            let score = stored.scores.remove(&scorer.name);
            (row.scores).insert(scorer.name.clone(), score.unwrap_or(Score::NotApplicable));
        }
    }
    Ok(())
}

/// Adds up and stores what the shards may have been billed on top of their journals.
fn add_unconfirmed(shards: &[ShardFolder], folder: &Folder) -> Result<Money, Error> {
    let read = |path: &Path| {
        stored_unconfirmed(path).map_err(|error| Error::cannot_read(&path.join(UNCONFIRMED), error))
    };
    let mut sum = read(&shards[0].path)?;
    for shard in &shards[1..] {
        sum += read(&shard.path)?;
    }
    let stored = serde_json::json!({ "format": 1, "usd": sum.usd() });
    folder.replace(UNCONFIRMED, Readers::Anyone, |to| writeln!(to, "{stored}"))?;
    read(folder.path())
}
