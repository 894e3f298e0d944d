//! A [`Project`] to run the binary in, a [`Mock`] provider for it to call, and events to replay.

mod events;
mod mock;
mod models;
mod project;
mod summary;

pub use events::{sale, sales};
pub use mock::{APIS, Call, Mock, Response};
pub use models::faithful;
pub use project::{Output, Project, Running};
pub use summary::{Summary, assert_has, assert_near};
