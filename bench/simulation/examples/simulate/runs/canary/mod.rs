//! Runs simulated canaries, tables the results, and holds them to their targets.

pub mod scenarios;
mod shadows;
mod traffic;

use reenact_canary::{Reason, Verdict};
use reenact_document::{Document, Table};

use super::claims::Count;
use super::{Results, percent};
use traffic::{DAY, Traffic};

/// The highest allowed rate of either wrong verdict.
pub const TARGET: f64 = 0.05;

/// What happened at any look, in canaries that all ran to their end whatever the verdict.
#[derive(Default)]
pub struct AnyLook {
    pub rolled_back: Count,
    pub promoted: Count,
    pub missed: Count,
}

impl AnyLook {
    pub fn of(traffic: Traffic, canaries: u32) -> Self {
        let mut any_look = Self::default();
        for number in 0..canaries {
            let looks: Vec<_> = traffic.looks(number).map(|(_, own)| own).collect();
            let gave = |verdict| looks.iter().any(|own| own.verdict == verdict);
            any_look.rolled_back.add(gave(Verdict::RollBack));
            any_look.promoted.add(gave(Verdict::Promote));
            let mut intervals = looks
                .iter()
                .filter_map(|own| own.split.as_ref()?.difference);
            let truth = traffic.truth();
            let has_missed = intervals.any(|own| truth < own.low || truth > own.high);
            any_look.missed.add(has_missed);
        }
        any_look
    }
}

/// Canaries that each ran until their first verdict.
#[derive(Default)]
pub struct Settled {
    pub rolled_back: Count,
    /// For each canary, the units that had begun when harm was shown or it was promoted.
    pub units: Vec<f64>,
    /// The first and the halfway estimates of the days left, each divided by the true number.
    ratios: [Vec<f64>; 2],
}

impl Settled {
    pub fn of(traffic: Traffic, canaries: u32) -> Self {
        let mut settled = Self::default();
        for number in 0..canaries {
            let mut estimates = Vec::new();
            let last = traffic.looks(number).find_map(|(now, decision)| {
                let split = decision.split?;
                estimates.extend(
                    split
                        .forecast
                        .and_then(|forecast| Some((now, forecast.days?))),
                );
                let end = split.harm.shown_at.unwrap_or(now);
                (decision.verdict != Verdict::KeepGoing).then_some((end, decision.verdict))
            });
            let is_rolled_back = matches!(last, Some((_, Verdict::RollBack)));
            settled.rolled_back.add(is_rolled_back);
            let units = last.map(|(end, _)| traffic.units_by(end));
            settled.units.push(units.unwrap_or(f64::INFINITY));
            let Some((end, _)) = last else { continue };
            let end = end.as_second();
            let halfway = estimates.iter().find(|own| own.0.as_second() >= end / 2);
            for (ratios, given) in settled.ratios.iter_mut().zip([estimates.first(), halfway]) {
                let truly = |now: i64| (end - now).max(1) as f64 / DAY as f64;
                ratios.extend(given.map(|(now, days)| days / truly(now.as_second())));
            }
        }
        settled
    }
}

/// The value that this share of them are under.
pub fn quantile(values: &[f64], share: f64) -> f64 {
    let mut values = values.to_vec();
    values.sort_unstable_by(f64::total_cmp);
    let at = (values.len() as f64 * share) as usize;
    values.get(at).copied().unwrap_or(f64::NAN)
}

fn spread(values: &[f64], digits: usize) -> String {
    let [low, middle, high] = [0.1, 0.5, 0.9].map(|share| quantile(values, share));
    format!("{middle:.digits$} ({low:.digits$} to {high:.digits$})")
}

/// The tables of `docs/canary-methods.md`, with so many canaries a row. A figure may miss its
/// target by `tolerance` standard errors. The table of traffic is slow and has no target, so it has a
/// count of its own.
pub fn simulate(canaries: u32, for_traffic: u32, tolerance: f64) -> Results {
    let mut results = Results {
        document: Document::new("Canaries, simulated"),
        misses: Vec::new(),
        tolerance,
    };
    let harmless = ("Harmless", Verdict::RollBack, scenarios::harmless());
    let harmful = ("Harmful", Verdict::Promote, scenarios::harmful());
    for (heading, wrong, all) in [harmless, harmful] {
        results.verdicts(heading, wrong, &all, canaries);
    }
    results.traffic(for_traffic);
    results.shadows(canaries);
    results
}

impl Results {
    fn verdicts(&mut self, heading: &str, wrong: Verdict, all: &[Traffic], canaries: u32) {
        let figures = ["Units", "Rolled back", "Promoted", "Interval missed"];
        let mut table = Table::new().text(&[heading]).figures(&figures);
        for &traffic in all {
            let any_look = AnyLook::of(traffic, canaries);
            let place = format!("{heading}, {}", traffic.name);
            let errors = match wrong {
                Verdict::RollBack => any_look.rolled_back,
                _ => any_look.promoted,
            };
            self.check_target(place, errors, 0.0..=TARGET);
            let counts = [any_look.rolled_back, any_look.promoted, any_look.missed].map(percent);
            let labels = [traffic.name.to_owned(), traffic.units.to_string()];
            table.row(labels.into_iter().chain(counts));
        }
        self.document.table(table);
    }

    fn traffic(&mut self, canaries: u32) {
        let figures = ["Share", "Rolled back", "Units", "First estimate", "Halfway"];
        let mut table = Table::new().text(&["Flag rates"]).figures(&figures);
        for traffic in [scenarios::plainly_worse(), scenarios::to_promote()].concat() {
            let settled = Settled::of(traffic, canaries);
            table.row([
                traffic.name.to_owned(),
                format!("{:.0}%", traffic.shares[0] * 100.0),
                percent(settled.rolled_back),
                spread(&settled.units, 0),
                spread(&settled.ratios[0], 1),
                spread(&settled.ratios[1], 1),
            ]);
        }
        self.document.table(table);
    }

    fn shadows(&mut self, canaries: u32) {
        let figures = ["Rolled back", "Safe to split", "Conversations"];
        let mut table = Table::new().text(&["Shadow"]).figures(&figures);
        for shadow in [shadows::HARMLESS].into_iter().chain(shadows::OTHERS) {
            let (mut harm, mut safe, mut ends) = (Count::default(), Count::default(), Vec::new());
            for number in 0..canaries {
                let looks = shadow.looks(number);
                harm.add(looks.iter().any(|own| own.1 == Reason::ShadowHarm));
                safe.add(looks.iter().any(|own| own.1 == Reason::SafeToSplit));
                let end = looks.iter().find(|own| own.1 != Reason::TooEarly);
                ends.push(end.map_or(f64::INFINITY, |own| own.0 as f64));
            }
            let is_harmful = shadow.failures[1] > shadow.failures[0];
            let errors = if is_harmful { safe } else { harm };
            self.check_target(format!("Shadow, {}", shadow.name), errors, 0.0..=TARGET);
            let name = shadow.name.to_owned();
            table.row([name, percent(harm), percent(safe), spread(&ends, 0)]);
        }
        self.document.table(table);
    }
}
