//! Scoring by fields: its settings, and how it reads an event. `survey` decides whether it is on.

pub(crate) mod rules;
pub(crate) mod settings;
pub(crate) mod survey;
