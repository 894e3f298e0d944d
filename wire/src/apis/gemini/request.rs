//! Writes a request.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::parts::{PartWriter, SIGNATURE};
use super::settings::nest;
use crate::apis::alternating::{alternate, split_system, text_part};
use crate::json::without_nulls;
use crate::prepared::Prepared;
use crate::turns::{Call, CallResult, Piece, Step, Turn};
use crate::{Family, Media, MediaKind, Role};

/// `skip_thought_signature_validator` in base64, which Gemini takes on a call that it did not make.
const UNSIGNED: &str = "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I=";

pub(super) fn write_request(prepared: &Prepared) -> Vec<u8> {
    let family = prepared.dialect.family;
    let mut body = nest(prepared.settings.clone());
    if !prepared.tools.is_empty() {
        let declarations = prepared.tools.iter().map(|tool| {
            without_nulls(json!({
                "name": tool.name,
                "description": tool.description,
                "parametersJsonSchema": tool.parameters,
            }))
        });
        let declarations: Value = declarations.collect();
        body.insert(
            "tools".into(),
            json!([{"functionDeclarations": declarations}]),
        );
    }
    let (system, turns) = split_system(&prepared.turns);
    let system = piece_parts(&system);
    if !system.is_empty() {
        body.insert(
            "systemInstruction".into(),
            json!({"role": "user", "parts": system}),
        );
    }
    // Signatures are checked only since the user last spoke.
    let asked_at = (turns.iter()).rposition(|turn| matches!(turn, Turn::Prompt(Role::User, _)));
    let first_checked = asked_at.unwrap_or(0);
    let contents = alternate(turns, |index, turn| match turn {
        Turn::Prompt(_, pieces) => piece_parts(pieces),
        Turn::Assistant(steps) => {
            let needs_signature = index >= first_checked && family != Family::EarlyGemini;
            model_parts(steps, family, needs_signature)
        }
        Turn::Results(results) => match turns[..index].last() {
            Some(Turn::Assistant(steps)) => result_parts(steps, results, family),
            _ => Vec::new(),
        },
    });
    let contents = contents.into_iter().map(|(role, parts)| {
        let mut content = json!({"role": if role == Role::User { "user" } else { "model" }});
        content["parts"] = parts.into();
        content
    });
    body.insert("contents".into(), contents.collect());
    prepared.nested_body(&body)
}

fn piece_parts(pieces: &[Piece]) -> Vec<Value> {
    let part = |piece: &Piece| match *piece {
        Piece::Text(text) => text_part(text),
        Piece::Media(media) => Some(media_part(media)),
    };
    pieces.iter().filter_map(part).collect()
}

fn media_part(media: &Media) -> Value {
    match media.inline() {
        Some((media_type, data)) => json!({"inlineData": {"mimeType": media_type, "data": data}}),
        None => json!({"fileData": {"mimeType": linked_type(media), "fileUri": media.url}}),
    }
}

/// The API demands a linked file's type, which only its address can suggest.
fn linked_type(media: &Media) -> String {
    let path = media.url.split(['?', '#']).next().unwrap_or_default();
    let ending = path.rsplit('.').next().unwrap_or_default().to_lowercase();
    match (media.kind, &*ending) {
        (MediaKind::Image, "png" | "webp" | "gif" | "heic" | "heif") => format!("image/{ending}"),
        (MediaKind::Image, _) => "image/jpeg".into(),
        (MediaKind::File, "csv" | "html") => format!("text/{ending}"),
        (MediaKind::File, "txt" | "md") => "text/plain".into(),
        (MediaKind::File, _) => "application/pdf".into(),
    }
}

/// A call that came without an id goes back without one.
fn sent_id<'a>(call: &'a Call, family: Family) -> Option<&'a str> {
    (family != Family::EarlyGemini && !call.logged.id.is_empty()).then_some(&*call.id)
}

fn model_parts(steps: &[Step], family: Family, needs_signature: bool) -> Vec<Value> {
    let mut writer = PartWriter::default();
    for step in steps {
        match step {
            Step::Text(text) => writer.text(text),
            Step::Reasoning(raw) => writer.reasoning(raw),
            Step::Call(call) => writer.call(call.logged, sent_id(call, family), &call.name),
        }
    }
    // Of parallel calls, only the first is signed.
    let first_call = (writer.parts.iter_mut()).find(|part| part.get("functionCall").is_some());
    if let Some(call) = first_call.filter(|call| needs_signature && call[SIGNATURE].is_null()) {
        call[SIGNATURE] = UNSIGNED.into();
    }
    writer.parts
}

/// Results go in the order of their calls, since without ids nothing else pairs them.
fn result_parts(steps: &[Step], results: &[CallResult], family: Family) -> Vec<Value> {
    let by_id: HashMap<_, _> = results.iter().map(|result| (&result.id, result)).collect();
    let responses = steps.iter().filter_map(|step| {
        let Step::Call(call) = step else {
            return None;
        };
        let result = by_id.get(&call.id)?;
        let key = if result.is_error { "error" } else { "output" };
        let response =
            json!({"id": sent_id(call, family), "name": call.name, "response": {key: result.text}});
        Some(json!({"functionResponse": without_nulls(response)}))
    });
    let media = results.iter().flat_map(|result| result.media);
    responses.chain(media.map(media_part)).collect()
}
