//! Runs every scenario, tables the results, and holds them to their targets.

pub mod canary;
mod claims;
mod planning;
mod scenarios;
pub mod stopping;
mod verdicts;
mod world;

use std::ops::RangeInclusive;

use reenact_document::{Document, Table};
use reenact_records::RECALL;

use claims::{Count, Record};
use world::{Dice, JUDGE, Size, World};

const COVERAGE: RangeInclusive<f64> = 0.93..=1.0;
const ERRORS: RangeInclusive<f64> = 0.0..=0.06;
/// The range is wider above 80%, since a plan is too large when conversations hardly differ.
const PLANNED_POWER: RangeInclusive<f64> = 0.75..=0.9;
const INSTRUMENTS: [&str; 2] = [RECALL, JUDGE];

/// How much to simulate.
pub struct Effort {
    /// The number of experiments for each scenario and size.
    pub experiments: u32,
    /// The sample sizes, in conversations.
    pub sizes: &'static [u64],
    /// The effect on recall that runs are planned for.
    pub planned_effect: f64,
    /// The standard errors by which a figure may miss its target.
    pub tolerance: f64,
}

/// The tables, and each figure that missed its target.
pub struct Results {
    pub document: Document,
    pub misses: Vec<String>,
    /// The standard errors by which a figure may miss its target.
    tolerance: f64,
}

pub fn simulate(effort: &Effort) -> Results {
    let mut results = Results {
        document: Document::new("The verdicts and findings, simulated"),
        misses: Vec::new(),
        tolerance: effort.tolerance,
    };
    results.document.paragraph(format!(
        "{} experiments a row. Figures are percentages. Those of findings are for recall / the judge.",
        effort.experiments
    ));
    results.graded_verdicts(effort);
    results.findings(effort);
    results.plans(effort);
    results
}

fn percent(count: Count) -> String {
    let share = count.share();
    share.map_or("-".into(), |share| format!("{:.1}", share * 100.0))
}

fn records(world: &World, n: u64, experiments: u32) -> [Record; 2] {
    let mut dice = Dice::new(&format!("{} {n}", world.name));
    let mut records: [Record; 2] = Default::default();
    for _ in 0..experiments {
        let summary = world.experiment(Size::Conversations(n), 1, &mut dice);
        for (record, instrument) in records.iter_mut().zip(INSTRUMENTS) {
            record.add(world, &summary, instrument);
        }
    }
    records
}

impl Results {
    fn graded_verdicts(&mut self, effort: &Effort) {
        let figures = ["n", "Any worse or mixed", "Equivalent", "Not mirrored"];
        let mut table = Table::new().text(&["Scenario"]).figures(&figures);
        for scenario in verdicts::SCENARIOS {
            for &n in effort.sizes.iter().filter(|&&n| n >= 30) {
                let own = scenario.run(n, effort.experiments);
                let counts = [own.harm, own.equivalent, own.unmirrored];
                let targets = scenario.targets().into_iter().chain([0.0..=0.0]);
                for ((count, target), what) in counts.into_iter().zip(targets).zip(&figures[1..]) {
                    self.check_target(format!("{}, n = {n}: {what}", scenario.name), count, target);
                }
                table.row(
                    [scenario.name.to_owned(), n.to_string()]
                        .into_iter()
                        .chain(counts.map(percent)),
                );
            }
        }
        self.document.table(table);
    }

    fn findings(&mut self, effort: &Effort) {
        let figures = ["n", "Coverage", "False alarm", "False equivalent", "Power"];
        let mut table = Table::new().text(&["Scenario"]).figures(&figures);
        let mut unguarded = Table::new().text(&["Scenario"]);
        unguarded = unguarded.figures(&["n", "Coverage by the scored trials alone"]);
        for world in scenarios::all() {
            for &n in effort.sizes {
                let records = records(&world, n, effort.experiments);
                for (own, instrument) in records.iter().zip(INSTRUMENTS) {
                    let place = |what| format!("{}, n = {n}, {instrument}: {what}", world.name);
                    self.check_target(place("coverage"), own.coverage()[0], COVERAGE);
                    self.check_target(place("false alarms"), own.false_alarms, ERRORS);
                    self.check_target(place("false equivalents"), own.false_equivalents, ERRORS);
                }
                let cell = |of: fn(&Record) -> Count| match of(&records[0]).total {
                    0 => String::new(),
                    _ => records.each_ref().map(of).map(percent).join(" / "),
                };
                table.row([
                    world.name.to_owned(),
                    n.to_string(),
                    cell(|own| own.coverage()[0]),
                    cell(|own| own.false_alarms),
                    cell(|own| own.false_equivalents),
                    cell(|own| own.power),
                ]);
                if world.loses_poor_answers {
                    unguarded.row([
                        world.name.into(),
                        n.to_string(),
                        cell(|own| own.coverage()[1]),
                    ]);
                }
            }
        }
        self.document.table(table);
        self.document.table(unguarded);
    }

    fn plans(&mut self, effort: &Effort) {
        let figures = ["Pilot's repeats", "Planned repeats", "Mean events", "Power"];
        let mut table = Table::new()
            .text(&["Events", "Instrument"])
            .figures(&figures);
        for case in planning::cases(effort.planned_effect) {
            let (events, found) = case.run(effort.experiments);
            let row = [
                case.world.name.to_owned(),
                case.instrument.to_owned(),
                case.pilot_repeats.to_string(),
                case.repeats.to_string(),
                events.to_string(),
            ];
            self.check_target(format!("{}: power", row.join(", ")), found, PLANNED_POWER);
            table.row(row.into_iter().chain([percent(found)]));
        }
        self.document.table(table);
    }

    fn check_target(&mut self, place: String, count: Count, target: RangeInclusive<f64>) {
        let Some(share) = count.share() else { return };
        let nearest = share.clamp(*target.start(), *target.end());
        let error = (nearest * (1.0 - nearest) / f64::from(count.total)).sqrt();
        if (share - nearest).abs() > self.tolerance * error {
            self.misses.push(format!("{place} {}%", percent(count)));
        }
    }
}
