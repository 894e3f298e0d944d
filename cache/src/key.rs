//! Cache keys: two calls with the same key share one reply.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Changing what is hashed would orphan every stored reply, so it needs a new version.
const KEY_VERSION: &str = "reenact-key-1";

/// Which of the independent answers to one request is meant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Draw {
    /// A step of a replay.
    Replay {
        seed: u64,
        event: String,
        /// Counted from 0.
        repeat: u32,
        /// This stands in for the arm's name, so that renaming or adding an arm repeats no call.
        side: Side,
        /// Set when an answer is requested again to be compared with one from this day (since
        /// 1970).
        #[serde(default, skip_serializing_if = "Option::is_none")]
        day: Option<i64>,
    },
    /// A judge's or an extractor's call.
    Instrument {
        /// Counted from 0.
        repeat: u32,
        /// Raised when a reply cannot be read.
        attempt: u32,
    },
    /// A live tool's result, which every arm, repeat and event shares.
    Live {
        /// The user's name for the current state of the tool's data.
        version: String,
    },
}

/// Keeps a control from sharing an answer with what it is compared to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Control,
    Variant,
}

/// Everything that is hashed.
#[derive(Clone, Copy, Debug)]
pub struct KeyParts<'a> {
    /// The wire format's name.
    pub api: &'a str,
    /// The base URL, or the simulator's fixed name.
    pub endpoint: &'a str,
    /// The request body without its streaming and prompt-cache hints.
    pub body: &'a [u8],
    pub draw: &'a Draw,
    /// Set by a run that wants new answers to everything.
    pub fresh: Option<&'a str>,
}

/// The hash that a reply is stored under.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Key([u8; Key::BYTES]);

impl Key {
    const BYTES: usize = 16;

    pub fn new(parts: KeyParts<'_>) -> Self {
        // Destructured in full, so that a new field cannot be left out by accident.
        let KeyParts {
            api,
            endpoint,
            body,
            draw,
            fresh,
        } = parts;
        let mut hasher = blake3::Hasher::new();
        let mut field = |bytes: &[u8]| {
            hasher
                .update(&(bytes.len() as u64).to_le_bytes())
                .update(bytes);
        };
        field(KEY_VERSION.as_bytes());
        field(blake3::hash(body).as_bytes());
        field(api.as_bytes());
        field(endpoint.as_bytes());
        field(fresh.unwrap_or_default().as_bytes());
        match draw {
            Draw::Replay {
                seed,
                event,
                repeat,
                side,
                day,
            } => {
                field(match side {
                    Side::Control => b"control",
                    Side::Variant => b"variant",
                });
                field(&seed.to_le_bytes());
                field(event.as_bytes());
                field(&repeat.to_le_bytes());
                if let Some(day) = day {
                    field(&day.to_le_bytes());
                }
            }
            Draw::Instrument { repeat, attempt } => {
                field(b"instrument");
                field(&repeat.to_le_bytes());
                field(&attempt.to_le_bytes());
            }
            Draw::Live { version } => {
                field(b"live");
                field(version.as_bytes());
            }
        }
        let mut key = [0; Self::BYTES];
        hasher.finalize_xof().fill(&mut key);
        Self(key)
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl From<Key> for String {
    fn from(key: Key) -> Self {
        key.to_string()
    }
}

impl TryFrom<String> for Key {
    type Error = std::num::ParseIntError;

    fn try_from(hex: String) -> Result<Self, Self::Error> {
        u128::from_str_radix(&hex, 16).map(|number| Self(number.to_be_bytes()))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn replay(seed: u64, event: &str, repeat: u32, side: Side) -> Draw {
        Draw::Replay {
            seed,
            event: event.into(),
            repeat,
            side,
            day: None,
        }
    }

    fn parts(draw: &Draw) -> KeyParts<'_> {
        KeyParts {
            api: "anthropic",
            endpoint: "http://127.0.0.1:1",
            body: b"{}",
            draw,
            fresh: None,
        }
    }

    #[test]
    fn every_part_changes_the_key() {
        let draws = [
            replay(1, "e", 0, Side::Control),
            replay(2, "e", 0, Side::Control),
            replay(1, "f", 0, Side::Control),
            replay(1, "e", 1, Side::Control),
            replay(1, "e", 0, Side::Variant),
            Draw::Instrument {
                repeat: 0,
                attempt: 0,
            },
            Draw::Instrument {
                repeat: 1,
                attempt: 0,
            },
            Draw::Instrument {
                repeat: 0,
                attempt: 1,
            },
        ];
        let base = parts(&draws[0]);
        let others = [
            KeyParts {
                api: "openai-chat",
                ..base
            },
            KeyParts {
                endpoint: "http://127.0.0.1:2",
                ..base
            },
            KeyParts {
                body: b"{ }",
                ..base
            },
            KeyParts {
                fresh: Some("week 2"),
                ..base
            },
        ];
        let keys: HashSet<_> = draws
            .iter()
            .map(parts)
            .chain(others)
            .map(Key::new)
            .collect();
        assert_eq!(keys.len(), 12);
    }

    #[test]
    fn keys_stay_what_stored_caches_hold() {
        let key = Key::new(parts(&replay(1, "e", 0, Side::Control)));
        assert_eq!(key.to_string(), "bfa838d1fdd421ef0467a4e0bd7508e0");
        assert_eq!(Key::try_from(key.to_string()), Ok(key));
    }
}
