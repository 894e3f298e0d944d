//! The transport as its callers see it, against servers on loopback.

mod limits;
mod mock;
mod prices;
mod replies;
mod secrets;
mod setup;
