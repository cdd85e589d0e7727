//! What only Windows needs: its firewall, and its registry of links.

pub(crate) mod firewall;
pub mod links;
