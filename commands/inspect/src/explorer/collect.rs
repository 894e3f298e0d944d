//! Gathers one event's text from a run folder.

use std::collections::HashMap;

use reenact_judges::FactSet;
use reenact_plan::Error;
use reenact_records::Score;
use reenact_runfolder::{RunTexts, Shown, StoredEvent, StoredRun};
use reenact_wire::{Role, Text};

use super::losses::LostAnswers;
use super::marker::Marker;
use super::story::{Call, Excerpt, Ranking, Story, Trial, Verdict};

pub fn story(
    run: &StoredRun,
    texts: &RunTexts,
    lost: &LostAnswers,
    stored: &StoredEvent,
) -> Result<Story, Error> {
    let answers = stored.rows.iter().map(|row| texts.answer(stored, row));
    let answers = answers.collect::<Result<Vec<_>, _>>()?;
    let mut marker = Marker {
        reader: run.reader(),
        facts: texts.fact_set(stored).unwrap_or_default(),
    };
    let mark_all = |marker: &Marker| -> Vec<_> {
        let marked = |answer: &Option<Text>| answer.as_ref().map(|answer| marker.mark(answer));
        answers.iter().map(marked).collect()
    };
    let mut marked = mark_all(&marker);
    let agrees = (marked.iter().zip(&stored.rows)).all(|(marked, row)| {
        marked
            .as_ref()
            .is_none_or(|marked| marker.agrees(&marked.1, row))
    });
    if !agrees {
        marker.facts = FactSet::default();
        marked = mark_all(&marker);
    }

    let event = &stored.event;
    // In a comparison, the log is the first arm.
    let is_replay = !run.is_comparison();
    let (mut results, mut trials) = (Results::default(), Vec::new());
    for (row, marked) in stored.rows.iter().zip(marked) {
        let mut trial = Trial::of(&run.plan.study, row);
        if let Some((answer, missed)) = marked {
            (trial.answer, trial.missed) = (Some(answer), missed);
        }
        let own = stored.logged(row).filter(|_| !is_replay);
        trial.retrieved = own.and_then(|own| Ranking::of(own, event));
        for used in texts.tool_uses(stored, row)? {
            let call = results.call(&used.name, &used.arguments, used.result, used.is_error);
            trial.calls.push(call);
        }
        let verdicts = texts.verdicts(stored, row)?.into_iter();
        let given = verdicts.filter(|verdict| verdict.score != Score::NotApplicable);
        trial.verdicts = given.map(verdict).collect();
        trial.diagnosis = lost.diagnosis(stored, row);
        trials.push(trial);
    }

    let logged = is_replay.then(|| match event.expected {
        Some(_) => Excerpt::of(&event.answer()),
        None => marker.mark(&event.answer()).0,
    });
    let exchanges = event.exchanges().filter(|_| is_replay);
    let logged_calls = exchanges.map(|(call, result)| {
        let text = Some(result.text.clone());
        results.call(&call.name, &call.arguments, text, result.is_error)
    });
    let history = event.history().iter();
    let earlier =
        history.filter(|message| message.role == Role::User && !message.text().is_empty());
    Ok(Story {
        question: Excerpt::of(&texts.question(stored)),
        earlier: earlier.count(),
        expected: event
            .expected
            .as_ref()
            .map(|text| marker.mark(&text.text()).0),
        logged,
        logged_calls: logged_calls.collect(),
        facts: agrees.then(|| marker.facts()),
        results: results.excerpts,
        trials,
    })
}

/// An event's tool results. Most arms get the same ones, which are kept once.
#[derive(Default)]
struct Results {
    places: HashMap<Text, usize>,
    excerpts: Vec<Excerpt>,
}

impl Results {
    fn call(&mut self, name: &str, arguments: &str, result: Option<Text>, failed: bool) -> Call {
        let result = result.map(|text| {
            *self.places.entry(text).or_insert_with_key(|text| {
                self.excerpts.push(Excerpt::of_tool(text));
                self.excerpts.len() - 1
            })
        });
        Call {
            name: name.to_owned(),
            arguments: Excerpt::of_tool(arguments),
            result,
            failed,
        }
    }
}

fn verdict(given: reenact_runfolder::Verdict) -> Verdict {
    let claims = given.claims.iter();
    Verdict {
        shown: match given.shown {
            Shown::FaultyAlone => Shown::Alone,
            shown => shown,
        },
        explanation: given.explanation.as_deref().map(Excerpt::of),
        claims: (claims.map(|claim| (Excerpt::of(&claim.claim), claim.supported))).collect(),
        judge: given.judge,
        score: given.score,
    }
}
