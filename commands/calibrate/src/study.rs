//! Loads a study file and checks it against its pairs. Nothing here sends a call.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reenact_judges::Reader;
use reenact_plan::{
    At, CallNeeds, Catalogue, Error, ErrorKind, Estimate, Experiment, FOLDER_FORMAT, Inputs, Judge,
    JudgeSettings, Model, ModelSettings, ProviderSettings, Settings, Source, check_prices,
    check_ranges, read_text, resolve_judges,
};
use reenact_records::{Against, JudgeKind};
use serde::Deserialize;
use serde_json::{Map, json};

use crate::folder::StudyRecord;
use crate::pairs::{Keep, MOST_JUDGES, PairText, Pairs};
use crate::planted::plant;
use crate::{pairs_file, run_pairs};

/// This many are enough for a judge that is right nine times in ten to pass.
const DEFAULT_PLANTED: usize = 30;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StudySettings {
    format: Option<u32>,
    name: Option<String>,
    pairs: Option<PathBuf>,
    run: Option<PathBuf>,
    #[serde(default)]
    seed: u64,
    repeats: Option<u32>,
    planted: Option<usize>,
    locale: Option<String>,
    budget_usd: Option<f64>,
    #[serde(default)]
    providers: BTreeMap<String, ProviderSettings>,
    #[serde(default)]
    models: BTreeMap<String, ModelSettings>,
    #[serde(default)]
    judges: Vec<JudgeSettings>,
}

/// Judges to ask, and the pairs to ask them about.
pub struct Study {
    /// The settings that it shares with experiments.
    experiment: Experiment,
    models: Vec<Arc<Model>>,
    pub judges: Vec<Judge>,
    pub pairs: Pairs,
}

impl Study {
    /// Reads a study file and its pairs, and plants errors.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let text = read_text(path).map_err(|error| {
            Error::bad_input(format!(
                "cannot read {}: {error}; check the path",
                path.display()
            ))
        })?;
        let source = Source::new(path, text);
        let written: StudySettings = source.parse()?;
        let settings = Settings {
            format: written.format,
            name: written.name,
            repeats: written.repeats,
            budget_usd: written.budget_usd,
            providers: written.providers,
            models: written.models,
            judges: written.judges,
            ..Settings::default()
        };
        let experiment = Experiment::new(source, settings)?;
        check_ranges(&experiment)?;
        let mut catalogue = Catalogue::new(&experiment)?;
        let judges = judges(&experiment, &mut catalogue)?;
        let models = catalogue.into_used();
        check_prices(&experiment, &models)?;

        let mut pairs = pairs(&experiment.source, written.pairs, written.run)?;
        pairs.judged.name = reenact_plan::experiment_name(&experiment)?;
        pairs.judged.simulated |= models.iter().any(|model| model.provider.is_simulated());
        for recorded in &mut pairs.judged.judges {
            while judges.iter().any(|judge| judge.name == recorded.name) {
                recorded.name += " (recorded)";
            }
        }
        let planted = written.planted.unwrap_or(DEFAULT_PLANTED);
        let locale = written.locale.or(pairs.locale.take());
        let reader = (locale.as_deref().map(Reader::for_locale).transpose())
            .map_err(|error| experiment.source.error(&At::top("locale"), error))?;
        let reader = reader.unwrap_or_default();
        plant(&mut pairs, reader, planted, written.seed);
        Ok(Self {
            experiment,
            models,
            judges,
            pairs,
        })
    }

    pub fn is_planted(&self, pair: &PairText) -> bool {
        self.pairs.judged.cases[pair.case].planted.is_some()
    }

    /// How often each judge is asked about a pair, in each order.
    pub fn repeats(&self, pair: &PairText) -> u32 {
        let repeats = self.experiment.settings.repeats;
        repeats.filter(|_| !self.is_planted(pair)).unwrap_or(1)
    }

    pub fn call_needs(&self) -> CallNeeds<'_> {
        let mut estimate = Estimate::default();
        for pair in &self.pairs.texts {
            let texts = [&pair.question, &pair.evidence]
                .into_iter()
                .chain(&pair.answers);
            let tokens = texts.map(|text| text.len() as u64).sum::<u64>() / 4;
            for judge in &self.judges {
                let calls = 2 * u64::from(self.repeats(pair));
                estimate.add(Estimate::instrument(&judge.model, tokens), calls);
            }
        }
        CallNeeds {
            source: &self.experiment.source,
            models: &self.models,
            budget_usd: self.experiment.settings.budget_usd,
            estimate,
        }
    }

    pub fn record(&self) -> Result<StudyRecord, Error> {
        let models = self
            .models
            .iter()
            .map(|model| (model.name.clone(), model.design()));
        let judge = |judge: &Judge| json!({"name": judge.name, "model": judge.model.name, "hash": judge.hash()});
        let design = json!({
            "repeats": self.experiment.settings.repeats.unwrap_or(1),
            "judges": self.judges.iter().map(judge).collect::<Vec<_>>(),
            "models": models.collect::<Map<_, _>>(),
        });
        let mut hasher = blake3::Hasher::new();
        serde_json::to_writer(&mut hasher, &(&design, &self.pairs.texts))
            .map_err(|error| Error::new(ErrorKind::Unexpected, error))?;
        Ok(StudyRecord {
            format: FOLDER_FORMAT,
            hash: hasher.finalize().to_string(),
            design,
        })
    }
}

fn judges(experiment: &Experiment, catalogue: &mut Catalogue) -> Result<Vec<Judge>, Error> {
    if !(1..=MOST_JUDGES).contains(&experiment.settings.judges.len()) {
        let message = format!(
            "a study asks from 1 to {MOST_JUDGES} judges; give each a [[judges]] table with its `model`"
        );
        return Err(experiment.source.error(&At::top("judges"), message));
    }
    let source = &experiment.source;
    let judges = resolve_judges(experiment, catalogue, &mut Inputs::new(source))?;
    let unfit = |(index, judge): (usize, &Judge)| match (judge.kind, judge.against) {
        (JudgeKind::Pairwise, Against::Control) => None,
        (JudgeKind::Pairwise, _) => Some((index, "against")),
        _ => Some((index, "kind")),
    };
    match judges.iter().enumerate().find_map(unfit) {
        Some((index, key)) => Err(source.error(
            &At::top("judges").then(index).then(key),
            format!("a study's judges compare the two answers of each pair; remove `{key}`"),
        )),
        None => Ok(judges),
    }
}

fn pairs(source: &Source, file: Option<PathBuf>, run: Option<PathBuf>) -> Result<Pairs, Error> {
    let (key, path, read): (_, _, fn(&Path, Keep) -> _) = match (file, run) {
        (Some(path), None) => ("pairs", source.resolve(&path), pairs_file::read),
        (None, Some(path)) => ("run", source.resolve(&path), run_pairs::read),
        _ => {
            let message = r#"give either pairs = "FILE" or run = "FOLDER""#;
            return Err(source.error(&At::top("run"), message));
        }
    };
    let complain = |what: String| source.error(&At::top(key), format!("{}{what}", path.display()));
    std::fs::metadata(&path).map_err(|error| {
        complain(format!(
            ": {error}; check the path, which is relative to this file"
        ))
    })?;
    let pairs = read(&path, Keep::Text)?;
    if pairs.texts.is_empty() {
        let fix = "name a run with a variant whose answers differ from the control's, and that used no live tool";
        return Err(complain(format!(" has no pair to ask about; {fix}")));
    }
    Ok(pairs)
}
