//! Internal to Reenact: pure changes to an event, and the tape.
