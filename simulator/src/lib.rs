//! Internal to Reenact: a simulated deployment served over the real wire formats.
