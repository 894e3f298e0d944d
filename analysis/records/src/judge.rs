//! A judge as a study describes it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct JudgeDesign {
    /// The key of its metric.
    pub name: String,
    /// The model name that is sent.
    pub model: String,
    /// Arms' models of the same family as this one.
    pub relatives: Vec<String>,
    #[serde(default)]
    pub kind: JudgeKind,
    /// What a pairwise judge compares a variant with.
    #[serde(default)]
    pub against: Against,
    /// A hash of its rubric, if it has one of its own.
    pub rubric: Option<String>,
    /// A hash of its prompt and settings.
    #[serde(default)]
    pub hash: String,
}

/// What a judge is asked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum JudgeKind {
    /// Which of two answers is better.
    #[default]
    Pairwise,
    /// A grade from 1 to 5 against the event's `expected` text.
    Absolute,
    /// Which of an answer's claims its evidence supports.
    Support,
}

/// The other answer of a judged pair.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Against {
    /// The control's, which gives the variant's effect.
    #[default]
    Control,
    /// The logged one, which does not: a redraw alone moves the score.
    Logged,
}
