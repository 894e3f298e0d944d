//! Writes a request.

use serde_json::{Value, json};

use super::blocks::{NO_CALLS, PLACEHOLDER_TOOL, call_block, format_of};
use super::settings::nest;
use crate::apis::alternating::{EMPTY, alternate, split_system, text_part};
use crate::json::without_nulls;
use crate::prepared::Prepared;
use crate::turns::{CallResult, Piece, Step, Turn};
use crate::{Family, Media, MediaKind, PromptCache, Role};

pub(super) fn write_request(prepared: &Prepared) -> Vec<u8> {
    let mut settings = prepared.settings.clone();
    let mut choice = settings.shift_remove("tool_choice");
    let mut forbids_calls = choice.take_if(|choice| choice == "none").is_some();
    let mut body = nest(settings);

    let mut writer = BlockWriter {
        family: prepared.dialect.family,
        documents: 0,
    };
    let (system, turns) = split_system(&prepared.turns);
    let mut system = writer.pieces(&system);
    let mut messages = alternate(turns, |_, turn| writer.turn(turn));
    let mut tools = tool_specs(prepared);
    if tools.is_empty() && turns.iter().any(|turn| matches!(turn, Turn::Results(_))) {
        let schema = json!({"json": {"type": "object", "properties": {}}});
        tools.push(json!({"toolSpec": {"name": PLACEHOLDER_TOOL, "inputSchema": schema}}));
        forbids_calls = true;
    }
    let last_asked = messages.iter_mut().rfind(|(role, _)| *role == Role::User);
    if let Some((_, blocks)) = last_asked.filter(|_| forbids_calls) {
        blocks.push(json!({"text": NO_CALLS}));
    }

    let cache = prepared.hints.prompt_cache;
    let cache_point = || json!({"cachePoint": {"type": "default"}});
    if let (PromptCache::Opening(_), Some((_, blocks))) = (cache, messages.last_mut()) {
        blocks.insert(blocks.len().min(1), cache_point());
    }
    let prefix = [&mut system, &mut tools]
        .into_iter()
        .find(|list| !list.is_empty());
    let last = messages.last_mut().map(|(_, blocks)| blocks);
    let prefix = prefix.filter(|_| cache != PromptCache::Off);
    for cached in prefix
        .into_iter()
        .chain(last.filter(|_| cache == PromptCache::Conversation))
    {
        cached.push(cache_point());
    }

    if !tools.is_empty() {
        let config = json!({"tools": tools, "toolChoice": choice});
        body.insert("toolConfig".into(), without_nulls(config));
    }
    if !system.is_empty() {
        body.insert("system".into(), system.into());
    }
    let messages = messages.into_iter().map(|(role, blocks)| {
        let mut message = json!({"role": role.name()});
        message["content"] = blocks.into();
        message
    });
    body.insert("messages".into(), messages.collect());
    prepared.nested_body(&body)
}

fn tool_specs(prepared: &Prepared) -> Vec<Value> {
    let specs = prepared.tools.iter().map(|tool| {
        json!({"toolSpec": without_nulls(json!({
            "name": tool.name,
            "description": tool.description.filter(|words| !words.is_empty()),
            "inputSchema": {"json": tool.parameters},
            "strict": tool.strict,
        }))})
    });
    specs.collect()
}

struct BlockWriter {
    family: Family,
    /// The documents so far. Each needs a name of its own, from few characters, so they are numbered.
    documents: usize,
}

impl BlockWriter {
    fn turn(&mut self, turn: &Turn) -> Vec<Value> {
        let step = |step: &Step| match step {
            Step::Text(text) => text_part(text),
            Step::Reasoning(raw) => raw.is_object().then(|| (*raw).clone()),
            Step::Call(call) => Some(call_block(&call.id, &call.name, call.arguments)),
        };
        match turn {
            Turn::Prompt(_, pieces) => self.pieces(pieces),
            Turn::Assistant(steps) => steps.iter().filter_map(step).collect(),
            Turn::Results(results) => results.iter().map(|result| self.result(result)).collect(),
        }
    }

    fn pieces(&mut self, pieces: &[Piece]) -> Vec<Value> {
        let block = |piece: &Piece| match *piece {
            Piece::Text(text) => text_part(text),
            Piece::Media(media) => self.media(media),
        };
        let mut blocks: Vec<_> = pieces.iter().filter_map(block).collect();
        // A document must have a text beside it.
        let has = |kind: &str| blocks.iter().any(|block| block.get(kind).is_some());
        if has("document") && !has("text") {
            blocks.push(json!({"text": EMPTY}));
        }
        blocks
    }

    /// Planning refuses an event whose media cannot be sent, but a live tool may still return some.
    fn media(&mut self, media: &Media) -> Option<Value> {
        let inline = media.inline();
        let Some((format, data)) =
            inline.and_then(|(media_type, data)| Some((format_of(media.kind, media_type)?, data)))
        else {
            return text_part("(an image or file that cannot be shown)");
        };
        let mut file = json!({"format": format, "source": {"bytes": data}});
        if media.kind == MediaKind::Image {
            return Some(json!({"image": file}));
        }
        self.documents += 1;
        file["name"] = format!("Document {}", self.documents).into();
        Some(json!({"document": file}))
    }

    fn result(&mut self, result: &CallResult) -> Value {
        let mut content = self.pieces(&result.content());
        if content.is_empty() {
            content.push(json!({"text": EMPTY}));
        }
        let status = (result.is_error && self.family == Family::Claude).then_some("error");
        let fields = json!({"toolUseId": result.id, "content": content, "status": status});
        json!({"toolResult": without_nulls(fields)})
    }
}
