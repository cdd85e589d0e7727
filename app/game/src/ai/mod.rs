//! Everything that the host moves by itself, and the way-finding that bots share with it.

pub mod climb;
pub mod companions;
pub mod crabs;
pub mod route;
pub mod sight;
pub mod villagers;
