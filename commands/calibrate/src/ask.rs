//! Asks a study's judges about every pair, in both orders.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use reenact_analysis::{Ending, RunFacts};
use reenact_calls::{Options, Progress, Resources, RunContext, connect, open_cache};
use reenact_judges::Unreadable;
use reenact_plan::{Error, Judge};
use reenact_runfolder::{Label, Purpose, check_run_folder};
use reenact_trials::{Compared, Comparison, Stopped, compare};

use crate::folder::write_result;
use crate::measure::calibrate;
use crate::measure::judged_pairs::{Candidate, PairVerdicts, Verdicts};
use crate::pairs::{self, PairText, candidate};
use crate::result::Calibration;
use crate::study::Study;

/// The pairs that a judge is tried on before the rest are paid for.
const FIRST_PAIRS: usize = 20;

const NO_EVIDENCE: &str = "no pair has `evidence`, so the judges have nothing to check the answers \
    against; add it if the answers rest on any";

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
pub async fn conduct(study: Study, options: &Options) -> Result<Conducted, Error> {
    let (order, record, out) = (study.order(), study.record()?, options.out.as_deref());
    check_run_folder(
        &study.pairs.hearing.name,
        false,
        out,
        options.cache_folder(),
    )?;
    let connections = connect(&[order]).await?;
    // Looked at again once the cache is ours, but a mistake should not have to wait for that.
    out.map(|out| record.resumes_in(out)).transpose()?;
    let cache = open_cache(options).await?;
    let (name, observer) = (&study.pairs.hearing.name, &options.observer);
    let (folder, resumed) = record.take_folder(name, out)?;
    observer.began(name, folder.path(), resumed);
    if (study.pairs.texts.iter()).all(|pair| pair.evidence.trim().is_empty()) {
        observer.emit(Progress::Notice(NO_EVIDENCE.to_owned()));
    }
    observer.emit(Progress::PilotEnded);

    let resources = Resources {
        lines: &connections.lines[0],
        live: None,
        cache: &*cache,
        options,
    };
    let context = RunContext::open(order, &folder, None, resources)?.noting_prices();
    let asked = context.until_interrupted(ask_all(&study, &context)).await;
    context.sync();
    let stop_reason = context.stop_reason().map(str::to_owned);
    let facts = context.facts(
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

async fn ask_all(study: &Study, context: &RunContext<'_>) -> Vec<Asked> {
    let unasked = |judge: &Judge| Asked {
        judge: candidate(&judge.name, Some(&judge.model.id)),
        served_models: BTreeSet::new(),
    };
    let mut all: Vec<_> = study.judges.iter().map(unasked).collect();
    let texts = &study.pairs.texts;
    let (first, rest) = texts.split_at(FIRST_PAIRS.min(texts.len()));
    ask_about(study, context, first, &mut all).await;
    for (asked, judge) in all.iter_mut().zip(&study.judges) {
        asked.judge.dropped = unreadable(&asked.judge, &judge.model.name);
    }
    ask_about(study, context, rest, &mut all).await;
    all
}

/// The commonest cause and its remedy, if nine in ten of a judge's verdicts could not be read.
fn unreadable(judge: &Candidate, model: &str) -> Option<String> {
    let reasons = judge.heard.values().flat_map(|heard| &heard.reasons);
    let causes: Vec<_> = reasons
        .filter_map(|it| Unreadable::from_reason(it))
        .collect();
    if causes.len() * 10 < 2 * judge.heard.len() * 9 {
        return None;
    }
    let count = |cause: &&Unreadable| causes.iter().filter(|it| it == cause).count();
    let cause = causes.iter().max_by_key(count)?;
    Some(match cause {
        Unreadable::Truncated => format!("{cause} under [models.{model}]"),
        Unreadable::NotJson | Unreadable::OffSchema => {
            format!("{cause}; try another `structured`, such as \"tool\", under [models.{model}]")
        }
        Unreadable::Refused | Unreadable::Conflicting => {
            format!("{cause}; change the judge's `model` or `rubric`")
        }
    })
}

/// Asks the judges that have not been dropped.
async fn ask_about(study: &Study, context: &RunContext<'_>, pairs: &[PairText], all: &mut [Asked]) {
    let (judges, mut all): (Vec<_>, Vec<_>) = (study.judges.iter().zip(all))
        .filter(|(_, asked)| asked.judge.dropped.is_none())
        .unzip();
    let judges = &judges;
    let providers = study.judges.iter().map(|judge| &judge.model.provider);
    let slots: HashMap<_, _> = providers
        .map(|it| (&it.name, it.limits.concurrency as usize))
        .collect();
    let work = pairs
        .iter()
        .take_while(|_| !context.is_stopping())
        .map(|pair| async move {
            let heard = judges.iter().map(|judge| ask(study, context, judge, pair));
            (pair.case, join_all(heard).await)
        });
    let mut results = stream::iter(work).buffer_unordered(slots.values().sum());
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
}

async fn ask(
    study: &Study,
    context: &RunContext<'_>,
    judge: &Judge,
    pair: &PairText,
) -> Result<(PairVerdicts, Vec<String>), Stopped> {
    let comparison = Comparison {
        question: &pair.question,
        evidence: &pair.evidence,
        media: &[],
        with_live: None,
        expected: None,
        answerable: None,
        ours: &pair.answers[0],
        theirs: &pair.answers[1],
    };
    let once = |repeat: u32| {
        compare(context, judge, comparison, move |shown| {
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
    let (mut heard, mut served_models) = (PairVerdicts::default(), Vec::new());
    let askings = join_all((0..study.repeats(pair)).map(once)).await;
    for (repeat, asking) in askings.into_iter().enumerate() {
        let Compared {
            orders, receipt, ..
        } = asking?;
        served_models.extend(receipt.served_models);
        if repeat == 0 {
            heard = pairs::heard(&orders, receipt.cost_usd);
        } else {
            heard.repeats.push(Verdicts::of_orders(&orders));
        }
    }
    Ok((heard, served_models))
}
