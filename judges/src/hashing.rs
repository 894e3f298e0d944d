//! Tables for the words and facts of a text, where the standard hasher would cost more than the
//! work itself. The seed is still random, so a text cannot be written to collide.

use foldhash::fast::RandomState;

pub(crate) type HashMap<K, V> = std::collections::HashMap<K, V, RandomState>;
pub(crate) type HashSet<K> = std::collections::HashSet<K, RandomState>;
