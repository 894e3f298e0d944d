//! Reads a judge's verdict, grade or claims, or an extractor's spans, or says why it cannot.

use std::fmt;
use std::sync::LazyLock;

use boon::{Compiler, SchemaIndex, Schemas, SchemeUrlLoader};
use reenact_wire::{Reply, Stop};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Deserializer, Value, json};

use crate::prompt::{CLAIMS_SCHEMA, FACTS_SCHEMA, GRADE_SCHEMA, VERDICT_SCHEMA};
use crate::verdict::Verdict;
use crate::{Grade, Span};

/// Why a reply gives no result. Runs store these texts, so they must not be reworded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unreadable {
    #[serde(rename = "the reply was cut off; raise `max_tokens`")]
    Truncated,
    #[serde(rename = "the model refused")]
    Refused,
    #[serde(rename = "the reply was not JSON")]
    NotJson,
    #[serde(rename = "the reply did not fit the schema")]
    OffSchema,
    #[serde(rename = "the reply gave conflicting results")]
    Conflicting,
}

impl Unreadable {
    /// Reads the reason of a stored score. Returns `None` if the score failed for another cause.
    pub fn from_reason(reason: &str) -> Option<Self> {
        serde_json::from_value(reason.into()).ok()
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl std::error::Error for Unreadable {}

const GRADE_KEYS: [&str; 2] = ["grade_a", "grade_b"];

type Compiled = LazyLock<Option<(Schemas, SchemaIndex)>>;

pub(crate) fn compile(schema: &Value) -> Option<(Schemas, SchemaIndex)> {
    const URL: &str = "reenact:///reply";
    let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
    // The default loader reads files. This one has no schemes, so it loads nothing.
    compiler.use_loader(Box::new(SchemeUrlLoader::new()));
    compiler.add_resource(URL, schema.clone()).ok()?;
    let index = compiler.compile(URL, &mut schemas).ok()?;
    Some((schemas, index))
}

/// The grades are optional here, so that a bad grade does not invalidate the verdict.
static VERDICT: Compiled = LazyLock::new(|| {
    let mut schema = Value::clone(&VERDICT_SCHEMA);
    schema["required"] = json!(["explanation", "verdict"]);
    for grade in GRADE_KEYS {
        schema["properties"][grade] = json!({});
    }
    compile(&schema)
});
static GRADE: Compiled = LazyLock::new(|| compile(&GRADE_SCHEMA));
static CLAIMS: Compiled = LazyLock::new(|| compile(&CLAIMS_SCHEMA));
static FACTS: Compiled = LazyLock::new(|| compile(&FACTS_SCHEMA));

/// The verdict in a judge's reply.
pub fn read_verdict(reply: &Reply) -> Result<Verdict, Unreadable> {
    read(reply, &VERDICT, "verdict")
}

/// The grades that a pairwise judge's reply gives to its first answer and its second, if it gives
/// one of each.
pub fn read_pair_grades(reply: &Reply) -> Option<[Grade; 2]> {
    let objects = read_objects(reply);
    let verdicts = objects
        .iter()
        .filter(|object| object.get("verdict").is_some());
    let mut given = verdicts.map(|object| {
        let [a, b] = GRADE_KEYS.map(|key| {
            let name = object.get(key)?.as_str()?.trim();
            (Grade::GIVEN.into_iter()).find(|grade| grade.name().eq_ignore_ascii_case(name))
        });
        Some([a?, b?])
    });
    let first = given.next()??;
    given.all(|other| other == Some(first)).then_some(first)
}

/// The grade in an absolute judge's reply, with 1 as 0 and 5 as 1.
pub fn read_grade(reply: &Reply) -> Result<f64, Unreadable> {
    read(reply, &GRADE, "grade").map(|grade: f64| (grade - 1.0) / 4.0)
}

/// The supported share of the claims in a support judge's reply, if it lists any.
pub fn read_support(reply: &Reply) -> Result<Option<f64>, Unreadable> {
    #[derive(Deserialize, PartialEq)]
    struct Claim {
        supported: bool,
    }
    let claims: Vec<Claim> = read(reply, &CLAIMS, "claims")?;
    let supported = claims.iter().filter(|claim| claim.supported).count();
    Ok((!claims.is_empty()).then(|| supported as f64 / claims.len() as f64))
}

/// The spans in an extractor's reply.
pub fn read_spans(reply: &Reply) -> Result<Vec<Span>, Unreadable> {
    read(reply, &FACTS, "facts")
}

/// The one value of `field` among all the JSON objects of a reply.
fn read<T: DeserializeOwned + PartialEq>(
    reply: &Reply,
    schema: &Compiled,
    field: &str,
) -> Result<T, Unreadable> {
    match reply.stop {
        Stop::CutOff | Stop::Paused => return Err(Unreadable::Truncated),
        Stop::Refusal => return Err(Unreadable::Refused),
        Stop::End | Stop::ToolCalls => {}
    }
    let text = reply.message.text();
    let mut result = Err(Unreadable::NotJson);
    for json in objects(reply, &text) {
        let mut value: Value = serde_json::from_str(json.get()).map_err(|_| Unreadable::NotJson)?;
        // JSON without the field is something that the model quoted.
        let Some(found) = value.get_mut(field) else {
            result = result.or(Err(Unreadable::OffSchema));
            continue;
        };
        tidy(found);
        if schema
            .as_ref()
            .is_none_or(|(schemas, index)| schemas.validate(&value, *index).is_err())
        {
            return Err(Unreadable::OffSchema);
        }
        let found = T::deserialize(&value[field]).map_err(|_| Unreadable::OffSchema)?;
        if repeats_result(json) || result.as_ref().is_ok_and(|earlier| *earlier != found) {
            return Err(Unreadable::Conflicting);
        }
        result = Ok(found);
    }
    result
}

/// The JSON objects that open the text or one of its code fences.
fn json_in(text: &str) -> Vec<&RawValue> {
    let (mut found, mut rest) = (Vec::new(), text);
    loop {
        rest = rest.trim_start_matches(is_blank);
        let mut stream = Deserializer::from_str(rest).into_iter::<&RawValue>();
        if let Some(Ok(json)) = rest
            .starts_with(['{', '['])
            .then(|| stream.next())
            .flatten()
        {
            found.push(json);
            rest = &rest[stream.byte_offset()..];
        } else if let Some((_, fenced)) = rest.split_once("```") {
            rest = fenced.trim_start_matches(|letter: char| letter.is_ascii_alphabetic());
        } else {
            return found;
        }
    }
}

fn is_blank(character: char) -> bool {
    character.is_whitespace()
        || matches!(character, '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}')
}

/// Normalises a verdict's case and invisible characters, and a grade in quotation marks.
fn tidy(value: &mut Value) {
    if let Value::String(verdict) = value {
        verdict.retain(|character| !is_blank(character));
        verdict.make_ascii_lowercase();
        if verdict.starts_with("a_") || verdict.starts_with("b_") {
            verdict[..1].make_ascii_uppercase();
        } else if let Ok(grade) = verdict.parse::<u8>() {
            *value = grade.into();
        }
    }
}

/// Whether an object has its result key twice. A JSON parser would silently keep the last.
fn repeats_result(json: &RawValue) -> bool {
    #[derive(Deserialize)]
    struct Once {
        #[serde(rename = "verdict", alias = "grade", alias = "claims", alias = "facts")]
        _result: IgnoredAny,
    }
    serde_json::from_str::<Once>(json.get()).is_err()
}

/// The JSON objects of a reply, from which its result is read.
pub fn read_objects(reply: &Reply) -> Vec<Value> {
    let text = reply.message.text();
    objects(reply, &text)
        .filter_map(|json| serde_json::from_str(json.get()).ok())
        .collect()
}

fn objects<'a>(reply: &'a Reply, text: &'a str) -> impl Iterator<Item = &'a RawValue> {
    let calls = reply.message.tool_calls().map(|call| &*call.arguments);
    calls.chain([text]).flat_map(json_in)
}
