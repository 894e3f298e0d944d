//! The control and the variants, resolved from their tables.

use std::sync::Arc;

use reenact_events::Filter;
use reenact_records::{CONTROL, ChangeKind, DoseDesign};
use reenact_variants::{Changes, Decoys, Pad, Prune, SystemChange, built_in_decoys};

use super::ablation;
use super::inputs::Inputs;
use super::model::{Catalogue, Model};
use crate::error::Error;
use crate::experiment::Experiment;
use crate::experiment::settings::{
    DecoySettings, PadSettings, PruneSettings, SystemSettings, VariantSettings,
};
use crate::experiment::source::{At, Source};

/// Several times any context window. Without a limit, a typo could exhaust memory.
const MOST_PADDED_TOKENS: u64 = 4_000_000;

#[derive(Debug)]
pub struct Arm {
    pub name: String,
    /// Where it is declared.
    pub at: At,
    pub filter: Filter,
    pub changes: Changes,
    /// Set if the arm swaps the model.
    pub model: Option<Arc<Model>>,
    pub ablation: bool,
    /// Set if it is one dose of a sweep.
    pub dose: Option<DoseDesign>,
    pub is_control: bool,
}

impl Arm {
    /// An arm that changes nothing.
    pub fn plain(name: &str, is_control: bool) -> Self {
        Self {
            name: name.to_owned(),
            at: At::top("events"),
            filter: Filter::default(),
            changes: Changes::default(),
            model: None,
            ablation: false,
            dose: None,
            is_control,
        }
    }

    pub fn is_control(&self) -> bool {
        self.is_control
    }

    pub fn kinds(&self) -> Vec<ChangeKind> {
        let Changes {
            model,
            params,
            system,
            prune,
            decoys,
            redact,
            trim,
            max_calls,
            pad,
        } = &self.changes;
        let present = [
            (model.is_some(), ChangeKind::Model),
            (params.is_some(), ChangeKind::Params),
            (system.is_some(), ChangeKind::System),
            (prune.is_some(), ChangeKind::Prune),
            (decoys.is_some(), ChangeKind::Decoys),
            (redact.is_some(), ChangeKind::Redact),
            (trim.is_some(), ChangeKind::Trim),
            (max_calls.is_some(), ChangeKind::MaxCalls),
            (pad.is_some(), ChangeKind::Pad),
        ];
        present
            .into_iter()
            .filter_map(|(is_present, kind)| is_present.then_some(kind))
            .collect()
    }
}

/// The control, then each variant.
pub fn resolve_arms(
    experiment: &Experiment,
    catalogue: &mut Catalogue,
    inputs: &mut Inputs,
) -> Result<Vec<Arm>, Error> {
    let mut arms = vec![Arm::plain(CONTROL, true)];
    let mut variants = Vec::new();
    for (index, settings) in experiment.settings.variants.iter().enumerate() {
        let at = At::top("variants").then(index);
        let doses = settings
            .expand()
            .map_err(|message| experiment.source.error(&at, message))?;
        variants.extend(
            doses
                .into_iter()
                .map(|(settings, dose)| (at.clone(), settings, dose)),
        );
    }
    for (at, settings, dose) in variants {
        let name = &settings.name;
        let complaint = if name.eq_ignore_ascii_case(CONTROL) {
            Some(
                "every experiment has a control already; give this variant another name".to_owned(),
            )
        } else if name.trim().is_empty() {
            Some("a variant's name cannot be empty".to_owned())
        } else {
            arms.iter()
                .any(|arm| arm.name == *name)
                .then(|| format!("two variants are named `{name}`; rename one"))
        };
        if let Some(message) = complaint {
            return Err(experiment.source.error(&at.then("name"), message));
        }
        arms.push(Arm {
            name: name.clone(),
            filter: settings.filter.clone(),
            changes: changes(&experiment.source, &settings, &at, inputs)?,
            model: settings
                .model
                .as_ref()
                .map(|model| catalogue.named(model, &at.then("model")))
                .transpose()?,
            ablation: settings.ablation || settings.redact.is_some() || settings.trim.is_some(),
            dose,
            at,
            is_control: false,
        });
    }
    Ok(arms)
}

fn changes(
    source: &Source,
    variant: &VariantSettings,
    at: &At,
    inputs: &mut Inputs,
) -> Result<Changes, Error> {
    let complain = |key: &'static str| move |message: &str| source.error(&at.then(key), message);
    let name = &variant.name;
    if let Some(message) = variant
        .params
        .iter()
        .flat_map(|params| params.keys())
        .find_map(|key| misspelt(key))
    {
        return Err(complain("params")(&message));
    }
    Ok(Changes {
        model: variant.model.clone(),
        params: variant.params.clone(),
        system: variant
            .system
            .as_ref()
            .map(system)
            .transpose()
            .map_err(complain("system"))?,
        prune: variant
            .prune
            .as_ref()
            .map(prune)
            .transpose()
            .map_err(complain("prune"))?,
        decoys: variant
            .decoys
            .as_ref()
            .map(|table| decoys(source, name, table, &at.then("decoys"), inputs))
            .transpose()?,
        redact: variant
            .redact
            .as_ref()
            .map(|table| ablation::redact(source, table, &at.then("redact")))
            .transpose()?,
        trim: variant
            .trim
            .as_ref()
            .map(ablation::trim)
            .transpose()
            .map_err(complain("trim"))?,
        max_calls: variant
            .max_calls
            .as_ref()
            .map(|dose| u32::try_from(dose.get()).unwrap_or(u32::MAX)),
        pad: variant
            .pad
            .as_ref()
            .map(|table| pad(source, name, table, &at.then("pad"), inputs))
            .transpose()?,
    })
}

/// Catches a misspelt setting. Many servers would ignore it, and the variant would seem harmless.
fn misspelt(key: &str) -> Option<String> {
    const USUAL: [&str; 12] = [
        "temperature",
        "max_tokens",
        "max_completion_tokens",
        "max_output_tokens",
        "reasoning_effort",
        "tool_choice",
        "parallel_tool_calls",
        "response_format",
        "frequency_penalty",
        "presence_penalty",
        "verbosity",
        "thinking",
    ];
    const SHORT: [&str; 2] = ["top_p", "top_k"];
    let lower = key.to_lowercase();
    // Short names are close to real ones such as top_a, so only case and separators are forgiven.
    let short = SHORT
        .into_iter()
        .find(|usual| usual.replace('_', "") == lower.replace(['_', '-'], ""));
    let long = USUAL
        .into_iter()
        .find(|usual| strsim::damerau_levenshtein(&lower, usual) <= 1 + usual.len() / 11);
    let meant = short.or(long).filter(|&usual| usual != key)?;
    Some(format!(
        "unknown setting `{key}`; did you mean `{meant}`? A server's own settings go under `extra_body`"
    ))
}

fn system(settings: &SystemSettings) -> Result<SystemChange, &'static str> {
    match settings.clone() {
        SystemSettings {
            text: Some(text),
            append: None,
            replace: None,
        } => Ok(SystemChange::Text(text)),
        SystemSettings {
            text: None,
            append: Some(text),
            replace: None,
        } => Ok(SystemChange::Append(text)),
        SystemSettings {
            text: None,
            append: None,
            replace: Some(replace),
        } if replace.from.is_empty() => {
            Err("the text to replace is empty; write replace = [\"old text\", \"new text\"]")
        }
        SystemSettings {
            text: None,
            append: None,
            replace: Some(replace),
        } => Ok(SystemChange::Replace {
            from: replace.from,
            to: replace.to,
        }),
        _ => Err("`system` takes exactly one of `text`, `append` and `replace`"),
    }
}

fn prune(settings: &PruneSettings) -> Result<Prune, &'static str> {
    match settings.clone() {
        PruneSettings {
            keep: Some(count),
            drop: None,
        } => Ok(Prune::Keep(count.count())),
        PruneSettings {
            keep: None,
            drop: Some(names),
        } => Ok(Prune::Drop(names)),
        _ => Err("`prune` takes exactly one of `keep` and `drop`"),
    }
}

fn decoys(
    source: &Source,
    variant: &str,
    settings: &DecoySettings,
    at: &At,
    inputs: &mut Inputs,
) -> Result<Decoys, Error> {
    let pool = match &settings.from {
        Some(path) => inputs.decoys(variant, path, &at.then("from"))?,
        None => built_in_decoys(),
    };
    if !(1..=pool.len()).contains(&settings.count.count()) {
        let message = format!(
            "`count` must be from 1 to {}, the decoys there are; give more with from = \"tools.json\"",
            pool.len()
        );
        return Err(source.error(&at.then("count"), message));
    }
    Ok(Decoys {
        count: settings.count.count(),
        pool,
    })
}

fn pad(
    source: &Source,
    variant: &str,
    settings: &PadSettings,
    at: &At,
    inputs: &mut Inputs,
) -> Result<Pad, Error> {
    if !(1..=MOST_PADDED_TOKENS).contains(&settings.to_tokens.get()) {
        return Err(source.error(
            &at.then("to_tokens"),
            format!("`to_tokens` must be from 1 to {MOST_PADDED_TOKENS}"),
        ));
    }
    if settings.corpus.as_os_str().is_empty() {
        return Err(source.error(
            at,
            "`pad` has no text to pad with; add corpus = \"FILE or FOLDER\"",
        ));
    }
    Ok(Pad {
        to_tokens: settings.to_tokens.get(),
        corpus: inputs.corpus(variant, &settings.corpus, &at.then("corpus"))?,
        position: settings.position,
    })
}
