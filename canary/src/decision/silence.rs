//! Finds periods in which feedback cannot have been arriving. Units that began then could not flag,
//! and would look satisfied. This never looks at a unit's arm.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::input::Exposure;

/// A gap is a silence if the chance of one so long, with feedback working, is at most this.
const BY_CHANCE: f64 = 0.01;

/// How many turns began in each second.
#[derive(Clone, Debug, Default)]
pub struct TurnsPerSecond(BTreeMap<u32, u32>);

/// Maps the second at which each silence ended to the second at which it began.
#[derive(Debug)]
pub struct Silences(BTreeMap<i64, i64>);

impl TurnsPerSecond {
    pub fn add(&mut self, second: u32) {
        let turns = self.0.entry(second).or_default();
        *turns = turns.saturating_add(1);
    }

    /// Finds the silences up to the second `until`, given the `flagged` turns and how many `units`
    /// they come from. A silence that has not ended is left to `Hold::FlagsStopped`.
    pub fn silences(&self, flagged: &[Exposure], units: usize, until: i64) -> Silences {
        let mut ends: Vec<_> = flagged.iter().map(|turn| turn.time.as_second()).collect();
        ends.sort_unstable();
        ends.dedup();
        let (mut gaps, mut all) = self.gaps(&ends, until);
        gaps.sort_unstable_by_key(|&(_, turns)| Reverse(turns));
        // A unit's flags come together, so each unit is one draw.
        let (draws, mut found) = (units as f64, BTreeMap::new());
        for (index, turns) in gaps.into_iter().take_while(|&(_, turns)| turns > 0) {
            let chance = (draws + 1.0) * (1.0 - turns as f64 / all as f64).powf(draws);
            if chance > BY_CHANCE {
                break;
            }
            // Its turns are removed, so that a long silence does not hide a shorter one.
            all -= turns;
            let start = index.checked_sub(1).map_or(i64::MIN, |before| ends[before]);
            found.extend(ends.get(index).map(|&end| (end, start)));
        }
        Silences(found)
    }

    /// Counts the turns in the gap before each of `ends` and after the last, and the turns in all.
    fn gaps(&self, ends: &[i64], until: i64) -> (Vec<(usize, u64)>, u64) {
        let mut gaps: Vec<_> = (0..=ends.len()).map(|index| (index, 0)).collect();
        let (mut index, mut all) = (0, 0);
        for (&second, &turns) in &self.0 {
            let (second, turns) = (i64::from(second), u64::from(turns));
            if second > until {
                break;
            }
            while index < ends.len() && ends[index] < second {
                index += 1;
            }
            if index == ends.len() || ends[index] > second {
                gaps[index].1 += turns;
            }
            all += turns;
        }
        (gaps, all)
    }
}

impl Silences {
    pub fn cover(&self, second: i64) -> bool {
        let next = || self.0.range(second + 1..).next();
        !self.0.is_empty() && next().is_some_and(|(_, &start)| start < second)
    }
}
