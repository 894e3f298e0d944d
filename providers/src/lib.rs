//! Internal to Reenact: transport, limits, retries and prices.
