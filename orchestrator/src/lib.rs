//! Load, plan and run Reenact experiments, and read their summaries.
