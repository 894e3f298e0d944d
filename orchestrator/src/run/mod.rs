//! Running plans: everything that can be refused is refused first, and then each runs in turn.

pub(crate) mod earlier;
pub(crate) mod execute;
pub(crate) mod options;
mod pace;
mod rounds;
pub(crate) mod seat;
pub(crate) mod shard;

use std::{
    path::{Path, PathBuf},
    pin::pin,
};

use futures_util::future::{Either, select};
use reenact_analysis::{Summary, render};
use reenact_cache::Store;

use self::{
    execute::Execution,
    options::RunOptions,
    seat::{Open, Seat},
    shard::Shard,
};
use crate::{
    Error, ErrorKind, Plan, Progress,
    cache_tools::open::{NoCache, open_cache},
    call::{
        Caller, LiveLines,
        connect::{Lines, connect_shard},
    },
    folder::{
        place::{folders_before, read_plan},
        read_summary,
    },
    output::check_run_folder,
    trial::command::Scorers,
};

/// An experiment that began, and what came of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Run {
    /// Its run folder.
    pub folder: PathBuf,
    /// What `summary.json` in that folder holds.
    pub summary: Summary,
    /// How it ended.
    pub status: Status,
    /// For a fresh run, the name that [`RunOptions::fresh_as`] takes to use its answers again.
    pub fresh: Option<String>,
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// Every trial ran, and no check or gate failed. Of a shard, only that its share ran.
    Done,
    /// It stopped for this reason. Running the same plan goes on from there.
    Incomplete(String),
    /// A check failed, in the pilot or at the end.
    CheckFailed,
    /// Every trial ran and no check failed, but a gate holds the release.
    GateFailed,
}

impl Run {
    /// Its tables as plain text, wrapped to `width` columns if that is given.
    pub fn tables(&self, width: Option<usize>) -> String {
        render::terminal(&self.summary, width)
    }

    pub(crate) fn new(folder: PathBuf, summary: Summary, stop_reason: Option<&str>) -> Self {
        let status = match stop_reason {
            Some(reason) => Status::Incomplete(reason.to_owned()),
            None if summary.valid && summary.is_held() => Status::GateFailed,
            None if summary.valid => Status::Done,
            None => Status::CheckFailed,
        };
        let fresh = read_plan(&folder)
            .ok()
            .flatten()
            .and_then(|plan| plan.fresh);
        Self {
            folder,
            summary,
            status,
            fresh,
        }
    }
}

/// Runs each plan in turn, sharing one cache and each provider's limits. Keys are read from the
/// environment. It needs a tokio runtime with I/O and time enabled.
///
/// Bad input in any plan is refused before the first call. A run that stops early is no error:
/// its [`Run::status`] says why. After an [`Interrupt`](crate::Interrupt), plans that
/// have not begun give an [`ErrorKind::Incomplete`].
pub async fn run(plans: &[Plan], options: &RunOptions) -> Result<Vec<Run>, Error> {
    let same_samples: Vec<_> = (plans.iter())
        .map(|plan| earlier::on_same_sample(plan, seat::named(plan, plans.len(), options), options))
        .collect();
    let plans = plans.iter().zip(&same_samples);
    let plans: &[&Plan] = &plans
        .map(|(plan, same)| same.as_ref().unwrap_or(plan))
        .collect::<Vec<_>>();
    if let Some(shard) = options.shard {
        (plans.iter()).try_for_each(|plan| shard.admit(plan, options))?;
    }
    let share = options.shard.unwrap_or(Shard::WHOLE);
    let orders: Vec<_> = plans.iter().map(|plan| plan.order()).collect();
    let connections = connect_shard(&orders, share).await?;
    let live = LiveLines::new(plans, share)?;
    let mut scorers = Vec::new();
    for plan in plans {
        scorers.push(Scorers::check(plan, plans, &options.observer).await?);
    }
    // Looked at again once the cache is ours, but a mistake should not have to wait for that.
    seat::named_sites(plans, options)?;
    for plan in plans {
        check_run_folder(plan.name(), plans.len() > 1, options)?;
    }
    let cache: Box<dyn Store> = match plans.iter().all(|plan| plan.models.is_empty()) {
        true => Box::new(NoCache),
        false => open_cache(options).await?,
    };
    let seats = seat::take_seats(plans, options)?;

    let mut runs = Vec::new();
    let equipment = connections.lines.iter().zip(&scorers);
    for ((plan, (lines, scorers)), seat) in plans.iter().zip(equipment).zip(seats) {
        let run = match seat {
            Seat::Done(folder, summary) => Run::new(folder, *summary, None),
            Seat::Open(open) => {
                run_one(plan, open, lines, &live, scorers, &*cache, options).await?
            }
        };
        options.observer.emit(Progress::Ended(&run));
        runs.push(run);
        if options.interrupt.0.is_raised() && runs.len() < plans.len() {
            return Err(Error::new(
                ErrorKind::Incomplete,
                "interrupted before every experiment had begun; the same command goes on",
            ));
        }
    }
    live.close().await;
    Ok(runs)
}

/// Whoever runs an experiment again will set the two sets of tables side by side.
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
    seat: Open,
    lines: &Lines,
    live: &LiveLines,
    scorers: &Scorers<'_>,
    cache: &dyn Store,
    options: &RunOptions,
) -> Result<Run, Error> {
    let Open {
        folder,
        record,
        resumed,
    } = seat;
    let observer = &options.observer;
    observer.emit(Progress::Began {
        experiment: plan.name(),
        folder: folder.path().to_owned(),
        resumed,
    });
    (plan.possible_verdicts().into_iter())
        .for_each(|it| observer.emit(Progress::PossibleVerdicts(it)));
    (plan.warnings(options.batch).into_iter())
        .chain(
            options
                .shard
                .into_iter()
                .flat_map(|it| it.notices(plan, options)),
        )
        .for_each(|warning| observer.notice(warning));

    folder.begin(plan, &record)?;
    let order = options.shard.unwrap_or(Shard::WHOLE).order(plan.order());
    let spent = match options.out {
        Some(_) => Default::default(),
        None => earlier::unfinished_spend(folder.path(), order, earlier::is_finished, observer)?,
    };
    let caller = Caller::open(order, &folder, record.fresh, lines, cache, observer)?;
    let caller = caller
        .with_live(live)
        .after_spending(spent)
        .after_failing(earlier::failed_calls(folder.path()));
    let execution = Execution::new(plan, &folder, &caller, scorers)?;
    let mut summary = until_interrupted(options, &caller, execution.run(options)).await?;
    if !summary.complete {
        caller.sync();
    }
    if let Some(shard) = options.shard {
        summary = summary.of_shard(&shard.to_string());
    }
    folder.write_summary(&summary)?;
    if summary.complete {
        changed_judges(&summary, folder.path()).for_each(|warning| observer.notice(warning));
    }
    if let Some(refusal) = live.refusal() {
        return Err(refusal);
    }
    Ok(Run::new(
        folder.path().to_owned(),
        summary,
        caller.stop_reason(),
    ))
}

/// An interrupt stops the caller, and the work then winds down, so that no paid reply is lost.
pub(crate) async fn until_interrupted<T>(
    options: &RunOptions,
    caller: &Caller<'_>,
    work: impl Future<Output = T>,
) -> T {
    match select(pin!(options.interrupt.0.raised()), pin!(work)).await {
        Either::Right((result, _)) => result,
        Either::Left(((), rest)) => {
            caller.stop("it was interrupted");
            rest.await
        }
    }
}
