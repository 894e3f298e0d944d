//! Writes a canary's file for a variant that a run has tested.
//!
//! `support` says whether the result allows a canary, `tables` copies the run's settings, and `text`
//! lays out the file.

mod support;
mod tables;
mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use reenact_analysis::Summary;
use reenact_document::list;
use reenact_events::Event;
use reenact_plan::{Arm, Error, Plan};
use reenact_records::Verdict;
use reenact_runfolder::{Kind, Output, read_inputs, read_plan};
use reenact_wire::Adjustment;
use serde::Serialize;

use self::tables::Tables;
use self::text::Draft;
use crate::settings::Canary;

/// What `reenact canary propose` was asked for.
pub struct ProposalRequest<'a> {
    pub run: &'a Path,
    pub arm: Option<&'a str>,
    /// Picks the model in production, where the variant replayed the events of several.
    pub incumbent: Option<&'a str>,
    pub output: &'a Path,
}

/// A canary's file that has been written.
#[derive(Debug, Serialize)]
pub struct Proposal {
    pub file: String,
    pub arm: String,
    pub verdict: Verdict,
    pub incumbent: String,
    pub candidate: String,
    /// Whether the candidate's calls get another system prompt.
    pub changes_system: bool,
    /// The share of conversations that the candidate serves, if the file has a split.
    pub split: Option<f64>,
    /// The share of turns that it answers again, if the file has a shadow.
    pub shadow: Option<f64>,
    /// What to know or do before serving it. The file repeats them.
    pub warnings: Vec<String>,
}

/// Writes the file, or refuses if the result does not allow a canary. It calls no model.
pub fn propose(request: &ProposalRequest, summary: &Summary) -> Result<Proposal, Error> {
    let run = request.run;
    let output = Output::new(request.output, Kind::EXPERIMENT, [run])?;
    let result = support::choose(summary, request.arm).map_err(Error::bad_input)?;
    let mut support = support::weigh(summary, result).map_err(Error::bad_input)?;

    let unreadable = |why: &dyn std::fmt::Display| {
        Error::bad_input(format!(
            "cannot read the settings of {}: {why}",
            run.display()
        ))
    };
    let record = read_plan(run)?.ok_or_else(|| unreadable(&"it has no plan"))?;
    let inputs = read_inputs(run).map_err(|error| unreadable(&error))?;
    let written = inputs.settings.clone();
    let plan = Plan::reopen(run, inputs, &record)?;
    let arm = (plan.trials.arms.iter().find(|arm| arm.name == result.name))
        .ok_or_else(|| unreadable(&"its plan lacks the variant"))?;

    let (logged_name, coverage) = incumbent(&plan, arm, request.incumbent)?;
    let logged = &plan.trials.logged[&logged_name];
    let Some(control) = logged.control.as_ref().filter(|_| !logged.is_stand_in) else {
        return Err(Error::bad_input(format!(
            "`{logged_name}` was not called in this run, since it no longer answers, and a canary \
             needs an incumbent that does; write the file by hand, with the model now in production"
        )));
    };
    if coverage.left_out > 0 {
        support.warnings.push(format!(
            "The variant was tested on {} of the {} sampled events of {logged_name}, and a canary \
             changes every kind of call.",
            coverage.tested,
            coverage.tested + coverage.left_out
        ));
    }
    let tables = Tables::copy(
        &plan,
        &written,
        arm,
        control,
        &coverage.adjusted,
        &mut support.warnings,
    );
    let verdict = support.verdict;
    let draft = Draft::new(&summary.experiment, arm, tables, support);
    let text = draft.toml();
    let canary = Canary::parse(request.output, &text)?;
    output.write(&text)?;
    Ok(Proposal {
        file: request.output.display().to_string(),
        arm: arm.name.clone(),
        verdict,
        incumbent: draft.tables.incumbent,
        candidate: draft.tables.candidate,
        changes_system: canary.system.is_some(),
        split: canary.split.map(|split| split.share),
        shadow: canary.shadow.map(|shadow| shadow.share),
        warnings: draft.warnings,
    })
}

/// What a variant did with the sampled events of one logged model.
#[derive(Default)]
struct Coverage {
    tested: u64,
    left_out: u64,
    /// The logged settings that its model was not sent as they were.
    adjusted: BTreeSet<Adjustment>,
}

/// The logged model that the variant was set against.
fn incumbent(plan: &Plan, arm: &Arm, wanted: Option<&str>) -> Result<(String, Coverage), Error> {
    let mut by_model: BTreeMap<String, Coverage> = BTreeMap::new();
    let index = plan
        .trials
        .arms
        .iter()
        .take_while(|other| other.name != arm.name)
        .count();
    for member in &plan.members {
        let event = Event::parse(&plan.log.line(member.place)?)
            .map_err(|error| Error::bad_input(error.to_string()))?;
        let coverage = (by_model.entry(event.model.clone().unwrap_or_default())).or_default();
        match plan
            .trials
            .setups(&event, &plan.trials.arms)
            .into_iter()
            .nth(index)
        {
            Some(Ok(setup)) => {
                coverage.tested += 1;
                coverage.adjusted.extend(setup.adjusted);
            }
            _ => coverage.left_out += 1,
        }
    }
    by_model.retain(|_, coverage| coverage.tested > 0);
    let names: Vec<_> = by_model.keys().map(|name| format!("`{name}`")).collect();
    by_model.retain(|name, _| wanted.is_none_or(|wanted| wanted == name));
    by_model.pop_first().filter(|_| by_model.is_empty()).ok_or_else(|| {
        Error::bad_input(format!(
            "variant `{}` replayed the events of {}; name the model in production with --incumbent",
            arm.name,
            list(&names)
        ))
    })
}
