//! Looking after a cache: what it holds, pruning it, and refilling it from run folders.

mod explain;
pub(crate) mod open;

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use reenact_cache::{CacheError, CacheLock, DiskStore, IfMissing, Refill, Stats, Store, layout};
use serde::Serialize;

pub use self::explain::{Explanation, explain};
use self::open::{connect, wait_for_folder};
use crate::{
    Error, RunOptions,
    folder::{JOURNAL, record::scan},
    output::check_cache,
    run::options::RESULTS,
};

const SECONDS_A_DAY: i64 = 86_400;

/// What a cache holds.
#[derive(Debug, Serialize)]
pub struct Contents {
    /// Stored replies.
    pub replies: u64,
    /// Their size.
    pub reply_bytes: u64,
    /// The database's size.
    pub disk_bytes: u64,
    /// When the first arrived.
    pub oldest: Option<String>,
    /// When the last arrived.
    pub newest: Option<String>,
}

/// What a prune did.
#[derive(Debug, Serialize)]
pub struct Pruned {
    /// Replies dropped.
    pub removed: u64,
    /// What is left.
    #[serde(flatten)]
    pub left: Contents,
}

/// What a rebuild did.
#[derive(Debug, Default, Serialize)]
pub struct Rebuilt {
    /// Run folders read.
    pub runs: u64,
    /// Replies that the cache lacked.
    pub restored: u64,
    /// Lines of their journals that could not be read.
    pub unreadable_lines: u64,
    /// Where a damaged database was moved.
    pub set_aside: Option<PathBuf>,
}

/// Counts what the cache holds. In a folder, that reads every reply.
pub async fn stats(options: &RunOptions) -> Result<Contents, Error> {
    Ok(contents(
        match connect(options, IfMissing::Refuse).await? {
            Some(shared) => shared.stats().await?,
            None => open_existing(options).await?.stats()?,
        },
    ))
}

/// Drops the replies that are `days` old or older. Run folders keep theirs.
pub async fn prune(options: &RunOptions, days: u32) -> Result<Pruned, Error> {
    let cutoff = || jiff::Timestamp::now().as_second() + 1 - i64::from(days) * SECONDS_A_DAY;
    let (removed, left) = match connect(options, IfMissing::Refuse).await? {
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
}

/// Adds every reply in the run folders at or under `roots`, to a new cache if the old one is damaged.
pub async fn rebuild(options: &RunOptions, roots: &[PathBuf]) -> Result<Rebuilt, Error> {
    let journals = match roots {
        [] => journals_under(Path::new(RESULTS))?,
        roots => roots
            .iter()
            .map(|root| journals_under(root))
            .collect::<Result<Vec<_>, _>>()?
            .concat(),
    };
    let mut rebuilt = Rebuilt::default();
    let store: Box<dyn Store> = match connect(options, IfMissing::Create).await? {
        Some(shared) => Box::new(shared),
        None => {
            check_cache(options)?;
            let lock = wait_for_folder(options).await?;
            rebuilt.set_aside = set_aside_if_damaged(&lock)?;
            Box::new(DiskStore::open(lock)?)
        }
    };
    for journal in journals {
        let mut refill = Refill::new(&*store);
        let restore = |record: crate::folder::record::Record, _| {
            if let Some(reply) = record.reply {
                refill.push(record.key, reply.entry());
            }
            Ok(())
        };
        let scan = File::open(&journal).and_then(|file| scan(&file, restore));
        let scan = scan.map_err(|error| {
            Error::bad_input(format!("cannot restore {}: {error}", journal.display()))
        })?;
        rebuilt.restored += refill.finish()?;
        rebuilt.unreadable_lines += scan.unreadable_lines;
        rebuilt.runs += 1;
    }
    store.flush()?;
    Ok(rebuilt)
}

fn set_aside_if_damaged(lock: &CacheLock) -> Result<Option<PathBuf>, CacheError> {
    match lock.verify() {
        Err(CacheError::Damaged(..)) => lock.set_aside().map(Some),
        sound => sound.map(|()| None),
    }
}

fn journals_under(root: &Path) -> Result<Vec<PathBuf>, Error> {
    let entries = walkdir::WalkDir::new(root)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    let journals: Vec<_> = entries
        .filter(|entry| entry.file_name() == JOURNAL)
        .map(|entry| entry.into_path())
        .collect();
    if journals.is_empty() {
        let fix = "name the folders that `reenact run` wrote, or a folder that holds them";
        return Err(Error::bad_input(format!(
            "there is no run folder in {}; {fix}",
            root.display()
        )));
    }
    Ok(journals)
}

async fn open_existing(options: &RunOptions) -> Result<DiskStore, Error> {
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
