//! The fields that a record may have, and their usual names.

use serde_json::Value;

use super::value::is_given;

/// Each field, and its usual names without letter case or punctuation, best first.
#[rustfmt::skip]
pub(super) const FIELDS: &[(&str, &[&str])] = &[
    ("id", &["id", "eventid", "turnid", "requestid", "messageid", "responseid", "traceid"]),
    ("conversation", &["conversation", "conversationid", "sessionid", "session", "threadid", "chatid"]),
    ("time", &["time", "timestamp", "ts", "createdat", "created", "datetime", "date", "starttime"]),
    ("corrected", &["corrected", "iscorrected", "usercorrected", "flagged", "isflagged", "thumbsdown"]),
    ("expected", &["expected", "expectedanswer", "expectedoutput", "groundtruth", "groundtruths", "correctanswer",
        "referenceanswer", "referenceoutput", "goldanswer", "goldenanswer"]),
    ("latency_ms", &["latencyms", "durationms", "elapsedms", "responsetimems"]),
    ("labels", &["labels"]),
    ("retrieved", &["retrieved", "retrievedids", "retrievedcontextids"]),
    ("relevant", &["relevant", "relevantids", "referencecontextids"]),
    ("answerable", &["answerable", "isanswerable"]),
    ("model", &["model", "modelname", "modelid"]),
    ("input_tokens", &["inputtokens", "prompttokens", "tokensin"]),
    ("output_tokens", &["outputtokens", "completiontokens", "tokensout"]),
    ("messages", &["messages", "traj", "trajectory", "conversations", "contents", "chathistory", "history"]),
    ("question", &["question", "usermessage", "userinput", "query", "prompt", "input"]),
    ("answer", &["answer", "assistantmessage", "response", "completion", "output", "actualoutput", "reply"]),
    ("system", &["system", "systemprompt", "systemmessage", "systeminstruction", "instructions"]),
    ("tools", &["tools", "functions"]),
    ("context", &["context", "contexts", "retrievedcontext", "retrievedcontexts", "retrievalcontext"]),
];

/// An empty list says that a search found nothing, or that nothing is relevant.
pub(super) fn holds(field: &str, value: &Value) -> bool {
    let is_list = value.is_array() || value.is_object();
    is_given(value) || (is_list && matches!(field, "retrieved" | "relevant"))
}

/// Whether a key, without letter case or punctuation, is one of a field's usual names.
pub(super) fn is_name_of(field: &str, key: &str) -> bool {
    (FIELDS.iter()).any(|(name, usual)| *name == field && usual.contains(&key))
}
