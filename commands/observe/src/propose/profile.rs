//! What the events of the two compared models are like, and which of them an experiment would draw.

use std::collections::{BTreeSet, HashSet};

use reenact_events::{Event, Filter, Log, Sampler, StratumSpec};
use reenact_plan::Error;
use reenact_providers::known_model;
use reenact_wire::{Role, message_chars, tool_chars};
use serde_json::json;

use super::padding;
use crate::result::{Group, Observation};

pub const SEED: u64 = 7;
/// The most events drawn of each model's flagged answers, and of its others.
const STRATA: [(bool, u64); 2] = [(true, 30), (false, 120)];
const USUAL_CHARS_PER_TOKEN: f64 = 4.0;
/// A ratio outside this range means that the log's usage counts something other than its text.
const LIKELY_CHARS_PER_TOKEN: std::ops::RangeInclusive<f64> = 0.75..=8.0;

/// This many times the usual characters per token suggests that the logged usage leaves out some
/// calls.
const TOO_SPARSE: f64 = 1.4;

/// One event's size.
pub struct Size {
    line: u64,
    /// What its last call was sent.
    pub context_chars: f64,
    /// What its logged usage counts, which is normally what all its calls were sent.
    sent_chars: f64,
    input_tokens: Option<f64>,
    pub tools_offered: usize,
    pub tools_called: usize,
    is_sampled: bool,
}

/// One model's events.
#[derive(Default)]
pub struct Profile {
    pub model: String,
    /// The model's name, and the dated names that its events may have.
    pub names: Vec<String>,
    sizes: Vec<Size>,
    /// Whether its usage counts a turn's last call alone.
    pub logs_last_call: bool,
    /// For each stratum with events, whether it is the flagged one and how many events are drawn.
    pub strata: Vec<(bool, u64)>,
}

pub struct Profiles {
    pub baseline: Profile,
    pub candidate: Profile,
    /// Words of the baseline's sampled questions, which padding must not answer.
    pub question_words: HashSet<String>,
}

impl Size {
    fn of(line: u64, event: &Event) -> Self {
        let mut context = message_chars(event.prompt()) + tool_chars(&event.tools);
        let mut sent = 0;
        for step in event.steps() {
            if step.role == Role::Assistant {
                sent += context;
            }
            context += message_chars(std::slice::from_ref(step));
        }
        let called: HashSet<&str> = event.exchanges().map(|(call, _)| &*call.name).collect();
        let input_tokens = event.usage.and_then(|usage| usage.input_tokens);
        Self {
            line,
            context_chars: context.max(1) as f64,
            sent_chars: (sent + context).max(1) as f64,
            input_tokens: input_tokens.filter(|&n| n > 0).map(|n| n as f64),
            tools_offered: event.tools.len(),
            tools_called: called.len(),
            is_sampled: false,
        }
    }
}

impl Profile {
    /// Measures the events of one group.
    pub fn read(log: &Log, group: &Group) -> Result<Self, Error> {
        let model = group.flags.name.clone();
        let mut profile = Self {
            names: [&model]
                .into_iter()
                .chain(&group.aliases)
                .cloned()
                .collect(),
            model,
            ..Self::default()
        };
        for entry in log.scan().answered() {
            let (place, event) = entry?;
            if (event.model.as_ref()).is_some_and(|name| profile.names.contains(name)) {
                profile.sizes.push(Size::of(place.line, &event));
            }
        }
        profile.detect_last_call_usage();
        Ok(profile)
    }

    pub fn events(&self) -> u64 {
        self.sizes.len() as u64
    }

    /// A warning if the events hold far more or less text than their logged usage counts.
    pub fn lacking_context(&self) -> Option<String> {
        let ratio = (self.logged_chars_per_token())
            .filter(|_| self.measured_chars_per_token().is_none())?;
        Some(format!(
            "The events of {} hold {ratio} characters for each logged input token, where about 4 is usual. \
             If the log lacks some of what the model was sent, a replay will not be faithful.",
            self.model
        ))
    }

    pub fn is_empty(&self) -> bool {
        self.sizes.is_empty()
    }

    pub fn sampled(&self) -> impl Iterator<Item = &Size> {
        self.sizes.iter().filter(|size| size.is_sampled)
    }

    fn median_per_token(&self, chars: fn(&Size) -> f64) -> Option<f64> {
        let ratio = |size: &Size| Some(chars(size) / size.input_tokens?);
        let mut ratios: Vec<f64> = self.sizes.iter().filter_map(ratio).collect();
        ratios.sort_unstable_by(f64::total_cmp);
        let median = ratios.get(ratios.len() / 2)?;
        Some((median * 100.0).round() / 100.0)
    }

    /// Some applications log only the last call's usage. It shows as too few tokens for all the
    /// calls' text, and about the right number for the last call's.
    fn detect_last_call_usage(&mut self) {
        let usual = self.usual_chars_per_token();
        let last = self.median_per_token(|size| size.context_chars);
        if let Some((all, last)) = self.logged_chars_per_token().zip(last)
            && all > usual * TOO_SPARSE
            && (last / usual).ln().abs() < (all / usual).ln()
        {
            self.logs_last_call = true;
            for size in &mut self.sizes {
                size.sent_chars = size.context_chars;
            }
        }
    }

    fn usual_chars_per_token(&self) -> f64 {
        known_model(&self.model).map_or(USUAL_CHARS_PER_TOKEN, |known| known.chars_per_token)
    }

    /// The median of characters sent to tokens logged.
    pub fn logged_chars_per_token(&self) -> Option<f64> {
        self.median_per_token(|size| size.sent_chars)
    }

    pub fn measured_chars_per_token(&self) -> Option<f64> {
        self.logged_chars_per_token()
            .filter(|ratio| LIKELY_CHARS_PER_TOKEN.contains(ratio))
    }

    /// The ratio that the plan will use to size this model's padding.
    pub fn chars_per_token(&self) -> f64 {
        (self.measured_chars_per_token()).unwrap_or_else(|| self.usual_chars_per_token())
    }

    /// The mean tokens of an event's last call, going by its text.
    pub fn context_tokens(&self) -> Option<f64> {
        let chars: f64 = self.sizes.iter().map(|size| size.context_chars).sum();
        (!self.is_empty()).then(|| chars / self.sizes.len() as f64 / self.chars_per_token())
    }

    /// The mean tokens of all an event's calls, going by its text.
    pub fn sent_tokens(&self) -> Option<f64> {
        let chars: f64 = self.sizes.iter().map(|size| size.sent_chars).sum();
        (!self.is_empty()).then(|| chars / self.sizes.len() as f64 / self.chars_per_token())
    }

    /// The share of a turn's input tokens that its last call takes.
    pub fn last_call_share(&self) -> Option<f64> {
        let share = |weight: fn(&Size) -> f64| {
            let last = |size: &Size| weight(size) * size.context_chars / size.sent_chars;
            let all: f64 = self.sizes.iter().map(weight).sum();
            (all > 0.0).then(|| self.sizes.iter().map(last).sum::<f64>() / all)
        };
        share(|size| size.input_tokens.unwrap_or(0.0)).or_else(|| share(|size| size.sent_chars))
    }
}

impl Profiles {
    pub fn read(log: &Log, observation: &Observation, models: [&str; 2]) -> Result<Self, Error> {
        let [baseline, candidate] = models;
        let mut profiles = models.map(|model| Profile {
            model: model.to_owned(),
            names: (observation.groups.iter())
                .filter(|group| group.flags.name == model)
                .flat_map(|group| [&group.flags.name].into_iter().chain(&group.aliases))
                .cloned()
                .collect(),
            ..Profile::default()
        });
        let mut sampler = Sampler::new(SEED, strata(&profiles)?);
        let mut others = BTreeSet::new();
        for entry in log.scan().answered() {
            let (place, event) = entry?;
            sampler.offer(place, &event);
            let is_its_model = |profile: &&mut Profile| {
                profile
                    .names
                    .iter()
                    .any(|name| Some(name) == event.model.as_ref())
            };
            match profiles.iter_mut().find(is_its_model) {
                Some(profile) => profile.sizes.push(Size::of(place.line, &event)),
                None => others.extend(event.model.filter(|_| others.len() < 20)),
            }
        }
        if profiles.iter().all(Profile::is_empty) {
            return Err(Error::bad_input(format!(
                "no event is of `{baseline}` or `{candidate}`; the events and the telemetry must spell a model alike (the events' models: {})",
                Vec::from_iter(others).join(", ")
            )));
        }
        profiles
            .iter_mut()
            .for_each(Profile::detect_last_call_usage);
        let sample = sampler.finish();
        let members = || sample.members.iter();
        let lines: HashSet<u64> = members().map(|member| member.place.line).collect();
        for (profile, counts) in profiles.iter_mut().zip(sample.strata.chunks(STRATA.len())) {
            let drawn = STRATA
                .iter()
                .zip(counts)
                .map(|((is_flagged, _), count)| (*is_flagged, count.sampled));
            profile.strata = drawn.filter(|(_, drawn)| *drawn > 0).collect();
            for size in &mut profile.sizes {
                size.is_sampled = lines.contains(&size.line);
            }
        }
        let mut question_words = HashSet::new();
        for member in members().filter(|member| member.stratum < Some(STRATA.len())) {
            question_words.extend(padding::words(&log.read(member.place)?.question().text()));
        }
        let [baseline, candidate] = profiles;
        Ok(Self {
            baseline,
            candidate,
            question_words,
        })
    }
}

fn strata(profiles: &[Profile]) -> Result<Vec<StratumSpec>, Error> {
    let all = profiles
        .iter()
        .flat_map(|profile| STRATA.map(|stratum| (&profile.names, stratum)));
    all.map(|(model, (is_flagged, n))| {
        let filter: Filter =
            serde_json::from_value(json!({"model": model, "corrected": is_flagged}))
                .map_err(Error::bad_input)?;
        Ok(StratumSpec { filter, n: Some(n) })
    })
    .collect()
}
