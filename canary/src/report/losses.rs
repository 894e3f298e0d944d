//! What the proxy served and did not keep.

use reenact_plan::Error;

use super::content::Loss;
use crate::counters::Dropped;
use crate::folder::names::{FLAG_COUNT, FLAGS};
use crate::folder::read::FolderReader;
use crate::folder::rows::Drops;

pub fn losses(drops: &Drops) -> Vec<Loss> {
    let loss = |(name, &count): (&String, &u64)| {
        let reason = Dropped::ALL
            .into_iter()
            .find(|reason| reason.name() == name);
        (count > 0).then(|| Loss {
            reason: name.clone(),
            count,
            meaning: reason.map_or("a reason that this version does not know", Dropped::meaning),
        })
    };
    drops.iter().filter_map(loss).collect()
}

/// The turns that the comparison lacks. A turn of several unrecorded calls counts once for each,
/// which errs towards holding a promotion.
pub fn lost_turns(drops: &Drops) -> u64 {
    let reasons = [
        Dropped::QueueFull,
        Dropped::TurnWrite,
        Dropped::RequestTooLarge,
        Dropped::ProxyBusy,
        Dropped::RequestUnreadable,
    ];
    let counts = reasons
        .into_iter()
        .filter_map(|reason| drops.get(reason.name()));
    counts.fold(0, |sum, &count| sum.saturating_add(count))
}

/// Fails if flags are missing, as after a log rotation, since their users would look satisfied.
pub fn check_flags(stored: &FolderReader, found: u64, acknowledged: u64) -> Result<(), Error> {
    if found >= acknowledged {
        return Ok(());
    }
    let message = format!(
        "{} has {found} of the {acknowledged} flags that were acknowledged; stop the proxy, and \
         put the missing lines back at the start of that file, or delete {FLAG_COUNT} to go on without them",
        stored.path().join(FLAGS).display()
    );
    Err(Error::bad_input(message))
}
