//! Replays one live turn on the candidate, with the turn's own tool results as its tape.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use reenact_analysis::PROMPT_CUT;
use reenact_calls::{Budget, Connection, Connections, Hinter, connect};
use reenact_events::Event;
use reenact_plan::{CallNeeds, Error, ErrorKind, Setup, ShadowPlan, why_unbounded};
use reenact_providers::{Failure, Halt};
use reenact_records::{Outcome, TapeCounts};
use reenact_runfolder::Money;
use reenact_trials::{CALL_AS_TEXT, EventRun, ReplayResult, UNCHOSEN_CAP};
use reenact_wire::{check_request, take_provider_run};

use super::relay::{PaidReply, Seen, Setback, TurnRelay, Way};
use super::twin;
use crate::file::CanaryFile;
use crate::scoring::comparison;

/// The candidate, ready to be called.
pub struct ShadowReplayer {
    understudy: ShadowPlan,
    line: Arc<Connection>,
    way: Way,
    _connections: Connections,
}

/// What came of one turn.
#[derive(Debug)]
pub struct Replayed {
    /// How it ended.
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
    /// With a result of the model's own, which is fit to score.
    Paired {
        /// Never a failure.
        outcome: Outcome,
        /// The candidate's event, as a line.
        twin: String,
    },
    /// It asked for something that the tape lacks, and got an error that no real tool would give.
    Missed {
        /// It also fetched all that the live model did.
        went_further: bool,
        /// The tools that it called in vain. A name that the model made up is its text, so is not kept.
        tools: BTreeSet<String>,
    },
    /// It cannot be replayed faithfully or safely, for this reason.
    Unfit(&'static str),
    /// It was cut short.
    Cut(Setback),
}

impl ShadowReplayer {
    /// Reads the candidate's key, and sends nothing. `spent_usd` is the cost of the replies that
    /// were kept, and `folder` holds what may have been billed beyond it.
    pub async fn open(
        file: &CanaryFile,
        folder: &Path,
        budget_usd: f64,
        spent_usd: f64,
    ) -> Result<Self, Error> {
        let no_candidate = || file.error(&["shadow"], "[shadow] needs a `candidate`");
        let candidate = &file.candidate.as_ref().ok_or_else(no_candidate)?.model;
        comparison::check(file)?;
        let (of_judges, mut experiment) =
            (comparison::share_of_judges(file), file.experiment.clone());
        experiment.settings.budget_usd = experiment.settings.budget_usd.or(of_judges);
        let budget_usd = budget_usd - of_judges.unwrap_or_default();
        let understudy = ShadowPlan::new(&experiment, [&file.incumbent.model, candidate])?;
        let order = CallNeeds {
            source: &file.experiment.source,
            models: std::slice::from_ref(candidate),
            budget_usd: Some(budget_usd),
            estimate: Default::default(),
        };
        let connections = connect(&[order]).await?;
        let line = connections.lines.iter().flat_map(|it| it.values()).next();
        let no_line = || Error::new(ErrorKind::Unexpected, "the candidate has no client");
        let budget = Budget::open(Some(budget_usd), Money::from_usd(spent_usd), folder);
        Ok(Self {
            understudy,
            line: line.ok_or_else(no_line)?.clone(),
            way: Way {
                budget: budget.map_err(|error| Error::cannot_write(folder, &error))?,
                hinter: Hinter::default(),
                halt: Halt::default(),
            },
            _connections: connections,
        })
    }

    /// How many turns its provider takes at once.
    pub fn concurrency(&self) -> usize {
        self.understudy.model().provider.limits.concurrency as usize
    }

    /// What is known to be spent, in earlier processes too.
    pub fn spent_usd(&self) -> f64 {
        self.way.budget.spent().usd()
    }

    /// What to do about a failure of the candidate's calls.
    pub fn advice(&self, failure: &Failure) -> String {
        self.understudy.model().advice(failure, false)
    }

    /// Once raised, nothing more is sent. Calls on the wire finish.
    pub fn halt(&self) -> &Halt {
        &self.way.halt
    }

    /// `keep` is given each reply before its slot is freed. Dropping this future may lose one.
    pub async fn replay(
        &self,
        live: &Event,
        keep: &(dyn Fn(PaidReply) -> io::Result<()> + Sync),
    ) -> Replayed {
        let relay = TurnRelay {
            way: &self.way,
            line: &self.line,
            keep,
            seen: Mutex::default(),
        };
        let played = match self.setup(live) {
            Ok(setup) => Ok(self.play(live, &setup, &relay).await),
            Err(reason) => Err(reason),
        };
        let seen = relay.seen.into_inner();
        Replayed {
            calls: seen.replies,
            cost_usd: (!seen.has_unpriced).then(|| seen.cost.usd()),
            tape: match &played {
                Ok(Some(played)) => played.tape,
                _ => TapeCounts::default(),
            },
            ending: match played {
                Ok(Some(played)) => self.ending(live, played, seen),
                Ok(None) => Ending::Cut(seen.setback.unwrap_or(Setback::Halted)),
                Err(reason) => Ending::Unfit(reason),
            },
        }
    }

    fn setup(&self, live: &Event) -> Result<Setup, &'static str> {
        const INVALID: &str = "the candidate's API cannot take the turn";
        let mut setup = self.understudy.setup(live).ok_or(INVALID)?;
        // Without such tools the candidate would lack what the live model had.
        if !setup.provider_run.is_empty()
            || !take_provider_run(&mut setup.scenario.params).is_empty()
        {
            return Err("the provider runs tools of its own");
        }
        if why_unbounded(
            &setup.model,
            &setup.scenario.params,
            &[live.prompt(), live.steps()],
        )
        .is_some()
        {
            return Err(
                "its cost has no bound; give the candidate `context_tokens`, and keep the cap out of `drop_params`",
            );
        }
        check_request(&setup.request(), setup.model.provider.api).map_err(|_| INVALID)?;
        Ok(setup)
    }

    async fn play(
        &self,
        live: &Event,
        setup: &Setup,
        relay: &TurnRelay<'_>,
    ) -> Option<ReplayResult> {
        let recipe = &self.understudy.recipe;
        let work = EventRun {
            recipe,
            caller: relay,
            event: live,
            position: 0,
            stratum: None,
            planted: None,
        };
        work.play(recipe.arms.first()?, setup, 0, None).await.ok()
    }

    fn ending(&self, live: &Event, played: ReplayResult, seen: Seen) -> Ending {
        if let Outcome::Failed(reason) = &played.outcome {
            let mut faults = [PROMPT_CUT, CALL_AS_TEXT, UNCHOSEN_CAP].into_iter();
            return Ending::Unfit(
                faults
                    .find(|it| it == reason)
                    .unwrap_or("its replay failed"),
            );
        }
        if played.tape.miss > 0 {
            let mut results = live.exchanges().map(|(_, result)| &result.text);
            let declared = |name: &String| match live.tools.iter().any(|it| it.name == *name) {
                true => name.clone(),
                false => "(undeclared)".to_owned(),
            };
            return Ending::Missed {
                tools: played.missed.iter().map(declared).collect(),
                went_further: results.all(|it| played.fetched.contains(it)),
            };
        }
        let model = &self.understudy.model().id;
        match (seen.last).and_then(|(sent, reply)| twin::write(live, model, sent, reply, &played)) {
            Some(twin) => Ending::Paired {
                outcome: played.outcome,
                twin,
            },
            None => Ending::Unfit("the candidate's turn is no event"),
        }
    }
}
