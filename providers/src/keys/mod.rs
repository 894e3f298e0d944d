//! Where a provider's key comes from, and how it gets onto a request.

mod command;
mod credential;
mod key;
mod printed;
mod sigv4;

use std::sync::Arc;

pub use command::KeyCommand;
pub use credential::{Auth, Credential};
pub(crate) use credential::{header_name, hidden_value};
pub use key::Key;
pub use sigv4::AwsKey;

use crate::Detail;

/// A provider's key, or the way to get one.
#[derive(Clone, Debug)]
pub enum KeySource {
    Fixed(Arc<Key>),
    Command(Arc<KeyCommand>),
}

impl From<Key> for KeySource {
    fn from(key: Key) -> Self {
        Self::Fixed(Arc::new(key))
    }
}

impl From<Credential> for KeySource {
    fn from(credential: Credential) -> Self {
        Key::Header(credential).into()
    }
}

impl KeySource {
    /// The key to send now. This runs a command whose last key is about to expire.
    pub async fn current(&self) -> Result<Arc<Key>, Detail> {
        match self {
            Self::Fixed(key) => Ok(key.clone()),
            Self::Command(command) => command.key(None).await,
        }
    }

    /// A key in place of one that the server rejected, if there is a way to get one.
    pub(crate) async fn replace(&self, rejected: &Arc<Key>) -> Result<Option<Arc<Key>>, Detail> {
        match self {
            Self::Fixed(_) => Ok(None),
            Self::Command(command) => command.key(Some(rejected)).await.map(Some),
        }
    }
}
