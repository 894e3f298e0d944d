//! Writes an experiment that tests the possible causes that an observation found.
//!
//! `profile` measures the events, `variants` chooses what to test, `draft` writes it as TOML and
//! `padding` makes filler text. `migration` writes the experiment that tries new models instead.
//! Both take their providers and judge from `models`, and `write` plans them before they are saved.

mod draft;
mod migration;
mod models;
mod padding;
mod profile;
pub(crate) mod text;
mod variants;
mod write;

use std::fs;
use std::path::Path;

use reenact_events::Log;
use reenact_plan::Error;
use reenact_runfolder::{Kind, Output};

use self::draft::Draft;
pub use self::migration::{Migration, propose_migration};
use self::profile::Profiles;
use self::variants::Change;
pub use self::write::Proposal;
use self::write::{HEADROOM, Target};
use crate::observer::MODEL;
use crate::result::Observation;

/// Writes a new experiment at `path` that replays `events`. No file is overwritten, and none is
/// left behind if the experiment cannot be planned.
pub fn propose(
    observation: &Observation,
    margin: f64,
    events: &Path,
    path: &Path,
) -> Result<Proposal, Error> {
    if observation.by != MODEL {
        return Err(Error::bad_input(
            "a proposal compares two models; leave out `--by`",
        ));
    }
    let comparison = observation.comparison.as_ref().ok_or_else(|| {
        Error::bad_input(match observation.groups.len() {
            ..2 => "the log has one model; name each model to try in its place with `--candidate MODEL`, \
                     and add `--logged-baseline` if the logged one no longer answers".to_owned(),
            count => format!(
                "a proposal compares two models, and the log has {count}; name two with `--baseline` and \
                 `--candidate` (without `--propose`, this lists them)"
            ),
        })
    })?;
    let target = Target::new(events, path)?;
    let profiles = Profiles::read(
        &Log::open(events)?,
        observation,
        [&comparison.baseline, &comparison.candidate],
    )?;
    let (variants, left_out) = variants::choose(comparison, &profiles);
    let warnings = variants::size_warnings(comparison, &profiles);
    let corpus_name = format!("{}-padding.txt", target.stem);
    let draft = Draft {
        headline: &observation.headline,
        events: &target.events_path()?,
        margin,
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
    let names = variants
        .iter()
        .map(|variant| variant.name.to_owned())
        .collect();
    let written = target.write(|budget_usd| draft.toml(budget_usd), names, draft.notes());
    let mut proposal = written.inspect_err(|_| {
        if let Some((path, _)) = &corpus {
            let _ = fs::remove_file(path);
        }
    })?;
    proposal.corpus = corpus.map(|(path, _)| path.display().to_string());
    proposal.notes.extend(left_out);
    Ok(proposal)
}
