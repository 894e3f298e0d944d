//! A [`Project`] to run the binary in, a [`Mock`] provider for it to call, and events to replay.

mod call;
mod events;
mod mock;
mod models;
mod project;
mod response;
mod summary;

pub use call::Call;
pub use events::{sale, sales};
pub use mock::{APIS, Mock};
pub use models::faithful;
pub use project::{Output, Project, Running};
pub use response::Response;
pub use summary::{Summary, assert_has, assert_near};

/// Settings for one variant, `swap`, that replays on model `new`.
pub const SWAP: &str = "variants = [{ name = 'swap', model = 'new' }]";
