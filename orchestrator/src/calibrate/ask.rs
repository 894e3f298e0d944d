//! Asks a study's judges about every pair, in both orders.

use std::{
    collections::{BTreeSet, HashMap},
    path::PathBuf,
};

use futures_util::{StreamExt, future::join_all, stream};
use reenact_analysis::{
    Ending, RunFacts,
    calibrate::{Calibration, Candidate, Heard, Verdicts, calibrate},
};

use super::{
    pairs::{PairText, candidate},
    place::write_result,
    study::Study,
};
use crate::{
    Error, Progress, RunOptions,
    call::{Caller, connect::connect},
    folder::record::{Label, Purpose},
    plan::Judge,
    run::{open_cache, until_interrupted},
    trial::{Comparison, Stopped},
};

/// A study that began, and what came of it.
#[derive(Debug)]
pub struct Conducted {
    /// The judges' figures.
    pub calibration: Calibration,
    /// Its folder.
    pub folder: PathBuf,
    /// Why it stopped early.
    pub stop_reason: Option<String>,
}

/// Makes a study's calls as a run does, and writes its result.
pub async fn conduct(study: Study, options: &RunOptions) -> Result<Conducted, Error> {
    let (order, record, out) = (study.order(), study.record()?, options.out.as_deref());
    let connections = connect(&[order]).await?;
    // Looked at again once the cache is ours, but a mistake should not have to wait for that.
    out.map(|out| record.resumes_in(out)).transpose()?;
    let cache = open_cache(options).await?;
    let (name, observer) = (&study.pairs.hearing.name, &options.observer);
    let (folder, resumed) = record.take_folder(name, out)?;
    observer.emit(Progress::Began {
        experiment: name,
        folder: folder.path().to_owned(),
        resumed,
    });
    observer.emit(Progress::PilotEnded);

    let caller = Caller::open(
        order,
        &folder,
        None,
        &connections.lines[0],
        &cache,
        observer,
    )?;
    let asked = until_interrupted(options, &caller, ask_all(&study, &caller)).await;
    caller.sync();
    let stop_reason = caller.stop_reason().map(str::to_owned);
    let facts = caller.facts(
        stop_reason
            .clone()
            .map_or(Ending::Complete, Ending::Stopped),
    );
    let calibration = conclude(study, asked, facts);
    write_result(&folder, &calibration)?;
    Ok(Conducted {
        calibration,
        folder: folder.path().to_owned(),
        stop_reason,
    })
}

/// A judge's verdicts so far, and the models that the server says gave them.
struct Asked {
    judge: Candidate,
    served_models: BTreeSet<String>,
}

fn conclude(study: Study, asked: Vec<Asked>, facts: RunFacts) -> Calibration {
    let mut hearing = study.pairs.hearing;
    hearing.asking = Some(facts);
    for Asked {
        judge,
        served_models,
    } in asked
    {
        hearing.notes.extend((served_models.len() > 1).then(|| {
            let models = Vec::from_iter(served_models).join(", ");
            format!(
                "{} was served by several models ({models}), so its figures mix them; name a dated model.",
                judge.name
            )
        }));
        hearing.judges.push(judge);
    }
    calibrate(&hearing)
}

async fn ask_all(study: &Study, caller: &Caller<'_>) -> Vec<Asked> {
    let providers = study.judges.iter().map(|judge| &judge.model.provider);
    let slots: HashMap<_, _> = providers
        .map(|it| (&it.name, it.limits.concurrency as usize))
        .collect();
    let pairs = study.pairs.texts.iter();
    let work = pairs
        .take_while(|_| !caller.is_stopping())
        .map(|pair| async move {
            let judges = study.judges.iter();
            let heard = judges.map(|judge| ask(study, caller, judge, pair));
            (pair.case, join_all(heard).await)
        });
    let mut results = stream::iter(work).buffer_unordered(slots.values().sum());
    let unasked = |judge: &Judge| Asked {
        judge: candidate(&judge.name, Some(&judge.model.id)),
        served_models: BTreeSet::new(),
    };
    let mut all: Vec<_> = study.judges.iter().map(unasked).collect();
    while let Some((case, results)) = results.next().await {
        for (asked, result) in all.iter_mut().zip(results) {
            if let Ok((heard, served_models)) = result {
                asked.judge.heard.insert(case, heard);
                asked.served_models.extend(served_models);
            }
        }
        // A cached study never waits for anything, and an interrupt needs a turn to be seen.
        tokio::task::coop::consume_budget().await;
    }
    all
}

async fn ask(
    study: &Study,
    caller: &Caller<'_>,
    judge: &Judge,
    pair: &PairText,
) -> Result<(Heard, Vec<String>), Stopped> {
    let comparison = Comparison {
        question: &pair.question,
        evidence: &pair.evidence,
        with_live: None,
        ours: &pair.answers[0],
        theirs: &pair.answers[1],
    };
    let once = |repeat: u32| {
        caller.compare(judge, comparison, move |shown| {
            let name = judge.name.clone();
            Label {
                event: pair.id.as_str().into(),
                arm: pair.arm.as_deref().map(Into::into),
                repeat: pair.repeat.saturating_add(repeat),
                purpose: match study.is_planted(pair) {
                    true => Purpose::Probe { name, shown },
                    false => Purpose::Judge { name, shown },
                },
            }
        })
    };
    let (mut heard, mut served_models) = (Heard::default(), Vec::new());
    let askings = join_all((0..study.repeats(pair)).map(once)).await;
    for (repeat, asking) in askings.into_iter().enumerate() {
        let (orders, receipt) = asking?;
        served_models.extend(receipt.served_models);
        if repeat == 0 {
            heard = Heard::of_orders(&orders, receipt.cost_usd);
        } else {
            heard.repeats.push(Verdicts::of_orders(&orders));
        }
    }
    Ok((heard, served_models))
}
