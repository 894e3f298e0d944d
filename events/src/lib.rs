//! Internal to Reenact: logged events, their readers and sampling.
