//! Internal to Reenact: replies by content key.
