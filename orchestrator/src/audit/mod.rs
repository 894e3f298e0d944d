//! Verifying a run folder.
