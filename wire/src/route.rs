//! Moves a model's name between a request's body and its path.
//!
//! Caches and journals identify a call by its body, so a body names its model on every API. Where
//! the API wants the name in the path, it is moved only as the call is sent.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Deserializer, Value};

use crate::Api;

const MODEL: &str = "{model}";
const OPENING: &[u8] = br#"{"model":"#;
const STREAM: &[u8] = br#""stream":true,"#;

const ESCAPED_BY_AWS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');
const ESCAPED_BY_GOOGLE: &AsciiSet = &ESCAPED_BY_AWS.remove(b'@');

/// A call as it is sent.
pub struct Routed {
    /// What is appended to the base URL. It may end with a query.
    pub path: String,
    pub body: Vec<u8>,
}

/// Takes the model out of a body from [`write_request`](crate::write_request). `None` means that
/// the body goes to [`Api::path`] as it is.
pub fn route(api: Api, body: &[u8], stream: bool) -> Option<Routed> {
    let (before, after) = template(api, stream).split_once(MODEL)?;
    let named = body.strip_prefix(OPENING)?;
    let mut values = Deserializer::from_slice(named).into_iter::<String>();
    let model = values.next()?.ok()?;
    let rest = named.get(values.byte_offset()..)?.strip_prefix(b",")?;
    let (model, escaped) = match api {
        Api::Bedrock => (&*model, ESCAPED_BY_AWS),
        // Google lists its models with this prefix, which the path already has.
        _ => (
            model.strip_prefix("models/").unwrap_or(&model),
            ESCAPED_BY_GOOGLE,
        ),
    };
    Some(Routed {
        path: format!("{before}{}{after}", utf8_percent_encode(model, escaped)),
        body: [b"{", rest.strip_prefix(STREAM).unwrap_or(rest)].concat(),
    })
}

/// For a server: the API whose path this one ends with, if that names a model, and the body with
/// the model put back for [`read_request`](crate::read_request).
pub fn read_route(path: &str, body: &[u8]) -> Option<(Api, Vec<u8>)> {
    let mut ways = Api::ALL
        .into_iter()
        .flat_map(|api| [(api, false), (api, true)]);
    ways.find_map(|(api, stream)| {
        let (before, after) = template(api, stream).split('?').next()?.split_once(MODEL)?;
        let (_, model) = path.strip_suffix(after)?.rsplit_once(before)?;
        Some((
            api,
            with_model(percent_decode_str(model).decode_utf8_lossy(), stream, body),
        ))
    })
}

fn template(api: Api, stream: bool) -> &'static str {
    (api.spec().stream_path.filter(|_| stream)).unwrap_or(api.path())
}

fn with_model(model: Cow<str>, stream: bool, body: &[u8]) -> Vec<u8> {
    let Some(rest) = body.trim_ascii_start().strip_prefix(b"{") else {
        return body.to_vec();
    };
    let model = Value::from(model).to_string();
    let stream = if stream { STREAM } else { b"" };
    [OPENING, model.as_bytes(), b",", stream, rest].concat()
}
