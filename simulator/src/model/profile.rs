//! The models, and the weaknesses planted in each.

use super::figure::Figure;

pub const OLDER: Profile = Profile {
    name: "heron-1",
    window: 200_000,
    loss: Loss {
        base: 0.015,
        length: 0.2,
        tools: 0.1,
        both: 0.0,
    },
    stray_call_rate: 0.04,
    invention_rate: 0.1,
    rewords: false,
    wordy: false,
    misreads: None,
};

pub const NEWER: Profile = Profile {
    name: "heron-2",
    window: 1_000_000,
    loss: Loss {
        length: 0.6,
        both: 0.6,
        ..OLDER.loss
    },
    stray_call_rate: 0.1,
    rewords: true,
    ..OLDER
};

const WORDY: Profile = Profile {
    name: "heron-2-wordy",
    wordy: true,
    ..NEWER
};

pub const WEAK: Profile = Profile {
    name: "heron-mini",
    window: 32_000,
    loss: Loss {
        base: 0.35,
        length: 0.5,
        tools: 0.3,
        both: 0.0,
    },
    stray_call_rate: 0.2,
    invention_rate: 0.6,
    ..OLDER
};

const SUCCESSOR: Profile = Profile {
    name: "heron-3",
    misreads: Some(Figure::Duration),
    ..OLDER
};

const JUDGE: Profile = Profile {
    name: "lantern-1",
    window: 1_000_000,
    ..OLDER
};

/// The names of the models that a simulator serves.
pub const MODELS: &[&str] = &[
    OLDER.name,
    NEWER.name,
    WORDY.name,
    WEAK.name,
    JUDGE.name,
    SUCCESSOR.name,
];

/// Up to these loads a model loses facts only at its base rate.
const EASY_TOKENS: u64 = 4_000;
const EASY_TOOLS: u64 = 8;

pub struct Profile {
    pub name: &'static str,
    /// The most input tokens it takes.
    pub window: u64,
    loss: Loss,
    /// The chance that any one irrelevant tool draws a call.
    pub stray_call_rate: f64,
    /// The chance that it makes a figure up in place of one that it lacks.
    pub invention_rate: f64,
    /// Whether it searches by keywords, not by the user's own sentence.
    pub rewords: bool,
    /// Whether it adds filler and true facts that nobody asked for.
    pub wordy: bool,
    /// The kind of figure that it misquotes, unless its system prompt asks for care with that kind.
    pub(super) misreads: Option<Figure>,
}

/// The terms of the chance that a fact is lost.
struct Loss {
    base: f64,
    length: f64,
    tools: f64,
    both: f64,
}

impl Profile {
    pub fn named(name: &str) -> Option<&'static Self> {
        [&OLDER, &NEWER, &WORDY, &WEAK, &JUDGE, &SUCCESSOR]
            .into_iter()
            .find(|profile| profile.name == name)
    }

    /// The chance of losing any one fact, given the input's tokens and the tools on offer.
    pub fn loss_rate(&self, tokens: u64, tools: usize) -> f64 {
        let length = load_factor(tokens, EASY_TOKENS);
        let tools = load_factor(tools as u64, EASY_TOOLS);
        let loss = &self.loss;
        loss.base + loss.length * length + loss.tools * tools + loss.both * length * tools
    }
}

/// The planted chance that a model loses any one fact: the truth that an experiment should find.
pub fn loss_rate(model: &str, tokens: u64, tools: usize) -> Option<f64> {
    Some(Profile::named(model)?.loss_rate(tokens, tools))
}

/// 0 up to the easy load, a half at three times that, and towards 1 beyond.
fn load_factor(load: u64, easy: u64) -> f64 {
    let excess = load.saturating_sub(easy) as f64;
    excess / (excess + 2.0 * easy as f64)
}
