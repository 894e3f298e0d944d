//! Several runs in one table. Their figures stand side by side, and are never pooled.

mod warnings;

use std::collections::BTreeSet;

use reenact_analysis::{Finding, Metric, Standing, Summary, sentences};
use reenact_document::{Document, EFFECT, Table, counted, dollars, grouped, p_value, section};
use reenact_records::{Basis, Verdict};
use serde::Serialize;

use crate::csv::{known, write};
use crate::junit::junit;
use crate::words;

const FORMAT: u32 = 1;

/// The findings of several runs.
#[derive(Clone, Debug, Serialize)]
pub struct Aggregate {
    format: u32,
    runs: Vec<Run>,
    rows: Vec<Row>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
struct Run {
    /// The experiment's name, or the folder's where runs share that.
    run: String,
    folder: String,
    experiment: String,
    standing: Standing,
    complete: bool,
    valid: bool,
    simulated: bool,
    margin: f64,
    spent_usd: Option<f64>,
    headline: String,
    /// Those that hold the release, a sentence for each.
    failed_gates: Vec<String>,
    worse_slices: Vec<String>,
    #[serde(skip)]
    summary: Summary,
}

/// One arm on one instrument. A withheld finding has no figures.
#[derive(Clone, Debug, Default, Serialize)]
struct Row {
    run: String,
    arm: String,
    ablation: bool,
    instrument: String,
    n: Option<u64>,
    mean: Option<f64>,
    control_mean: Option<f64>,
    effect: Option<f64>,
    low: Option<f64>,
    high: Option<f64>,
    p: Option<f64>,
    finding: Option<Finding>,
    within_margin: bool,
    reason: Option<String>,
    /// The arm's, by all its instruments together.
    verdict: Option<Verdict>,
    basis: Option<Basis>,
}

impl Aggregate {
    /// Sets runs side by side, each given with its folder.
    pub fn new(runs: Vec<(String, Summary)>) -> Self {
        let names: BTreeSet<&str> = runs.iter().map(|run| run.1.experiment.as_str()).collect();
        let names_differ = names.len() == runs.len();
        let runs = runs.into_iter().map(|(folder, summary)| Run {
            run: match names_differ {
                true => summary.experiment.clone(),
                false => folder.clone(),
            },
            folder,
            experiment: summary.experiment.clone(),
            standing: summary.standing(),
            complete: summary.complete,
            valid: summary.valid,
            simulated: summary.simulated,
            margin: summary.margin,
            spent_usd: summary.spent_usd,
            headline: summary.headline.clone(),
            failed_gates: failed_gates(&summary),
            worse_slices: worse_slices(&summary),
            summary,
        });
        let runs: Vec<Run> = runs.collect();
        Self {
            format: FORMAT,
            rows: runs.iter().flat_map(Run::rows).collect(),
            warnings: warnings::of_runs(&runs),
            runs,
        }
    }

    pub fn verdict(&self) -> String {
        let amiss = self
            .runs
            .iter()
            .filter(|run| run.standing != Standing::Done);
        let all = counted(self.runs.len() as u64, "run");
        match amiss.count() {
            0 => format!("{all}: no check or gate failed"),
            amiss => format!("{all}: {amiss} incomplete, invalid or held"),
        }
    }

    /// The verdict, what an average would hide, the table, and where each run stands.
    pub fn document(&self) -> Document {
        let mut document = Document::new(format!("{} runs", self.runs.len()));
        let amiss = self
            .runs
            .iter()
            .filter(|run| run.standing != Standing::Done);
        let amiss = amiss.map(|run| format!(" {}: {}.", run.run, words::standing(&run.summary)));
        document.paragraph(format!("{}.{}", self.verdict(), amiss.collect::<String>()));
        let verdicts = self.runs.iter().flat_map(|run| {
            let said = run
                .summary
                .variants()
                .filter_map(|arm| sentences(&run.summary, arm));
            run.own(&said.collect::<Vec<_>>())
        });
        let lists = [
            ("Verdicts", verdicts.collect()),
            (
                "Gates that hold a release",
                Vec::from_iter(self.runs.iter().flat_map(|run| run.own(&run.failed_gates))),
            ),
            (
                "Slices that are worse",
                Vec::from_iter(self.runs.iter().flat_map(|run| run.own(&run.worse_slices))),
            ),
        ];
        for (heading, items) in lists.into_iter().filter(|list| !list.1.is_empty()) {
            document.heading(heading);
            document.list(items);
        }
        let mut findings = Table::new()
            .text(&["Run", "Arm", "Instrument"])
            .figures(&["n", EFFECT, "p"])
            .text(&["Finding"]);
        let mut runs = Table::new()
            .text(&["Run", "Standing"])
            .figures(&["Margin", "Spent"]);
        for run in &self.runs {
            run.rows()
                .iter()
                .for_each(|row| findings.row(row.cells(run)));
            runs.row([
                words::title(&run.run, &run.summary),
                words::standing(&run.summary).to_owned(),
                run.margin.to_string(),
                dollars(run.spent_usd),
            ]);
        }
        // In the caption, so that the cautions go wherever the table is pasted.
        section(
            &mut document,
            "Findings",
            findings,
            &self.warnings.join(" "),
        );
        let caption = "A pairwise judge's effect is its score less 0.5, and its margin is half the \
                       run's. Each run's own report has its checks and gates.";
        section(&mut document, "Runs", runs, caption);
        document
    }

    /// The table as CSV, each row with its caveats. A run with no findings has one empty row.
    pub fn csv(&self) -> String {
        use crate::csv::{known, text};
        let warnings = text(&self.warnings.join(" "));
        let record = |run: &Run, row: Row| {
            vec![
                ("run", text(&run.run)),
                ("experiment", text(&run.experiment)),
                ("arm", text(&row.arm)),
                ("instrument", text(&row.instrument)),
                ("n", known(row.n)),
                ("mean", known(row.mean)),
                ("control_mean", known(row.control_mean)),
                ("effect", known(row.effect)),
                ("low", known(row.low)),
                ("high", known(row.high)),
                ("p", known(row.p.map(|p| format!("{p:?}")))),
                ("finding", known(row.finding)),
                ("within_margin", row.within_margin.to_string()),
                ("reason", text(&row.reason.unwrap_or_default())),
                ("ablation", row.ablation.to_string()),
                ("margin", run.margin.to_string()),
                ("complete", run.complete.to_string()),
                ("valid", run.valid.to_string()),
                ("held", run.summary.is_held().to_string()),
                ("failed_gates", text(&run.failed_gates.join(" "))),
                ("worse_slices", text(&run.worse_slices.join("; "))),
                ("simulated", run.simulated.to_string()),
                ("warnings", warnings.clone()),
                ("verdict", known(row.verdict)),
                ("basis", known(row.basis)),
            ]
        };
        let mut records = Vec::new();
        for run in &self.runs {
            let mut rows = run.rows();
            rows.resize(rows.len().max(1), Row::default());
            records.extend(rows.into_iter().map(|row| record(run, row)));
        }
        write(records)
    }

    /// A JUnit suite for each run.
    pub fn junit(&self) -> String {
        junit(&self.named(), &self.warnings)
    }

    pub fn named(&self) -> Vec<(&str, &Summary)> {
        let runs = self.runs.iter();
        runs.map(|run| (run.run.as_str(), &run.summary)).collect()
    }
}

fn failed_gates(summary: &Summary) -> Vec<String> {
    let holding = summary.gates.iter().filter(|gate| gate.holds());
    let each = holding.map(|gate| format!("{} ({}): {}", gate.name, gate.arm, words::gate(gate)));
    each.collect()
}

fn worse_slices(summary: &Summary) -> Vec<String> {
    let each = words::harmed_slices(summary).into_iter().map(|it| {
        let found = words::slice(summary, it);
        format!("{} on {}, {}: {found}", it.arm, it.instrument, it.name())
    });
    each.collect()
}

impl Run {
    fn own(&self, items: &[String]) -> Vec<String> {
        let named = items.iter().map(|item| format!("{}, {item}", self.run));
        named.collect()
    }

    fn rows(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        for arm in self.summary.variants() {
            let row = |(instrument, metric): (&str, &Metric)| {
                let shown = |figure: Option<f64>| figure.filter(|_| !metric.is_withheld());
                Row {
                    run: self.run.clone(),
                    arm: arm.name.clone(),
                    ablation: arm.ablation,
                    instrument: instrument.to_owned(),
                    n: Some(metric.n),
                    mean: shown(metric.mean),
                    control_mean: shown(metric.control_mean),
                    effect: shown(metric.effect),
                    low: shown(metric.low),
                    high: shown(metric.high),
                    p: shown(metric.p),
                    finding: metric.finding,
                    within_margin: metric.within_margin,
                    reason: metric.reason.clone(),
                    verdict: arm.verdict,
                    basis: arm.basis,
                }
            };
            rows.extend(arm.findings().into_iter().map(row));
        }
        rows
    }
}

impl Row {
    fn cells(&self, run: &Run) -> [String; 7] {
        let mark = |applies: bool, words: &'static str| if applies { words } else { "" };
        [
            self.run.clone(),
            format!("{}{}", self.arm, mark(self.ablation, " (ablation)")),
            self.instrument.clone(),
            known(self.n.map(grouped)),
            reenact_document::effect(self.effect, self.low, self.high),
            p_value(self.p),
            format!(
                "{}{}{}",
                known(self.finding),
                mark(self.within_margin, ", within the margin"),
                words::provisional(&run.summary, self.finding)
            ),
        ]
    }
}
