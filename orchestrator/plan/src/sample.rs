//! Reads the whole log once, to check it and to draw the sample.

use std::collections::BTreeSet;

use reenact_events::{Event, Filter, Log, Sample, Sampler, StratumSpec, seeded};

use crate::error::Error;
use crate::experiment::Experiment;
use crate::experiment::source::{At, suggest};

/// More model names than this are no help in a message.
const MOST_MODELS_NAMED: usize = 20;

/// `visit` sees every event of the log.
pub fn draw(
    experiment: &Experiment,
    log: &Log,
    mut visit: impl FnMut(&Event),
) -> Result<Sample, Error> {
    let Experiment { source, settings } = experiment;
    let strata = settings.sample.iter().map(|stratum| StratumSpec {
        filter: stratum.filter.clone(),
        n: stratum.n,
    });
    let mut sampler = Sampler::new(settings.seed, strata.collect());
    let (mut labels, mut models) = (BTreeSet::new(), BTreeSet::new());
    for entry in log.scan() {
        let (place, event) = entry?;
        sampler.offer(place, &event);
        visit(&event);
        labels.extend(event.labels.into_keys());
        models.extend(event.model.filter(|_| models.len() < MOST_MODELS_NAMED));
    }
    let sample = sampler.finish();

    // A run folder has only the sample, which may lack a label that the log had.
    for (at, filter) in filters(experiment).filter(|_| source.kept().is_none()) {
        if let Some(key) = (filter.label_keys().into_iter()).find(|key| !labels.contains(*key)) {
            let fields = ["model", "corrected", "id", "conversation"].into_iter();
            let advice = suggest(key, fields.chain(labels.iter().map(String::as_str)));
            let message = format!("no event has a field or label `{key}`; {advice}");
            return Err(source.error(&at, message));
        }
    }
    for (index, (stratum, count)) in settings.sample.iter().zip(&sample.strata).enumerate() {
        let at = At::top("sample").then(index);
        if stratum.n == Some(0) {
            return Err(source.error(
                &at.then("n"),
                "the sample is empty with n = 0; raise it, or remove this table",
            ));
        }
        if count.sampled == 0 {
            let taken = if index > 0 {
                " that an earlier [[sample]] does not"
            } else {
                ""
            };
            let models = Vec::from_iter(models).join(", ");
            let message = format!(
                "this sample is empty: `{}` matches none of the {} events{taken}; change its `where` (the log's models: {models})",
                stratum.filter, sample.total
            );
            return Err(source.error(&at.then("where"), message));
        }
    }
    Ok(sample)
}

pub fn filters(experiment: &Experiment) -> impl Iterator<Item = (At, &Filter)> {
    let at = |table: &str, index: usize| At::top(table).then(index).then("where");
    let strata = experiment.settings.sample.iter().enumerate();
    let strata = strata.map(move |(index, table)| (at("sample", index), &table.filter));
    let variants = experiment.settings.variants.iter().enumerate();
    strata.chain(variants.map(move |(index, table)| (at("variants", index), &table.filter)))
}

/// Equal for all turns of a conversation. An event that names none counts as its own conversation.
pub fn conversation_hash(event: &Event) -> u64 {
    match &event.conversation {
        Some(conversation) => seeded(0, &[conversation]),
        None => seeded(1, &[&event.id]),
    }
}
