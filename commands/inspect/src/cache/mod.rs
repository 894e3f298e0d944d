//! Counts what a cache holds, prunes it, and refills it from run folders.

mod explain;

pub use explain::{Explanation, explain};

use std::path::{Path, PathBuf};

use futures_util::future::LocalBoxFuture;
use reenact_cache::{CacheError, DiskStore, IfMissing, Stats, Store, layout};
use reenact_calls::{Options, Rebuilt, connect_shared, wait_for_folder};
use reenact_plan::Error;
use reenact_runfolder::{RESULTS, check_cache};
use serde::Serialize;

const SECONDS_A_DAY: i64 = 86_400;

#[derive(Debug, Serialize)]
pub struct Contents {
    pub replies: u64,
    pub reply_bytes: u64,
    pub disk_bytes: u64,
    /// The time at which the oldest reply arrived.
    pub oldest: Option<String>,
    pub newest: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Pruned {
    pub removed: u64,
    #[serde(flatten)]
    pub left: Contents,
}

/// Counts what the cache holds. For a cache in a folder, this reads every reply.
pub fn stats(options: &Options) -> LocalBoxFuture<'_, Result<Contents, Error>> {
    Box::pin(async move {
        let stats = match connect_shared(options, IfMissing::Refuse).await? {
            Some(shared) => shared.stats().await?,
            None => open_existing(options).await?.stats()?,
        };
        Ok(contents(stats))
    })
}

/// Drops the replies that are `days` old or older. Run folders keep theirs.
pub fn prune(options: &Options, days: u32) -> LocalBoxFuture<'_, Result<Pruned, Error>> {
    Box::pin(async move {
        let cutoff = || jiff::Timestamp::now().as_second() + 1 - i64::from(days) * SECONDS_A_DAY;
        let (removed, left) = match connect_shared(options, IfMissing::Refuse).await? {
            Some(shared) => (shared.prune(cutoff()).await?, shared.stats().await?),
            None => {
                let store = open_existing(options).await?;
                let before = store.stats()?.replies;
                let left = store.prune(cutoff())?.stats()?;
                (before - left.replies, left)
            }
        };
        Ok(Pruned {
            removed,
            left: contents(left),
        })
    })
}

/// Adds every reply in the run folders at or under `roots`, to a new cache if the old one is damaged.
pub fn rebuild<'a>(
    options: &'a Options,
    roots: &'a [PathBuf],
) -> LocalBoxFuture<'a, Result<Rebuilt, Error>> {
    Box::pin(refill(options, roots))
}

async fn refill(options: &Options, roots: &[PathBuf]) -> Result<Rebuilt, Error> {
    let journals = match roots {
        [] => journals_under(Path::new(RESULTS))?,
        roots => roots
            .iter()
            .map(|root| journals_under(root))
            .collect::<Result<Vec<_>, _>>()?
            .concat(),
    };
    let mut rebuilt = Rebuilt::default();
    let store: Box<dyn Store> = match connect_shared(options, IfMissing::Create).await? {
        Some(shared) => Box::new(shared),
        None => {
            check_cache(options.cache_folder())?;
            // Reading every reply finds the damage that opening does not, and the cache notes it.
            match DiskStore::open(wait_for_folder(options).await?).and_then(|store| store.stats()) {
                Ok(_) | Err(CacheError::Damaged(..)) => {}
                Err(error) => return Err(error.into()),
            }
            let lock = wait_for_folder(options).await?;
            let (store, set_aside) =
                DiskStore::open_or_rebuild(lock, |new| rebuilt.refill(new, &journals))?;
            rebuilt.set_aside = set_aside;
            Box::new(store)
        }
    };
    if rebuilt.set_aside.is_none() {
        rebuilt.refill(&*store, &journals)?;
    }
    store.flush()?;
    Ok(rebuilt)
}

fn journals_under(root: &Path) -> Result<Vec<PathBuf>, Error> {
    let journals: Vec<_> = reenact_calls::journals_under(root).collect();
    if journals.is_empty() {
        let fix = "name the folders that `reenact run` wrote, or a folder that holds them";
        return Err(Error::bad_input(format!(
            "there is no run folder in {}; {fix}",
            root.display()
        )));
    }
    Ok(journals)
}

async fn open_existing(options: &Options) -> Result<DiskStore, Error> {
    let folder = options.cache_folder();
    if !layout::is_cache(folder) {
        return Err(Error::bad_input(format!(
            "there is no cache at {}; name its folder with --cache",
            folder.display()
        )));
    }
    Ok(DiskStore::open(wait_for_folder(options).await?)?)
}

fn contents(stats: Stats) -> Contents {
    let time =
        |seconds: Option<i64>| Some(jiff::Timestamp::from_second(seconds?).ok()?.to_string());
    Contents {
        replies: stats.replies,
        reply_bytes: stats.reply_bytes,
        disk_bytes: stats.disk_bytes,
        oldest: time(stats.oldest),
        newest: time(stats.newest),
    }
}
