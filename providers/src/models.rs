//! Published facts about the providers' own models.

use std::sync::LazyLock;

use reenact_wire::Api;
use serde::Deserialize;

use crate::Price;

/// The day on which the built-in prices were read.
pub const PRICES_DATE: &str = "2026-12-25";

/// What is known of a model.
#[derive(Clone, Debug, PartialEq)]
pub struct KnownModel {
    /// Its list price on [`PRICES_DATE`].
    pub price: Price,
    /// Its context window.
    pub context_tokens: u64,
    /// The most that it writes in one reply.
    pub max_output_tokens: u64,
    /// Whether a request may make it call a tool.
    pub can_force_tools: bool,
    /// A rough figure for English text, for estimates only.
    pub chars_per_token: f64,
    /// Its announced end of life as YYYY-MM-DD, which may be still to come.
    pub retired: Option<&'static str>,
    /// Whether it refuses `temperature` and its kin, at its default reasoning effort.
    pub refuses_sampling: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    family: Vec<Family>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Family {
    context_tokens: u64,
    max_output_tokens: u64,
    can_force_tools: bool,
    chars_per_token: f64,
    refuses_sampling: bool,
    model: Vec<Row>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    ids: Vec<String>,
    price: Price,
    retired: Option<String>,
}

#[expect(
    clippy::expect_used,
    reason = "the table is compiled in, and tests read it"
)]
static TABLE: LazyLock<Table> =
    LazyLock::new(|| toml::from_str(include_str!("models.toml")).expect("a valid model table"));

/// The model with exactly this name, or of which this is a dated snapshot.
pub fn known_model(id: &str) -> Option<KnownModel> {
    let name = without_date(id);
    TABLE.family.iter().find_map(|family| {
        let row = family
            .model
            .iter()
            .find(|row| row.ids.iter().any(|id| id == name))?;
        Some(KnownModel {
            price: row.price.clone(),
            context_tokens: family.context_tokens,
            max_output_tokens: family.max_output_tokens,
            can_force_tools: family.can_force_tools,
            chars_per_token: family.chars_per_token,
            retired: row.retired.as_deref(),
            refuses_sampling: family.refuses_sampling,
        })
    })
}

fn without_date(id: &str) -> &str {
    let strip = |shape: &str| {
        let (name, date) = id.split_at_checked(id.len().checked_sub(shape.len())?)?;
        let fits =
            |(got, wanted): (u8, u8)| got == wanted || wanted == b'#' && got.is_ascii_digit();
        date.bytes().zip(shape.bytes()).all(fits).then_some(name)
    };
    strip("-20######")
        .or_else(|| strip("-20##-##-##"))
        .unwrap_or(id)
}

/// The API on which a model's maker serves it with tools, if its name tells.
pub fn default_api(id: &str) -> Option<Api> {
    if id.starts_with("claude-") {
        return Some(Api::Anthropic);
    }
    let version = id
        .strip_prefix("gpt-")?
        .split(|c: char| !c.is_ascii_digit() && c != '.')
        .next()?;
    let (major, minor) = version.split_once('.').unwrap_or((version, "0"));
    let version: (u32, u32) = (major.parse().ok()?, minor.parse().ok()?);
    // Azure spells 3.5 as 35.
    let current = version >= (5, 4) && version != (35, 0);
    Some(if current {
        Api::OpenAiResponses
    } else {
        Api::OpenAiChat
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_sound_and_found_by_its_own_names() {
        for row in TABLE.family.iter().flat_map(|family| &family.model) {
            assert_eq!(row.price.check(), Ok(()));
            for id in &row.ids {
                assert_eq!(known_model(id).unwrap().price, row.price, "{id}");
                assert!(default_api(id).is_some(), "{id}");
            }
        }
    }
}
