//! A run's summary, made again from its rows.
