//! The spend of earlier runs, and the calls that failed in them.

use std::fs::File;
use std::path::Path;

use reenact_cache::Key;
use reenact_plan::{CallNeeds, Error};
use reenact_runfolder::{
    JOURNAL, Ledger, Money, folders_before, is_finished, newest_first, read_plan, read_summary,
    scan, stored_unconfirmed,
};

use crate::progress::Observer;

/// The calls that the newest finished run beside `own` gave up on.
pub fn failed_calls(own: &Path) -> Vec<Key> {
    let last = folders_before(own)
        .into_iter()
        .find(|folder| is_finished(folder));
    let last =
        last.filter(|folder| read_summary(folder).is_ok_and(|summary| summary.calls.failed > 0));
    let mut failed = Vec::new();
    if let Some(journal) = last.and_then(|folder| File::open(folder.join(JOURNAL)).ok()) {
        // A failure to read only makes the run quicker to suspect an outage.
        let _ = scan(&journal, |record, _| {
            failed.extend(record.reason.map(|_| record.key));
            Ok(())
        });
    }
    failed
}

/// What was spent in the folders beside `own`, since the last of them that finished.
pub fn unfinished_spend(own: &Path, needs: CallNeeds, observer: &Observer) -> Result<Money, Error> {
    let (mut spent, mut names) = (Money::default(), Vec::new());
    let parent = own.parent().filter(|_| needs.budget_usd.is_some());
    let others = parent.into_iter().flat_map(newest_first);
    let others = others.filter(|folder| folder != own && folder.join(JOURNAL).is_file());
    for folder in others.take_while(|folder| !is_finished(folder)) {
        let plan = read_plan(&folder).ok().flatten();
        // The prices that a folder recorded come last, so that they override today's.
        let stored = plan
            .iter()
            .flat_map(|plan| plan.prices())
            .filter(|(_, price)| price.is_some());
        let ledger = Ledger::new(needs.prices().chain(stored));
        let cost = File::open(folder.join(JOURNAL))
            .and_then(|journal| Ok(ledger.spend_in(&journal)? + stored_unconfirmed(&folder)?))
            .map_err(|error| {
                Error::bad_input(format!(
                    "cannot tell what {} has spent: {error}",
                    folder.display()
                ))
            })?;
        spent += cost;
        names.extend((cost > Money::default()).then(|| folder.display().to_string()));
    }
    if !names.is_empty() {
        observer.notice(format!(
            "The budget includes ${:.4} that was spent in {}, since only a finished run starts a new one. \
             To start one now, name a folder with --out.",
            spent.usd(),
            names.join(", ")
        ));
    }
    Ok(spent)
}
