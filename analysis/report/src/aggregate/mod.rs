//! Several runs in one table. Their figures stand side by side, and are never pooled.

mod run;
mod warnings;

use std::collections::BTreeSet;

use reenact_analysis::{Standing, Summary, sentences};
use reenact_document::{Document, EFFECT, Table, counted, dollars, section};
use serde::Serialize;

use self::run::{Row, Run, failed_gates, worse_slices};
use crate::csv::{text, write};
use crate::junit::junit;
use crate::words;
use crate::words::or_empty;

const FORMAT: u32 = 1;

/// The findings of several runs.
#[derive(Clone, Debug, Serialize)]
pub struct Aggregate {
    format: u32,
    runs: Vec<Run>,
    rows: Vec<Row>,
    pub warnings: Vec<String>,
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

    /// The runs that are incomplete, invalid or held.
    fn not_done(&self) -> impl Iterator<Item = &Run> {
        self.runs
            .iter()
            .filter(|run| run.standing != Standing::Done)
    }

    pub fn verdict(&self) -> String {
        let all = counted(self.runs.len() as u64, "run");
        match self.not_done().count() {
            0 => format!("{all}: no check or gate failed"),
            problems => format!("{all}: {problems} incomplete, invalid or held"),
        }
    }

    /// The overall result, the failed gates and slices, the table of findings, and each run's
    /// standing.
    pub fn document(&self) -> Document {
        let mut document = Document::new(format!("{} runs", self.runs.len()));
        let problems = self
            .not_done()
            .map(|run| format!(" {}: {}.", run.run, words::standing(&run.summary)));
        document.paragraph(format!(
            "{}.{}",
            self.verdict(),
            problems.collect::<String>()
        ));
        let verdicts = self.runs.iter().flat_map(|run| {
            let sentence = run
                .summary
                .variants()
                .filter_map(|arm| sentences(&run.summary, arm));
            run.own(&sentence.collect::<Vec<_>>())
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
            for row in run.rows() {
                findings.row(row.cells(run));
            }
            runs.row([
                words::title(&run.run, &run.summary),
                words::standing(&run.summary).to_owned(),
                run.margin.to_string(),
                dollars(run.spent_usd),
            ]);
        }
        // The warnings go in the caption, so that they stay with a pasted table.
        section(
            &mut document,
            "Findings",
            findings,
            &self.warnings.join(" "),
        );
        let caption = "A pairwise judge's effect is its score less 0.5, and its margin is at most half the \
                       run's. Each run's own report has its checks and gates.";
        section(&mut document, "Runs", runs, caption);
        document
    }

    /// The table as CSV, each row with its caveats. A run with no findings has one empty row.
    pub fn csv(&self) -> String {
        let warnings = text(&self.warnings.join(" "));
        let record = |run: &Run, row: Row| {
            vec![
                ("run", text(&run.run)),
                ("experiment", text(&run.experiment)),
                ("arm", text(&row.arm)),
                ("instrument", text(&row.instrument)),
                ("n", or_empty(row.n)),
                ("mean", or_empty(row.mean)),
                ("control_mean", or_empty(row.control_mean)),
                ("effect", or_empty(row.effect)),
                ("low", or_empty(row.low)),
                ("high", or_empty(row.high)),
                ("p", or_empty(row.p.map(|p| format!("{p:?}")))),
                ("finding", or_empty(row.finding)),
                ("within_margin", row.within_margin.to_string()),
                ("reason", text(&row.reason.unwrap_or_default())),
                ("ablation", row.ablation.to_string()),
                ("margin", run.summary.margin_of(&row.instrument).to_string()),
                ("complete", run.complete.to_string()),
                ("valid", run.valid.to_string()),
                ("held", run.summary.is_held().to_string()),
                ("failed_gates", text(&run.failed_gates.join(" "))),
                ("worse_slices", text(&run.worse_slices.join("; "))),
                ("simulated", run.simulated.to_string()),
                ("warnings", warnings.clone()),
                ("verdict", or_empty(row.verdict)),
                ("basis", or_empty(row.basis)),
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

    /// Each run's folder, in the order of [`Self::named`].
    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.runs.iter().map(|run| run.folder.as_str())
    }

    pub fn named(&self) -> Vec<(&str, &Summary)> {
        let runs = self.runs.iter();
        runs.map(|run| (run.run.as_str(), &run.summary)).collect()
    }
}
