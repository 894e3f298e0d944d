//! Replays one live turn on the candidate. Its tool calls are answered from the *tape*, which is the
//! live turn's own tool results.

use parking_lot::Mutex;
use reenact_analysis::PROMPT_CUT;
use reenact_calls::{Budget, Connections, Hinter, Refusal, SendError, connect};
use reenact_events::Event;
use reenact_plan::{CallNeeds, Error, ErrorKind, Setup, ShadowPlan, why_unbounded};
use reenact_providers::{Failure, Halt};
use reenact_records::Outcome as ReplayOutcome;
use reenact_runfolder::Money;
use reenact_trials::{CALL_AS_TEXT, EventRun, ReplayResult, UNCHOSEN_CAP};
use reenact_wire::{check_request, take_provider_run};

use super::calls::{CallContext, TurnCalls};
use super::candidate_event;
use super::files::{FOLDER, Files, Outcome, Row, Tape};
use super::scoring::plan;
use crate::settings::Canary;
use crate::settings::target::Target;

pub struct ShadowReplayer {
    shadow_plan: ShadowPlan,
    context: CallContext,
    _connections: Connections,
}

/// Why a turn has no answer from the candidate that can be scored.
pub enum NoPair {
    /// It asked for something that the tape lacks, and got an error that no real tool would give.
    Missed,
    /// It cannot be replayed faithfully or safely, for this reason.
    Unreplayable(&'static str),
    NoReply(SendError),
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
        let shadow_plan = ShadowPlan::new(
            &experiment,
            [&canary.incumbent.model, candidate],
            canary.system.as_ref(),
        )?;
        let needs = CallNeeds {
            source: &file.experiment.source,
            models: std::slice::from_ref(candidate),
            budget_usd: Some(budget_usd),
            estimate: Default::default(),
        };
        let connections = connect(&[needs]).await?;
        let client = connections.by_plan[0].values().next();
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

    /// Returns the candidate's event as a line, and fills in what `row` says of the replay.
    /// Each reply is written to `files` before its slot is freed. Dropping this future may lose one.
    pub async fn replay(
        &self,
        live: &Event,
        row: &mut Row,
        files: &Files,
    ) -> Result<String, NoPair> {
        let setup = self.setup(live).map_err(NoPair::Unreplayable)?;
        let calls = TurnCalls {
            context: &self.context,
            files,
            id: row.id,
            totals: Mutex::default(),
        };
        let replay = self.run(live, &setup, &calls).await;
        let totals = calls.totals.into_inner();
        row.calls = totals.replies;
        row.cost_usd = (!totals.has_unpriced).then(|| totals.cost.usd());
        let halted = SendError::Refused(Refusal::Halted);
        let replay = replay.ok_or_else(|| NoPair::NoReply(totals.error.unwrap_or(halted)))?;
        row.tape = Tape {
            exact: replay.tape.exact,
            approximate: replay.tape.approximate,
            miss: replay.tape.miss,
        };
        check_replay(live, &replay, row)?;
        let model = &self.shadow_plan.model().id;
        let line = (totals.last)
            .and_then(|(sent, reply)| candidate_event::write(live, model, sent, reply, &replay))
            .ok_or(NoPair::Unreplayable("the candidate's turn is no event"))?;
        row.outcome = match replay.outcome {
            ReplayOutcome::Called => Outcome::Called,
            ReplayOutcome::Refused => Outcome::Refused,
            ReplayOutcome::CutOff => Outcome::CutOff,
            ReplayOutcome::ToolLoop => Outcome::ToolLoop,
            _ => Outcome::Answered,
        };
        Ok(line)
    }

    fn setup(&self, live: &Event) -> Result<Setup, &'static str> {
        const INVALID: &str = "the candidate's API cannot take the turn";
        let mut setup = self
            .shadow_plan
            .setup(live)
            .ok_or("its system prompt lacks the text that `system` replaces")?;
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
        calls: &TurnCalls<'_>,
    ) -> Option<ReplayResult> {
        let trial_plan = &self.shadow_plan.trials;
        let event_run = EventRun {
            plan: trial_plan,
            replies: calls,
            event: live,
            position: 0,
            stratum: None,
            planted: None,
        };
        event_run
            .replay(trial_plan.arms.first()?, setup, 0, None)
            .await
            .ok()
    }
}

/// Refuses a replay that failed or missed the tape, and notes any misses in `row`.
fn check_replay(live: &Event, replay: &ReplayResult, row: &mut Row) -> Result<(), NoPair> {
    if let ReplayOutcome::Failed(reason) = &replay.outcome {
        let mut faults = [PROMPT_CUT, CALL_AS_TEXT, UNCHOSEN_CAP].into_iter();
        let fault = faults.find(|fault| fault == reason);
        return Err(NoPair::Unreplayable(fault.unwrap_or("its replay failed")));
    }
    if replay.tape.miss == 0 {
        return Ok(());
    }
    // An undeclared name is the model's own text, so it is not stored.
    let declared = |name: &String| match live.tools.iter().any(|tool| tool.name == *name) {
        true => name.clone(),
        false => "(undeclared)".to_owned(),
    };
    row.missed_tools = replay.missed.iter().map(declared).collect();
    let mut results = live.exchanges().map(|(_, result)| &result.text);
    row.outcome = match results.all(|result| replay.fetched.contains(result)) {
        true => Outcome::WentFurther,
        false => Outcome::Missed,
    };
    Err(NoPair::Missed)
}
