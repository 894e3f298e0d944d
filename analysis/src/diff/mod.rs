//! One run against another.
