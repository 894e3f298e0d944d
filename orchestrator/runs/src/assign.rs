//! Gives each plan its folder, before any of them sends a call.

use std::path::{Path, PathBuf};

use reenact_analysis::{Ending, Summary};
use reenact_calls::Options;
use reenact_plan::{At, Error, Fresh, Plan, PlanRecord};
use reenact_runfolder::{
    Folder, FolderState, RESULTS, left_open, newest_first, read_plan, read_summary,
    resume_or_create, take, unfinished,
};

use crate::earlier;

pub enum AssignedFolder {
    /// The run has already ended, which happens when only some of several experiments were stopped.
    Done(PathBuf, Box<Summary>),
    Open(OpenFolder),
}

pub struct OpenFolder {
    pub folder: Folder,
    pub record: Box<PlanRecord>,
    pub resumed: bool,
}

/// The folder that `--out` names for a plan, when `plans` plans are run together.
pub fn named(plan: &Plan, plans: usize, options: &Options) -> Option<PathBuf> {
    let out = options.out.as_ref()?;
    Some(if plans == 1 {
        out.clone()
    } else {
        out.join(plan.name())
    })
}

/// The folders that `--out` names, and what is in them.
pub fn named_folders(
    plans: &[&Plan],
    options: &Options,
) -> Result<Option<Vec<(PathBuf, FolderState)>>, Error> {
    for (index, plan) in plans.iter().enumerate() {
        if plans[..index]
            .iter()
            .any(|earlier| earlier.name() == plan.name())
        {
            let message = format!(
                "two experiments are named `{}`; give each its own `name`",
                plan.name()
            );
            return Err(plan.experiment.source.error(&At::top("name"), message));
        }
    }
    let Some(out) = &options.out else {
        return Ok(None);
    };
    let inspect = |plan: &&Plan| {
        let path = named(plan, plans.len(), options).unwrap_or_default();
        state_for(plan, &path, options).map(|state| (path, state))
    };
    let states = plans.iter().map(inspect).collect::<Result<Vec<_>, _>>()?;
    // A scheduler may start a shard again after it has finished.
    if options.shard.is_none()
        && states
            .iter()
            .all(|(_, state)| matches!(state, FolderState::Finished(_)))
    {
        return Err(Error::bad_input(format!(
            "{} holds a finished run; name another folder with --out",
            out.display()
        )));
    }
    Ok(Some(states))
}

/// A run that could stop early is the start of the full run, which may go on in its folder.
fn state_for(plan: &Plan, path: &Path, options: &Options) -> Result<FolderState, Error> {
    let hash = plan.hash(&options.fresh);
    let is_start = |record: &PlanRecord| {
        record.hash != hash
            && record.hash == plan.hash_stopping_early(&options.fresh)
            && record.shard == options.shard
    };
    match read_plan(path)?.filter(is_start) {
        Some(record) => Ok(FolderState::Unfinished(Box::new(record))),
        None => reenact_runfolder::inspect(path, &hash, options.shard),
    }
}

pub fn assign_folders(plans: &[&Plan], options: &Options) -> Result<Vec<AssignedFolder>, Error> {
    let states = named_folders(plans, options)?;
    for (index, plan) in plans.iter().enumerate() {
        let named = states.as_ref().and_then(|states| states.get(index));
        check_open_batches(plan, named.map(|(path, _)| &**path), options)?;
    }
    let claims = match states {
        Some(states) => states
            .into_iter()
            .map(|(path, state)| claim_named(path, state))
            .collect::<Result<Vec<_>, _>>()?,
        None => plans
            .iter()
            .map(|plan| claim_default(plan, options))
            .collect::<Result<_, _>>()?,
    };
    // Experiments that run together share one fresh name, so resuming never pays for one twice.
    let inherited = claims.iter().find_map(|claim| match claim {
        Claim::Held(_, Some(record)) => record.fresh.clone(),
        _ => None,
    });
    let fresh = match &options.fresh {
        Fresh::No => None,
        Fresh::New => inherited.or_else(|| Some(format!("{:016x}", fastrand::u64(..)))),
        Fresh::Named(name) => Some(name.clone()),
    };
    let now = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ");
    let now = now.to_string();
    let assigned = |(plan, claim): (&&Plan, Claim)| match claim {
        Claim::Done(path, summary) => Ok(AssignedFolder::Done(path, summary)),
        Claim::Held(folder, earlier) => {
            let resumed = earlier.is_some();
            let hash = plan.hash(&options.fresh);
            // Judge replies from an older method stay in the journal, as do the probes of a run that
            // stopped early, whose pilot may have had other events.
            let shares_journal = (earlier.as_ref()).is_some_and(|record| {
                record.shares_journal
                    || record.study.method != plan.study.method
                    || record.hash != hash
            });
            let (began, fresh) = match earlier {
                Some(record) => (record.began, record.fresh),
                None => (now.clone(), fresh.clone()),
            };
            let record = Box::new(PlanRecord {
                shard: options.shard,
                shares_journal,
                ..plan.record(hash, began, fresh)
            });
            // A resumed folder keeps its manifest until its run begins.
            if !resumed {
                folder.write_plan(&record)?;
            }
            Ok(AssignedFolder::Open(OpenFolder {
                folder,
                record,
                resumed,
            }))
        }
    };
    plans.iter().zip(claims).map(assigned).collect()
}

/// Reports uncollected batches in the experiment's other folders. They block a new run unless it
/// has a `named` folder.
fn check_open_batches(plan: &Plan, named: Option<&Path>, options: &Options) -> Result<(), Error> {
    let (parent, hash) = (
        Path::new(RESULTS).join(plan.name()),
        plan.hash(&options.fresh),
    );
    let own = (named.map(Path::to_owned))
        .or_else(|| unfinished(&parent, &hash).next().map(|(path, _)| path));
    let is_plain = own.is_none();
    let own = own.and_then(|path| path.canonicalize().ok());
    for other in
        newest_first(&parent).filter(|path| path.is_dir() && path.canonicalize().ok() != own)
    {
        let Some(open) = left_open(&other) else {
            continue;
        };
        // A run that still holds its folder will collect them.
        if is_plain && Folder::try_take(&other)?.is_some() {
            return Err(Error::bad_input(format!(
                "{open}. To leave them for later, name a folder for this run with --out"
            )));
        }
        options.observer.notice(format!("{open}."));
    }
    Ok(())
}

enum Claim {
    Done(PathBuf, Box<Summary>),
    Held(Folder, Option<Box<PlanRecord>>),
}

fn claim_named(path: PathBuf, state: FolderState) -> Result<Claim, Error> {
    match state {
        FolderState::Finished(summary) => Ok(Claim::Done(path, summary)),
        FolderState::Unfinished(record) => Ok(Claim::Held(take(&path)?, Some(record))),
        FolderState::Free => Ok(Claim::Held(take(&path)?, None)),
    }
}

fn claim_default(plan: &Plan, options: &Options) -> Result<Claim, Error> {
    let parent = Path::new(RESULTS).join(plan.name());
    let hash = plan.hash(&options.fresh);
    let is_ours =
        |path: &PathBuf| matches!(read_plan(path), Ok(Some(record)) if record.hash == hash);
    if let Some(path) = earlier::just_ended(plan, options).filter(is_ours) {
        options.observer.notice(format!(
            "{} ended under a day ago, so this is its result. To draw anew today, name a folder with --out.",
            path.display()
        ));
        let summary = read_summary(&path)?;
        return Ok(Claim::Done(path, Box::new(summary)));
    }
    // A new drift check must not resume an earlier one whose pilot failed.
    let draws_anew = options.fresh == Fresh::New && !options.keep_going;
    let failed_pilot =
        |path: &Path| read_summary(path).is_ok_and(|summary| summary.ending == Ending::Pilot);
    let unfinished =
        unfinished(&parent, &hash).take_while(|(path, _)| !(draws_anew && failed_pilot(path)));
    let (folder, earlier) = resume_or_create(&parent, unfinished)?;
    Ok(Claim::Held(folder, earlier.map(Box::new)))
}
