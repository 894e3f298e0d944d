//! Reads two run folders for `reenact diff`. Each event's text is hashed and then dropped.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::path::Path;
use std::rc::Rc;

use reenact_events::Event;
use reenact_plan::{Error, PlanRecord};
use reenact_records::{ACTIONS, FACT_F1, GROUNDING, PANEL, RECALL, TrialRow};
use reenact_runfolder::{RunTexts, StoredEvent, StoredRun, altered_files};
use reenact_wire::{Message, Request, Role};
use serde_json::{Map, Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::changes::{design_changes, shown_value};
use super::compare::compare;
use super::result::{Change, Diff};
use super::scores::{EventHashes, HashedValue, RequestHashes, RunScores};
use crate::rebuild;
use crate::show::transcript::{prompt, settings};

/// Compares the run in `after` with the one in `before`.
pub fn diff(before: &Path, after: &Path) -> Result<Diff, Error> {
    let runs = [StoredRun::open(before)?, StoredRun::open(after)?];
    let scores = [read(before, &runs[0])?, read(after, &runs[1])?];
    let designs = runs.each_ref().map(|run| design(&run.plan));
    let changes: Vec<Change> = design_changes(&designs[0], &designs[1]);
    let rescaled = |instrument: &str| {
        let judges = &runs[1].plan.study.judges;
        let is_judge = judges.iter().any(|judge| judge.name == instrument);
        let [before, after] = designs.each_ref().map(|design| scale(design, instrument));
        (!is_judge && !design_changes(&before, &after).is_empty())
            .then(|| "the runs scored it with other settings, so it is not on one scale".to_owned())
    };
    let mut diff = compare(scores.each_ref(), rescaled, changes);
    for (run, folder) in diff.runs.iter_mut().zip([before, after]).rev() {
        run.altered |= !altered_files(folder).is_empty();
        if run.altered {
            diff.headline = format!(
                "{} differs from its stored summary or hashes, so its figures may be wrong; \
                 `reenact audit` names the differences. {}",
                run.folder, diff.headline
            );
        }
    }
    Ok(diff)
}

/// A run's design, with its files and its release.
fn design(plan: &PlanRecord) -> Value {
    let mut design = plan.design.as_object().cloned().unwrap_or_default();
    let hashes = plan.inputs.iter().map(|input| {
        // The hash is put in a list, so that the diff says that it changed and does not print it.
        (input.role.clone(), json!([input.blake3]))
    });
    design.insert("files".into(), hashes.collect::<Map<_, _>>().into());
    design.insert("reenact".into(), plan.reenact.clone().into());
    design.into()
}

/// The parts of a design that decide what an instrument's scores mean.
fn scale(design: &Value, instrument: &str) -> Value {
    let scorers = design["scorers"].as_array().into_iter().flatten();
    let scorers: Vec<_> = scorers
        .filter(|scorer| scorer["name"] == instrument)
        .collect();
    match instrument {
        RECALL | FACT_F1 | GROUNDING => json!([design["locale"]]),
        ACTIONS => design["actions"].clone(),
        PANEL => Value::Null,
        _ if scorers.is_empty() => design["retrieval"].clone(),
        _ => json!(scorers),
    }
}

fn read(folder: &Path, run: &StoredRun) -> Result<RunScores, Error> {
    let mut scores = RunScores::new(
        folder.display().to_string(),
        rebuild::checked_summary(folder)?,
    );
    let texts = run.texts()?;
    run.each_event(|stored| {
        let mut given = BTreeMap::new();
        for row in stored.rows.iter().filter(|row| row.repeat == 0) {
            let logged = stored.logged(row).unwrap_or(&stored.event);
            let request = texts.opening(&stored, row)?;
            given.extend(request.map(|request| (row.arm.clone(), sent(&request, logged))));
        }
        let draw = |row: &TrialRow| match stored.logged(row).filter(|_| run.is_logged(row)) {
            Some(event) => xxh3_64(event.to_line().as_bytes()),
            // Two caches can hold different replies under one key. The stored latency tells them
            // apart.
            None => hash((&row.calls, row.usage.latency_ms, row.answer_chars)),
        };
        scores.add_event(
            &stored.rows,
            hashes(&stored, &texts, run.is_comparison()),
            given,
            draw,
        );
        Ok(())
    })?;
    Ok(scores)
}

fn hashes(stored: &StoredEvent, texts: &RunTexts, is_comparison: bool) -> EventHashes {
    let event = &stored.event;
    let question = texts.question(stored);
    // In a comparison the question may be surrounded by retrieved text, which is allowed to change.
    let asking = question
        .lines()
        .rfind(|line| line.contains(['?', '？', '؟']));
    let question = asking.filter(|_| is_comparison).unwrap_or(&question);
    let mut facts: Vec<_> = stored.facts.iter().flatten().collect();
    facts.sort_by_key(|span| (span.kind, &span.text));
    let calls = event.steps().iter().flat_map(Message::tool_calls);
    let calls: Vec<_> = calls.map(|call| (&call.name, &call.arguments)).collect();
    EventHashes {
        content: hash((
            question.trim(),
            &event.expected,
            &event.relevant,
            event.answerable,
        )),
        facts: hash(facts),
        log: hash((event.answer(), calls)),
    }
}

fn sent(request: &Request, logged: &Event) -> RequestHashes {
    let (system, messages): (Vec<_>, Vec<_>) = (prompt(request).iter())
        .partition(|message| matches!(message.role, Role::System | Role::Developer));
    let results = logged.exchanges().map(|(_, result)| &result.text);
    let retrieved = logged
        .retrieved
        .iter()
        .flatten()
        .map(|chunk| (&chunk.id, &chunk.text));
    let item = |hash, shown| HashedValue { hash, shown };
    let tools = (request.tools.iter()).map(|tool| (tool.name.clone(), item(hash(tool), None)));
    let settings = settings(request).into_iter().map(|(key, value)| {
        // Other strings, such as a user's id or a stop sequence, come from the log and must not be
        // shown.
        let is_plain = !value.is_string() || key == "model" || key.ends_with("effort");
        (
            key,
            item(hash(&value), shown_value(&value).filter(|_| is_plain)),
        )
    });
    let evidence = (results.collect::<Vec<_>>(), retrieved.collect::<Vec<_>>());
    RequestHashes {
        texts: [hash(system), hash(messages), hash(evidence)],
        lists: [Rc::new(tools.collect()), Rc::new(settings.collect())],
    }
}

/// A hash that is stable only within one process. It is never stored.
fn hash(value: impl Debug) -> u64 {
    xxh3_64(format!("{value:?}").as_bytes())
}
