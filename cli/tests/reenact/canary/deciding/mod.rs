//! `reenact canary report` and the fall-back: on folders that `traffic` writes, and on live calls.

mod doubts;
#[cfg(unix)]
mod live;
mod outputs;
mod traffic;
mod verdicts;
