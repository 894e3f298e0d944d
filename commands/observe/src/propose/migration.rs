//! A proposal that tries candidates on a random sample of one logged model's events.

use std::path::Path;

use reenact_events::Log;
use reenact_plan::Error;
use reenact_providers::known_model;
use reenact_stats::min_conversations_for_equivalence;

use super::models::{Models, OnTrial, on_trial};
use super::profile::Profile;
use super::text::{any_of, comment, opening, quoted};
use super::write::{Proposal, Target};
use crate::observer::MODEL;
use crate::result::{Group, Observation};
use crate::sentences::names;

/// The sample is sized for an equally good candidate whose grade differs from the control's on this
/// share of the events, and a judge that catches this share of small errors.
const DIFFERING: f64 = 0.2;
const CAUGHT: f64 = 0.8;
/// The standard errors between no effect and the margin, for a 95% interval and 80% power.
const STANDARD_ERRORS: f64 = 1.96 + 0.84;
/// How often the sample may grow because its events share conversations.
const MOST_RESIZINGS: usize = 3;

const GATES: &str = "\
# To hold a release (exit 5) on quality, cost or latency:
# [[gates]]
# rule = \"worse\"
# [[gates]]
# rule = \"cost\"
# max_ratio = 1.2 # times the control's
# [[gates]]
# rule = \"latency\"
# percentile = 95
# max_ms = 8000
";

/// The models to try in place of a logged one.
#[derive(Clone, Debug, Default)]
pub struct Migration {
    /// The logged model, which must be named if the log has several.
    pub baseline: Option<String>,
    pub candidates: Vec<String>,
    /// Whether the logged model is gone, so that its logged answers are the baseline.
    pub logged_baseline: bool,
}

/// Writes a new experiment at `path` that sends a sample of `events` to each candidate.
pub fn propose_migration(
    observation: &Observation,
    migration: &Migration,
    margin: f64,
    events: &Path,
    path: &Path,
) -> Result<Proposal, Error> {
    let group = logged_group(observation, migration)?;
    let target = Target::new(events, path)?;
    let profile = Profile::read(&Log::open(events)?, group)?;
    let model = &profile.model;
    if profile.is_empty() {
        return Err(Error::bad_input(format!(
            "{} has no answered event of `{model}`, so there is nothing to replay",
            events.display()
        )));
    }
    let candidates = candidates(migration, &profile)?;
    let retired = known_model(model).and_then(|known| known.retired.as_ref());
    let today = jiff::Timestamp::now().strftime("%Y-%m-%d").to_string();
    let retired = retired.filter(|date| **date <= today);
    let needed = conversations_for(margin);
    let mut draft = Draft {
        events: target.events_path()?,
        profile: &profile,
        candidates,
        is_gone: migration.logged_baseline || retired.is_some(),
        margin,
        size: needed.min(profile.events()),
    };
    let mut conversations = target.conversations(&draft.toml(None))?;
    for _ in 0..MOST_RESIZINGS {
        if conversations >= needed || draft.size == profile.events() {
            break;
        }
        let size = draft
            .size
            .saturating_mul(needed)
            .div_ceil(conversations.max(1));
        draft.size = size.min(profile.events());
        conversations = target.conversations(&draft.toml(None))?;
    }

    let mut notes = Vec::new();
    if let Some(date) = retired.filter(|_| !migration.logged_baseline) {
        notes.push(format!(
            "{model} was retired on {date}, so its logged answers are the baseline. If your provider \
             still serves it, remove `baseline = \"logged\"` to get a true control."
        ));
    }
    if draft.is_gone {
        notes.push(format!(
            "{model} is never called, so nothing tests whether the replay is faithful. The log must be \
             all your traffic or a random part of it, and not the answers that someone complained of."
        ));
    }
    if conversations < needed {
        notes.push(format!(
            "A margin of {margin} calls for about {needed} conversations, and the sample has \
             {conversations}, so a candidate that is as good may come out `inconclusive`."
        ));
    }
    notes.extend(profile.lacking_context());
    notes.extend(draft.models().notes());
    let variants = draft
        .candidates
        .iter()
        .map(|&name| name.to_owned())
        .collect();
    target.write(|budget_usd| draft.toml(budget_usd), variants, notes)
}

fn logged_group<'a>(
    observation: &'a Observation,
    migration: &Migration,
) -> Result<&'a Group, Error> {
    if observation.by != MODEL {
        return Err(Error::bad_input(
            "a proposal compares models; leave out `--by`",
        ));
    }
    let group = match (&migration.baseline, &observation.groups[..]) {
        (None, [only]) => Some(only),
        (None, _) => None,
        (Some(name), groups) => {
            (groups.iter()).find(|group| group.flags.name == *name || group.aliases.contains(name))
        }
    };
    group.ok_or_else(|| {
        Error::bad_input(format!(
            "name the logged model that the candidates would replace with `--baseline`; the log has {}",
            names(observation.groups.iter().map(|group| &group.flags.name))
        ))
    })
}

/// Each candidate once, in the order given.
fn candidates<'a>(migration: &'a Migration, logged: &Profile) -> Result<Vec<&'a str>, Error> {
    let mut candidates = Vec::new();
    for name in &migration.candidates {
        if name.trim().is_empty() || logged.names.contains(name) {
            return Err(Error::bad_input(format!(
                "`--candidate` takes a model to try in place of the logged one, `{}`",
                logged.model
            )));
        }
        if !candidates.contains(&name.as_str()) {
            candidates.push(name);
        }
    }
    Ok(candidates)
}

/// The conversations at which a candidate that is as good will usually be found `equivalent`.
fn conversations_for(margin: f64) -> u64 {
    let usual = DIFFERING * (STANDARD_ERRORS / (margin * CAUGHT)).powi(2);
    (usual.round() as u64).max(min_conversations_for_equivalence(margin))
}

struct Draft<'a> {
    /// The path is relative to the experiment.
    events: String,
    profile: &'a Profile,
    candidates: Vec<&'a str>,
    is_gone: bool,
    margin: f64,
    /// How many events are drawn.
    size: u64,
}

impl Draft<'_> {
    fn models(&self) -> Models<'_> {
        let candidates = self.candidates.iter().map(|name| OnTrial {
            name,
            chars_per_token: None,
            is_called: true,
        });
        Models(
            on_trial(self.profile, !self.is_gone)
                .chain(candidates)
                .collect(),
        )
    }

    fn toml(&self, budget_usd: Option<f64>) -> String {
        let (model, models) = (&self.profile.model, self.models());
        let mut sections = vec![
            comment(&format!(
                "Proposed by `reenact observe`. Which model can replace {model}?"
            )),
            opening(&self.events, self.margin, budget_usd),
        ];
        if self.is_gone {
            let why = format!(
                "{model} is never called: each candidate is compared with its logged answers."
            );
            sections.push(comment(&why) + "[replay]\nbaseline = \"logged\"\n");
        }
        sections.extend(models.tables());
        sections.push(format!(
            "{}[[sample]]\nwhere = {{ model = {} }}\nn = {}\n",
            comment("A random sample, flagged or not. It is sized for the margin, as far as the log allows."),
            any_of(&self.profile.names),
            self.size
        ));
        sections.extend(self.candidates.iter().map(|name| {
            let name = quoted(name);
            format!("[[variants]]\nname = {name}\nmodel = {name}\n")
        }));
        sections.extend([models.judge_table(), GATES.to_owned()]);
        sections.join("\n")
    }
}
