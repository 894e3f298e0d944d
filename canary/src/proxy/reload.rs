//! Changes a split's share while the proxy serves.

use std::sync::Arc;

use reenact_orchestrator::Error;

use super::Proxy;
use crate::settings::Canary;

const SHARE: &str = "split.share";

/// Has a [`Server`](super::Server) read its file again.
#[derive(Clone)]
pub struct Reloader(pub(super) Arc<Proxy>);

impl Reloader {
    /// Gives the canary with its new share, which new turns get from now on. Any other change is
    /// refused, and the share with it, which may have been meant for another candidate. It waits
    /// on the disk.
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
        if let Some((splitting, split)) = proxy.splitting.as_ref().zip(next.split) {
            *splitting.split.lock() = split;
            // A full disk must not hold up a roll-back. The watch writes it when it can.
            let _ = proxy.folder.set_share(split.share);
        }
        Ok(next)
    }
}
