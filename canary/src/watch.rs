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
use crate::folder::rows::{FallBack, Flag};
use crate::report::input::{design, feedback};
use crate::settings::Canary;

/// Follows the flags of a serving canary. It does nothing unless the file sets `fall_back`.
#[derive(Debug)]
pub struct Watch {
    state: Mutex<State>,
    has_fallen_back: AtomicBool,
    notice: String,
}

#[derive(Debug)]
enum State {
    /// There is nothing more to do.
    Idle,
    Watching(Box<Flags>),
    FellBack {
        marker: FallBack,
        is_saved: bool,
        is_said: bool,
    },
}

impl Watch {
    /// Takes up the folder's marker, or else its flags, which may show harm already.
    pub fn open(canary: &Canary, folder: &Folder) -> Result<Self, Error> {
        let is_on = canary.split.is_some_and(|split| split.fall_back);
        let stored = folder.stored();
        let mut state = State::Idle;
        if let Some(terms) = stored.terms().filter(|_| is_on) {
            state = match stored.fall_back()? {
                Some(marker) => State::fell_back(marker, true),
                None => {
                    let mut flags = Flags::new(&design(terms));
                    for flag in stored.flags()? {
                        feedback(&flag?).into_iter().for_each(|it| flags.add(it));
                    }
                    State::Watching(Box::new(flags))
                }
            };
        }
        let watch = Self {
            state: Mutex::new(state),
            has_fallen_back: AtomicBool::new(false),
            notice: notice(canary),
        };
        watch.test(Timestamp::now());
        Ok(watch)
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

    /// Whether every new turn goes to the incumbent, outside the comparison.
    pub fn has_fallen_back(&self) -> bool {
        self.has_fallen_back.load(Relaxed)
    }

    /// Tests the flags that are old enough by now, and gives what to tell the operator, once.
    /// It may block on the disk. A marker or a share that could not be written is tried again.
    pub fn tick(&self, folder: &Folder) -> Option<String> {
        self.test(Timestamp::now());
        let _ = folder.save_share();
        let State::FellBack {
            marker,
            is_saved,
            is_said,
        } = &mut *self.state.lock()
        else {
            return None;
        };
        *is_saved = *is_saved || folder.mark_fall_back(marker).is_ok();
        (!std::mem::replace(is_said, true)).then(|| self.notice.clone())
    }

    fn test(&self, now: Timestamp) {
        let mut state = self.state.lock();
        if let State::Watching(flags) = &mut *state
            && flags.harm(now).shown_at.is_some()
        {
            *state = State::fell_back(FallBack { time: now }, false);
        }
        let has_fallen_back = matches!(*state, State::FellBack { .. });
        self.has_fallen_back.store(has_fallen_back, Relaxed);
    }
}

impl State {
    fn fell_back(marker: FallBack, is_saved: bool) -> Self {
        Self::FellBack {
            marker,
            is_saved,
            is_said: false,
        }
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
