//! Finds what would make a request invalid and cannot be repaired.

use std::collections::HashMap;

use crate::params::{Format, Setting};
use crate::schema::anthropic_refuses;
use crate::shape::Shaped;
use crate::turns::{is_word, max_name_length};
use crate::{Api, Block, Media, MediaKind, Message, Params, Request, Role, ShapeError, Structured};

const CHAT_MAX_TOOLS: usize = 128;

/// Checks for faults that [`write_request`](crate::write_request) cannot repair without changing
/// what the model is asked.
pub fn check_request(request: &Request, api: Api) -> Result<(), ShapeError> {
    check_tools(request, api)?;
    if !request.messages.iter().any(|it| it.role == Role::User) {
        let problem = "there is no user message; add the user's question";
        return Err(ShapeError::new(problem).under("messages"));
    }
    for (index, message) in request.messages.iter().enumerate() {
        check_message(message, api)
            .map_err(|error| error.under("content").at(index).under("messages"))?;
    }
    Ok(())
}

/// Checks that `api` can hold a reply to the schema that the settings name.
pub fn check_reply_schema(params: &Params, api: Api) -> Result<(), ShapeError> {
    let Some((key, format)) = Setting::Format
        .find(params)
        .filter(|_| api == Api::Anthropic)
    else {
        return Ok(());
    };
    match Format::read(format) {
        Some(Format::Schema { schema, .. }) => anthropic_refuses(schema).map_or(Ok(()), |why| {
            let problem = format!(
                "{api} refuses a schema that {why}; give the variant a simpler one under `params`, \
                 or name this setting in the model's `drop_params`"
            );
            Err(ShapeError::new(problem).under(key))
        }),
        _ => Ok(()),
    }
}

fn check_tools(request: &Request, api: Api) -> Shaped<()> {
    let mut seen = HashMap::new();
    for (index, tool) in request.tools.iter().enumerate() {
        check_name(&tool.name, api, seen.insert(&tool.name, index))
            .map_err(|error| error.at(index).under("tools"))?;
    }
    let mut count = request.tools.len();
    if let Some(output) = &request.output {
        let is_tool = output.via == Structured::Tool;
        count += usize::from(is_tool);
        let twin = seen.get(&output.name).copied().filter(|_| is_tool);
        check_name(&output.name, api, twin).map_err(|error| error.under("output"))?;
    }
    if api == Api::OpenAiChat && count > CHAT_MAX_TOOLS {
        let problem = format!(
            "{api} takes at most {CHAT_MAX_TOOLS} tools, not {count}; \
             offer fewer, or use openai-responses"
        );
        return Err(ShapeError::new(problem).under("tools"));
    }
    Ok(())
}

fn check_name(name: &str, api: Api, twin: Option<usize>) -> Shaped<()> {
    let max_length = max_name_length(api);
    let problem = match twin {
        Some(twin) => format!("tools[{twin}] has the same name; rename or remove one of them"),
        None if is_word(name, max_length) => return Ok(()),
        None => format!(
            "{api} refuses this name; use 1 to {max_length} letters, digits, \
             underscores and hyphens"
        ),
    };
    Err(ShapeError::new(problem).under("name"))
}

fn check_message(message: &Message, api: Api) -> Shaped<()> {
    message.content.iter().try_for_each(|block| match block {
        Block::Media(_) if message.role != Role::User => Err(ShapeError::new(
            "images and files go only in user messages and tool results; move or remove this one",
        )),
        Block::Media(media) => check_media(media, api),
        Block::ToolResult(result) => result.media.iter().try_for_each(|it| check_media(it, api)),
        _ => Ok(()),
    })
}

fn check_media(media: &Media, api: Api) -> Shaped<()> {
    let media_type = media.inline().map(|(media_type, _)| media_type);
    let fix = match (api, media.kind, media_type) {
        (.., None) if media.url.starts_with("data:") => "encode its data: URL in base64",
        (Api::OpenAiChat, MediaKind::File, None) => "give it as a base64 data: URL",
        (Api::Anthropic, MediaKind::File, Some(it)) if it != "application/pdf" => {
            "give it as a PDF or as text"
        }
        (Api::Anthropic, MediaKind::Image, Some(it))
            if !matches!(it, "image/jpeg" | "image/png" | "image/gif" | "image/webp") =>
        {
            "give it as image/jpeg, image/png, image/gif or image/webp"
        }
        _ => return Ok(()),
    };
    let problem = format!("{api} cannot take this image or file; {fix}");
    Err(ShapeError::new(problem))
}
