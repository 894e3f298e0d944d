//! Moving from one logged model to another.

mod logged_baseline;
mod proposing;
mod ranking;
