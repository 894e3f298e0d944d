//! Keeps keys out of what a server sends back.

use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use memchr::memmem;

const HIDDEN: &str = "[key]";
/// This many of a key's characters in a row count as an echo of it.
const FRAGMENT: usize = 8;
/// Servers often show this many of a key's first or last characters.
const EDGE: usize = 4;
const DETAIL_CHARS: usize = 400;

/// Of the secrets that expire, this many of the latest are remembered, so a long run stays quick.
const MOST_RENEWED: usize = 96;

/// Removes one endpoint's secrets from text.
pub(crate) struct Scrubber {
    secrets: RwLock<Vec<Secret>>,
    /// How many of them it began with, and never forgets.
    lasting: usize,
}

struct Secret {
    text: String,
    /// How JSON may escape it. A placeholder has none, since an answer could hold it by chance.
    spellings: Vec<String>,
}

impl Secret {
    fn new(text: &str) -> Self {
        let escaped = text.replace('\\', "\\\\").replace('"', "\\\"");
        let mut spellings = vec![escaped.replace('/', "\\/"), escaped];
        spellings.dedup();
        spellings.retain(|_| !is_placeholder(text));
        Self {
            text: text.to_owned(),
            spellings,
        }
    }
}

impl Scrubber {
    pub(crate) fn new<'a>(secrets: impl Iterator<Item = &'a str>) -> Self {
        let secrets: Vec<_> = secrets.map(Secret::new).collect();
        Self {
            lasting: secrets.len(),
            secrets: RwLock::new(secrets),
        }
    }

    /// Removes this secret too from now on.
    pub(crate) fn add(&self, secret: &str) {
        if self.secrets().iter().any(|known| known.text == secret) {
            return;
        }
        let mut secrets = self.secrets.write().unwrap_or_else(PoisonError::into_inner);
        if secrets.len() >= self.lasting + MOST_RENEWED {
            secrets.remove(self.lasting);
        }
        secrets.push(Secret::new(secret));
    }

    fn secrets(&self) -> RwLockReadGuard<'_, Vec<Secret>> {
        self.secrets.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// A reply's JSON without any whole key. Parts of keys stay, since the reply is scored.
    pub(crate) fn reply(&self, mut json: String) -> String {
        for spelling in self.secrets().iter().flat_map(|secret| &secret.spellings) {
            if memmem::find(json.as_bytes(), spelling.as_bytes()).is_some() {
                json = json.replace(spelling, HIDDEN);
            }
        }
        json
    }

    /// Text, which may or may not be JSON, without any whole key.
    pub(crate) fn text(&self, text: String) -> String {
        let (text, known) = (self.reply(text), self.secrets());
        let secrets = known
            .iter()
            .map(|secret| &secret.text)
            .filter(|secret| !is_placeholder(secret));
        secrets.fold(text, |text, secret| text.replace(secret, HIDDEN))
    }

    /// A server's error message as one short line, without even a part of a key.
    pub(crate) fn detail(&self, text: &str) -> String {
        let visible: String = (text.chars())
            .filter(|&c| c.is_whitespace() || !is_control(c))
            .take(DETAIL_CHARS * 10)
            .collect();
        let (mut line, known) = (String::new(), self.secrets());
        for piece in visible.split_whitespace() {
            if !line.is_empty() {
                line.push(' ');
            }
            for part in piece.split_inclusive(is_delimiter) {
                let word = part.trim_end_matches(is_delimiter);
                let echoed = known
                    .iter()
                    .map(|secret| &secret.text)
                    .any(|secret| echoes(word, secret));
                line.push_str(if echoed { HIDDEN } else { word });
                line.push_str(&part[word.len()..]);
            }
        }
        match line.char_indices().nth(DETAIL_CHARS) {
            Some((end, _)) => format!("{}…", &line[..end]),
            None => line,
        }
    }
}

/// Local servers are given keys such as "ollama" or "anything", which answers may rightly say.
fn is_placeholder(secret: &str) -> bool {
    let has = |test: fn(&u8) -> bool| secret.as_bytes().iter().any(test);
    let mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
    secret.len() < if mixed { FRAGMENT } else { 2 * FRAGMENT }
}

/// Control codes, and the invisible characters that split or reorder text.
fn is_control(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn is_delimiter(c: char) -> bool {
    "\"'`,;:()[]{}<>".contains(c)
}

/// Whether `word` shows the secret, a run of it, or its ends as in `sk-ab***wxyz`.
fn echoes(word: &str, secret: &str) -> bool {
    let masked = word.contains(['*', '…']) || word.contains("..");
    let shows_an_end = |piece: &str| {
        piece == secret
            || piece.len() >= EDGE
                && (secret.ends_with(piece) || masked && secret.starts_with(piece))
    };
    let in_secret = |run: &[u8]| memmem::find(secret.as_bytes(), run).is_some();
    word.split(['*', '.', '…', '=']).any(shows_an_end)
        || word.as_bytes().windows(FRAGMENT).any(in_secret)
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: &str = "mk-made-up-7Qw3/Er5Ty9Zx1C";

    fn scrubber(key: &str) -> Scrubber {
        Scrubber::new([key].into_iter())
    }

    #[test]
    fn only_the_oldest_of_many_renewed_secrets_are_forgotten() {
        let scrubber = Scrubber::new(["lasting-secret-0"].into_iter());
        (0..=MOST_RENEWED).for_each(|number| scrubber.add(&format!("renewed-{number}-x")));
        let text = format!("lasting-secret-0 renewed-0-x renewed-1-x renewed-{MOST_RENEWED}-x");
        assert_eq!(scrubber.text(text), "[key] renewed-0-x [key] [key]");
    }

    #[test]
    fn hides_whole_and_partial_echoes() {
        for (said, shown) in [
            ("bad key: mk-made-up-7Qw3/Er5Ty9Zx1C", "bad key: [key]"),
            (
                "provided: mk-ma*******Zx1C. See docs",
                "provided: [key] See docs",
            ),
            ("key 'mk-ma...' is old", "key '[key]' is old"),
            ("the key ending in Zx1C", "the key ending in [key]"),
            ("got (3%2FEr5Ty9Zx) here", "got ([key]) here"),
            ("mk-made\u{0}-up-7\u{200b}Qw3", "[key]"),
            ("a\u{1b}[2J\r\n  made  up", "a[2J made up"),
        ] {
            assert_eq!(scrubber(KEY).detail(said), shown);
        }
    }

    #[test]
    fn cuts_after_scrubbing_and_between_characters() {
        let detail = scrubber(KEY).detail(&format!("{} {KEY} more", "é".repeat(394)));
        assert_eq!(detail, format!("{} [key]…", "é".repeat(394)));
    }

    #[test]
    fn a_reply_loses_the_key_in_either_spelling() {
        let json = format!(r#"["{KEY}","{}"]"#, KEY.replace('/', "\\/"));
        assert_eq!(scrubber(KEY).reply(json), r#"["[key]","[key]"]"#);
    }

    #[test]
    fn a_placeholder_key_does_not_change_answers() {
        let json = r#"{"text":"Ask me anything about ollama","n":12345678}"#;
        for key in ["anything", "ollama", "x", "12345678"] {
            assert_eq!(scrubber(key).reply(json.to_owned()), json);
        }
        assert_eq!(scrubber("x").detail("max: key x"), "max: key [key]");
    }
}
