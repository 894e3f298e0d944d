//! Two logged pipelines side by side.

use serde::{Deserialize, Serialize};

/// TODO.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ComparisonDesign {}

/// TODO.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {}
