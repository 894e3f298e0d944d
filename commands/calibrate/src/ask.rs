//! Asks a study's judges about every pair, in both orders.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use futures_util::future::{LocalBoxFuture, join_all};
use futures_util::{StreamExt, stream};
use reenact_analysis::{Ending, RunFacts};
use reenact_calls::{Options, Progress, Resources, RunContext, connect, open_cache};
use reenact_judges::Unreadable;
use reenact_plan::{Error, Judge};
use reenact_runfolder::{Label, Purpose, check_run_folder};
use reenact_trials::{Comparison, Stopped, compare};

use crate::folder::write_result;
use crate::judged_pairs::{JudgeVerdicts, PairVerdicts, Verdicts};
use crate::measure::calibrate;
use crate::pairs::PairText;
use crate::result::Calibration;
use crate::study::Study;

/// How many pairs a judge is tried on before the rest are paid for.
const FIRST_PAIRS: usize = 20;

const NO_EVIDENCE: &str = "no pair has `evidence`, so the judges have nothing to check the answers \
    against; add it if the answers rest on any";

/// The result of a study, whether it finished or stopped early.
#[derive(Debug)]
pub struct StudyOutcome {
    pub calibration: Calibration,
    pub folder: PathBuf,
    /// Why the study stopped early, if it did.
    pub stop_reason: Option<String>,
}

/// Makes a study's calls as a run does, and writes its result.
pub fn run_study(
    study: Study,
    options: &Options,
) -> LocalBoxFuture<'_, Result<StudyOutcome, Error>> {
    Box::pin(ask_and_write(study, options))
}

async fn ask_and_write(study: Study, options: &Options) -> Result<StudyOutcome, Error> {
    let (name, observer) = (&study.pairs.judged.name, &options.observer);
    let (call_needs, record, out) = (study.call_needs(), study.record()?, options.out.as_deref());
    check_run_folder(name, false, out, options.cache_folder())?;
    let connections = connect(&[call_needs]).await?;
    // This is checked again once the cache is locked. Checking now reports a mistake without that
    // wait.
    out.map(|out| record.resumes_in(out)).transpose()?;
    let cache = open_cache(options).await?;
    let (folder, resumed) = record.take_folder(name, out)?;
    observer.began(name, folder.path(), resumed);
    if (study.pairs.texts.iter()).all(|pair| pair.evidence.trim().is_empty()) {
        observer.emit(Progress::Notice(NO_EVIDENCE.to_owned()));
    }
    observer.emit(Progress::PilotEnded);

    let resources = Resources {
        connections: &connections.by_plan[0],
        live: None,
        cache: &*cache,
        options,
    };
    let context = RunContext::open(call_needs, &folder, None, resources)?.noting_prices();
    let asked = context.until_interrupted(ask_all(&study, &context)).await;
    context.sync();
    let stop_reason = context.stop_reason().map(str::to_owned);
    let ending = stop_reason
        .clone()
        .map_or(Ending::Complete, Ending::Stopped);
    let facts = context.facts(ending);
    let calibration = conclude(study, asked, facts);
    write_result(&folder, &calibration)?;
    Ok(StudyOutcome {
        calibration,
        folder: folder.path().to_owned(),
        stop_reason,
    })
}

/// A judge's verdicts so far, and the models that the server says gave them.
struct AskedJudge {
    judge: JudgeVerdicts,
    served_models: BTreeSet<String>,
}

fn conclude(study: Study, asked: Vec<AskedJudge>, facts: RunFacts) -> Calibration {
    let mut judged = study.pairs.judged;
    judged.call_facts = Some(facts);
    for asked in asked {
        let (judge, served_models) = (asked.judge, asked.served_models);
        judged.notes.extend((served_models.len() > 1).then(|| {
            let models = Vec::from_iter(served_models).join(", ");
            format!(
                "{} was served by several models ({models}), so its figures mix them; name a dated model.",
                judge.name
            )
        }));
        judged.judges.push(judge);
    }
    calibrate(&judged)
}

async fn ask_all(study: &Study, context: &RunContext<'_>) -> Vec<AskedJudge> {
    let unasked = |judge: &Judge| AskedJudge {
        judge: JudgeVerdicts::new(&judge.name, Some(&judge.model.id)),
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
fn unreadable(judge: &JudgeVerdicts, model: &str) -> Option<String> {
    let reasons = judge.by_case.values().flat_map(|on_pair| &on_pair.reasons);
    let causes: Vec<_> = reasons
        .filter_map(|reason| Unreadable::from_reason(reason))
        .collect();
    if causes.len() * 10 < 2 * judge.by_case.len() * 9 {
        return None;
    }
    let count = |cause: &&Unreadable| causes.iter().filter(|other| other == cause).count();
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
async fn ask_about(
    study: &Study,
    context: &RunContext<'_>,
    pairs: &[PairText],
    all: &mut [AskedJudge],
) {
    let (judges, mut all): (Vec<_>, Vec<_>) = (study.judges.iter().zip(all))
        .filter(|(_, asked)| asked.judge.dropped.is_none())
        .unzip();
    let judges = &judges;
    let providers = study.judges.iter().map(|judge| &judge.model.provider);
    let slots: HashMap<_, _> = providers
        .map(|provider| (&provider.name, provider.limits.concurrency as usize))
        .collect();
    let calls = pairs
        .iter()
        .take_while(|_| !context.is_stopping())
        .map(|pair| async move {
            let on_pair = judges.iter().map(|judge| ask(study, context, judge, pair));
            (pair.case, join_all(on_pair).await)
        });
    let mut results = stream::iter(calls).buffer_unordered(slots.values().sum());
    while let Some((case, results)) = results.next().await {
        for (asked, result) in all.iter_mut().zip(results) {
            if let Ok((on_pair, served_models)) = result {
                asked.judge.by_case.insert(case, on_pair);
                asked.served_models.extend(served_models);
            }
        }
        // A fully cached study never waits, so it must yield for an interrupt to be noticed.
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
    let (mut on_pair, mut served_models) = (PairVerdicts::default(), Vec::new());
    let repeats = join_all((0..study.repeats(pair)).map(once)).await;
    for (repeat, compared) in repeats.into_iter().enumerate() {
        let compared = compared?;
        let (orders, receipt) = (compared.orders, compared.receipt);
        served_models.extend(receipt.served_models);
        if repeat == 0 {
            on_pair = PairVerdicts::of_orders(&orders, receipt.cost_usd);
        } else {
            on_pair.repeats.push(Verdicts::of_orders(&orders));
        }
    }
    Ok((on_pair, served_models))
}
