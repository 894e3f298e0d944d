//! One span, observation or call, in the form that every format is read into.

use std::collections::BTreeMap;
use std::io;

use reenact_wire::{Params, Role, read_messages};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::conversations::{Hashes, hashes};
use super::place::Place;
use super::search::Search;
use super::shapes::{Output, Prompt};
use super::temp_file::TempFile;
use super::value::{closing_answer, hash};

/// What loggers leave in place of text that they hid, cut or stored elsewhere.
const PLACEHOLDERS: [&str; 5] = [
    "\"__REDACTED__\"",
    "\"redacted-by-litellm\"",
    "litellm_truncated",
    "@@@langfuseMedia:",
    "\"braintrust_attachment\"",
];
pub(super) const NO_CONTENT: &str =
    "the call was logged without its messages; turn on content capture, or export input and output";

/// An event's fields other than its messages, tools and settings.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Metadata {
    pub id: Option<String>,
    pub model: Option<String>,
    pub conversation: Option<String>,
    pub time: Option<String>,
    pub corrected: Option<bool>,
    pub expected: Option<crate::Expected>,
    pub labels: BTreeMap<String, String>,
    pub search: Search,
    pub latency_ms: Option<f64>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
}

impl Metadata {
    /// Copies missing fields from `other`, except tokens and latency. A flag in either is kept.
    pub fn fill(&mut self, other: &Self) {
        self.id = self.id.take().or_else(|| other.id.clone());
        self.time = self.time.take().or_else(|| other.time.clone());
        self.expected = self.expected.take().or_else(|| other.expected.clone());
        self.corrected = self.corrected.max(other.corrected);
        self.search.fill(&other.search);
        self.fill_shared(other);
    }

    /// Copies the missing fields that all turns of a trace share.
    pub fn fill_shared(&mut self, other: &Self) {
        self.model = self.model.take().or_else(|| other.model.clone());
        self.conversation = (self.conversation.take()).or_else(|| other.conversation.clone());
        for (name, value) in &other.labels {
            (self.labels.entry(name.clone())).or_insert_with(|| value.clone());
        }
    }

    /// Writes the fields into an event's JSON object.
    pub fn write(&self, event: &mut Value) {
        let fields = [
            ("id", json!(self.id)),
            ("model", json!(self.model)),
            ("conversation", json!(self.conversation)),
            ("time", json!(self.time)),
            ("corrected", json!(self.corrected)),
            ("expected", json!(self.expected)),
            ("labels", json!(self.labels)),
            ("latency_ms", json!(self.latency_ms)),
        ];
        for (name, value) in fields {
            event[name] = value;
        }
        self.search.write(event);
        // With these names, the event reader does not add cached tokens to the counts.
        let tokens = [
            ("prompt_tokens", self.input_tokens),
            ("completion_tokens", self.output_tokens),
        ];
        for (name, count) in tokens.into_iter().filter(|(_, count)| count.is_some()) {
            if !event["usage"].is_object() {
                event["usage"] = json!({});
            }
            event["usage"][name] = json!(count);
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Node {
    pub place: Place,
    pub trace: Option<String>,
    pub span: Option<String>,
    pub parent: Option<String>,
    /// Microseconds since 1970.
    pub start: Option<i64>,
    pub end: Option<i64>,
    pub metadata: Metadata,
    /// The hashes of further ids that feedback may name.
    pub aliases: Vec<u64>,
    /// For the root of a trace, the hashes of the texts in its output.
    pub outputs: Vec<u64>,
    /// The same for its input.
    pub inputs: Vec<u64>,
    pub instructions: Option<Instructions>,
    pub call: Option<Call>,
    pub tool: Option<ToolRun>,
    /// The address of a call's [`Body`], or of a tool's result.
    pub body: Option<u64>,
}

/// The system prompt in a trace's input, which some frameworks log nowhere else.
#[derive(Serialize, Deserialize)]
pub(super) struct Instructions {
    /// The hash of the question that it came with.
    pub question: u64,
    pub messages: Vec<Value>,
}

/// A tool's own span.
#[derive(Serialize, Deserialize)]
pub(super) struct ToolRun {
    pub call_id: Option<String>,
    pub name: String,
}

/// A model call, without its text.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Call {
    pub requested: Option<String>,
    pub served: Option<String>,
    pub response: Option<String>,
    pub previous: Option<String>,
    pub tokens: (Option<u64>, Option<u64>),
    pub offers_tools: bool,
    pub hashes: Hashes,
    /// Why it cannot be part of an event.
    pub problem: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Body {
    pub input: Vec<Value>,
    pub output: Vec<Value>,
    pub tools: Vec<Value>,
    pub params: Params,
    /// Notes for the report about what was corrected or left out.
    pub repairs: Vec<String>,
}

impl Call {
    pub fn new(prompt: Result<Prompt, String>, output: Result<Output, String>) -> (Self, Body) {
        let problem = output.as_ref().err().or(prompt.as_ref().err()).cloned();
        let (mut prompt, output) = (prompt.unwrap_or_default(), output.unwrap_or_default());
        prompt.repairs.extend(output.doubt(&prompt));
        let call = Self {
            requested: prompt.model,
            served: output.model,
            response: output.id,
            previous: prompt.previous,
            tokens: output.tokens,
            offers_tools: !prompt.tools.is_empty(),
            hashes: Hashes::default(),
            problem,
        };
        let body = Body {
            input: prompt.messages,
            output: output.messages,
            tools: prompt.tools,
            params: prompt.params,
            repairs: prompt.repairs,
        };
        (call, body)
    }

    /// Reads the messages for what joins this call to others. `stored` is the body as JSON.
    pub fn hash_messages(&mut self, body: Body, stored: &str) {
        if self.problem.is_some() {
            // Its answer still shows whether it was the trace's main call.
            self.hashes.answer = closing_answer(&body.output).map(|answer| hash(&answer));
            return;
        }
        let read =
            |list: Vec<Value>| read_messages(&list.into()).map_err(|error| error.to_string());
        self.problem = match (read(body.input), read(body.output)) {
            _ if PLACEHOLDERS
                .iter()
                .any(|placeholder| stored.contains(placeholder)) =>
            {
                Some("the logger hid or cut text, or left an image or a file out".into())
            }
            (Ok(input), Ok(output))
                if output.is_empty()
                    || input.iter().all(|message| message.role == Role::System) =>
            {
                Some(NO_CONTENT.into())
            }
            (Ok(input), Ok(output)) => {
                self.hashes = hashes(&input, &output);
                None
            }
            (Err(problem), _) | (_, Err(problem)) => Some(problem),
        };
    }

    /// Whether its answer could be read, but not its input.
    pub fn has_only_answer(&self) -> bool {
        self.problem.is_some() && self.hashes.answer.is_some()
    }

    pub fn lacks_content(&self) -> bool {
        self.problem.as_deref() == Some(NO_CONTENT)
    }

    /// The served model if it is a dated form of the requested one, otherwise the requested one. A
    /// server may report a name that it does not accept in requests.
    pub fn model(&self) -> Option<&String> {
        match (&self.requested, &self.served) {
            (Some(asked), Some(served)) if served.starts_with(asked) => Some(served),
            (asked, served) => asked.as_ref().or(served.as_ref()),
        }
    }
}

pub(super) fn load_body(temp: &mut TempFile, node: &Node) -> io::Result<Body> {
    node.body
        .map_or_else(|| Ok(Body::default()), |at| temp.get(at))
}
