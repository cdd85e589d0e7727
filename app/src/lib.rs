//! What the program puts into the lobby. It is a library so that the window's tests can use it too.

pub mod console;
pub mod games;
pub mod play;
