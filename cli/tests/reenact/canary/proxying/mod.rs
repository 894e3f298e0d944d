//! What passes through the proxy, and what does not.

mod azure;
pub mod by_hand;
mod connections;
#[cfg(unix)]
mod failing;
mod forwarding;
mod guards;
mod limits;
mod own_routes;
#[cfg(unix)]
mod reloading;
mod splitting;
#[cfg(unix)]
mod stopping;
