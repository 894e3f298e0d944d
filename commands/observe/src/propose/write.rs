//! Plans a proposal, and writes its file only if that succeeds.

use std::fs;
use std::path::{Component, Path, PathBuf};

use reenact_events::input::is_standard_input;
use reenact_plan::{Error, Experiment, Plan, Source};
use reenact_runfolder::{Kind, Output};
use serde::Serialize;

/// The margin added to the plan's highest cost estimate, and to the longest padding.
pub const HEADROOM: f64 = 1.25;

/// The experiment that was written.
#[derive(Debug, Serialize)]
pub struct Proposal {
    pub experiment: String,
    /// The padding corpus, if a variant needs one.
    pub corpus: Option<String>,
    pub variants: Vec<String>,
    pub events: u64,
    /// About how many calls it makes.
    pub calls: u64,
    /// Its cap on spend, if every price is known.
    pub budget_usd: Option<f64>,
    /// What to check before running it, and the possible causes that it does not test.
    pub notes: Vec<String>,
}

/// The new file, and the events that it will name.
pub struct Target<'a> {
    pub stem: &'a str,
    events: &'a Path,
    path: &'a Path,
    output: Output,
}

impl<'a> Target<'a> {
    pub fn new(events: &'a Path, path: &'a Path) -> Result<Self, Error> {
        let stem = path
            .file_stem()
            .and_then(|stem| stem.to_str())
            .filter(|_| !is_standard_input(path));
        let stem = stem.ok_or_else(|| {
            Error::bad_input("`--propose` takes a new file's name, such as upgrade.toml")
        })?;
        let output = Output::new(path, Kind::EXPERIMENT, [events])?;
        if is_standard_input(events)
            || fs::metadata(events).is_ok_and(|file| !file.is_file() && !file.is_dir())
        {
            return Err(Error::bad_input(
                "an experiment reads its events again, so they cannot come from a pipe; save them, and name the file with `--events`",
            ));
        }
        Ok(Self {
            stem,
            events,
            path,
            output,
        })
    }

    /// The events' path from the experiment's folder.
    pub fn events_path(&self) -> Result<String, Error> {
        relative_path(self.events, self.path)
    }

    fn plan(&self, text: &str) -> Result<Plan, Error> {
        let source = Source::new(self.output.path(), text.to_owned());
        let plan = source
            .parse()
            .and_then(|settings| Experiment { source, settings }.plan());
        plan.map_err(|error| {
            Error::new(
                error.kind(),
                format!("the proposal cannot be planned, so it was not written: {error}"),
            )
        })
    }

    /// How many conversations the experiment in `text` would sample.
    pub fn conversations(&self, text: &str) -> Result<u64, Error> {
        let plan = self.plan(text)?;
        Ok((plan.survey.arms.first()).map_or(0, |control| control.conversations.len() as u64))
    }

    /// Writes what `toml` gives for a budget that covers its plan.
    pub fn write(
        &self,
        toml: impl Fn(Option<f64>) -> String,
        variants: Vec<String>,
        notes: Vec<String>,
    ) -> Result<Proposal, Error> {
        let mut text = toml(None);
        let mut outline = self.plan(&text)?.outline()?;
        let budget_usd = outline
            .most_cost_usd()
            .map(|usd| (usd * HEADROOM).ceil().max(1.0));
        if budget_usd.is_some() {
            text = toml(budget_usd);
            outline = self.plan(&text)?.outline()?;
        }
        self.output.write(&text)?;
        Ok(Proposal {
            experiment: self.path.display().to_string(),
            corpus: None,
            variants,
            events: outline.events,
            calls: outline.calls,
            budget_usd,
            notes: [outline.possible_verdicts, notes, outline.warnings].concat(),
        })
    }
}

/// The path of `target` from the folder of `file`, which is made if need be.
fn relative_path(target: &Path, file: &Path) -> Result<String, Error> {
    let folder = Path::new(".").join(file.parent().unwrap_or(Path::new("")));
    let from = (fs::create_dir_all(&folder).and_then(|()| folder.canonicalize()))
        .map_err(|error| Error::cannot_create(file, &error))?;
    let unusable = |cause: &dyn std::fmt::Display| {
        Error::bad_input(format!(
            "{}: {cause}; copy the events to another path",
            target.display()
        ))
    };
    let to = target.canonicalize().map_err(|error| unusable(&error))?;
    let shared = from
        .components()
        .zip(to.components())
        .take_while(|(a, b)| a == b)
        .count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    let relative: PathBuf = up.chain(to.components().skip(shared)).collect();
    match relative.to_str() {
        Some("-") => Ok("./-".into()),
        Some(relative) => Ok(relative.to_owned()),
        None => Err(unusable(&"the path is not UTF-8")),
    }
}
