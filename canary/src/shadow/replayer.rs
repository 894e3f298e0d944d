//! Replays one live turn on the candidate. Its tool calls are answered from the *tape*, which is the
//! live turn's own tool results.

use std::collections::BTreeSet;

use parking_lot::Mutex;
use reenact_analysis::PROMPT_CUT;
use reenact_calls::{Budget, Connections, Hinter, connect};
use reenact_events::Event;
use reenact_plan::{CallNeeds, Error, ErrorKind, Setup, ShadowPlan, why_unbounded};
use reenact_providers::{Failure, Halt};
use reenact_records::{Outcome, TapeCounts};
use reenact_runfolder::Money;
use reenact_trials::{CALL_AS_TEXT, EventRun, ReplayResult, UNCHOSEN_CAP};
use reenact_wire::{check_request, take_provider_run};

use super::calls::{CallContext, CallTotals, Interruption, TurnCalls};
use super::candidate_event;
use super::files::{FOLDER, Files};
use super::scoring::plan;
use crate::id::EventId;
use crate::settings::Canary;
use crate::settings::target::Target;

pub struct ShadowReplayer {
    shadow_plan: ShadowPlan,
    context: CallContext,
    _connections: Connections,
}

/// What came of one turn.
#[derive(Debug)]
pub struct Replayed {
    pub ending: Ending,
    /// The replies that were paid for.
    pub calls: u32,
    /// Their price, unless a server left it unknown.
    pub cost_usd: Option<f64>,
    /// How its tool calls were answered, if it came to an end.
    pub tape: TapeCounts,
}

/// How a shadowed turn ended.
#[derive(Debug)]
pub enum Ending {
    /// The model finished the turn, so it can be scored. The outcome is never a failure.
    Paired {
        outcome: Outcome,
        candidate_line: String,
    },
    /// It asked for something that the tape lacks, and got an error that no real tool would give.
    Missed {
        /// It also fetched all that the live model did.
        went_further: bool,
        /// The tools whose calls missed. An undeclared name is the model's own text, so it is not
        /// stored.
        tools: BTreeSet<String>,
    },
    /// It cannot be replayed faithfully or safely, for this reason.
    Unreplayable(&'static str),
    Interrupted(Interruption),
}

impl ShadowReplayer {
    /// Reads the candidate's key, and sends nothing. `spent_usd` is the cost of the replies stored
    /// so far.
    pub async fn open(
        canary: &Canary,
        candidate: &Target,
        budget_usd: f64,
        spent_usd: f64,
    ) -> Result<Self, Error> {
        let (file, candidate, folder) = (&canary.file, &candidate.model, &canary.out.join(FOLDER));
        plan::check(file)?;
        let (of_judges, mut experiment) = (plan::share_of_judges(file), file.experiment.clone());
        experiment.settings.budget_usd = experiment.settings.budget_usd.or(of_judges);
        let budget_usd = budget_usd - of_judges.unwrap_or_default();
        let shadow_plan = ShadowPlan::new(&experiment, [&canary.incumbent.model, candidate])?;
        let needs = CallNeeds {
            source: &file.experiment.source,
            models: std::slice::from_ref(candidate),
            budget_usd: Some(budget_usd),
            estimate: Default::default(),
        };
        let connections = connect(&[needs]).await?;
        let client = connections
            .lines
            .iter()
            .flat_map(|clients| clients.values())
            .next();
        let no_client = || Error::new(ErrorKind::Unexpected, "the candidate has no client");
        let budget = Budget::open(Some(budget_usd), Money::from_usd(spent_usd), folder);
        Ok(Self {
            shadow_plan,
            context: CallContext {
                connection: client.ok_or_else(no_client)?.clone(),
                budget: budget.map_err(|error| Error::cannot_write(folder, &error))?,
                hinter: Hinter::default(),
                halt: Halt::default(),
            },
            _connections: connections,
        })
    }

    /// How many turns its provider takes at once.
    pub fn concurrency(&self) -> usize {
        self.shadow_plan.model().provider.limits.concurrency as usize
    }

    /// What is known to be spent, in earlier processes too.
    pub fn spent_usd(&self) -> f64 {
        self.context.budget.spent().usd()
    }

    pub fn advice(&self, failure: &Failure) -> String {
        self.shadow_plan.model().advice(failure, false)
    }

    /// Once this is raised nothing more is sent, but calls already sent are finished.
    pub fn halt(&self) -> &Halt {
        &self.context.halt
    }

    /// Each reply is written to `files` before its slot is freed. Dropping this future may lose one.
    pub async fn replay(&self, live: &Event, id: EventId, files: &Files) -> Replayed {
        let turn_calls = TurnCalls {
            context: &self.context,
            files,
            id,
            totals: Mutex::default(),
        };
        let replay = match self.setup(live) {
            Ok(setup) => Ok(self.run(live, &setup, &turn_calls).await),
            Err(reason) => Err(reason),
        };
        let totals = turn_calls.totals.into_inner();
        Replayed {
            calls: totals.replies,
            cost_usd: (!totals.has_unpriced).then(|| totals.cost.usd()),
            tape: match &replay {
                Ok(Some(replay)) => replay.tape,
                _ => TapeCounts::default(),
            },
            ending: match replay {
                Ok(Some(replay)) => self.ending(live, replay, totals),
                Ok(None) => {
                    Ending::Interrupted(totals.interruption.unwrap_or(Interruption::Halted))
                }
                Err(reason) => Ending::Unreplayable(reason),
            },
        }
    }

    fn setup(&self, live: &Event) -> Result<Setup, &'static str> {
        const INVALID: &str = "the candidate's API cannot take the turn";
        let mut setup = self.shadow_plan.setup(live).ok_or(INVALID)?;
        // Without such tools the candidate would lack what the live model had.
        if !setup.provider_run.is_empty()
            || !take_provider_run(&mut setup.scenario.params).is_empty()
        {
            return Err("the provider runs tools of its own");
        }
        let messages = [live.prompt(), live.steps()];
        if why_unbounded(&setup.model, &setup.scenario.params, &messages).is_some() {
            return Err(
                "its cost has no bound; give the candidate `context_tokens`, and keep the cap out of `drop_params`",
            );
        }
        check_request(&setup.request(), setup.model.provider.api).map_err(|_| INVALID)?;
        Ok(setup)
    }

    async fn run(
        &self,
        live: &Event,
        setup: &Setup,
        turn_calls: &TurnCalls<'_>,
    ) -> Option<ReplayResult> {
        let recipe = &self.shadow_plan.recipe;
        let event_run = EventRun {
            recipe,
            caller: turn_calls,
            event: live,
            position: 0,
            stratum: None,
            planted: None,
        };
        event_run
            .play(recipe.arms.first()?, setup, 0, None)
            .await
            .ok()
    }

    fn ending(&self, live: &Event, replay: ReplayResult, totals: CallTotals) -> Ending {
        if let Outcome::Failed(reason) = &replay.outcome {
            let mut faults = [PROMPT_CUT, CALL_AS_TEXT, UNCHOSEN_CAP].into_iter();
            let fault = faults.find(|fault| fault == reason);
            return Ending::Unreplayable(fault.unwrap_or("its replay failed"));
        }
        if replay.tape.miss > 0 {
            let mut results = live.exchanges().map(|(_, result)| &result.text);
            let declared = |name: &String| match live.tools.iter().any(|tool| tool.name == *name) {
                true => name.clone(),
                false => "(undeclared)".to_owned(),
            };
            return Ending::Missed {
                tools: replay.missed.iter().map(declared).collect(),
                went_further: results.all(|result| replay.fetched.contains(result)),
            };
        }
        let model = &self.shadow_plan.model().id;
        match (totals.last)
            .and_then(|(sent, reply)| candidate_event::write(live, model, sent, reply, &replay))
        {
            Some(candidate_line) => Ending::Paired {
                outcome: replay.outcome,
                candidate_line,
            },
            None => Ending::Unreplayable("the candidate's turn is no event"),
        }
    }
}
