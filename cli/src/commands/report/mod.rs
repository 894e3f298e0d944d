//! `reenact report`

mod format;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use reenact_analysis::{Standing, Status, Summary};
use reenact_document::{document_terminal, list};
use reenact_inspect::{checked_summary, explorer};
use reenact_report::Aggregate;
use reenact_report::html::{self, document_page};
use reenact_runfolder::{Kind, Output, StoredRun};

use self::format::{Format, Report};
use super::write_page;
use crate::exit::{Exit, Failure, Outcome};
use crate::output;
use crate::tables::Picked;

#[derive(clap::Args)]
pub struct Args {
    /// Run folders. Several make one aggregate table
    #[arg(required = true, value_name = "RUN", value_hint = clap::ValueHint::DirPath)]
    runs: Vec<PathBuf>,
    /// What to write [default: by the extension of --out, or else terminal]
    #[arg(long)]
    format: Option<Format>,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Print every table, and not the short report. A file always gets every table
    #[arg(long, conflicts_with = "names")]
    full: bool,
    #[command(flatten)]
    tables: Picked,
    /// Write to this file instead of standard output
    #[arg(short, long, alias = "output", value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write one self-contained page, which holds aggregates only
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Add an explorer of the events and answers to the page, which only you can then read
    #[arg(long, requires = "html", conflicts_with = "names")]
    with_text: bool,
    /// Exit with 0 once the report is written, and not with the code of the run
    #[arg(long)]
    exit_zero: bool,
}

pub fn execute(args: Args) -> Outcome {
    let format = args.format()?;
    args.refuse_mistakes()?;
    let kind = Kind {
        is_private: args.with_text,
        ..Kind::PAGE
    };
    let page = (args.html.as_ref()).map(|path| Output::new(path, kind, &args.out));
    let page = page.transpose()?;
    let mut runs = Vec::new();
    for folder in &args.runs {
        runs.push((folder.display().to_string(), rebuilt(folder)?));
    }
    let exit = Exit::of_all(runs.iter().map(|(_, summary)| exit_of(summary)));
    let doubts: Vec<String> = runs.iter().filter_map(doubts).collect();
    let report = match <[_; 1]>::try_from(runs) {
        Ok([(_, summary)]) => Report::One(Box::new(summary)),
        Err(runs) => Report::Several(Aggregate::new(runs)),
    };
    let picked = args.tables.of(|| report.standalone())?;
    let width = output::width().filter(|_| args.out.is_none());
    let text = match (format, &picked) {
        (None, _) => None,
        (Some(format @ (Format::Terminal | Format::Markdown)), Some(tables))
            if args.out.is_some() =>
        {
            let text = format.for_tables()?.render(tables, width)?;
            Some(format!("{text}\n{}\n", Kind::TABLES_WRITER))
        }
        (Some(format), Some(tables)) => Some(format.for_tables()?.render(tables, width)?),
        (Some(Format::Terminal), None) if !args.full && args.out.is_none() => {
            Some(document_terminal(&report.short(&args.runs[0]), width))
        }
        (Some(format), None) => Some(report.render(format, width)?),
    };
    let file = args.out.as_ref().map(|path| {
        let csv = (text.as_deref()).filter(|_| matches!(format, Some(Format::Csv)));
        let mut kind = Kind::REPORT;
        // A CSV has no room for its writer's name, so its columns stand for that.
        if csv.is_some_and(|csv| has_columns_of(path, csv)) {
            kind.is_own = |_| Ok(true);
        }
        Output::new(path, kind, &args.html)
    });
    let file = file.transpose()?;
    if picked.is_some() {
        doubts.iter().for_each(|doubt| output::say(doubt));
    }
    if let Some(page) = page {
        let designs = (args.runs.iter()).map(|run| StoredRun::open(run).map(|run| run.plan.design));
        let designs = designs.collect::<Result<Vec<_>, _>>()?;
        let text = match (&picked, &report) {
            (Some(tables), _) => document_page(tables),
            (_, Report::One(summary)) if args.with_text => {
                let explorer = explorer(&args.runs[0], summary)?;
                output::say("The page holds logged text, so only you can read its file.");
                html::run_page(summary, &designs[0], Some(&explorer))
            }
            (_, Report::One(summary)) => html::run_page(summary, &designs[0], None),
            (_, Report::Several(runs)) => html::runs_page(runs, &designs),
        };
        write_page(&page, &text)?;
    }
    match (text, file) {
        (Some(text), Some(file)) => {
            file.write(&text)?;
            output::say(&format!("Wrote {}", file.path().display()));
        }
        (Some(text), None) => output::print(&text)?,
        (None, _) => {}
    }
    Ok(if args.exit_zero { Exit::Done } else { exit })
}

impl Args {
    /// The format to write, or `None` if only a page is asked for.
    fn format(&self) -> Result<Option<Format>, Failure> {
        let named = self.format.or(self.json.then_some(Format::Json));
        match (named, &self.out) {
            (Some(format), _) => Ok(Some(format)),
            (None, Some(path)) => Format::of_file(path).map(Some),
            (None, None) => Ok(self.html.is_none().then_some(Format::Terminal)),
        }
    }

    fn refuse_mistakes(&self) -> Result<(), Failure> {
        if self.with_text && self.runs.len() > 1 {
            return Err(Failure::bad_input(
                "--with-text explores one run; name one, or leave it out for the aggregate table",
            ));
        }
        let mut seen = std::collections::HashSet::new();
        let mut folders = self.runs.iter();
        if let Some(twice) =
            folders.find(|run| run.canonicalize().is_ok_and(|path| !seen.insert(path)))
        {
            return Err(Failure::bad_input(format!(
                "{} is named twice, and would look like two runs that agree; name it once",
                twice.display()
            )));
        }
        Ok(())
    }
}

/// Whether the file starts with the same line of headings as `csv`.
fn has_columns_of(path: &Path, csv: &str) -> bool {
    let headings = csv.split_inclusive('\n').next().unwrap_or_default();
    let mut start = vec![0; headings.len()];
    // Reading a pipe would wait for its writer.
    path.is_file()
        && !headings.is_empty()
        && File::open(path).is_ok_and(|mut file| file.read_exact(&mut start).is_ok())
        && start == headings.as_bytes()
}

fn rebuilt(folder: &Path) -> Result<Summary, Failure> {
    let summary = checked_summary(folder)?;
    if summary.differs_from_stored() {
        let folder = folder.display();
        output::say(&format!(
            "warning: the stored summary differs from the rebuilt one; run `reenact audit {folder}`"
        ));
    }
    Ok(summary)
}

/// A warning of what a table alone does not show about its run.
fn doubts((folder, summary): &(String, Summary)) -> Option<String> {
    let has_warning = summary
        .checks
        .iter()
        .any(|check| check.status == Status::Warn);
    let doubts = [
        (summary.simulated, "is simulated"),
        (!summary.complete, "is incomplete"),
        (!summary.valid, "failed a check"),
        (has_warning, "has a check that warns"),
        (summary.is_held(), "is held by a gate"),
    ];
    let doubts = doubts.into_iter().filter(|doubt| doubt.0);
    let doubts: Vec<&str> = doubts.map(|doubt| doubt.1).collect();
    (!doubts.is_empty()).then(|| format!("warning: the run in {folder} {}", list(&doubts)))
}

fn exit_of(summary: &Summary) -> Exit {
    match summary.standing() {
        Standing::Done => Exit::Done,
        Standing::Incomplete => Exit::Incomplete,
        Standing::CheckFailed => Exit::CheckFailed,
        Standing::Held => Exit::GateFailed,
    }
}
