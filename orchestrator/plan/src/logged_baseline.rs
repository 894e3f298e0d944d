//! Checks an experiment whose baseline is the logged answers.
//!
//! A logged answer is one draw. If events are chosen because that draw was bad, any model does
//! better on them the next time. A replayed control shares that gain and a logged one does not, so
//! nothing here may depend on users' flags.

use reenact_document::out_of;
use reenact_events::Event;
use reenact_stats::{exceeds, share};

use crate::error::Error;
use crate::experiment::Experiment;
use crate::experiment::source::At;
use crate::sample::filters;
use crate::study::DEFAULT_MARGIN;

const BY_CHANCE: &str =
    "any model would then differ from the logged answers by regression to the mean";

pub fn setting() -> At {
    At::top("replay").then("baseline")
}

/// Refuses the settings that need a replayed control.
pub fn check_settings(experiment: &Experiment) -> Result<(), Error> {
    let Experiment { source, settings } = experiment;
    if settings.replay.baseline.is_replayed() {
        return Ok(());
    }
    let refuse =
        |at: At, why: &str| Err(source.error(&at, format!("with `baseline = \"logged\"`, {why}")));
    if let Some((at, _)) = filters(experiment).find(|(_, filter)| filter.reads_flags()) {
        let why = format!(
            "events cannot be chosen by their flags, since {BY_CHANCE}; take `corrected` out of `where`"
        );
        return refuse(at, &why);
    }
    if settings.variants.is_empty() {
        let why = "there is nothing to replay; add a [[variants]] table with a `model`";
        return refuse(setting(), why);
    }
    if let Some(index) = (settings.variants.iter()).position(|variant| variant.model.is_none()) {
        let why = "the logged model is never called; give this variant a `model`";
        return refuse(At::top("variants").then(index), why);
    }
    if settings.repeats.is_some_and(|repeats| repeats > 1) {
        let why =
            "the baseline has one answer for each event; remove `repeats`, and sample more events";
        return refuse(At::top("repeats"), why);
    }
    if settings.attribution.is_some() {
        let why = "no change can be tried on the logged model; remove [attribution]";
        return refuse(At::top("attribution"), why);
    }
    match (settings.models.iter()).find(|(_, table)| table.stand_in.is_some()) {
        Some((name, _)) => refuse(
            At::top("models").then(name).then("stand_in"),
            "no control is replayed; remove `stand_in` or `baseline`",
        ),
        None => Ok(()),
    }
}

/// How users' flags fall in the sample.
#[derive(Debug, Default)]
pub struct SampledFlags {
    events: u64,
    flagged: u64,
    with_expected: u64,
    flagged_with_expected: u64,
}

impl SampledFlags {
    pub fn add(&mut self, event: &Event) {
        let (is_flagged, has_expected) = (event.is_flagged(), event.expected.is_some());
        self.events += 1;
        self.flagged += u64::from(is_flagged);
        self.with_expected += u64::from(has_expected);
        self.flagged_with_expected += u64::from(is_flagged && has_expected);
    }

    /// Refuses a log that seems to have been chosen by its flags before it was exported.
    pub fn check(&self, experiment: &Experiment) -> Result<(), Error> {
        if 2 * self.flagged <= self.events {
            return Ok(());
        }
        let message = format!(
            "{} sampled events are flagged, so they seem to have been chosen by their flags, and \
             {BY_CHANCE}; export a random sample of all the traffic",
            out_of(self.flagged, self.events)
        );
        Err(experiment.source.error(&setting(), message))
    }

    /// Whether `expected` goes with the flags, as users' corrections do. Grades by it would then
    /// fall on the logged mistakes, and miss the candidate's mistakes elsewhere.
    pub fn skew_expected(&self, experiment: &Experiment) -> bool {
        let margin = experiment.settings.margin.unwrap_or(DEFAULT_MARGIN);
        let shares = share(self.flagged_with_expected, self.with_expected)
            .zip(share(self.flagged, self.events));
        shares.is_some_and(|(among_expected, overall)| {
            exceeds(among_expected - overall, margin / 2.0)
        })
    }
}
