//! Published facts about the providers' own models. `scripts/model_table.py` writes the table.

use std::collections::HashMap;
use std::sync::LazyLock;

use reenact_wire::Accepted;
use serde::Deserialize;

use crate::Price;

/// The day on which the built-in prices were read.
pub const PRICES_DATE: &str = "2026-12-31";

/// What Bedrock puts before a model's id to keep its calls in one part of the world.
const REGIONS: [&str; 7] = ["us", "eu", "apac", "au", "jp", "ca", "us-gov"];
/// What Bedrock puts before a model's name.
const MAKERS: [&str; 4] = ["anthropic.", "openai.", "mistral.", "moonshotai."];

/// What is known of a model.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct KnownModel {
    /// Its list price on [`PRICES_DATE`].
    pub price: Price,
    /// Its context window.
    pub context_tokens: u64,
    /// The most that it writes in one reply.
    pub max_output_tokens: u64,
    /// A rough figure for English text, for estimates only.
    pub chars_per_token: f64,
    /// Its announced end of life as YYYY-MM-DD, which may be still to come.
    pub retired: Option<String>,
    /// Whether it refuses a request that makes it call a tool.
    #[serde(default)]
    pub refuses_forced_tools: bool,
    /// Whether it is known to take no images.
    #[serde(default)]
    pub refuses_images: bool,
    /// The efforts that Gemini's own API takes for it. Its Chat endpoint maps the others itself.
    pub gemini_efforts: Option<Vec<String>>,
    /// The settings that it takes.
    #[serde(flatten)]
    pub accepted: Accepted,
}

#[expect(
    clippy::expect_used,
    reason = "the table is compiled in, and tests read it"
)]
static TABLE: LazyLock<HashMap<String, KnownModel>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("models.json")).expect("a valid model table")
});

/// The model with this name, under any cloud's or gateway's spelling, or of which this is a snapshot.
pub fn known_model(id: &str) -> Option<&'static KnownModel> {
    let name = base_name(id);
    let undated = without_date(name.strip_suffix("-latest").unwrap_or(&name));
    TABLE.get(&name).or_else(|| TABLE.get(undated))
}

/// A model's name as its maker spells it: without a gateway's path, Bedrock's region and version,
/// or a fine-tuned model's owner.
pub fn base_name(id: &str) -> String {
    let id = id.trim().to_lowercase();
    let mut name = id.rsplit('/').next().unwrap_or_default();
    if let Some((_, rest)) = MAKERS.iter().find_map(|maker| name.split_once(maker)) {
        let is_version = |tail: &str| {
            tail.chars()
                .all(|letter| letter.is_ascii_digit() || letter == ':')
        };
        name = (rest.rsplit_once("-v").filter(|(_, tail)| is_version(tail)))
            .map_or(rest, |(name, _)| name);
    }
    if let Some(tuned) = name.strip_prefix("ft:") {
        return format!("ft:{}", tuned.split(':').next().unwrap_or_default());
    }
    let name = name.strip_suffix("@default").unwrap_or(name);
    match name.starts_with("claude-") {
        true => name.replace("-v2@", "@").replace(['.', '@'], "-"),
        // Azure spells 3.5 as 35.
        false => name.replace("gpt-35", "gpt-3.5"),
    }
}

/// Whether a model's id or its endpoint keeps calls in one region, which costs more.
pub fn is_regional(id: &str, base_url: &str) -> bool {
    let opens_with_region = |name: &str| {
        name.split_once('.')
            .is_some_and(|(first, _)| REGIONS.contains(&first))
    };
    let host = base_url.split('/').nth(2).unwrap_or_default();
    opens_with_region(id.rsplit('/').next().unwrap_or_default())
        || host.ends_with(".api.openai.com")
        || host.ends_with("-aiplatform.googleapis.com")
        || host.ends_with(".rep.googleapis.com")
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_sound_and_found_by_its_own_names() {
        for (id, row) in &*TABLE {
            assert_eq!(row.price.check(), Ok(()), "{id}");
            assert_eq!(known_model(id), Some(row), "{id}");
        }
    }
}
