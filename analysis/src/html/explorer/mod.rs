//! The part of a page that holds events and their answers.
