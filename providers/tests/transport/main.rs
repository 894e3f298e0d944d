//! The transport as its callers see it, against servers on loopback.

mod batches;
mod limits;
mod mock;
mod prices;
mod replies;
mod secrets;
mod setup;
