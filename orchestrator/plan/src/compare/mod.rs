//! Plans a comparison of two pipelines' logs.
//!
//! A comparison is a [`Plan`] whose trials are read from the logs instead of being replayed.
//! `other_tools` imports Inspect's and promptfoo's results, `candidate_log` joins the logs by id,
//! `pair` reads two matching events side by side, `shapes`
//! finds the prompt lines that the candidate lacks, `logged_scores` finds the scores that both logs
//! hold, and `config` says which settings apply.

pub(crate) mod candidate_log;
pub(crate) mod config;
pub(crate) mod conflict;
pub(crate) mod logged_scores;
mod other_tools;
pub(crate) mod pair;
mod plan;
pub(crate) mod shapes;

use std::path::Path;

use reenact_events::input::is_standard_input;
use reenact_events::trec;
use reenact_judges::retrieval::ranking::Gain;
use reenact_records::{BASELINE, CANDIDATE};

use crate::compare::other_tools::open_log;
use crate::error::Error;
use crate::plan::Plan;

/// A comparison as the command line asks for it.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// The baseline's file, then the candidate's.
    pub logs: [&'a Path; 2],
    /// The settings file.
    pub config: Option<&'a Path>,
    /// Set if the two files are TREC runs.
    pub qrels: Option<&'a Path>,
    /// Overrides `[retrieval] k`.
    pub k: Option<u32>,
    /// Overrides `[retrieval] gain`.
    pub gain: Option<Gain>,
}

impl Request<'_> {
    /// Reads and joins the logs. Sends nothing.
    pub fn plan(self) -> Result<Plan, Error> {
        let mut config = config::load(self.config)?;
        let retrieval = &mut config.settings.retrieval;
        retrieval.k = self.k.unwrap_or(retrieval.k);
        retrieval.gain = self.gain.unwrap_or(retrieval.gain);
        config.settings.actions.get_or_insert_default();
        let paths = self.logs.into_iter().chain(self.qrels);
        if paths.filter(|path| is_standard_input(path)).count() > 1 {
            return Err(Error::bad_input(
                "only one file can come from standard input; name the others",
            ));
        }
        let [baseline, candidate] = self.logs;
        let mut notes = Vec::new();
        let logs = match self.qrels {
            Some(qrels) => {
                let runs = trec::read(baseline, candidate, qrels).map_err(Error::bad_input)?;
                notes = runs.notes;
                runs.logs
            }
            None => [
                open_log(baseline, BASELINE, &mut notes)?,
                open_log(candidate, CANDIDATE, &mut notes)?,
            ],
        };
        let mut plan = Plan::comparison(&config, logs, self.logs)?;
        plan.study.notes.extend(notes);
        Ok(plan)
    }
}
