//! How a serving canary speaks to its operator.

use std::sync::Arc;

/// A callback that shows the operator one line.
pub type Notice = Arc<dyn Fn(String) + Send + Sync>;
