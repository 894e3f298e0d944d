//! What passes through the proxy, and what does not.

pub mod by_hand;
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
