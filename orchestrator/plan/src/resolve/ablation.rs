//! The changes that take evidence away, resolved from their tables.

use std::sync::Arc;

use reenact_variants::{Redact, Trim};
use regex::Regex;

use crate::error::Error;
use crate::experiment::dose::Dose;
use crate::experiment::settings::{RedactSettings, TrimSettings, Words};
use crate::experiment::source::{At, Source, suggest};

const TOOLS: &str = "tools";
const PROMPT: &str = "prompt";

pub fn trim(settings: &TrimSettings) -> Result<Trim, &'static str> {
    match (
        settings.to_tokens.as_ref().map(Dose::get),
        settings.chunks.as_ref().map(Dose::count),
    ) {
        (Some(0), None) | (None, Some(0)) => {
            Err("`trim` must keep at least 1; to fetch nothing, set max_calls = 0")
        }
        (Some(tokens), None) => Ok(Trim::Tokens(tokens)),
        (None, Some(count)) => Ok(Trim::Chunks(count)),
        _ => Err("`trim` takes exactly one of `to_tokens` and `chunks`"),
    }
}

pub fn redact(source: &Source, settings: &RedactSettings, at: &At) -> Result<Arc<Redact>, Error> {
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
        .find(|it| ![TOOLS, PROMPT].contains(&it.as_str()))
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
    let acts_in = |place| places.is_empty() || places.iter().any(|it| it == place);
    Ok(Arc::new(Redact {
        fields,
        patterns,
        in_tools: acts_in(TOOLS),
        in_prompt: acts_in(PROMPT),
    }))
}

/// Splits a redaction into one for each field and pattern, each with a name for messages.
pub fn parts(redact: &Redact) -> impl Iterator<Item = (String, Redact)> {
    let only = |fields, patterns| Redact {
        fields,
        patterns,
        in_tools: redact.in_tools,
        in_prompt: redact.in_prompt,
    };
    let fields = (redact.fields.iter())
        .map(move |it| (format!("field `{it}`"), only(vec![it.clone()], Vec::new())));
    let patterns = (redact.patterns.iter()).map(move |it| {
        (
            format!("pattern `{it}`"),
            only(Vec::new(), vec![it.clone()]),
        )
    });
    fields.chain(patterns)
}
