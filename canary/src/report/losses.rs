//! What the proxy served and did not keep.

use reenact_plan::{Error, ErrorKind};

use crate::counters::Dropped;
use crate::file::error;
use crate::folder::read::Stored;
use crate::folder::rows::Drops;
use crate::folder::{FLAG_COUNT, FLAGS};
use crate::layout::report::Loss;

/// Each reason that has a count.
pub fn losses(drops: &Drops) -> Vec<Loss> {
    let loss = |(name, &count): (&String, &u64)| {
        let reason = Dropped::ALL.into_iter().find(|it| it.name() == name);
        (count > 0).then(|| Loss {
            reason: name.clone(),
            count,
            meaning: reason.map_or("a reason that this version does not know", meaning),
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
    let counts = reasons.into_iter().filter_map(|it| drops.get(it.name()));
    counts.fold(0, |sum, &count| sum.saturating_add(count))
}

/// Users whose flags were moved away, as by a rotation of logs, would pass for content.
pub fn check_flags(stored: &Stored, found: u64, acknowledged: u64) -> Result<(), Error> {
    if found >= acknowledged {
        return Ok(());
    }
    let message = format!(
        "{} has {found} of the {acknowledged} flags that were acknowledged; stop the proxy, and \
         put the others back at its top, or delete {FLAG_COUNT} to go on without them",
        stored.path().join(FLAGS).display()
    );
    Err(error(ErrorKind::BadInput, message))
}

fn meaning(reason: Dropped) -> &'static str {
    match reason {
        Dropped::QueueFull => "whole turns: the recorder fell behind",
        Dropped::TurnWrite => "whole turns: the folder could not be written",
        Dropped::RequestTooLarge => "whole calls: their bodies were over `max_body_mb`",
        Dropped::ProxyBusy => "whole calls: past `max_in_flight`, or 8 times `max_body_mb` at once",
        Dropped::RequestUnreadable => {
            "text and arm: the request was compressed, or not its API's JSON"
        }
        Dropped::EventWrite => "text: the folder could not be written",
        Dropped::EventMemory => "text: there was no room for it in memory",
        Dropped::TooLarge => "text: it was too large",
        Dropped::NotReplayable => "text: no replay could send it",
        Dropped::HistoryUnknown => "text: its history is with the provider",
        Dropped::FlagWrite => "flags: their senders got a 503, and should send them again",
        Dropped::ShadowSkipped => "shadow turns: they used a provider's own tools or state",
        Dropped::ShadowQueueFull => "shadow turns: the shadow fell behind",
        Dropped::ShadowBudget => "shadow turns: its budget was spent",
        Dropped::ShadowMissed => "shadow turns: the candidate asked for what the tape lacks",
        Dropped::ShadowFailed => "shadow turns: a call failed, or the disk was full",
    }
}
