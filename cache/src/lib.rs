//! Model replies by content key.
//!
//! A [`Key`] is the hash of everything that makes a call what it is, its [`Draw`] included. A
//! [`Store`] maps keys to [`Entry`]s: [`DiskStore`] in a folder, for one process at a time, and
//! [`PostgresStore`] in a database, for many. A store is only an index: run folders are the record,
//! and can refill it. [`layout`] names the files in a cache's folder.
//!
//! Internal to Reenact: this API may change in any release.

mod disk;
mod entry;
mod error;
mod key;
pub mod layout;
mod lock;
mod postgres;
mod space;
mod store;

pub use disk::DiskStore;
pub use entry::Entry;
pub use error::CacheError;
pub use key::{Draw, Key, KeyParts, Side};
pub use lock::CacheLock;
pub use postgres::{Address, IfMissing, PostgresStore};
pub use store::{Claim, Hold, Pending, Refill, Stats, Store};
