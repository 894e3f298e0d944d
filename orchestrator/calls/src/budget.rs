//! The hard cap on spend. Each call reserves the most it could cost before it is sent.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use reenact_providers::Halt;
use reenact_runfolder::{Money, UNCONFIRMED, open_private, stored_unconfirmed};
use tokio::sync::Notify;

/// A round can take a day, so it is sent only if it carries a twentieth of the waiting calls.
const MOST_ROUNDS_FOR_A_STEP: usize = 20;

pub struct Budget {
    /// With no cap, every call is allowed.
    cap: Option<Money>,
    state: Mutex<State>,
    /// The next call holds this, so that a large call is not starved by small ones.
    next_in_line: tokio::sync::Mutex<()>,
    settled: Notify,
}

struct State {
    spent: Money,
    /// The worst case of calls that were sent and whose cost never came back.
    unconfirmed: Money,
    reserved: Money,
    open: usize,
    /// The most by which a call has exceeded its worst case, as when thinking is billed beyond the cap.
    excess: Money,
    /// This file holds `unconfirmed + reserved`, so that a kill cannot free what may have been billed.
    path: PathBuf,
    /// The file is created on the first write.
    file: Option<File>,
}

/// Money set aside for one call, until it is settled.
#[must_use]
pub struct Reservation(Money);

#[derive(Debug)]
pub enum Refusal {
    /// There is no room, and no open call that could free some.
    Spent(String),
    Halted,
    CannotRecord(io::Error),
}

impl Budget {
    /// `spent` is what the folder's journal already shows.
    pub fn open(cap_usd: Option<f64>, spent: Money, folder: &Path) -> io::Result<Self> {
        let state = State {
            spent,
            unconfirmed: stored_unconfirmed(folder)?,
            reserved: Money::default(),
            open: 0,
            excess: Money::default(),
            path: folder.join(UNCONFIRMED),
            file: None,
        };
        Ok(Self {
            cap: cap_usd.map(Money::from_usd),
            state: Mutex::new(state),
            next_in_line: Default::default(),
            settled: Notify::new(),
        })
    }

    /// Reserves a call's worst case, waiting while open calls may still free enough.
    pub(crate) async fn reserve(&self, worst: Money, halt: &Halt) -> Result<Reservation, Refusal> {
        let Some(cap) = self.cap else {
            return self.state.lock().reserve(worst);
        };
        let _guard = self.next_in_line.lock().await;
        loop {
            if halt.is_raised() {
                return Err(Refusal::Halted);
            }
            if let Some(reserved) = self.try_reserve(cap, worst) {
                return reserved;
            }
            self.settled.notified().await;
        }
    }

    fn try_reserve(&self, cap: Money, worst: Money) -> Option<Result<Reservation, Refusal>> {
        let mut state = self.state.lock();
        let worst = worst + state.excess;
        if state.spent + state.unconfirmed + state.reserved + worst > cap {
            return (state.open == 0).then(|| Err(Refusal::Spent(state.explain(cap, worst))));
        }
        Some(state.reserve(worst))
    }

    /// Replaces a reservation with the real cost. `unknown` counts attempts whose cost never came back.
    pub(crate) fn settle(&self, Reservation(worst): Reservation, cost: Money, unknown: u32) {
        let mut state = self.state.lock();
        state.spent += cost;
        state.unconfirmed += worst * unknown;
        let mut over = cost;
        over -= worst;
        state.excess = state.excess.max(over);
        state.open -= 1;
        self.settled.notify_one();
        // If this fails, the file still holds the larger, safe figure.
        state.reserved -= worst;
        let reserved = state.reserved;
        let _ = state.record(reserved);
    }

    /// How many of these calls fit together, from the first, or why too few do. They need no
    /// reservation, since nothing else is sent until their batches are collected.
    pub(crate) fn room_for(
        &self,
        calls: impl ExactSizeIterator<Item = Money>,
    ) -> Result<usize, String> {
        let Some(cap) = self.cap else {
            return Ok(calls.len());
        };
        let state = self.state.lock();
        let round = state.fit(cap, calls);
        if round.fitting * MOST_ROUNDS_FOR_A_STEP >= round.waiting {
            return Ok(round.fitting);
        }
        Err(format!(
            "the budget of ${} is reached: {}a round has room for only {} of {} waiting calls; \
             raise budget_usd ({})",
            cap.usd(),
            state.describe_use(),
            round.fitting,
            round.waiting,
            round.remedy(cap)
        ))
    }

    /// Warns of the extra rounds that are needed if [`Self::room_for`] holds some calls back.
    pub(crate) fn warn_of_delay(&self, calls: impl Iterator<Item = Money>) -> Option<String> {
        let cap = self.cap?;
        let round = self.state.lock().fit(cap, calls);
        let (fitting, waiting) = (round.fitting, round.waiting);
        // The room shrinks as replies are paid for, so this is a lower bound.
        let more = (waiting - fitting).div_ceil(fitting.max(1));
        let rounds = if more == 1 { "round" } else { "rounds" };
        (more > 0).then(|| {
            format!(
                "budget_usd has room for the worst case of {fitting} of {waiting} calls. The rest need about \
                 {more} more {rounds} or longer, at up to a day each. To avoid that, raise budget_usd ({}).",
                round.remedy(cap)
            )
        })
    }

    /// Counts the cost of a batched reply, or of calls in another folder.
    pub(crate) fn charge(&self, cost: Money) {
        self.state.lock().spent += cost;
    }

    /// Counts the worst case of batched calls whose cost never came back.
    pub(crate) fn add_unconfirmed(&self, worst: Money) -> io::Result<()> {
        if worst == Money::default() {
            return Ok(());
        }
        let mut state = self.state.lock();
        state.unconfirmed += worst;
        let reserved = state.reserved;
        state.record(reserved)
    }

    pub fn has_left(&self, amount: Money) -> bool {
        let state = self.state.lock();
        (self.cap).is_none_or(|cap| state.spent + state.unconfirmed + amount <= cap)
    }

    pub fn spent(&self) -> Money {
        self.state.lock().spent
    }

    pub fn is_capped(&self) -> bool {
        self.cap.is_some()
    }

    pub fn unconfirmed(&self) -> Money {
        self.state.lock().unconfirmed
    }
}

/// How the calls that wait for a batch compare with the budget.
struct Round {
    waiting: usize,
    fitting: usize,
    /// The cap under which all would fit.
    needed: Money,
}

impl Round {
    /// The advice includes a ratio, since a shard's cap is only its part of `budget_usd`.
    fn remedy(&self, cap: Money) -> String {
        let usd = (self.needed.usd() * 100.0).ceil() / 100.0;
        let times = (self.needed.usd() / cap.usd() * 10.0).ceil() / 10.0;
        let ratio = match times.is_finite() {
            true => format!(", or {times:.1} times as much,"),
            false => String::new(),
        };
        format!("${usd:.2}{ratio} sends these together; later rounds may need more")
    }
}

impl State {
    fn reserve(&mut self, worst: Money) -> Result<Reservation, Refusal> {
        self.record(self.reserved + worst)
            .map_err(Refusal::CannotRecord)?;
        self.open += 1;
        Ok(Reservation(worst))
    }

    fn fit(&self, cap: Money, calls: impl Iterator<Item = Money>) -> Round {
        let mut round = Round {
            waiting: 0,
            fitting: 0,
            needed: self.spent + self.unconfirmed + self.reserved,
        };
        for worst in calls {
            round.needed += worst;
            round.waiting += 1;
            round.fitting += usize::from(round.needed <= cap);
        }
        round
    }

    fn describe_use(&self) -> String {
        let used = [
            (self.spent, "is spent"),
            (
                self.unconfirmed,
                "may have been billed for calls whose cost never came back",
            ),
        ];
        let used = used
            .into_iter()
            .filter(|(amount, _)| *amount > Money::default());
        used.map(|(amount, how)| format!("${:.4} {how}, ", amount.usd()))
            .collect()
    }

    fn explain(&self, cap: Money, worst: Money) -> String {
        let used = self.describe_use();
        format!(
            "the budget of ${} is reached: {used}the next call could cost ${:.4}; raise budget_usd",
            cap.usd(),
            worst.usd()
        )
    }

    fn record(&mut self, reserved: Money) -> io::Result<()> {
        // This is one write of a fixed width, so a kill cannot leave half of it.
        let line = format!(
            "{:<63}\n",
            format!(
                r#"{{"format":1,"usd":{}}}"#,
                (self.unconfirmed + reserved).usd()
            )
        );
        let file = match &mut self.file {
            Some(file) => file,
            unopened => unopened.insert(open_private(&self.path)?),
        };
        file.rewind()?;
        file.write_all(line.as_bytes())?;
        self.reserved = reserved;
        Ok(())
    }
}

#[cfg(test)]
mod tests {

    use futures_util::FutureExt;

    use super::*;

    fn reserve(budget: &Budget, usd: f64) -> Option<Result<Reservation, Refusal>> {
        budget
            .reserve(Money::from_usd(usd), &Halt::default())
            .now_or_never()
    }

    #[test]
    fn a_call_waits_while_another_is_open_and_is_refused_only_when_none_is() {
        let folder = tempfile::tempdir().unwrap();
        let budget = Budget::open(Some(1.0), Money::from_usd(0.2), folder.path()).unwrap();
        let first = reserve(&budget, 0.5).unwrap().unwrap();
        assert!(reserve(&budget, 0.5).is_none());
        budget.settle(first, Money::from_usd(0.3), 0);
        let second = reserve(&budget, 0.5).unwrap().unwrap();
        budget.settle(second, Money::from_usd(0.1), 0);
        assert!(matches!(
            reserve(&budget, 0.5),
            Some(Err(Refusal::Spent(_)))
        ));
    }

    #[test]
    fn a_call_that_passes_its_worst_case_raises_later_reservations() {
        let folder = tempfile::tempdir().unwrap();
        let budget = Budget::open(Some(1.0), Money::default(), folder.path()).unwrap();
        budget.settle(
            reserve(&budget, 0.1).unwrap().unwrap(),
            Money::from_usd(0.6),
            0,
        );
        assert!(matches!(
            reserve(&budget, 0.1),
            Some(Err(Refusal::Spent(_)))
        ));
    }

    #[test]
    fn a_round_is_sent_whole_or_with_a_warning_or_not_at_all() {
        let folder = tempfile::tempdir().unwrap();
        let budget = Budget::open(Some(2.0), Money::from_usd(1.0), folder.path()).unwrap();
        let calls = |count| std::iter::repeat_n(Money::from_usd(0.25), count);
        assert_eq!(budget.room_for(calls(4)), Ok(4));
        assert_eq!(budget.warn_of_delay(calls(4)), None);

        assert_eq!(budget.room_for(calls(40)), Ok(4));
        let warning = budget.warn_of_delay(calls(40)).unwrap();
        assert!(warning.contains("about 9 more rounds"), "{warning}");
        assert!(warning.contains("$11.00, or 5.5 times"), "{warning}");

        let reason = budget.room_for(calls(81)).unwrap_err();
        assert!(reason.contains("only 4 of 81"), "{reason}");
    }

    #[test]
    fn a_call_that_was_open_at_a_kill_still_counts() {
        let folder = tempfile::tempdir().unwrap();
        let open = || Budget::open(Some(1.0), Money::default(), folder.path()).unwrap();
        let _never_settled = reserve(&open(), 0.7).unwrap().unwrap();
        let Some(Err(Refusal::Spent(message))) = reserve(&open(), 0.4) else {
            panic!("it was admitted")
        };
        assert!(
            message.contains("$0.7000 may have been billed"),
            "{message}"
        );
        assert!(reserve(&open(), 0.3).unwrap().is_ok());
    }
}
