//! The formats of a report.

use std::io;
use std::path::Path;

use reenact_analysis::Summary;
use reenact_document::{Document, document_latex, document_markdown, document_terminal};
use reenact_report::{
    Aggregate, aggregate_note, latex, short_report, short_report_of_several, standalone_document,
    summary_csv,
};

use crate::exit::Failure;
use crate::output;
use crate::tables::TableFormat;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    /// The short report, as `reenact run` prints it, or every table with --full
    Terminal,
    /// Every table, as GitHub-flavoured Markdown
    #[value(alias = "md")]
    Markdown,
    /// A row for each arm and metric
    Csv,
    /// One object, on one line
    Json,
    /// booktabs tables, to paste into a paper
    #[value(alias = "tex")]
    Latex,
    /// Checks, gates and findings as test cases, for CI
    Junit,
    /// A short Markdown note, for a pull request or a chat
    Note,
}

impl Format {
    /// The same format, for tables that `--table` picked.
    pub fn for_tables(self) -> Result<TableFormat, Failure> {
        match self {
            Self::Terminal => Ok(TableFormat::Terminal),
            Self::Markdown => Ok(TableFormat::Markdown),
            Self::Csv => Ok(TableFormat::Csv),
            Self::Json => Ok(TableFormat::Json),
            Self::Latex => Ok(TableFormat::Latex),
            Self::Junit | Self::Note => Err(Failure::bad_input(
                "JUnit and the note have no tables; leave out --table, or choose another format",
            )),
        }
    }

    /// The format that a file's extension suggests.
    pub fn of_file(path: &Path) -> Result<Self, Failure> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        match extension.to_str().unwrap_or_default() {
            "md" => Ok(Self::Markdown),
            "csv" => Ok(Self::Csv),
            "json" => Ok(Self::Json),
            "tex" => Ok(Self::Latex),
            "xml" => Ok(Self::Junit),
            "html" | "htm" => Err(Failure::bad_input(format!(
                "--out writes no pages; use --html {}",
                path.display()
            ))),
            _ => Ok(Self::Terminal),
        }
    }
}

pub enum Report {
    One(Box<Summary>),
    Several(Aggregate),
}

impl Report {
    pub fn render(&self, format: Format, width: Option<usize>) -> io::Result<String> {
        Ok(match (format, self) {
            (Format::Terminal, _) => document_terminal(&self.document(), width),
            (Format::Markdown, _) => document_markdown(&self.document()),
            (Format::Latex, Self::One(run)) => latex(run),
            (Format::Latex, Self::Several(runs)) => document_latex(&runs.document()),
            (Format::Csv, Self::One(run)) => summary_csv(run),
            (Format::Csv, Self::Several(runs)) => runs.csv(),
            (Format::Json, Self::One(run)) => output::json(run)? + "\n",
            (Format::Json, Self::Several(runs)) => output::json(runs)? + "\n",
            (Format::Junit, Self::One(run)) => {
                reenact_report::junit(&[(&run.experiment, run)], &[])
            }
            (Format::Junit, Self::Several(runs)) => runs.junit(),
            (Format::Note, Self::One(run)) => reenact_report::note(run),
            (Format::Note, Self::Several(runs)) => aggregate_note(runs),
        })
    }

    /// The short report. `folder` is that of a single run.
    pub fn short(&self, folder: &Path) -> Document {
        match self {
            Self::One(run) => short_report(run, &folder.display().to_string()),
            Self::Several(runs) => short_report_of_several(runs),
        }
    }

    /// The document that `--table` picks from.
    pub fn standalone(&self) -> Document {
        match self {
            Self::One(run) => standalone_document(run),
            Self::Several(runs) => runs.document(),
        }
    }

    fn document(&self) -> Document {
        match self {
            Self::One(run) => reenact_report::document(run),
            Self::Several(runs) => runs.document(),
        }
    }
}
