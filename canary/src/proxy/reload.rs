//! Changes a split's share while the proxy serves.

use std::sync::Arc;

use reenact_plan::Error;

use super::state::Proxy;
use crate::settings::Canary;

const SHARE: &str = "split.share";

/// Has a [`Server`](super::Server) read its file again.
#[derive(Clone)]
pub struct Reloader(pub Arc<Proxy>);

impl Reloader {
    /// Reads the file again, and applies its share to new turns. If anything else has changed,
    /// nothing is applied, since the share may be meant for another candidate. It blocks on the
    /// disk.
    pub fn reload(&self) -> Result<Canary, Error> {
        let (proxy, file) = (&self.0, &self.0.canary.file);
        let next = Canary::load(file.path())?;
        if let Some(key) = (file.changed_keys(&next.file)?.iter()).find(|key| *key != SHARE) {
            let message = format!(
                "`{key}` has changed, and only `share` in [split] can change while it serves; \
                 undo that, or restart it"
            );
            return Err(next.file.error(&Vec::from_iter(key.split('.')), message));
        }
        if let Some((active_split, split)) = proxy.active_split.as_ref().zip(next.split) {
            *active_split.split.lock() = split;
            // A full disk must not delay a roll back. A later tick saves the share.
            if let Err(cause) = proxy.folder.set_share(split.share) {
                (proxy.notice)(format!(
                    "warning: the new share is in force, but cannot be saved: {cause}; reports \
                     give the old one until it can."
                ));
            }
            let warning = proxy.monitor.known_harm(&next, &proxy.folder);
            warning.into_iter().for_each(&*proxy.notice);
        }
        Ok(next)
    }

    pub fn has_fallen_back(&self) -> bool {
        self.0.monitor.has_fallen_back()
    }
}
