//! Writes an experiment that tests the possible causes that an observation found.
//!
//! `profile` measures the events, `variants` chooses what to test, `draft` writes it as TOML and
//! `padding` makes filler text. The experiment is planned before its file is written.

mod draft;
mod padding;
mod profile;
mod variants;

use std::fs;
use std::path::{Component, Path, PathBuf};

use reenact_events::Log;
use reenact_events::input::is_standard_input;
use reenact_plan::{Error, Experiment, Outline, Source};
use reenact_runfolder::{Kind, Output};
use serde::Serialize;

use self::draft::Draft;
use self::profile::Profiles;
use self::variants::Change;
use crate::observer::MODEL;
use crate::result::Observation;

/// The margin added to the plan's highest cost estimate, and to the longest padding.
const HEADROOM: f64 = 1.25;

/// The experiment that was written.
#[derive(Debug, Serialize)]
pub struct Proposal {
    pub experiment: String,
    /// The padding corpus, if a variant needs one.
    pub corpus: Option<String>,
    pub variants: Vec<&'static str>,
    pub events: u64,
    /// About how many calls it makes.
    pub calls: u64,
    /// Its cap on spend, if every price is known.
    pub budget_usd: Option<f64>,
    /// What to check before running it, and the possible causes that it does not test.
    pub notes: Vec<String>,
}

/// Writes a new experiment at `path` that replays `events`. No file is overwritten, and none is
/// left behind if the experiment cannot be planned.
pub fn propose(observation: &Observation, events: &Path, path: &Path) -> Result<Proposal, Error> {
    if observation.by != MODEL {
        return Err(Error::bad_input(
            "a proposal compares two models; leave out `--by`",
        ));
    }
    let comparison = observation.comparison.as_ref().ok_or_else(|| {
        Error::bad_input(match observation.groups.len() {
            ..2 => "a proposal compares two models; give a log that has both".to_owned(),
            count => format!(
                "a proposal compares two models, and the log has {count}; name two with `--baseline` and \
                 `--candidate` (without `--propose`, this lists them)"
            ),
        })
    })?;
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
    let profiles = Profiles::read(
        &Log::open(events)?,
        observation,
        [&comparison.baseline, &comparison.candidate],
    )?;
    let (variants, left_out) = variants::choose(comparison, &profiles);
    let warnings = variants::size_warnings(comparison, &profiles);
    let corpus_name = format!("{stem}-padding.txt");
    let draft = Draft {
        headline: &observation.headline,
        events: &relative_path(events, path)?,
        corpus: &corpus_name,
        profiles: &profiles,
        variants: &variants,
        left_out: &left_out,
        warnings: &warnings,
    };
    let corpus = variants.iter().find_map(|variant| match variant.change {
        Change::Pad { to_tokens } => {
            let chars = to_tokens as f64 * variant.on.chars_per_token() * HEADROOM;
            Some((
                path.with_file_name(&corpus_name),
                padding::corpus(chars as usize, &profiles.question_words),
            ))
        }
        _ => None,
    });
    if let Some((path, text)) = &corpus {
        Output::new(path, Kind::EXPERIMENT, [events])?.write(text)?;
    }
    let (outline, budget_usd) = plan_and_write(&draft, &output).inspect_err(|_| {
        if let Some((path, _)) = &corpus {
            let _ = fs::remove_file(path);
        }
    })?;
    Ok(Proposal {
        experiment: path.display().to_string(),
        corpus: corpus.map(|(path, _)| path.display().to_string()),
        variants: variants.iter().map(|variant| variant.name).collect(),
        events: outline.events,
        calls: outline.calls,
        budget_usd,
        notes: [
            outline.possible_verdicts,
            draft.notes(),
            outline.warnings,
            left_out,
        ]
        .concat(),
    })
}

fn plan_and_write(draft: &Draft, output: &Output) -> Result<(Outline, Option<f64>), Error> {
    let plan = |text: &str| {
        let source = Source::new(output.path(), text.to_owned());
        let outline = source
            .parse()
            .and_then(|settings| Experiment { source, settings }.plan()?.outline());
        outline.map_err(|error| {
            Error::new(
                error.kind(),
                format!("the proposal cannot be planned, so it was not written: {error}"),
            )
        })
    };
    let mut text = draft.toml(None);
    let mut outline = plan(&text)?;
    let budget_usd = outline
        .most_cost_usd()
        .map(|usd| (usd * HEADROOM).ceil().max(1.0));
    if budget_usd.is_some() {
        text = draft.toml(budget_usd);
        outline = plan(&text)?;
    }
    output.write(&text)?;
    Ok((outline, budget_usd))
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
