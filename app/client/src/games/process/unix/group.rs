//! What other Unix systems can tell of a game's processes: whether its group has any.

use nix::{sys::signal::killpg, unistd::Pid};

pub(super) struct Tree(Pid);

impl Tree {
    pub fn new(root: i32, _: String, _: &std::fs::Metadata) -> Self {
        Self(Pid::from_raw(root))
    }

    pub fn refresh(&mut self) {}

    pub fn members(&self) -> Vec<u32> {
        Vec::new()
    }

    pub fn strays(&self) -> Vec<i32> {
        Vec::new()
    }

    pub fn is_empty(&self) -> bool {
        killpg(self.0, None).is_err()
    }

    pub fn sockets(&self) -> Vec<(u64, u32)> {
        Vec::new()
    }
}
