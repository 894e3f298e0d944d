//! A canary's file, read as the settings of a comparison of its shadow's pairs.

use std::fs::File;
use std::path::{Path, PathBuf};

use reenact_events::Log;
use reenact_plan::{Error, Experiment, Plan, Source};
use toml::{Table, Value};

use crate::folder::disk::last_line_start;
use crate::settings::file::CanaryFile;
use crate::shadow::files::{BASELINE, CANDIDATE};

/// The keys that a canary and a comparison both take.
const SHARED: [&str; 13] = [
    "format",
    "name",
    "seed",
    "margin",
    "budget_usd",
    "locale",
    "providers",
    "models",
    "evidence",
    "judges",
    "facts",
    "scorers",
    "checks",
];

/// The events of one side, with the length of their whole lines. A proxy may be adding more.
type PairFile = (PathBuf, u64);

/// The live side's file and the candidate's.
pub fn pair_files(canary_folder: &Path) -> Result<[PairFile; 2], Error> {
    let measure = |name| {
        let path = canary_folder.join(name);
        let length = File::open(&path).and_then(|mut file| {
            let length = file.metadata()?.len();
            last_line_start(&mut file, length)
        });
        let length = length.map_err(|cause| {
            let fix = "restore it, or move the whole `shadow` folder away to forget all that it has shown";
            Error::bad_input(format!("cannot read {}: {cause}; {fix}", path.display()))
        });
        length.map(|length| (path, length))
    };
    // The candidate's is measured first, so that each of its events has its live turn.
    let candidate = measure(CANDIDATE)?;
    Ok([measure(BASELINE)?, candidate])
}

/// The judges and extractor to call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Models {
    All,
    None,
}

/// Refuses settings that a comparison does not take.
pub fn check(file: &CanaryFile) -> Result<(), Error> {
    reenact_plan::check_comparison(&settings(file))
}

/// Judges and an extractor with no budget of their own get half of the shadow's. A fixed share
/// holds even while one process serves and another reports.
pub fn share_of_judges(file: &CanaryFile) -> Option<f64> {
    let settings = &file.experiment.settings;
    let has_models = !settings.judges.is_empty() || settings.facts.model.is_some();
    let shadow = file.written.shadow.as_ref()?;
    (has_models && settings.budget_usd.is_none()).then_some(shadow.budget_usd / 2.0)
}

/// `replays_usd` is the most that the shadow's replays have cost.
pub fn comparison(
    file: &CanaryFile,
    pairs: &[PairFile; 2],
    models: Models,
    replays_usd: f64,
) -> Result<Plan, Error> {
    let mut experiment = settings(file);
    let mut written: Table = file.experiment.source.parse()?;
    written.retain(|key, _| SHARED.contains(&key));
    if let Some(half) = share_of_judges(file).filter(|_| models == Models::All) {
        // The judges may have been added after the replays had spent more than their half.
        let left = ((2.0 * half - replays_usd).clamp(0.0, half) * 1e6).floor() / 1e6;
        experiment.settings.budget_usd = Some(left);
        written.insert("budget_usd".to_owned(), left.into());
    }
    if models == Models::None {
        experiment.settings.judges.clear();
        experiment.settings.facts.model = None;
        written.remove("judges");
        if let Some(Value::Table(facts)) = written.get_mut("facts") {
            facts.remove("model");
        }
    }
    let [live, candidate] =
        (pairs.each_ref()).map(|(path, length)| Log::open(path).map(|log| log.up_to(*length)));
    let paths = pairs.each_ref().map(|(path, _)| path.as_path());
    let mut plan = Plan::comparison(&experiment, [live?, candidate?], paths)?;
    // The run folder stores this text. It is set last, since its line numbers differ from the
    // file's.
    plan.experiment.source = Source::new(file.path(), written.to_string());
    Ok(plan)
}

fn settings(file: &CanaryFile) -> Experiment {
    let mut settings = file.experiment.settings.clone();
    settings.replay = Default::default();
    Experiment {
        source: Source::new(file.path(), String::new()),
        settings,
    }
}
