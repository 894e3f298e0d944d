//! What passes through the proxy, and what does not.

mod by_hand;
mod forwarding;
mod guards;
mod limits;
mod own_routes;
mod splitting;
#[cfg(unix)]
mod stopping;
