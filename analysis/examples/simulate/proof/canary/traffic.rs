//! Live traffic with a known truth, put through a split and its decision.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use reenact_analysis::canary::{
    Circumstances, Decision, Exposure, Feedback, Split, SplitDesign, decide,
};

use super::Dice;

pub const MARGIN: f64 = 0.02;
const HOUR: i64 = 3600;
pub const DAY: i64 = 24 * HOUR;

/// How a unit behaves.
#[derive(Clone, Copy)]
pub enum Habit {
    /// One turn.
    Once,
    /// A unit that flags does so again on each of four later turns, with its arm's chance.
    Repeats([f64; 2]),
    /// A turn a day for two weeks. One user in ten is 5.5 times as apt to flag as the mean.
    Returns,
}

/// A split. Pairs have the incumbent's figure first.
#[derive(Clone, Copy)]
pub struct Traffic {
    pub name: &'static str,
    /// The chance that a unit flags its first turn.
    pub rates: [f64; 2],
    /// The candidate's share in each equal part of `units`.
    pub shares: &'static [f64],
    pub habit: Habit,
    /// The mean of a flag's delay. The wait is one hour.
    pub delay_hours: f64,
    /// The share of flags that are taken back, within two days.
    pub retracted: f64,
    pub units_a_day: i64,
    /// The canary ends here at the latest.
    pub units: i64,
    pub units_a_look: i64,
}

pub fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap_or_default()
}

impl Traffic {
    /// The true difference in the share of units that flag in their first day.
    pub fn truth(&self) -> f64 {
        (self.rates[1] - self.rates[0]) * (1.0 - self.retracted)
    }

    pub fn units_by(&self, time: Timestamp) -> f64 {
        (time.as_second() * self.units_a_day) as f64 / DAY as f64
    }

    fn share(&self, second: i64) -> f64 {
        let part = second * self.units_a_day / DAY * self.shares.len() as i64 / self.units;
        self.shares[(part as usize).min(self.shares.len() - 1)]
    }

    /// The time and the decision of each look, for as long as they are asked for.
    pub fn looks(self, number: u32) -> impl Iterator<Item = (Timestamp, Decision)> {
        let mut live = Live {
            traffic: self,
            dice: Dice::new(&format!("{} {:?} {number}", self.name, self.shares)),
            coming: BTreeMap::new(),
            turns: 0,
        };
        let mut split = Split::new(SplitDesign {
            share: self.shares[self.shares.len() - 1],
            margin: MARGIN,
            wait: SignedDuration::from_hours(1),
            has_shadow: false,
        });
        let second = move |unit| unit * DAY / self.units_a_day;
        (1..=self.units / self.units_a_look).map(move |look| {
            let end = look * self.units_a_look;
            for unit in end - self.units_a_look..end {
                split.add_turn(live.unit(unit as u64, second(unit)), false);
            }
            let later = live.coming.split_off(&(second(end), 0, false));
            let come = std::mem::replace(&mut live.coming, later);
            come.into_values().for_each(|own| split.add_feedback(own));
            let now = at(second(end));
            let evidence = split.evidence(now, Circumstances::default());
            (now, decide(Some(evidence), None))
        })
    }
}

struct Live {
    traffic: Traffic,
    dice: Dice,
    /// By time and turn, with a flag before its retraction.
    coming: BTreeMap<(i64, u64, bool), Feedback>,
    turns: u64,
}

impl Live {
    /// Plans all of a unit's feedback, and gives its first turn: later ones tell a split nothing.
    fn unit(&mut self, unit: u64, began: i64) -> Exposure {
        let (traffic, hash) = (self.traffic, self.dice.roll());
        let turn = |after: i64| {
            let share = traffic.share(began + after);
            Exposure {
                unit,
                is_candidate: hash < share,
                share,
                time: at(began + after),
            }
        };
        let first = turn(0);
        match traffic.habit {
            Habit::Once => {
                self.may_flag(first, traffic.rates, 1.0);
            }
            Habit::Repeats(again) => {
                if self.may_flag(first, traffic.rates, 1.0) {
                    for later in 1..=4 {
                        self.may_flag(turn(later * 300), again, 1.0);
                    }
                }
            }
            Habit::Returns => {
                let aptness = if self.dice.roll() < 0.1 { 5.5 } else { 0.5 };
                for day in 0..14 {
                    self.may_flag(turn(day * DAY), traffic.rates, aptness);
                }
            }
        }
        first
    }

    fn may_flag(&mut self, exposure: Exposure, rates: [f64; 2], aptness: f64) -> bool {
        if self.dice.roll() >= rates[usize::from(exposure.is_candidate)] * aptness {
            return false;
        }
        self.turns += 1;
        let delay = -(1.0 - self.dice.roll()).ln() * self.traffic.delay_hours * HOUR as f64;
        let came = exposure.time.as_second() + delay as i64;
        self.send(exposure, came, true);
        if self.dice.roll() < self.traffic.retracted {
            let regret = self.dice.roll() * 2.0 * DAY as f64;
            self.send(exposure, came + regret as i64, false);
        }
        true
    }

    fn send(&mut self, exposure: Exposure, second: i64, corrected: bool) {
        let turn = self.turns;
        let feedback = Feedback {
            turn,
            exposure,
            corrected,
            time: at(second),
        };
        self.coming.insert((second, turn, !corrected), feedback);
    }
}
