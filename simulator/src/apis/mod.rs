//! The list of the APIs that the simulator serves.

mod anthropic;
mod clouds;
mod openai;

use std::sync::Arc;

use axum::Router;

use crate::deployment::Deployment;
use crate::imitation::Imitation;

/// The APIs that have one path for all models.
pub(crate) const AT_ONE_PATH: [&Imitation; 3] = [anthropic::API, openai::CHAT, openai::RESPONSES];

/// The APIs whose path names the model.
pub(crate) const BY_MODEL: [&Imitation; 4] = [
    clouds::GEMINI,
    clouds::BEDROCK,
    clouds::VERTEX_GEMINI,
    clouds::VERTEX_ANTHROPIC,
];

pub(crate) fn batch_routes() -> Router<Arc<Deployment>> {
    anthropic::routes().merge(openai::routes())
}
