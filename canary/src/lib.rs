//! The live proxy, and the report on what it saw.
//!
//! [`proxy`] forwards each call and shows it to `record`, which joins calls into turns. `shadow` has
//! the candidate answer some of those turns again. `folder` keeps them all, with users' flags, under
//! the ids of `id`. [`report`] reads the folder back and decides, and `watch` does so for the proxy's
//! fall-back. [`settings`] is the canary's file, and `counters` is what `/metrics` serves.
//!
//! Internal to Reenact: this API may change in any release.

mod counters;
mod folder;
pub mod id;
pub mod proxy;
mod record;
pub mod report;
pub mod settings;
mod shadow;
mod watch;
