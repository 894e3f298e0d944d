//! Live traffic with a known truth, put through a split and its decision.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use reenact_canary::{
    Circumstances, Decision, Ending, Exposure, Feedback, Split, SplitDesign, decide,
};

use crate::runs::world::Dice;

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
    /// No feedback comes from these units, from the first to before the last.
    pub unwired: [u64; 2],
    /// The share of the candidate's units that leave before the answer, and so cannot flag.
    pub abandoned: f64,
    /// This many units arrive `head_start_days` before the others, as test calls would.
    pub early_units: i64,
    pub head_start_days: i64,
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

    fn live(self, number: u32) -> Live {
        Live {
            traffic: self,
            dice: Dice::new(&format!("{} {:?} {number}", self.name, self.shares)),
            coming: BTreeMap::new(),
            turns: 0,
            later_turns: Vec::new(),
        }
    }

    fn design(&self) -> SplitDesign {
        SplitDesign {
            share: self.shares[self.shares.len() - 1],
            margin: MARGIN,
            wait: SignedDuration::from_hours(1),
            has_shadow: false,
        }
    }

    fn second(&self, unit: i64) -> i64 {
        let head_start = i64::from(unit >= self.early_units) * self.head_start_days;
        unit * DAY / self.units_a_day + head_start * DAY
    }

    /// The units begun when harm is shown, which the flags alone settle.
    #[cfg(test)]
    pub fn units_to_harm(self, number: u32) -> Option<f64> {
        use reenact_canary::Flags;

        let (mut live, mut flags) = (self.live(number), Flags::new(&self.design()));
        (1..=self.units / self.units_a_look).find_map(|look| {
            let end = look * self.units_a_look;
            for unit in end - self.units_a_look..end {
                live.unit(unit as u64, self.second(unit));
            }
            live.take_feedback(self.second(end))
                .for_each(|own| flags.add(own));
            Some(self.units_by(flags.harm(at(self.second(end))).shown_at?))
        })
    }

    /// The time and the decision of each look, for as long as they are asked for.
    pub fn looks(self, number: u32) -> impl Iterator<Item = (Timestamp, Decision)> {
        let (mut live, mut split) = (self.live(number), Split::new(self.design()));
        let second = move |unit| self.second(unit);
        (1..=self.units / self.units_a_look).map(move |look| {
            let end = look * self.units_a_look;
            for unit in end - self.units_a_look..end {
                let (turn, ending) = live.unit(unit as u64, second(unit));
                split.add_turn(turn, ending);
            }
            let now = at(second(end));
            for turn in live.later_turns.extract_if(.., |turn| turn.time < now) {
                split.add_turn(turn, Ending::Answered);
            }
            live.take_feedback(second(end))
                .for_each(|own| split.add_feedback(own));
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
    /// The turns after their units' first, until they are due.
    later_turns: Vec<Exposure>,
}

impl Live {
    /// The feedback that has come before this second.
    fn take_feedback(&mut self, second: i64) -> impl Iterator<Item = Feedback> {
        let later = self.coming.split_off(&(second, 0, false));
        std::mem::replace(&mut self.coming, later).into_values()
    }

    /// Plans all of a unit's turns and feedback, and gives its first turn.
    fn unit(&mut self, unit: u64, began: i64) -> (Exposure, Ending) {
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
        if first.is_candidate && traffic.abandoned > 0.0 && self.dice.roll() < traffic.abandoned {
            return (first, Ending::Abandoned);
        }
        if (traffic.unwired[0]..traffic.unwired[1]).contains(&unit) {
            return (first, Ending::Answered);
        }
        match traffic.habit {
            Habit::Once => {
                self.may_flag(first, traffic.rates, 1.0);
            }
            Habit::Repeats(again) => {
                if self.may_flag(first, traffic.rates, 1.0) {
                    for later in 1..=4 {
                        self.later_turns.push(turn(later * 300));
                        self.may_flag(turn(later * 300), again, 1.0);
                    }
                }
            }
            Habit::Returns => {
                let flag_factor = if self.dice.roll() < 0.1 { 5.5 } else { 0.5 };
                self.later_turns.extend((1..14).map(|day| turn(day * DAY)));
                for day in 0..14 {
                    self.may_flag(turn(day * DAY), traffic.rates, flag_factor);
                }
            }
        }
        (first, Ending::Answered)
    }

    fn may_flag(&mut self, exposure: Exposure, rates: [f64; 2], flag_factor: f64) -> bool {
        if self.dice.roll() >= rates[usize::from(exposure.is_candidate)] * flag_factor {
            return false;
        }
        self.turns += 1;
        let delay = -(1.0 - self.dice.roll()).ln() * self.traffic.delay_hours * HOUR as f64;
        let came = exposure.time.as_second() + delay as i64;
        self.send(exposure, came, true);
        if self.dice.roll() < self.traffic.retracted {
            let retraction_delay = self.dice.roll() * 2.0 * DAY as f64;
            self.send(exposure, came + retraction_delay as i64, false);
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
