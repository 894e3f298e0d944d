//! What a search prints, before it is run and after.

use std::path::PathBuf;

use reenact_analysis::Calls;
use reenact_document::{Document, Table, counted, document_terminal, dollars, known, shell_word};
use reenact_plan::CostRange;
use serde::Serialize;

use crate::request::{Finding, Request};

/// The version of a search's files and of its JSON.
pub const FORMAT: u32 = 1;

/// The most that a search expects to do, if none of its calls is stored.
#[derive(Debug, Serialize)]
pub struct Outline {
    pub format: u32,
    #[serde(flatten)]
    pub request: Request,
    pub stages: Vec<StageOutline>,
    pub calls: u64,
    pub cost_usd: Option<CostRange>,
    pub budget_usd: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct StageOutline {
    pub name: &'static str,
    pub events: usize,
    pub calls: u64,
    pub cost_usd: Option<CostRange>,
}

impl Outline {
    pub fn document(&self) -> Document {
        let mut document = Document::new(format!(
            "Plan to {} {}",
            self.request.command(),
            self.request.variant()
        ));
        let cost = |cost: Option<CostRange>| {
            cost.map_or("unknown".into(), |cost| {
                reenact_plan::dollars((cost.low, cost.high))
            })
        };
        let mut table = Table::new()
            .text(&["Stage"])
            .figures(&["Events", "Calls", "Cost"]);
        for stage in &self.stages {
            table.row([
                stage.name.into(),
                stage.events.to_string(),
                stage.calls.to_string(),
                cost(stage.cost_usd),
            ]);
        }
        table.row([
            "all".into(),
            String::new(),
            self.calls.to_string(),
            cost(self.cost_usd),
        ]);
        document.table(table);
        let budget = match self.budget_usd {
            Some(_) => format!(
                "The budget for all stages is {}.",
                known(self.budget_usd, |usd| format!("${usd}"))
            ),
            None => "There is no budget.".into(),
        };
        document.paragraph(format!(
            "Stored calls cost nothing, and the stages share some. {budget} Nothing was sent."
        ));
        document
    }
}

/// The contents of `result.json`. It names no path, so that the folder can be moved.
#[derive(Debug, Serialize)]
pub struct Outcome {
    pub format: u32,
    pub command: &'static str,
    pub variant: String,
    /// Whether the search came to its end.
    pub complete: bool,
    #[serde(flatten)]
    pub finding: Finding,
    /// The folders of the stages that finished, in order.
    pub stages: Vec<&'static str>,
    /// The messages of the checks that failed.
    pub failed_checks: Vec<String>,
    pub simulated: bool,
    pub calls: Calls,
    pub spent_usd: Option<f64>,
}

/// A search's result, and where it is kept.
#[derive(Debug, Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub outcome: Outcome,
    /// Why the search stopped, if the same command will go on from there.
    pub stopped: Option<String>,
    pub folder: PathBuf,
    /// The run folder of the stage that the result rests on, if that was reached.
    pub run: Option<PathBuf>,
}

impl Report {
    pub fn text(&self, width: Option<usize>) -> String {
        let outcome = &self.outcome;
        let mut document = Document::new(format!("{} of {}", outcome.command, outcome.variant));
        match outcome.complete {
            true => outcome.finding.describe(&outcome.variant, &mut document),
            false => document.paragraph("The search did not come to its end, so it has no result."),
        }
        if !outcome.failed_checks.is_empty() {
            document.paragraph("These checks failed:");
            document.list(outcome.failed_checks.clone());
        }
        let simulated = if outcome.simulated {
            " The simulator answered, so this says nothing of real models."
        } else {
            ""
        };
        document.paragraph(format!(
            "It sent {} and took {} from the cache. Spent: {}.{simulated}",
            counted(outcome.calls.sent, "call"),
            outcome.calls.cached,
            dollars(outcome.spent_usd),
        ));
        // Paths and TOML are copied from the terminal, so they must not be wrapped.
        let mut text = format!("{}\n", document_terminal(&document, width).trim_end());
        let Some(run) = &self.run else { return text };
        let run = run
            .display()
            .to_string()
            .replace(char::is_control, "\u{fffd}");
        text += &format!("\nThe run that tested it is in {run}\n");
        if let Finding::Repair(found) = &outcome.finding {
            text.extend(found.toml.iter().map(|toml| format!("\n{toml}")));
            if let Some(arm) = found.arm.as_ref().filter(|_| found.suits_a_canary) {
                // It is a comment, so that it does no harm if it is pasted with the table.
                text += &format!(
                    "\n# Next, try it on live traffic: reenact canary propose {} {} -o canary.toml\n",
                    shell_word(&run),
                    shell_word(&format!("--arm={arm}"))
                );
            }
        }
        text
    }
}
