//! A tool behind a plain URL: the call is posted as JSON, and the reply's body is the result.

use std::time::SystemTime;

use reqwest::header::CONTENT_TYPE;
use reqwest::{Response, StatusCode, Url};
use serde_json::{Map, Value, json};

use super::failure::{LiveCause, LiveFailure, MAX_REPLY_BYTES};
use super::result::LiveResult;
use super::target::{LiveUrl, PostBody};
use crate::connect::redirect_target;
use crate::retry::RetryHint;

/// The one status that marks a tool's own error. Proxies and wrong paths give the other 4xx too.
const TOOL_ERROR: StatusCode = StatusCode::UNPROCESSABLE_ENTITY;

pub(super) struct Post {
    client: reqwest::Client,
    url: Url,
    body: PostBody,
}

impl Post {
    pub(super) fn new(client: reqwest::Client, url: &LiveUrl, body: PostBody) -> Self {
        let url = url.0.clone();
        Self { client, url, body }
    }

    pub(super) async fn call(
        &self,
        tool: &str,
        arguments: &Map<String, Value>,
    ) -> Result<LiveResult, LiveFailure> {
        let body = match self.body {
            PostBody::Call => json!({"tool": tool, "arguments": arguments}),
            PostBody::Arguments => json!(arguments),
        };
        let request = (self.client.post(self.url.clone()))
            .header(CONTENT_TYPE, "application/json")
            .body(body.to_string());
        let sent = request.send().await;
        let mut response = sent.map_err(|error| LiveFailure::of_connection(&error))?;
        let status = response.status();
        if !status.is_success() && status != TOOL_ERROR {
            return Err(refusal(response).await);
        }
        let text = String::from_utf8(read(&mut response).await?)
            .map_err(|_| LiveFailure::new(LiveCause::Unusable, "it is not UTF-8 text"))?;
        Ok(LiveResult::of_text(text, status == TOOL_ERROR))
    }
}

async fn read(response: &mut Response) -> Result<Vec<u8>, LiveFailure> {
    let mut body = Vec::new();
    let broken = |error| LiveFailure::of_connection(&error);
    while let Some(chunk) = response.chunk().await.map_err(broken)? {
        if body.len() + chunk.len() > MAX_REPLY_BYTES {
            return Err(LiveFailure::too_large());
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

async fn refusal(mut response: Response) -> LiveFailure {
    let words = match redirect_target(&response) {
        Some(target) => format!("it redirects to {target}"),
        // The status is reported even if the body cannot be read.
        None => String::from_utf8_lossy(&read(&mut response).await.unwrap_or_default()).into(),
    };
    let delay = RetryHint::read(response.headers(), SystemTime::now()).delay;
    LiveFailure::of_status(response.status().as_u16(), &words, delay)
}
