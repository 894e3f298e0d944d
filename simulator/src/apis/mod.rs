//! The list of the APIs that the simulator serves.

mod anthropic;
mod openai;

use std::sync::Arc;

use axum::Router;

use crate::deployment::Deployment;
use crate::imitation::Imitation;

pub(crate) const ALL: [&Imitation; 3] = [anthropic::API, openai::CHAT, openai::RESPONSES];

pub(crate) fn batch_routes() -> Router<Arc<Deployment>> {
    anthropic::routes().merge(openai::routes())
}
