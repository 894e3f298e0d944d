//! What `reenact plan` shows.

use std::collections::BTreeMap;

use reenact_document::{Document, Table, document_terminal};
use reenact_providers::PRICES_DATE;
use reenact_records::{Against, ChangeKind, Outlook, Stratum};
use serde::Serialize;

use crate::early_stop::EarliestStop;
use crate::error::Error;
use crate::estimate::{self, CostRange, Estimate};
use crate::experiment::settings::{ActionSettings, ScorerSettings};
use crate::plan::Plan;
use crate::resolve::live::LiveOutline;
use crate::resolve::scorer;
use crate::support::Support;

const FORMAT: u32 = 1;

/// What a plan would do and cost, and what to know before running it. It serialises to what
/// `reenact plan --json` prints.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Outline {
    format: u32,
    experiment: String,
    simulated: bool,
    logged_events: u64,
    /// The events in the sample.
    pub events: u64,
    strata: Vec<Stratum>,
    repeats: u32,
    arms: Vec<ArmOutline>,
    instruments: Vec<InstrumentOutline>,
    live: Vec<LiveOutline>,
    actions: Option<ActionSettings>,
    scorers: Vec<ScorerSettings>,
    /// The command that each provider gets its key from, if it has one.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    key_commands: BTreeMap<String, Vec<String>>,
    gates: Vec<String>,
    /// Which verdicts each variant can get, and what to add for more.
    pub possible_verdicts: Vec<String>,
    /// The calls that a run makes from an empty cache, if models take the logged number of steps.
    pub calls: u64,
    /// Whether every cost is at the batch price.
    batch: bool,
    cost_usd: Option<CostRange>,
    budget_usd: Option<f64>,
    prices_date: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    stop_early: Option<EarliestStop>,
    support: Support,
    /// What may spoil or stop the run.
    pub warnings: Vec<String>,
    notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
struct ArmOutline {
    name: String,
    changes: Vec<ChangeKind>,
    ablation: bool,
    events: u64,
    conversations: u64,
    /// Its `basis`, and the `verdicts` that it can get. The control has neither.
    #[serde(flatten)]
    outlook: Option<Outlook>,
    /// Events that it cannot change, by reason.
    left_out: BTreeMap<String, u64>,
    calls: u64,
    cost_usd: Option<CostRange>,
}

#[derive(Clone, Debug, Serialize)]
struct InstrumentOutline {
    name: String,
    model: String,
    calls: u64,
    cost_usd: Option<CostRange>,
}

impl Plan {
    /// Describes the plan. This reads the sample again, to see what its evidence supports.
    pub fn outline(&self) -> Result<Outline, Error> {
        self.outline_at(false)
    }

    /// Describes the plan at the batch price. It is refused if a batched run would be.
    pub fn batched_outline(&self) -> Result<Outline, Error> {
        self.check_batches()?;
        self.outline_at(true)
    }

    fn outline_at(&self, batch: bool) -> Result<Outline, Error> {
        let cost = |estimate: &Estimate| {
            let (low, high) = estimate.quote_usd(batch)?;
            Some(CostRange { low, high })
        };
        let (survey, support) = (&self.survey, self.support()?);
        let arms = (self.study.arms.iter().zip(&survey.arms)).zip(self.outlooks());
        let arms = arms.map(|((design, arm), outlook)| ArmOutline {
            outlook,
            name: design.name.clone(),
            changes: design.changes.clone(),
            ablation: design.ablation,
            events: arm.events,
            conversations: arm.conversations.len() as u64,
            left_out: arm.unchanged.clone(),
            calls: arm.replays.calls,
            cost_usd: cost(&arm.replays),
        });
        let judges = (self.trials.judges.iter())
            .map(|judge| (judge.name.as_str(), &judge.model))
            .zip(&survey.judges);
        let extractor =
            (self.trials.extractor.iter()).map(|model| (("extractor", model), &survey.extractions));
        let instruments =
            judges
                .chain(extractor)
                .map(|((name, model), estimate)| InstrumentOutline {
                    name: name.to_owned(),
                    model: model.id.clone(),
                    calls: estimate.calls,
                    cost_usd: cost(estimate),
                });
        let unsupported = support.warning(
            self.study.thresholds.fidelity_warn,
            self.trials.evidence_pattern.is_some(),
        );
        Ok(Outline {
            format: FORMAT,
            experiment: self.study.name.clone(),
            simulated: self.study.simulated,
            logged_events: self.logged_events,
            events: self.members.len() as u64,
            strata: self.study.strata.clone(),
            repeats: self.study.repeats,
            arms: arms.collect(),
            instruments: instruments.collect(),
            live: self
                .trials
                .live
                .iter()
                .map(|service| service.outline())
                .collect(),
            actions: self.trials.actions.clone(),
            scorers: self.experiment.settings.scorers.clone(),
            key_commands: (self.models.iter().map(|model| &model.provider))
                .filter_map(|provider| {
                    Some((
                        provider.name.clone(),
                        provider.settings.key_command.clone()?,
                    ))
                })
                .collect(),
            gates: self
                .study
                .gates
                .iter()
                .map(|gate| gate.name.clone())
                .collect(),
            possible_verdicts: self.prospects(batch),
            calls: survey.total().calls,
            batch,
            cost_usd: cost(&survey.total()),
            budget_usd: self.budget_usd(),
            prices_date: PRICES_DATE,
            stop_early: EarliestStop::of(&self.study, survey, batch),
            warnings: unsupported
                .into_iter()
                .chain(self.warnings(batch))
                .chain(self.setup_warnings())
                .collect(),
            notes: self.study.notes.clone(),
            support,
        })
    }

    /// Warnings about missing keys and prices, and about the judges.
    fn setup_warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for service in &self.trials.live {
            let unset_key = service.credential(&self.experiment.source).err();
            warnings.extend(unset_key.map(|error| format!("{error} before a run.")));
        }
        for model in &self.models {
            let unset_key = model.provider.credential(&self.experiment.source).err();
            let unset_key = unset_key.map(|error| format!("{error} before a run."));
            warnings.extend(unset_key.filter(|warning| !warnings.contains(warning)));
            if model.price.is_none() {
                let name = &model.name;
                warnings.push(format!("{name} has no price, so its cost is unknown; add `price` under [models.{name:?}]."));
            }
        }
        let judges = self.study.judges.iter();
        for judge in judges.filter(|judge| judge.against == Against::Logged) {
            warnings.push(format!(
                "{} judges each variant against the log, so its scores are not effects and give no finding.",
                judge.name
            ));
        }
        let judges = self.study.judges.iter();
        for judge in judges.filter(|judge| !judge.relatives.is_empty()) {
            let relatives = judge.relatives.join(", ");
            warnings.push(format!(
                "The judge {} is of the same family as {relatives}, and may favour it.",
                judge.model
            ));
        }
        warnings
    }
}

impl Outline {
    /// The high estimate, if every price is known.
    #[doc(hidden)]
    pub fn most_cost_usd(&self) -> Option<f64> {
        self.cost_usd.map(|cost| cost.high)
    }

    /// As plain text, wrapped to `width` columns if that is given.
    pub fn tables(&self, width: Option<usize>) -> String {
        let mut document = Document::new(format!(
            "Plan for {}{}",
            self.experiment,
            if self.simulated { " (simulated)" } else { "" }
        ));
        document.paragraph(self.headline());
        (self.possible_verdicts.iter()).for_each(|sentence| document.paragraph(sentence));
        if !self.warnings.is_empty() {
            let warnings = self.warnings.iter();
            document.list(warnings.map(|text| format!("Warning: {text}")).collect());
        }
        let mut strata = Table::new()
            .text(&["stratum"])
            .figures(&["in the log", "sampled"]);
        for stratum in &self.strata {
            strata.row([
                stratum.name.clone(),
                stratum.population.to_string(),
                stratum.sampled.to_string(),
            ]);
        }
        document.table(strata);
        document.table(self.calls_table());
        LiveOutline::list(&self.live, &mut document);
        scorer::list(&self.scorers, &mut document);
        for (provider, command) in &self.key_commands {
            let command = serde_json::json!(command);
            document.paragraph(format!(
                "A run starts {command} to get the key for provider {provider}."
            ));
        }
        if self.actions.is_some() {
            document
                .paragraph("`actions` scores each replay's tool calls against the logged ones.");
        }
        if !self.gates.is_empty() {
            document.paragraph(format!("Gates: {}.", self.gates.join("; ")));
        }
        document.paragraph(self.support_sentence());
        let left_out = self.arms.iter().flat_map(|arm| {
            arm.left_out.iter().map(|(reason, events)| {
                format!("{} leaves out {events} events: {reason}.", arm.name)
            })
        });
        document.list(left_out.chain(self.notes.iter().cloned()).collect());
        document.paragraph(format!(
            "Calls and costs assume an empty cache and the logged number of tool calls. Equal requests are bought \
             once, so there may be fewer; only budget_usd is a cap. \
             Built-in prices are those of {}.",
            self.prices_date
        ));
        document_terminal(&document, width)
    }

    fn headline(&self) -> String {
        let repeats = if self.repeats > 1 {
            format!(", {} times each", self.repeats)
        } else {
            String::new()
        };
        let budget = self.budget_usd.map_or_else(
            || "There is no budget".to_owned(),
            |usd| format!("The budget is ${usd}"),
        );
        let price = if self.batch {
            " at the batch price"
        } else {
            ""
        };
        let cost = self.cost_usd.map_or_else(
            || "at an unknown cost".to_owned(),
            |range| format!("for {}{price}", dollars(Some(range))),
        );
        format!(
            "A run replays {} of {} events{repeats}, in about {} calls, {cost}. {budget}.",
            self.events, self.logged_events, self.calls
        )
    }

    fn calls_table(&self) -> Table {
        let mut table = Table::new().text(&["arm", "changes"]).figures(&[
            "events",
            "conversations",
            "calls",
            "cost",
        ]);
        for arm in &self.arms {
            let changes: Vec<_> = arm.changes.iter().map(|kind| kind.key()).collect();
            let changes = if changes.is_empty() {
                "nothing".to_owned()
            } else {
                changes.join(", ")
            };
            let figures =
                [arm.events, arm.conversations, arm.calls].map(|figure| figure.to_string());
            let label = if arm.ablation { " (ablation)" } else { "" };
            table.row(
                [format!("{}{label}", arm.name), changes]
                    .into_iter()
                    .chain(figures)
                    .chain([dollars(arm.cost_usd)]),
            );
        }
        for instrument in &self.instruments {
            let name = format!("({}: {})", instrument.name, instrument.model);
            let (calls, cost) = (instrument.calls.to_string(), dollars(instrument.cost_usd));
            table.row([&*name, "", "", "", &calls, &cost]);
        }
        table
    }

    fn support_sentence(&self) -> String {
        let support = &self.support;
        match support.mean.zip(support.median) {
            Some((mean, median)) => format!(
                "The logged context supports {:.0}% of a logged answer's facts on average (median {:.0}%). Of \
                 {} answers with facts, it supports {} in full and {} not at all.",
                mean * 100.0,
                median * 100.0,
                support.events_with_facts,
                support.fully_supported,
                support.unsupported
            ),
            None => "No logged answer has facts to look for in its context.".to_owned(),
        }
    }
}

fn dollars(range: Option<CostRange>) -> String {
    range.map_or_else(
        || "unknown".to_owned(),
        |range| estimate::dollars((range.low, range.high)),
    )
}
