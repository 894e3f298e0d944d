//! Adds tools that look useful and never find anything.

use std::collections::HashSet;
use std::sync::Arc;

use reenact_events::Event;
use reenact_wire::Tool;
use serde_json::json;

use super::prune::called;
use crate::Unchanged;
use crate::context::Seed;

/// How many useless tools to add, and the pool that they are drawn from.
#[derive(Clone, Debug)]
pub struct Decoys {
    pub count: usize,
    pub pool: Arc<[Tool]>,
}

/// A name, a tab and a description on each line. Editing them changes every user's requests.
const BUILT_IN: &str = include_str!("decoys.tsv");

/// Two dozen look-up tools that are plausible in almost any assistant.
pub fn built_in_decoys() -> Arc<[Tool]> {
    let parameters = Arc::new(json!({
        "type": "object",
        "properties": {"query": {"type": "string", "description": "What to look for."}},
        "required": ["query"],
        "additionalProperties": false,
    }));
    BUILT_IN
        .lines()
        .filter_map(|line| line.split_once('\t'))
        .map(|(name, description)| Tool {
            name: name.to_owned(),
            description: Some(description.into()),
            parameters: Some(parameters.clone()),
            strict: None,
        })
        .collect()
}

/// Draws decoys whose names differ from all of the event's tools, pruned ones included.
pub(crate) fn choose(event: &Event, wanted: &Decoys, seed: Seed) -> Result<Vec<Tool>, Unchanged> {
    if wanted.count == 0 {
        return Err(Unchanged::NoDecoys);
    }
    let mut taken: HashSet<String> = (event.tools.iter().map(|tool| &*tool.name))
        .chain(called(event.history()))
        .chain(called(event.steps()))
        .map(bare_name)
        .collect();
    let mut free: Vec<&Tool> = (wanted.pool.iter())
        .filter(|tool| taken.insert(bare_name(&tool.name)))
        .collect();
    free.sort_by_cached_key(|tool| seed.draw("decoys", &tool.name));
    let drawn = free.get(..wanted.count).ok_or(Unchanged::TooFewDecoys)?;
    Ok(drawn.iter().map(|&tool| tool.clone()).collect())
}

/// A model would take `searchFaq` and `search_faq` for the same tool.
fn bare_name(name: &str) -> String {
    name.to_lowercase().replace(['_', '-', '.'], "")
}

/// Inserts each decoy at a seeded position among the real tools, which keep their order.
pub(crate) fn scatter(tools: Vec<Tool>, decoys: Vec<Tool>, seed: Seed) -> Vec<Tool> {
    let gaps = tools.len() as u64 + 1;
    let gap = |decoy: &Tool| seed.draw("decoy place", &decoy.name) % gaps;
    let mut placed: Vec<(u64, Tool)> = decoys.into_iter().map(|d| (gap(&d), d)).collect();
    placed.extend((0..).zip(tools));
    placed.sort_by_key(|(place, _)| *place);
    placed.into_iter().map(|(_, tool)| tool).collect()
}
