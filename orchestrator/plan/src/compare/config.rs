//! A comparison's settings: an experiment file without the settings for replay.

use std::path::Path;

use reenact_providers::{Price, known_model};
use reenact_records::Against;

use crate::error::Error;
use crate::experiment::Experiment;
use crate::experiment::settings::Settings;
use crate::experiment::source::{At, Source};

const NOT_REPLAYED: &str = "a comparison replays nothing";

/// Reads `--config`, or gives the defaults.
pub fn load(path: Option<&Path>) -> Result<Experiment, Error> {
    match path {
        Some(path) => Experiment::load(path),
        None => {
            let source = Source::new(Path::new("comparison"), String::new());
            Experiment::new(source, Settings::default())
        }
    }
}

/// Refuses a setting that would do nothing here, or would favour one side.
pub fn check_comparison(Experiment { source, settings }: &Experiment) -> Result<(), Error> {
    let written: toml::Table = source.parse()?;
    let refuse =
        |at: At, key: &str, why: &str| Err(source.error(&at, format!("{why}; remove `{key}`")));
    for (key, why) in [
        (
            "events",
            "a comparison's two logs are named on the command line",
        ),
        ("variants", "a comparison's arms are its two logs"),
        ("attribution", "a comparison's arms are its two logs"),
        ("repeats", NOT_REPLAYED),
        ("replay", NOT_REPLAYED),
        ("live", NOT_REPLAYED),
    ] {
        if written.contains_key(key) {
            return refuse(At::top(key), key, why);
        }
    }
    if settings.facts.file.is_some() {
        let why = "facts from one run's answers would favour them, so a comparison takes its facts from `expected`";
        return refuse(At::top("facts").then("file"), "file", why);
    }
    let mut judges = settings.judges.iter();
    if let Some(index) = judges.position(|judge| judge.against == Some(Against::Logged)) {
        let why = "a comparison's judge always sets the candidate against the baseline";
        return refuse(
            At::top("judges").then(index).then("against"),
            "against",
            why,
        );
    }
    for (name, model) in &settings.models {
        let at = At::top("models").then(name);
        if model.stand_in.is_some() {
            return refuse(at.then("stand_in"), "stand_in", NOT_REPLAYED);
        }
        if let Some(price) = &model.price {
            (price.check()).map_err(|message| source.error(&at.then("price"), message))?;
        }
    }
    Ok(())
}

/// The experiment without the model tables that only give a price, since those need no provider.
pub fn callable(experiment: &Experiment) -> Experiment {
    let mut callable = experiment.clone();
    let Settings { judges, facts, .. } = &experiment.settings;
    callable.settings.models.retain(|name, table| {
        let mut called = judges.iter().map(|judge| &judge.model).chain(&facts.model);
        table.provider.is_some()
            || called.any(|model| model == name || Some(model) == table.id.as_ref())
    });
    callable
}

/// The price of a model that a log names.
pub fn price(settings: &Settings, name: &str) -> Option<Price> {
    let mut tables = settings.models.values();
    let table = (settings.models.get(name))
        .or_else(|| tables.find(|table| table.id.as_deref() == Some(name)));
    let id = table.map_or(name, |table| table.base_id(name));
    (table.and_then(|table| table.price.clone())).or_else(|| Some(known_model(id)?.price.clone()))
}
