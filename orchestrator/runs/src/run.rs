//! Runs plans. Every check comes first, and then each plan runs in turn.

use std::path::Path;

use futures_util::future::BoxFuture;
use reenact_analysis::Summary;
use reenact_cache::Store;
use reenact_calls::{
    LiveConnections, NoCache, Options, Progress, Resources, RunContext, connect_shard, open_cache,
};
use reenact_plan::{Error, Plan, Shard};
use reenact_runfolder::{Run, check_run_folder, folders_before, read_summary};
use reenact_trials::{Execution, Scorers};

use crate::assign::{AssignedFolder, OpenFolder, assign_folders, named, named_folders};
use crate::{earlier, shard};

/// Runs each plan in turn.
pub fn run<'a>(plans: &'a [&Plan], options: &'a Options) -> BoxFuture<'a, Result<Vec<Run>, Error>> {
    Box::pin(run_all(plans, options))
}

async fn run_all(plans: &[&Plan], options: &Options) -> Result<Vec<Run>, Error> {
    let same_samples: Vec<_> = (plans.iter())
        .map(|plan| earlier::on_same_sample(plan, named(plan, plans.len(), options), options))
        .collect();
    let plans = plans.iter().zip(&same_samples);
    let plans: &[&Plan] = &plans
        .map(|(plan, same)| same.as_ref().unwrap_or(plan))
        .collect::<Vec<_>>();
    if let Some(shard) = options.shard {
        (plans.iter()).try_for_each(|plan| shard::admit(shard, plan, options))?;
    }
    if options.batch {
        plans.iter().try_for_each(|plan| plan.check_batches())?;
    }
    let share = options.shard.unwrap_or(Shard::WHOLE);
    let all_needs: Vec<_> = plans.iter().map(|plan| plan.call_needs()).collect();
    let connections = connect_shard(&all_needs, share).await?;
    let live = LiveConnections::new(plans, share)?;
    let mut scorers = Vec::new();
    for plan in plans {
        scorers.push(Scorers::check(plan, plans, &options.observer).await?);
    }
    // This is checked again once the cache is locked, but a mistake should not wait for that.
    named_folders(plans, options)?;
    for plan in plans {
        check_run_folder(
            plan.name(),
            plans.len() > 1,
            options.out.as_deref(),
            options.cache_folder(),
        )?;
    }
    let cache: Box<dyn Store> = match plans.iter().all(|plan| plan.models.is_empty()) {
        true => Box::new(NoCache),
        false => open_cache(options).await?,
    };
    let folders = assign_folders(plans, options)?;

    let mut runs = Vec::new();
    let per_plan = connections.by_plan.iter().zip(&scorers);
    for ((plan, (connections, scorers)), assigned) in plans.iter().zip(per_plan).zip(folders) {
        let run = match assigned {
            AssignedFolder::Done(folder, summary) => Run::new(folder, *summary, None),
            AssignedFolder::Open(open) => {
                let resources = Resources {
                    connections,
                    live: Some(&live),
                    cache: &*cache,
                    options,
                };
                run_one(plan, open, scorers, resources).await?
            }
        };
        options.observer.emit(Progress::Ended(&run));
        runs.push(run);
        if options.interrupt.is_raised() && runs.len() < plans.len() {
            return Err(Error::incomplete(
                "interrupted before every experiment had begun; the same command goes on",
            ));
        }
    }
    live.close().await;
    Ok(runs)
}

/// Warns if a judge changed since the last run, since users will compare the two runs' results.
fn changed_judges(summary: &Summary, folder: &Path) -> impl Iterator<Item = String> {
    let judged = !summary.judge_identities.is_empty();
    let before = if judged {
        folders_before(folder)
    } else {
        Vec::new()
    };
    let earlier = before.into_iter().find_map(|folder| {
        let earlier = read_summary(&folder).ok()?;
        (earlier.complete && earlier.experiment == summary.experiment).then_some((folder, earlier))
    });
    summary.judge_identities.iter().filter_map(move |judge| {
        let (folder, earlier) = earlier.as_ref()?;
        earlier
            .judge_identities
            .iter()
            .find(|other| other.name == judge.name)?;
        let warning = summary.check_same_judge(earlier, &judge.name).err()?;
        Some(format!(
            "Do not compare this run with {}. {warning}",
            folder.display()
        ))
    })
}

async fn run_one(
    plan: &Plan,
    assigned: OpenFolder,
    scorers: &Scorers<'_>,
    resources: Resources<'_>,
) -> Result<Run, Error> {
    let (folder, record) = (assigned.folder, assigned.record);
    let options = resources.options;
    let observer = &options.observer;
    observer.began(plan.name(), folder.path(), assigned.resumed);
    for sentence in plan.prospects(options.batch) {
        observer.emit(Progress::PossibleVerdicts(sentence));
    }
    let mut warnings = plan.warnings(options.batch);
    if let Some(shard) = options.shard {
        warnings.extend(shard::notices(shard, plan, options));
    }
    for warning in warnings {
        observer.notice(warning);
    }

    folder.begin(plan, &record)?;
    let needs = options
        .shard
        .unwrap_or(Shard::WHOLE)
        .share_of(plan.call_needs());
    let context = RunContext::open(needs, &folder, record.fresh, resources)?;
    let mut summary = Execution::new(plan, &folder, &context, scorers)?
        .run(options)
        .await?;
    if let Some(shard) = options.shard {
        summary = summary.of_shard(&shard.to_string());
    }
    folder.write_summary(&summary)?;
    if summary.complete {
        changed_judges(&summary, folder.path()).for_each(|warning| observer.notice(warning));
    }
    if let Some(refusal) = resources.live.and_then(LiveConnections::refusal) {
        return Err(refusal);
    }
    Ok(Run::new(
        folder.path().to_owned(),
        summary,
        context.stop_reason(),
    ))
}
