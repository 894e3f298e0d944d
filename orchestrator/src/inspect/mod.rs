//! One trial as it was sent, and one run against another.
