//! How to run.

use std::fmt;
use std::path::{Path, PathBuf};

use reenact_cache::Address;
use reenact_plan::{Fresh, Shard};
use reenact_providers::Halt;
use reenact_runfolder::{DEFAULT_CACHE, Money};

use crate::progress::Observer;

/// A command's settings that are no part of an experiment.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub out: Option<PathBuf>,
    pub cache: Option<CachePlace>,
    pub keep_going: bool,
    pub fresh: Fresh,
    pub shard: Option<Shard>,
    pub batch: bool,
    pub detach: bool,
    /// What the other stages of a search have spent, which counts against the budget.
    pub spent_elsewhere: Money,
    pub interrupt: Halt,
    pub observer: Observer,
}

impl Options {
    /// Shards on one database share the pilot. If it were batched, each would stop for the first
    /// one's open batch.
    pub fn batches_the_pilot(&self) -> bool {
        let is_one_of_several = self.shard.is_some_and(|shard| shard.count > 1);
        let is_shared = Address::looks_like_one(&self.cache_folder().to_string_lossy());
        self.batch && !(is_one_of_several && is_shared)
    }

    pub fn cache_folder(&self) -> &Path {
        (self.cache.as_ref()).map_or(Path::new(DEFAULT_CACHE), |place| &place.0)
    }
}

/// A folder, or a URL whose password must not be shown.
#[derive(Clone)]
pub struct CachePlace(pub PathBuf);

impl fmt::Debug for CachePlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if Address::looks_like_one(&self.0.to_string_lossy()) {
            return f.write_str("a database's URL");
        }
        self.0.fmt(f)
    }
}
