//! Turns a finished survey into errors, warnings and notes.

use std::sync::Arc;

use reenact_document::counted;
use reenact_providers::takes_batches;
use reenact_stats::{min_conversations_for_difference, min_conversations_for_equivalence};
use reenact_variants::Mode;
use reenact_variants::Prune;
use reenact_wire::Adjustment;
use reenact_wire::Family;

use crate::error::Error;
use crate::estimate::discounted_usd;
use crate::experiment::source::{At, suggest};
use crate::plan::Plan;
use crate::resolve::arm::Arm;
use crate::resolve::catalogue::check_prices;
use crate::resolve::model::{GONE_ADVICE, Model};
use crate::resolve::vendor::{is_gemini_api, lacks_choice_of_none};
use crate::survey::arm::ArmSurvey;

impl Plan {
    fn surveyed_arms(&self) -> impl Iterator<Item = (&Arm, &ArmSurvey)> {
        self.trials.arms.iter().zip(&self.survey.arms)
    }

    /// Refuses an experiment that could not do what it says.
    pub fn check_runnable(&self) -> Result<(), Error> {
        let source = &self.experiment.source;
        self.check_tool_names(&self.trials.replay.exact, &At::top("replay").then("exact"))?;
        if let Some(tools) =
            (self.trials.actions.as_ref()).and_then(|actions| actions.tools.as_ref())
        {
            let at = At::top("actions").then("tools");
            if tools.is_empty() {
                return Err(source.error(&at, "`tools` names no tool; remove it to score them all"));
            }
            self.check_tool_names(tools, &at)?;
        }
        if let Some(entry) = self.survey.unknown_argument(&self.trials) {
            let advice = suggest(entry, self.survey.argument_names.iter().map(String::as_str));
            let message =
                format!("no sampled event's tools or calls have an argument `{entry}`; {advice}");
            return Err(source.error(&At::top("actions").then("ignore"), message));
        }
        for service in &self.trials.live {
            self.check_tool_names(&service.settings.tools, &service.at.then("tools"))?;
        }
        for (arm, survey) in self.surveyed_arms() {
            if let Some(Prune::Drop(names)) = &arm.changes.prune {
                self.check_tool_names(names, &arm.at.then("prune"))?;
            }
            if survey.events == 0 && self.trials.is_combination(arm) {
                return Err(source.error(&arm.at, self.why_nothing_is_shared()));
            }
            if survey.events == 0 {
                return Err(source.error(&arm.at, why_empty(arm, survey)));
            }
            if let Some((part, _)) = survey.never_redacted.first() {
                let message = format!(
                    "variant `{}` finds the {part} in none of its sampled events, so it would not test its loss; \
                     check the spelling and `in`, or take it out of the list",
                    arm.name
                );
                return Err(source.error(&arm.at.then("redact"), message));
            }
        }
        if self.trials.evidence_pattern.is_some() && self.survey.pattern_matches == 0 {
            let message = "the pattern matches no sampled question; start it with (?s) if the retrieved text spans lines";
            return Err(source.error(&At::top("evidence").then("pattern"), message));
        }
        if self.experiment.settings.facts.file.is_some() && self.survey.events_with_given_facts == 0
        {
            let message = "the facts file has no sampled event's id; use the facts.jsonl of a run on these events";
            return Err(source.error(&At::top("facts").then("file"), message));
        }
        // A stored run sends nothing, so it does not matter what a provider would refuse.
        if let (Some(why), None) = (&self.survey.refused, source.kept()) {
            return Err(Error::bad_input(why));
        }
        self.check_budget()
    }

    /// Refuses a budget that could not be kept.
    pub fn check_budget(&self) -> Result<(), Error> {
        let source = &self.experiment.source;
        if source.kept().is_some() {
            return Ok(());
        }
        check_prices(&self.experiment, &self.models)?;
        match self.budget_usd().and(self.survey.unbounded.as_ref()) {
            Some(why) => Err(source.error(&At::top("budget_usd"), why)),
            None => Ok(()),
        }
    }

    fn check_tool_names(&self, names: &[String], at: &At) -> Result<(), Error> {
        let offered = &self.survey.tool_names;
        match names.iter().find(|name| !offered.contains(*name)) {
            Some(name) => {
                let advice = suggest(name, offered.iter().map(String::as_str));
                Err(self.experiment.source.error(
                    at,
                    format!("no sampled event has a tool `{name}`; {advice}"),
                ))
            }
            None => Ok(()),
        }
    }

    /// Caveats that change what the figures mean, and so are stored with the results.
    pub fn notes(&self) -> Vec<String> {
        let mut notes: Vec<_> = self
            .trials
            .live
            .iter()
            .map(|service| service.note())
            .collect();
        notes.extend(self.attribution_note());
        if self.trials.ignores_expected {
            notes.push(
                "`expected` is not used, since it comes mostly with flagged answers, and grading \
                 those alone would favour any model over the log."
                    .into(),
            );
        }
        // A combination has the same caveats as its factors.
        let is_declared = |(arm, _): &(&Arm, _)| !self.trials.is_combination(arm);
        for (arm, survey) in self.surveyed_arms().filter(is_declared) {
            let name = &arm.name;
            for (Adjustment { setting, sent_as }, model) in &survey.adjusted {
                notes.push(match sent_as {
                    None => format!("In {name}, the logged setting `{setting}` is not sent to {model}, which does not take it."),
                    Some(sent) => format!("In {name}, {model} does not take the logged `{setting}`, and gets {sent} in its place."),
                });
            }
            for setting in &survey.provider_run {
                notes.push(format!(
                    "In {name}, the logged setting `{setting}` is not sent, since the provider would run a real tool. \
                     To send it, put it in the model's `params`."
                ));
            }
            notes.extend(self.stand_in_notes(arm, survey));
            if survey.as_control > 0 {
                let (same, events) = (survey.as_control, survey.events);
                notes.push(format!("{name} sends what the control sends for {same} of its {events} events, where it can differ only by chance."));
            }
            if let Some(pad) = &arm.changes.pad
                && pad.corpus.chars() < survey.most_padding_chars
            {
                notes.push(format!(
                    "In {name}, the corpus is shorter than the padding, so passages repeat."
                ));
            }
        }
        if self.survey.repeated_openings * 10 > self.members.len() as u64 {
            notes.push(format!(
        "{} of {} events open with the same exchange as another and name no `conversation`. If they are copies, or \
         turns of one conversation, n is too large and the intervals too narrow; give them a shared `conversation`.",
        self.survey.repeated_openings,
        self.members.len()
    ));
        }
        if self.survey.ideographic_answers > 0 && self.trials.extractor.is_none() {
            notes.push(format!(
                "In the {} in Chinese or Japanese, figures and dates are read as facts, and names are not. A \
                 changed name counts as a changed answer, but only a judge or a short `expected` can grade it.",
                counted(self.survey.ideographic_answers, "answer")
            ));
        }
        if self.survey.given_facts_not_found > 0 {
            notes.push(format!(
        "Facts in the facts file that their event's answer does not state are dropped ({}); to score against \
         other facts, give the event an `expected` text.",
        self.survey.given_facts_not_found
    ));
        }
        notes
    }

    /// Says what an arm's APIs are sent in place of something that they lack or demand.
    fn stand_in_notes(&self, arm: &Arm, survey: &ArmSurvey) -> Vec<String> {
        let is_frozen = self.trials.replay.tools == Mode::Frozen;
        let is_given_tools = |model: &&Arc<Model>| {
            survey
                .first_events
                .contains_key(&(model.name.clone(), true))
        };
        let notes = self.models.iter().filter(is_given_tools).filter_map(|model| {
            let (name, id, api) = (&arm.name, &model.id, model.provider.api);
            if lacks_choice_of_none(api) && (is_frozen || arm.changes.max_calls.is_some()) {
                Some(format!("In {name}, {id} is told in words when to call no more tools, since {api} has no setting for that."))
            } else if is_gemini_api(api) && is_frozen && model.dialect.family != Family::EarlyGemini {
                Some(format!("In {name}, a logged call with no thought signature goes to {id} with Google's stand-in for one, which may make its answers worse."))
            } else {
                None
            }
        });
        notes.collect()
    }

    /// Refuses `--batch` if some calls could not be batched, and so would cost the full price.
    pub fn check_batches(&self) -> Result<(), Error> {
        let Some(model) = self
            .models
            .iter()
            .find(|model| !takes_batches(model.provider.api))
        else {
            return Ok(());
        };
        let (title, api) = (model.title(), model.provider.api);
        Err(Error::bad_input(format!(
            "{title} is called on {api}, to which Reenact sends no batches; run without --batch"
        )))
    }

    /// What a user should know before paying.
    pub fn warnings(&self, is_batched: bool) -> Vec<String> {
        let mut warnings = self.size_warnings();
        warnings.extend(self.money_warnings(is_batched));
        let today = jiff::Timestamp::now().strftime("%Y-%m-%d").to_string();
        for model in &self.models {
            if let Some(date) = model.known.and_then(|known| known.retired.as_ref())
                && *date <= today
            {
                let name = &model.name;
                warnings.push(format!(
                    "{} was retired on {date}; if it is the logged model and no longer answers, {GONE_ADVICE}, \
                     or name a `stand_in` under [models.{name:?}].",
                    model.id
                ));
            }
        }
        warnings
    }

    fn size_warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for (stratum, settings) in (self.study.strata.iter()).zip(&self.experiment.settings.sample)
        {
            if let Some(n) = settings.n.filter(|&n| n > stratum.sampled) {
                warnings.push(format!(
                    "The stratum `{}` asks for {n} events, and the log has {}.",
                    stratum.name, stratum.sampled
                ));
            }
        }
        let margin = self.study.margin;
        let needed = min_conversations_for_equivalence(margin);
        for (arm, survey) in self.surveyed_arms() {
            let (name, conversations) = (&arm.name, survey.conversations.len() as u64);
            // The combinations all have the same events, so only the last is warned about.
            let is_repeat = self.trials.is_combination(arm)
                && (self.trials.full_combination()).is_some_and(|full| full.name != *name);
            if !arm.is_control && !is_repeat && conversations < needed {
                warnings.push(too_small(name, conversations, margin, needed));
            }
            if survey.overflowing > 0 {
                let events = survey.overflowing;
                warnings.push(format!("In {name}, {events} events probably overflow the model's context window, and will go unscored."));
            }
        }
        warnings
    }

    fn money_warnings(&self, is_batched: bool) -> Vec<String> {
        let Some(budget) = self.budget_usd() else {
            return Vec::new();
        };
        let mut warnings = Vec::new();
        let lowest = self.survey.total().cost_usd().map(|(low, _)| low);
        let (lowest, price) = match is_batched {
            true => (lowest.map(discounted_usd), " at the batch price"),
            false => (lowest, ""),
        };
        if let Some(low) = lowest.filter(|&low| low > budget) {
            warnings.push(format!(
                "The budget of ${budget} is under the lowest estimate{price}, ${low:.2}; unless the cache has the \
                 answers, the run will stop early."
            ));
        }
        warnings
    }
}

fn too_small(name: &str, conversations: u64, margin: f64, needed: u64) -> String {
    let size = counted(conversations, "conversation");
    let fewest = min_conversations_for_difference();
    let outlook = if conversations < fewest {
        format!("Nor can it be found worse or better, which needs at least {fewest}.")
    } else {
        "It can still be found worse or better.".to_owned()
    };
    format!(
        "{name} is too small ever to be found equivalent: it has {size}, and a \
         margin of {margin} needs at least {needed}. {outlook}"
    )
}

fn why_empty(arm: &Arm, survey: &ArmSurvey) -> String {
    let name = &arm.name;
    if survey.is_same_model {
        return format!(
            "variant `{name}` swaps in the model that already serves the control of all its events; \
             name another model, or select other events with `where`"
        );
    }
    if survey.unchanged.is_empty() {
        return format!(
            "variant `{name}` selects no sampled event with `{}`; change its `where`, or the sample",
            arm.filter
        );
    }
    let reasons: Vec<_> = survey
        .unchanged
        .iter()
        .map(|(reason, events)| format!("{events}: {reason}"))
        .collect();
    let fix = match &arm.dose {
        Some(dose) => format!("take {} out of the list", dose.value),
        None => "change its settings, or remove it".to_owned(),
    };
    format!(
        "variant `{name}` can change none of its events ({}); {fix}",
        reasons.join("; ")
    )
}

impl Plan {
    /// Explains why the combinations have no events, though each factor has some.
    fn why_nothing_is_shared(&self) -> String {
        let factors = self
            .trials
            .crossing
            .iter()
            .flat_map(|crossing| &crossing.arms);
        let counts = factors.map(|&at| {
            let (arm, survey) = (&self.trials.arms[at], &self.survey.arms[at]);
            format!("`{}` has {}", arm.name, survey.events)
        });
        let together = self.survey.arms.last().map(|arm| &arm.unchanged);
        let together = (together.into_iter().flatten())
            .map(|(reason, events)| format!("combined, {events} are left out: {reason}"));
        format!(
            "the factors share no event that all of them select and can change ({}); make their `where` overlap, or remove one from `factors`",
            counts.chain(together).collect::<Vec<_>>().join("; ")
        )
    }

    /// A note for when the replayed change cannot be compared with a change in the log.
    fn attribution_note(&self) -> Option<String> {
        let why = match &self.study.attribution.as_ref()?.log {
            Some(log) if log.baseline.rated > 0 && log.candidate.rated > 0 => return None,
            Some(log) if log.baseline.recall.and(log.candidate.recall).is_some() => return None,
            Some(_) => "the two models' events share neither `corrected` nor `expected`".into(),
            None => match &self.trials.full_combination()?.model {
                Some(model) => format!("it has no events of {} to compare", model.name),
                None => "no factor swaps the model".to_owned(),
            },
        };
        Some(format!(
            "Attribution is not set beside the log, since {why}."
        ))
    }
}
