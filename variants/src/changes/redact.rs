//! Removes fields and patterns from a text.
//!
//! JSON members are cut out in place, without parsing and rewriting. The rest of the text keeps its
//! bytes, and this also works on JSON in prose, JSON Lines, truncated JSON and Python dicts.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use crate::labelled;
use crate::retrieved::Framed;

/// What is taken out of the evidence.
#[derive(Clone, Debug)]
pub struct Redact {
    /// JSON keys at any depth, and the labels of `field: value` in plain text.
    pub fields: Vec<String>,
    /// Every match of these is removed, after the fields.
    pub patterns: Vec<Regex>,
    /// Whether it acts on tool results, earlier turns' included.
    pub in_tools: bool,
    /// Whether it acts on the system prompt, earlier messages and retrieved text.
    pub in_prompt: bool,
}

/// A quoted key or value, with the punctuation before it.
static QUOTED: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"(?:^|[{\[,:])\s*("(?:[^"\\\n]|\\.)*"|'(?:[^'"\\\n]|\\.)*')"#).ok()
});

impl Redact {
    /// The redacted text, or `None` if nothing matched.
    pub(crate) fn remove_from(&self, text: &str) -> Option<String> {
        let framed = Framed::new(text);
        let mut left = (self.without_fields(framed.body)).map(|body| framed.around(&body));
        for pattern in &self.patterns {
            let current = left.as_deref().unwrap_or(text);
            let shorter = pattern.replace_all(current, "");
            if shorter.len() < current.len() {
                left = Some(shorter.into_owned());
            }
        }
        left
    }

    fn without_fields(&self, text: &str) -> Option<String> {
        if self.fields.is_empty() {
            return None;
        }
        let left = self.without_members(text);
        labelled::without(&self.fields, left.as_deref().unwrap_or(text)).or(left)
    }

    fn without_members(&self, text: &str) -> Option<String> {
        let (mut kept, mut copied, mut at) = (String::new(), 0, 0);
        while let Some(found) = QUOTED.as_ref()?.captures_at(text, at) {
            let (start, quoted) = (found.get(0)?.start(), found.get(1)?);
            let (content, lead) = (unquoted(quoted.as_str()), text.as_bytes()[start]);
            at = quoted.end();
            match text[at..].trim_start().strip_prefix(':') {
                Some(value)
                    if b"{,".contains(&lead) && self.fields.iter().any(|f| *f == content) =>
                {
                    at = text.len() - after_value(value).len();
                    // Remove the comma before the member, or the comma after it if it is the first.
                    let is_first = lead == b'{' || start < copied;
                    kept.push_str(&text[copied..if is_first { quoted.start() } else { start }]);
                    let next = text[at..].trim_start().strip_prefix(',');
                    copied = (next.filter(|_| is_first))
                        .map_or(at, |next| text.len() - next.trim_start().len());
                }
                // A string may itself hold JSON, or a document with `field: value` lines.
                None if quoted.as_str().starts_with('"') && content.contains(':') => {
                    if let Some(left) = self.without_fields(&content) {
                        kept.push_str(&text[copied..quoted.start()]);
                        kept.push_str(&serde_json::Value::from(left).to_string());
                        copied = at;
                    }
                }
                None if content.contains(':') => {
                    if let Some(left) = self.without_fields(&content.replace("\\n", "\n")) {
                        kept.push_str(&text[copied..quoted.start()]);
                        kept.extend(["'", &left.replace('\n', "\\n"), "'"]);
                        copied = at;
                    }
                }
                _ => {}
            }
        }
        (copied > 0).then(|| kept + &text[copied..])
    }
}

fn unquoted(quoted: &str) -> Cow<'_, str> {
    let inside = &quoted[1..quoted.len() - 1];
    let decoded = inside
        .contains('\\')
        .then(|| serde_json::from_str(quoted).ok());
    decoded.flatten().map_or(inside.into(), Cow::Owned)
}

/// What follows the value that `text` starts with.
fn after_value(text: &str) -> &str {
    let text = text.trim_start();
    let (mut depth, mut quote, mut is_escaped) = (0_usize, None, false);
    let end = text.bytes().position(|byte| {
        match (quote, byte) {
            _ if is_escaped => is_escaped = false,
            (Some(_), b'\\') => is_escaped = true,
            (Some(opening), _) if byte == opening => quote = None,
            (_, b'\n') | (None, b',' | b'}' | b']') if depth == 0 => return true,
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'{' | b'[') => depth += 1,
            (None, b'}' | b']') => depth -= 1,
            _ => {}
        }
        false
    });
    &text[text[..end.unwrap_or(text.len())].trim_end().len()..]
}
