//! A split's test for harm, from its flags alone.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Bound::{Excluded, Unbounded};

use jiff::{SignedDuration, Timestamp};

use super::e_value::HarmTest;
use super::input::{Exposure, Feedback, SplitDesign, is_randomising, threshold};
use super::result::Harm;

/// When a flag starts to count, when its turn began, and which turn that is.
type FlagOrder = (Timestamp, Timestamp, u64);

/// A flag that has not been taken back.
#[derive(Clone, Copy, Debug)]
pub struct ActiveFlag {
    pub exposure: Exposure,
    pub came: Timestamp,
}

/// The test on each unit's first flag, in the order given.
#[derive(Clone, Debug)]
struct RunningTest {
    test: HarmTest,
    units: HashSet<u64>,
    last: Option<FlagOrder>,
}

impl RunningTest {
    fn new(threshold: f64) -> Self {
        Self {
            test: HarmTest::new(threshold),
            units: HashSet::new(),
            last: None,
        }
    }

    fn take(&mut self, order: FlagOrder, flag: &ActiveFlag) {
        let turn = flag.exposure;
        if self.units.insert(turn.unit) {
            self.test.add(turn.is_candidate, turn.share, order.0);
        }
        self.last = Some(order);
    }
}

/// The flags of a split. The result depends only on the feedback and the time, and not on earlier
/// calls, so a proxy and a report agree.
#[derive(Clone, Debug)]
pub struct Flags {
    wait: SignedDuration,
    threshold: f64,
    orders: HashMap<u64, FlagOrder>,
    active: BTreeMap<FlagOrder, ActiveFlag>,
    /// Flags that were taken back after they had begun to count.
    withdrawn: BTreeMap<FlagOrder, ActiveFlag>,
    running: RunningTest,
    /// The cached result of `confirms` for the flags in `running`.
    is_confirmed: Option<bool>,
}

impl Flags {
    pub fn new(design: &SplitDesign) -> Self {
        let threshold = threshold(design.has_shadow, 1);
        Self {
            wait: design.wait,
            threshold,
            orders: HashMap::new(),
            active: BTreeMap::new(),
            withdrawn: BTreeMap::new(),
            running: RunningTest::new(threshold),
            is_confirmed: None,
        }
    }

    /// Takes feedback in the order that it was given. A flag given twice keeps its first time.
    pub fn add(&mut self, feedback: Feedback) {
        let (turn, exposure, came) = (feedback.turn, feedback.exposure, feedback.time);
        if !is_randomising(exposure.share) {
            return;
        }
        let changed = match (feedback.corrected, self.orders.get(&turn).copied()) {
            (true, None) => {
                let mature = exposure.time.checked_add(self.wait);
                let counts = mature.unwrap_or(Timestamp::MAX).max(came);
                let order = (counts, exposure.time, turn);
                self.orders.insert(turn, order);
                self.active.insert(order, ActiveFlag { exposure, came });
                order
            }
            (false, Some(order)) => {
                self.orders.remove(&turn);
                let flag = self.active.remove(&order).filter(|_| order.0 <= came);
                self.withdrawn.extend(flag.map(|flag| (order, flag)));
                order
            }
            _ => return,
        };
        if Some(changed) <= self.running.last {
            self.start_again();
        }
    }

    /// The test as of `now`. It costs only the flags that have begun to count since the last call,
    /// unless one that counted was taken back.
    pub fn harm(&mut self, now: Timestamp) -> Harm {
        if self.running.last.is_some_and(|last| last.0 > now) {
            self.start_again();
        }
        let start = self.running.last.map_or(Unbounded, Excluded);
        let later = self.active.range((start, Unbounded));
        for (&order, flag) in later.take_while(|(order, _)| order.0 <= now) {
            self.running.take(order, flag);
            self.is_confirmed = None;
        }
        let mut harm = self.running.test.result();
        if harm.shown_at.is_some() {
            let is_confirmed = self.is_confirmed.unwrap_or_else(|| self.confirms(now));
            self.is_confirmed = Some(is_confirmed);
            harm.shown_at = harm.shown_at.filter(|_| is_confirmed);
        }
        harm
    }

    /// Checks that harm also shows in two other views of the flags. The first orders them by turn,
    /// since late flags may arrive sorted by model. The second includes withdrawn flags, since each
    /// withdrawal would otherwise be a new chance of a false alarm.
    fn confirms(&self, now: Timestamp) -> bool {
        let mut flags: Vec<_> = self.counted(now).collect();
        flags.sort_unstable_by_key(|(order, _)| (order.1, order.2));
        if !self.ever_shows_harm(&flags) {
            return false;
        }
        let withdrawn = self.withdrawn.iter();
        flags.extend(withdrawn.take_while(|(order, _)| Some(**order) <= self.running.last));
        flags.sort_unstable_by_key(|(order, _)| **order);
        self.ever_shows_harm(&flags)
    }

    fn ever_shows_harm(&self, flags: &[(&FlagOrder, &ActiveFlag)]) -> bool {
        let mut running = RunningTest::new(self.threshold);
        flags.iter().any(|&(&order, flag)| {
            running.take(order, flag);
            running.test.shown_at.is_some()
        })
    }

    fn start_again(&mut self) {
        self.running = RunningTest::new(self.threshold);
        self.is_confirmed = None;
    }

    fn counted(&self, now: Timestamp) -> impl Iterator<Item = (&FlagOrder, &ActiveFlag)> {
        let all = self.active.iter();
        all.take_while(move |(order, _)| order.0 <= now)
    }

    /// The flags that have arrived by `now`, whether or not they count yet.
    pub fn active(&self, now: Timestamp) -> impl Iterator<Item = &ActiveFlag> {
        self.active.values().filter(move |flag| flag.came <= now)
    }

    pub fn test(&self) -> &HarmTest {
        &self.running.test
    }
}
