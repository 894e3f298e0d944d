//! Opens the cache that `--cache` names.

use std::collections::BTreeSet;
use std::fs::File;
use std::future::ready;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::time::Duration;

use futures_util::future::{BoxFuture, Either, select};
use reenact_cache::{
    Address, CacheError, CacheLock, DiskStore, Entry, IfMissing, Key, Pending, PostgresStore, Store,
};
use reenact_plan::Error;
use reenact_runfolder::{RESULTS, check_cache};

use super::refill::{Rebuilt, journals_under};
use crate::options::Options;
use crate::progress::Progress;

const CACHE_POLL: Duration = Duration::from_millis(50);

/// Opens the cache, making it if there is none and rebuilding it if it is damaged.
pub fn open_cache(options: &Options) -> BoxFuture<'_, Result<Box<dyn Store>, Error>> {
    Box::pin(async move {
        if let Some(store) = connect_shared(options, IfMissing::Create).await? {
            return Ok(Box::new(store) as Box<dyn Store>);
        }
        check_cache(options.cache_folder())?;
        let folder = options.cache_folder();
        if !folder.exists() {
            options.observer.emit(Progress::NewCache(folder.to_owned()));
        }
        let lock = wait_for_folder(options).await?;
        let mut rebuilt = Rebuilt::default();
        let (store, set_aside) =
            DiskStore::open_or_rebuild(lock, |new| rebuilt.refill(new, &nearby_journals(options)))?;
        if let Some(aside) = set_aside {
            options.observer.notice(format!(
            "the cache was damaged, and has been rebuilt with {} replies from {} run folders; you can delete {}, and `reenact cache rebuild` adds runs that are kept elsewhere.",
            rebuilt.restored,
            rebuilt.runs,
            aside.display()
        ));
        }
        Ok(Box::new(store))
    })
}

/// The journals under `results` and `--out`, each once. Unreadable ones are skipped.
fn nearby_journals(options: &Options) -> Vec<PathBuf> {
    let roots = (options.out.as_deref().into_iter()).chain([Path::new(RESULTS)]);
    let journals: BTreeSet<_> = roots
        .flat_map(journals_under)
        .filter_map(|path| path.canonicalize().ok())
        .filter(|path| path.is_file() && File::open(path).is_ok())
        .collect();
    journals.into_iter().collect()
}

/// The shared cache, or none if the options name a folder.
pub fn connect_shared(
    options: &Options,
    if_missing: IfMissing,
) -> BoxFuture<'_, Result<Option<PostgresStore>, Error>> {
    Box::pin(async move {
        let text = options.cache_folder().to_string_lossy();
        if !Address::looks_like_one(&text) {
            return Ok(None);
        }
        let address = Address::parse(&text, |name| std::env::var(name).ok())?;
        let connecting = pin!(PostgresStore::connect(address, if_missing));
        match select(connecting, pin!(options.interrupt.raised())).await {
            Either::Left((store, _)) => Ok(Some(store?)),
            Either::Right(_) => Err(interrupted()),
        }
    })
}

pub fn wait_for_folder(options: &Options) -> BoxFuture<'_, Result<CacheLock, Error>> {
    Box::pin(async move {
        let folder = options.cache_folder();
        let mut has_said = false;
        loop {
            if let Some(lock) = CacheLock::try_take(folder)? {
                return Ok(lock);
            }
            if !std::mem::replace(&mut has_said, true) {
                options
                    .observer
                    .emit(Progress::WaitingForCache(folder.to_owned()));
            }
            if tokio::time::timeout(CACHE_POLL, options.interrupt.raised())
                .await
                .is_ok()
            {
                return Err(interrupted());
            }
        }
    })
}

fn interrupted() -> Error {
    Error::incomplete("interrupted while waiting for the cache; nothing was sent")
}

/// For plans that call no model, which should neither make a cache nor wait for one.
pub struct NoCache;

impl Store for NoCache {
    fn get(&self, _: &Key) -> Pending<'_, Option<Entry>> {
        Box::pin(ready(Ok(None)))
    }

    fn add(&self, _: &Key, _: &Entry) -> Pending<'_, bool> {
        Box::pin(ready(Ok(true)))
    }

    fn restore(&self, _: Vec<(Key, Entry)>) -> Result<u64, CacheError> {
        Ok(0)
    }

    fn flush(&self) -> Result<(), CacheError> {
        Ok(())
    }
}
