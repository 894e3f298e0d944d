//! Keeps a call that may write from being sent twice, even by a run that is killed.
//!
//! A marker is stored before the call is sent. Stored entries are never removed, so a call that is
//! known not to have run gets a second marker, which allows another round.

use std::time::Duration;

use reenact_cache::{Key, KeyParts};
use reenact_runfolder::CallStatus;

use crate::call::{CallError, new_entry};
use crate::context::{Failed, RunContext};
use crate::live_call::Keyed;

/// This text is stored as a trial's reason, so it must not change.
pub const MAY_HAVE_ARRIVED: &str = "live call may have arrived, so is not sent again";

impl Keyed<'_> {
    pub fn may_write(&self) -> bool {
        self.request.service.settings.allow_writes
    }

    fn mark_key(&self, status: CallStatus, round: u32) -> Key {
        Key::new(KeyParts {
            api: "live mark",
            endpoint: &self.endpoint,
            body: serde_json::json!([self.key, status, round])
                .to_string()
                .as_bytes(),
            draw: &self.draw,
            fresh: None,
        })
    }
}

impl RunContext<'_> {
    /// The round to send the call in, or `None` if it only reads. It fails if an earlier round may
    /// have arrived.
    pub(crate) async fn next_round(&self, call: &Keyed<'_>) -> Result<Option<u32>, CallError> {
        if !call.may_write() {
            return Ok(None);
        }
        let mut round = 0;
        while self.has_mark(call, CallStatus::Sending, round).await? {
            if !self.has_mark(call, CallStatus::Unsent, round).await? {
                return Err(self.refuse_write(call));
            }
            round += 1;
        }
        Ok(Some(round))
    }

    /// Succeeds only once the marker is on disk.
    pub(crate) async fn mark_sending(&self, call: &Keyed<'_>, round: u32) -> Result<(), CallError> {
        if !self.mark(call, CallStatus::Sending, round).await? {
            return Err(self.refuse_write(call));
        }
        self.sync();
        if self.is_stopping() {
            self.mark_unsent(call, round).await?;
            return Err(CallError::Stopped);
        }
        Ok(())
    }

    pub(crate) async fn mark_unsent(&self, call: &Keyed<'_>, round: u32) -> Result<(), CallError> {
        self.mark(call, CallStatus::Unsent, round).await.map(drop)
    }

    /// Gives up on a call that an earlier run may have sent.
    fn refuse_write(&self, call: &Keyed) -> CallError {
        let failed = Failed {
            error: MAY_HAVE_ARRIVED.into(),
            reason: Some(MAY_HAVE_ARRIVED),
        };
        let journaled = self.journal_live(call, call.key, CallStatus::Failed, Err(failed));
        journaled.err().unwrap_or_else(|| self.give_up_write(call))
    }

    pub(crate) fn give_up_write(&self, call: &Keyed) -> CallError {
        self.reported_write.call_once(|| {
            self.observer.notice(format!(
                "{}: {MAY_HAVE_ARRIVED}. Such trials go unscored; if it is safe to repeat every \
                 call, change `version` under [[live]] or give --fresh.",
                call.request.tool
            ));
        });
        self.failed.lock().insert(call.key, MAY_HAVE_ARRIVED);
        CallError::Failed(MAY_HAVE_ARRIVED.into())
    }

    async fn has_mark(
        &self,
        call: &Keyed<'_>,
        status: CallStatus,
        round: u32,
    ) -> Result<bool, CallError> {
        // The journal's markers are put in the cache when it is opened.
        let mark = self.cache.get(&call.mark_key(status, round)).await;
        Ok(mark.map_err(|error| self.stop(error))?.is_some())
    }

    /// Stores a marker, and returns whether it is new.
    async fn mark(
        &self,
        call: &Keyed<'_>,
        status: CallStatus,
        round: u32,
    ) -> Result<bool, CallError> {
        let key = call.mark_key(status, round);
        let entry = new_entry("{}".into(), Some(Duration::ZERO));
        self.journal_live(call, key, status, Ok(&entry))?;
        self.cache
            .add(&key, &entry)
            .await
            .map_err(|error| self.stop(error))
    }
}
