//! `reenact show`, `reenact diff` and `reenact export`.

mod comparisons;
mod diff;
mod explain;
mod export;
mod record;
mod show;

use crate::harness::{Call, Response, faithful};

/// Model `new` leaves the stock out of its answers.
fn forgetful(call: &Call) -> Response {
    match call.results().last() {
        Some(result) if call.model() == "new" => Response::text(result.split(';').next().unwrap()),
        _ => faithful(call),
    }
}
