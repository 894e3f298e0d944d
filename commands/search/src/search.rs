//! Plans a search, gives it its folder, and runs it.

use std::path::Path;
use std::sync::Arc;

use futures_util::future::LocalBoxFuture;
use reenact_calls::{Forecast, Options, connect};
use reenact_plan::{
    At, CallNeeds, Catalogue, CostRange, EVENTS, Error, Estimate, Experiment, Fresh, INPUTS, Model,
    Plan, check_prices,
};
use reenact_runfolder::{
    Folder, Money, RESULTS, Readers, SEARCH, check_run_folder, is_unused, newest_first,
    resume_or_create, take, write_pretty,
};
use serde_json::{Value, json};

use crate::folder::{Course, RESULT, SEAL, Seal, SearchRecord, is_finished, spent};
use crate::repair::writer;
use crate::request::Request;
use crate::result::{FORMAT, Outline, Report, StageOutline};
use crate::running::{Running, plan_stage, scratch};
use crate::stage::Stop;
use crate::subject::Subject;

/// A search that has been checked against its events.
pub struct Search {
    request: Request,
    plan: Plan,
    /// The experiment's settings as they are written.
    settings: Value,
    writer: Option<Arc<Model>>,
    /// Every model that some stage calls.
    models: Vec<Arc<Model>>,
    /// The name, the events and the cost of each stage.
    stages: Vec<(&'static str, usize, Estimate)>,
}

impl Search {
    /// Plans every stage that the search may run. It sends nothing and needs no key.
    pub fn new(experiment: &Experiment, request: Request) -> Result<Self, Error> {
        let plan = Plan::new(experiment)?;
        let settings = json!(experiment.source.parse::<toml::Table>()?);
        let subject = Subject::new(&plan, &settings, request.variant())?;
        let (mut stages, mut models) = (Vec::new(), Vec::new());
        for stage in request.foresee(&subject)? {
            let scratch = scratch()?;
            let planned = plan_stage(&plan, &settings, &stage, &scratch.path().join(EVENTS))?;
            stages.push((stage.name, stage.cases.len(), planned.call_needs().estimate));
            models.extend(planned.models);
        }
        let mut writer = None;
        if let Request::Repair {
            writer: name,
            examples,
            ..
        } = &request
        {
            let model = Catalogue::new(experiment)?.named(name, &At::default())?;
            stages.insert(
                1,
                ("writer", *examples, writer::estimate(&model, *examples)),
            );
            models.push(model.clone());
            writer = Some(model);
        }
        models.sort_by(|a, b| a.name.cmp(&b.name));
        models.dedup_by(|a, b| a.name == b.name);
        check_prices(experiment, &models)?;
        Ok(Self {
            request,
            plan,
            settings,
            writer,
            models,
            stages,
        })
    }

    fn needs<'a>(&'a self, models: &'a [Arc<Model>]) -> CallNeeds<'a> {
        let mut estimate = Estimate::default();
        (self.stages.iter()).for_each(|(.., stage)| estimate.add(*stage, 1));
        CallNeeds {
            models,
            estimate,
            ..self.plan.call_needs()
        }
    }

    pub fn outline(&self) -> Outline {
        let cost = |estimate: &Estimate| {
            estimate
                .cost_usd()
                .map(|(low, high)| CostRange { low, high })
        };
        let stages = self
            .stages
            .iter()
            .map(|&(name, events, estimate)| StageOutline {
                name,
                events,
                calls: estimate.calls,
                cost_usd: cost(&estimate),
            });
        let total = self.needs(&[]).estimate;
        Outline {
            format: FORMAT,
            request: self.request.clone(),
            stages: stages.collect(),
            calls: total.calls,
            cost_usd: cost(&total),
            budget_usd: self.plan.budget_usd(),
        }
    }

    /// Runs the search, or goes on with the one that the same command left unfinished.
    pub fn run<'a>(&'a self, options: &'a Options) -> LocalBoxFuture<'a, Result<Report, Error>> {
        Box::pin(self.run_stages(options))
    }

    async fn run_stages(&self, options: &Options) -> Result<Report, Error> {
        let name = format!("{}-{}", self.plan.name(), self.request.command());
        let (out, needs) = (options.out.as_deref(), self.needs(&self.models));
        check_run_folder(&name, false, out, options.cache_folder())?;
        // A key that only a later stage needs must be missed before anything is paid for.
        connect(&[needs]).await?;
        let parent = Path::new(RESULTS).join(&name);
        let named = out.map(|out| self.resumes_in(out)).transpose()?;
        if !options.observer.approves(Forecast::new(
            needs.estimate,
            needs.budget_usd,
            needs.models,
        )) {
            return Err(Error::incomplete(
                "its cost was not approved, so nothing was sent",
            ));
        }
        let (folder, resumed) = match out {
            Some(out) => (take(out)?, named.flatten()),
            None => {
                let unfinished = newest_first(&parent)
                    .filter_map(|path| Some((self.resumes_in(&path).ok()??, path)));
                resume_or_create(&parent, unfinished.map(|(sample, path)| (path, sample)))?
            }
        };
        let plan = match &resumed {
            Some(Sample::Earlier(plan)) => plan,
            _ => self.begin(&folder).map(|()| &self.plan)?,
        };
        let mut running = Running {
            whole: plan,
            settings: &self.settings,
            writer: (self.writer.as_ref()).map(|model| self.needs(std::slice::from_ref(model))),
            folder: &folder,
            options,
            spent_before: match out.is_none() && needs.budget_usd.is_some() {
                true => unfinished_spend(&parent, folder.path(), options)?,
                false => Money::default(),
            },
            course: Course::default(),
            confirming: None,
            silenced: Arc::default(),
        };
        let subject = Subject::new(plan, &self.settings, self.request.variant())?;
        let (finding, stop) = self.request.search(&subject, &mut running).await?;
        let (complete, mut stopped) = (stop.is_none(), None);
        match stop {
            Some(Stop::Error(error)) => return Err(error),
            Some(Stop::Incomplete(reason)) => stopped = Some(reason),
            Some(Stop::CheckFailed(message)) => running.course.failed_checks.push(message),
            None => {}
        }
        let outcome = (running.course).outcome(folder.path(), &self.request, finding, complete)?;
        if complete {
            folder.replace(RESULT, Readers::Owner, |out| write_pretty(out, &outcome))?;
            folder.replace(SEAL, Readers::Anyone, |out| {
                write_pretty(out, &Seal::of(folder.path()))
            })?;
        }
        Ok(Report {
            outcome,
            stopped,
            folder: folder.path().to_owned(),
            run: running.confirming,
        })
    }

    /// The sample of this search, if the folder holds it unfinished. It is an error if it holds anything else.
    fn resumes_in(&self, path: &Path) -> Result<Option<Sample>, Error> {
        let refuse = |what: &str| {
            Error::bad_input(format!(
                "{} {what}; name another folder with --out",
                path.display()
            ))
        };
        if !path.join(SEARCH).exists() {
            return match is_unused(path, SEARCH)? {
                true => Ok(None),
                false => Err(refuse("holds files that are not a search's")),
            };
        }
        if is_finished(path) {
            return Err(refuse("holds a finished search"));
        }
        let stored = SearchRecord::read(path)?;
        let other =
            || refuse("holds another search (the experiment, its inputs or the flags differ)");
        if stored.request != self.request
            || stored.writer != self.writer.as_deref().map(Model::design)
        {
            return Err(other());
        }
        if stored.plan.hash == self.plan.hash(&Fresh::No) {
            return Ok(Some(Sample::Same));
        }
        let earlier = self
            .plan
            .on_sample_of(path, &stored.plan, &Fresh::No)
            .ok_or_else(other)?;
        Ok(Some(Sample::Earlier(Box::new(earlier))))
    }

    /// Saves all that is needed to make the search again.
    fn begin(&self, folder: &Folder) -> Result<(), Error> {
        let began = jiff::Timestamp::now()
            .strftime("%Y-%m-%dT%H:%M:%SZ")
            .to_string();
        let record = SearchRecord {
            format: FORMAT,
            request: self.request.clone(),
            writer: self.writer.as_deref().map(Model::design),
            plan: self.plan.record(self.plan.hash(&Fresh::No), began, None),
        };
        let inputs = self.plan.kept_inputs()?;
        folder.replace(SEARCH, Readers::Owner, |out| write_pretty(out, &record))?;
        folder.replace(INPUTS, Readers::Owner, |out| write_pretty(out, &inputs))?;
        folder.copy_events(&self.plan).map(drop)
    }
}

/// The events that an unfinished search goes on with.
enum Sample {
    Same,
    /// The log has grown, and the search keeps the events that it began with.
    Earlier(Box<Plan>),
}

/// What the other searches under `parent` have spent since the last one that finished.
fn unfinished_spend(parent: &Path, own: &Path, options: &Options) -> Result<Money, Error> {
    let others = newest_first(parent).filter(|path| path != own && path.join(SEARCH).is_file());
    let mut total = Money::default();
    for other in others.take_while(|path| !is_finished(path)) {
        total += spent(&other, None)?;
    }
    if total > Money::default() {
        options.observer.notice(format!(
            "The budget includes ${:.4} that unfinished searches in {} spent. To start a new one, name a folder with --out.",
            total.usd(),
            parent.display()
        ));
    }
    Ok(total)
}
