//! What Partyline is measured beside: quinn with its defaults, and other libraries in a program of their own.

pub mod quic;
mod request;

use std::{
    io::Write,
    process::{Command, Stdio},
};

pub use request::{Body, Commands, Figures, Request};

impl Request {
    pub fn run(&self) -> Figures {
        let program =
            std::env::var_os("PARTYLINE_PEERS").expect("./dev bench builds the peers first");
        let mut child =
            Command::new(program).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(&serde_json::to_vec(self).unwrap()).unwrap();
        serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap()
    }
}

impl Figures {
    pub fn bytes_both_ways(&self) -> f64 {
        self.bytes_per_second.iter().sum()
    }
}
