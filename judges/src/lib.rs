//! Internal to Reenact: judge prompts, verdicts, facts and recall.
