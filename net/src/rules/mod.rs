//! Optional rules that a game adds. They reach the world through [`Hooks`](crate::game::Hooks), so the
//! layers before this one know nothing of them.

pub mod battle;
pub mod coop;
