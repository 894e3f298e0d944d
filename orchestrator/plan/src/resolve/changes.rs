//! Each kind of change that a variant can make: how it is resolved, named and combined.

use std::sync::Arc;

use reenact_records::ChangeKind;
use reenact_variants::{
    Changes, Decoys, Pad, Prune, Redact, SystemChange, UserChange, built_in_decoys,
};
use reenact_wire::{Params, merge_params};
use regex::Regex;

use super::inputs::Inputs;
use crate::error::Error;
use crate::experiment::Experiment;
use crate::experiment::source::{At, Source, suggest};
use crate::experiment::variant::{
    DecoySettings, PadSettings, RedactSettings, VariantSettings, Words,
};

/// Several times any context window. Without a limit, a typo could exhaust memory.
const MOST_PADDED_TOKENS: u64 = 4_000_000;

pub fn resolve_changes(
    Experiment { source, settings }: &Experiment,
    variant: &VariantSettings,
    at: &At,
    inputs: &mut Inputs,
) -> Result<Changes, Error> {
    let complain = |key: &'static str| move |message: &str| source.error(&at.then(key), message);
    let name = &variant.name;
    if let Some(message) = variant
        .params
        .iter()
        .flatten()
        .find_map(|(key, _)| misspelt(key))
    {
        return Err(complain("params")(&message));
    }
    let mut changes = Changes {
        model: variant.model.clone(),
        params: variant.params.clone(),
        ..Changes::default()
    };
    if let Some(table) = &variant.system {
        changes.system = Some(table.resolve().map_err(complain("system"))?);
    }
    if let Some(table) = &variant.user {
        let change = table.resolve(settings.evidence.pattern.is_some());
        changes.user = Some(change.map_err(|message| source.error(&at.then("user"), message))?);
    }
    if let Some(table) = &variant.prune {
        changes.prune = Some(table.resolve().map_err(complain("prune"))?);
    }
    if let Some(table) = &variant.decoys {
        changes.decoys = Some(decoys(source, name, table, &at.then("decoys"), inputs)?);
    }
    if let Some(table) = &variant.redact {
        changes.redact = Some(redact(source, table, &at.then("redact"))?);
    }
    if let Some(table) = &variant.trim {
        changes.trim = Some(table.resolve().map_err(complain("trim"))?);
    }
    if let Some(dose) = &variant.max_calls {
        changes.max_calls = Some(u32::try_from(dose.get()).unwrap_or(u32::MAX));
    }
    if let Some(table) = &variant.pad {
        changes.pad = Some(pad(source, name, table, &at.then("pad"), inputs)?);
    }
    Ok(changes)
}

pub fn kinds(changes: &Changes) -> Vec<ChangeKind> {
    let Changes {
        model,
        params,
        system,
        user,
        prune,
        decoys,
        redact,
        trim,
        max_calls,
        pad,
    } = changes;
    let kinds = [
        model.as_ref().map(|_| ChangeKind::Model),
        params.as_ref().map(|_| ChangeKind::Params),
        system.as_ref().map(|_| ChangeKind::System),
        user.as_ref().map(|_| ChangeKind::User),
        prune.as_ref().map(|_| ChangeKind::Prune),
        decoys.as_ref().map(|_| ChangeKind::Decoys),
        redact.as_ref().map(|_| ChangeKind::Redact),
        trim.as_ref().map(|_| ChangeKind::Trim),
        max_calls.as_ref().map(|_| ChangeKind::MaxCalls),
        pad.as_ref().map(|_| ChangeKind::Pad),
    ];
    kinds.into_iter().flatten().collect()
}

/// Combines two variants' changes. The error is the key of a change that they cannot both make.
pub fn merge(one: &Changes, other: &Changes) -> Result<Changes, &'static str> {
    let Changes {
        model,
        params,
        system,
        user,
        redact,
        trim,
        prune,
        decoys,
        max_calls,
        pad,
    } = other;
    Ok(Changes {
        model: either("model", &one.model, model)?,
        params: joined("params", &one.params, params, join_params)?,
        system: joined("system", &one.system, system, join_system)?,
        user: joined("user", &one.user, user, join_user)?,
        redact: either("redact", &one.redact, redact)?,
        trim: either("trim", &one.trim, trim)?,
        prune: joined("prune", &one.prune, prune, join_prune)?,
        decoys: either("decoys", &one.decoys, decoys)?,
        max_calls: either("max_calls", &one.max_calls, max_calls)?,
        pad: either("pad", &one.pad, pad)?,
    })
}

fn either<T: Clone>(
    key: &'static str,
    one: &Option<T>,
    other: &Option<T>,
) -> Result<Option<T>, &'static str> {
    joined(key, one, other, |_, _| None)
}

fn joined<T: Clone>(
    key: &'static str,
    one: &Option<T>,
    other: &Option<T>,
    join: fn(&T, &T) -> Option<T>,
) -> Result<Option<T>, &'static str> {
    match (one, other) {
        (Some(one), Some(other)) => join(one, other).map(Some).ok_or(key),
        _ => Ok(one.as_ref().or(other.as_ref()).cloned()),
    }
}

/// If the result depends on the order of merging, then two keys name the same setting.
fn join_params(one: &Params, other: &Params) -> Option<Params> {
    let is_apart = !other.keys().any(|key| one.contains_key(key))
        && merge_params(one, other) == merge_params(other, one);
    is_apart.then(|| one.clone().into_iter().chain(other.clone()).collect())
}

fn join_system(one: &SystemChange, other: &SystemChange) -> Option<SystemChange> {
    match (one, other) {
        (SystemChange::Append(one), SystemChange::Append(other)) => {
            Some(SystemChange::Append(format!("{one}\n\n{other}")))
        }
        _ => None,
    }
}

fn join_user(one: &UserChange, other: &UserChange) -> Option<UserChange> {
    let paragraphs = |one: &String, other: &String| Some(format!("{one}\n\n{other}"));
    Some(UserChange {
        replace: either("user", &one.replace, &other.replace).ok()?,
        template: either("user", &one.template, &other.template).ok()?,
        prepend: joined("user", &one.prepend, &other.prepend, paragraphs).ok()?,
        append: joined("user", &one.append, &other.append, paragraphs).ok()?,
    })
}

fn join_prune(one: &Prune, other: &Prune) -> Option<Prune> {
    match (one, other) {
        (Prune::Drop(one), Prune::Drop(other)) => Some(Prune::Drop([&one[..], other].concat())),
        _ => None,
    }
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

const TOOLS: &str = "tools";

const PROMPT: &str = "prompt";

fn redact(source: &Source, settings: &RedactSettings, at: &At) -> Result<Arc<Redact>, Error> {
    let listed =
        |key: &'static str, words: &Option<Words>| match words.as_ref().map(Words::as_slice) {
            Some(all) if all.is_empty() || all.iter().any(String::is_empty) => Err(source.error(
                &at.then(key),
                format!("`{key}` cannot be empty; fill it in, or remove it"),
            )),
            all => Ok(all.unwrap_or_default().to_vec()),
        };
    let fields = listed("field", &settings.field)?;
    let patterns = listed("pattern", &settings.pattern)?;
    let places = listed("in", &settings.places)?;
    if fields.is_empty() && patterns.is_empty() {
        return Err(source.error(at, "`redact` needs a `field` or a `pattern` to remove"));
    }
    if let Some(place) = places
        .iter()
        .find(|place| ![TOOLS, PROMPT].contains(&place.as_str()))
    {
        let advice = suggest(place, [TOOLS, PROMPT]);
        return Err(source.error(&at.then("in"), format!("unknown place `{place}`; {advice}")));
    }
    let patterns = (patterns.iter().map(|pattern| Regex::new(pattern)))
        .collect::<Result<_, _>>()
        .map_err(|error| {
            let message = format!("`pattern` is not a regular expression: {error}");
            source.error(&at.then("pattern"), message)
        })?;
    let acts_in = |place| places.is_empty() || places.iter().any(|listed| listed == place);
    Ok(Arc::new(Redact {
        fields,
        patterns,
        in_tools: acts_in(TOOLS),
        in_prompt: acts_in(PROMPT),
    }))
}

/// Splits a redaction into one for each field and pattern, each with a name for messages.
pub fn redaction_parts(redact: &Redact) -> impl Iterator<Item = (String, Redact)> {
    let only = |fields, patterns| Redact {
        fields,
        patterns,
        in_tools: redact.in_tools,
        in_prompt: redact.in_prompt,
    };
    let fields = (redact.fields.iter()).map(move |field| {
        (
            format!("field `{field}`"),
            only(vec![field.clone()], Vec::new()),
        )
    });
    let patterns = (redact.patterns.iter()).map(move |pattern| {
        (
            format!("pattern `{pattern}`"),
            only(Vec::new(), vec![pattern.clone()]),
        )
    });
    fields.chain(patterns)
}
