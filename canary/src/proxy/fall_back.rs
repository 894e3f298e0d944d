//! The opt-in fall-back: once a split's flags show harm, the incumbent serves everybody.
//!
//! It runs the report's own test on the report's own input, so the two agree.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use jiff::Timestamp;
use parking_lot::Mutex;
use reenact_plan::Error;

use crate::decision::flags::Flags;
use crate::folder::Folder;
use crate::folder::evidence::{design, feedback};
use crate::folder::rows::{FallBack, Flag};
use crate::settings::Canary;

/// Follows the flags of a serving canary. It does nothing unless the file sets `fall_back`.
#[derive(Debug)]
pub struct FallBackMonitor {
    state: Mutex<State>,
    has_fallen_back: AtomicBool,
    notice: String,
}

#[derive(Debug)]
enum State {
    Idle,
    Watching(Box<Flags>),
    FellBack {
        /// The marker, until it has been written to the folder.
        unsaved: Option<FallBack>,
        is_announced: bool,
    },
}

impl FallBackMonitor {
    /// Resumes from the folder's marker, or else from its flags, which may show harm already.
    pub fn open(canary: &Canary, folder: &Folder) -> Result<Self, Error> {
        let is_on = canary.split.is_some_and(|split| split.fall_back);
        let stored = folder.stored();
        let mut state = State::Idle;
        if let Some(terms) = stored.terms().filter(|_| is_on) {
            state = match stored.fall_back()? {
                Some(_) => State::FellBack {
                    unsaved: None,
                    is_announced: false,
                },
                None => {
                    let mut flags = Flags::new(&design(terms));
                    for flag in stored.flags()? {
                        feedback(&flag?)
                            .into_iter()
                            .for_each(|feedback| flags.add(feedback));
                    }
                    State::Watching(Box::new(flags))
                }
            };
        }
        let monitor = Self {
            state: Mutex::new(state),
            has_fallen_back: AtomicBool::new(false),
            notice: notice(canary),
        };
        monitor.test(Timestamp::now());
        Ok(monitor)
    }

    /// A warning, if the candidate is about to get users though the folder records its harm.
    pub fn known_harm(&self, canary: &Canary, folder: &Folder) -> Option<String> {
        (canary.split).filter(|split| split.share > 0.0 && !self.has_fallen_back())?;
        let stored = folder.stored();
        let found = match (stored.fall_back(), stored.shadow_harm()) {
            (Ok(Some(_)), _) => "the proxy once fell back",
            (_, Ok(Some(_))) => "a report found harm in the shadow",
            _ => return None,
        };
        Some(format!(
            "warning: {found}, and the candidate now serves users. To stop that, set `share` in \
             [split] to 0, and send SIGHUP."
        ))
    }

    /// Takes a flag that is on the disk, in the file's order.
    pub fn saw(&self, flag: &Flag) {
        if let (State::Watching(flags), Some(feedback)) = (&mut *self.state.lock(), feedback(flag))
        {
            flags.add(feedback);
        }
    }

    pub fn has_fallen_back(&self) -> bool {
        self.has_fallen_back.load(Relaxed)
    }

    /// Tests the flags that are old enough by now, and gives what to tell the operator, once.
    /// It may block on the disk. A marker or a share that could not be written is tried again.
    pub fn tick(&self, folder: &Folder) -> Option<String> {
        self.test(Timestamp::now());
        let _ = folder.save_share();
        let State::FellBack {
            unsaved,
            is_announced,
        } = &mut *self.state.lock()
        else {
            return None;
        };
        unsaved.take_if(|marker| folder.mark_fall_back(marker).is_ok());
        (!std::mem::replace(is_announced, true)).then(|| self.notice.clone())
    }

    fn test(&self, now: Timestamp) {
        let mut state = self.state.lock();
        if let State::Watching(flags) = &mut *state
            && flags.harm(now).shown_at.is_some()
        {
            *state = State::FellBack {
                unsaved: Some(FallBack { time: now }),
                is_announced: false,
            };
        }
        let has_fallen_back = matches!(*state, State::FellBack { .. });
        self.has_fallen_back.store(has_fallen_back, Relaxed);
    }
}

fn notice(canary: &Canary) -> String {
    format!(
        "Fallen back: users' flags have shown harm, so {} serves every new turn. \
         `reenact canary report {}` has the figures.",
        canary.incumbent.name(),
        canary.file.path().display()
    )
}
