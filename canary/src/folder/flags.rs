//! Puts flags on the disk before they are acknowledged.

use std::{io, iter, thread};

use tokio::sync::{mpsc, oneshot};

use super::Folder;
use super::disk::{self, Survives};
use super::names::{FLAG_COUNT, FLAGS};
use super::rows::{Flag, FlagCount};

const MOST_WAITING: usize = 4096;

type Waiting = (Flag, oneshot::Sender<Result<(), io::ErrorKind>>);

/// Appends to `flags.jsonl` on a thread, which ends when the last clone is dropped.
#[derive(Clone, Debug)]
pub struct FlagWriter(mpsc::Sender<Waiting>);

impl FlagWriter {
    /// Starts the thread. It calls `kept` with each flag that is on the disk, in the file's order
    /// and before the acknowledgement, even if the caller has left.
    pub fn start(
        folder: &Folder,
        mut kept: impl FnMut(&Flag) + Send + 'static,
    ) -> io::Result<Self> {
        let (sender, mut queue) = mpsc::channel::<Waiting>(MOST_WAITING);
        let (folder, mut count) = (folder.clone(), first_count(folder));
        thread::Builder::new().name("flags".into()).spawn(move || {
            while let Some(first) = queue.blocking_recv() {
                // Flags that arrived during the last sync are written together.
                let others = iter::from_fn(|| queue.try_recv().ok()).take(MOST_WAITING);
                let group: Vec<_> = iter::once(first).chain(others).collect();
                let written = write(&folder, &group).map_err(|error| error.kind());
                if written.is_ok() {
                    count = count.saturating_add(group.len() as u64);
                    save_count(&folder, count);
                }
                for (flag, reply) in group {
                    if written.is_ok() {
                        kept(&flag);
                    }
                    let _ = reply.send(written);
                }
            }
        })?;
        Ok(Self(sender))
    }

    /// `Ok` means that the flag survives a kill or a power cut. After an error it was not kept,
    /// and the caller should send it again.
    pub async fn write(&self, flag: Flag) -> io::Result<()> {
        let behind = || io::Error::other("too many flags are waiting for the disk");
        let (reply, written) = oneshot::channel();
        self.0.try_send((flag, reply)).map_err(|_| behind())?;
        Ok(written.await.map_err(io::Error::other)??)
    }
}

fn write(folder: &Folder, group: &[Waiting]) -> io::Result<()> {
    let mut lines = Vec::new();
    for (flag, _) in group {
        serde_json::to_writer(&mut lines, flag)?;
        lines.push(b'\n');
    }
    folder.append_lines(FLAGS, &lines, Survives::PowerCut)
}

/// The saved count may lag behind the file, or have been deleted.
fn first_count(folder: &Folder) -> u64 {
    let (stored, saved) = (folder.stored(), folder.stored().flags_acknowledged());
    let found = stored
        .flags()
        .map_or(0, |flags| flags.flatten().count() as u64);
    if found > saved && folder.claim().is_ok() {
        save_count(folder, found);
    }
    found.max(saved)
}

/// A failure only leaves the count too low until the next flag, so it is ignored.
fn save_count(folder: &Folder, flags: u64) {
    if let Ok(text) = serde_json::to_vec(&FlagCount { flags }) {
        let _ = disk::overwrite(&folder.path().join(FLAG_COUNT), &text);
    }
}
