//! `reenact canary report` and the fall-back: on folders that `traffic` writes, and on live calls.

mod causes;
mod doubts;
mod edits;
#[cfg(unix)]
mod live;
mod outputs;
mod traffic;
mod verdicts;
