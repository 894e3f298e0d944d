//! Finds what would make a request invalid and cannot be repaired.

use std::collections::HashMap;

use crate::params::{Format, Setting};
use crate::shape::ShapeResult;
use crate::turns::is_word;
use crate::{Api, Block, Media, Message, Params, Request, Role, ShapeError, Structured};

/// Checks for faults that [`write_request`](crate::write_request) cannot repair without changing
/// what the model is asked.
pub fn check_request(request: &Request, api: Api) -> Result<(), ShapeError> {
    check_tools(request, api)?;
    if !request
        .messages
        .iter()
        .any(|message| message.role == Role::User)
    {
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
    if let Some((key, format)) = Setting::Format.find(params)
        && let Some(Format::Schema { schema, .. }) = Format::read(format)
        && let Some(fault) = (api.spec().settings.schema_fault)(schema)
    {
        let problem = format!(
            "{api} refuses a schema that {fault}; give the variant a simpler one under `params`, \
             or name this setting in the model's `drop_params`"
        );
        return Err(ShapeError::new(problem).under(key));
    }
    Ok(())
}

fn check_tools(request: &Request, api: Api) -> ShapeResult<()> {
    let mut seen = HashMap::new();
    for (index, tool) in request.tools.iter().enumerate() {
        check_name(&tool.name, api, seen.insert(&tool.name, index))
            .map_err(|error| error.at(index).under("tools"))?;
    }
    let mut count = request.tools.len();
    if let Some(output) = &request.output {
        let is_tool = output.via == Structured::Tool;
        count += usize::from(is_tool);
        let same_name = seen.get(&output.name).copied().filter(|_| is_tool);
        check_name(&output.name, api, same_name).map_err(|error| error.under("output"))?;
    }
    let max_count = api.spec().tools.max_count;
    if count > max_count {
        let problem = format!(
            "{api} takes at most {max_count} tools, not {count}; \
             offer fewer, or use openai-responses"
        );
        return Err(ShapeError::new(problem).under("tools"));
    }
    Ok(())
}

fn check_name(name: &str, api: Api, same_name: Option<usize>) -> ShapeResult<()> {
    let max_length = api.spec().tools.max_name_length;
    let problem = match same_name {
        Some(same_name) => {
            format!("tools[{same_name}] has the same name; rename or remove one of them")
        }
        None if is_word(name, max_length) => return Ok(()),
        None => format!(
            "{api} refuses this name; use 1 to {max_length} letters, digits, \
             underscores and hyphens"
        ),
    };
    Err(ShapeError::new(problem).under("name"))
}

fn check_message(message: &Message, api: Api) -> ShapeResult<()> {
    message.content.iter().try_for_each(|block| match block {
        Block::Media(_) if message.role != Role::User => Err(ShapeError::new(
            "images and files go only in user messages and tool results; move or remove this one",
        )),
        Block::Media(media) => check_media(media, api),
        Block::ToolResult(result) => result
            .media
            .iter()
            .try_for_each(|media| check_media(media, api)),
        _ => Ok(()),
    })
}

fn check_media(media: &Media, api: Api) -> ShapeResult<()> {
    let media_type = media.inline().map(|(media_type, _)| media_type);
    let fix = match media_type {
        None if media.url.starts_with("data:") => Some("encode its data: URL in base64"),
        _ => (api.spec().media_fix)(media.kind, media_type),
    };
    let Some(fix) = fix else {
        return Ok(());
    };
    let problem = format!("{api} cannot take this image or file; {fix}");
    Err(ShapeError::new(problem))
}
