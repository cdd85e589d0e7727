//! What stands in for the way across the internet in a build without the feature `internet`.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use tokio::sync::mpsc;

use super::{meter::Meter, provider::PacketSocket};
use crate::{
    base::{Identity, InternetError, Path, SessionError},
    link::{Report, SocketRole},
    protocol::{
        address::InternetAddress,
        relay::{InternetSettings, RelayChoice},
    },
};

pub(super) struct Carrier;

impl Carrier {
    pub fn new(_: SocketRole, _: &InternetSettings, _: Option<Arc<Meter>>) -> Arc<Self> {
        Arc::new(Self)
    }

    pub fn beside(self: &Arc<Self>, other: Box<dyn PacketSocket>) -> Box<dyn PacketSocket> {
        other
    }

    pub fn listen(self: &Arc<Self>, _: &Identity, _: RelayChoice, _: mpsc::Sender<Report>) -> bool {
        false
    }

    pub fn set_settings(self: &Arc<Self>, _: &InternetSettings) {}

    pub fn await_code(self: &Arc<Self>, _: &Identity, _: Duration) {}

    pub async fn connect(
        self: &Arc<Self>,
        _: &InternetAddress,
    ) -> Result<SocketAddr, SessionError> {
        Err(SessionError::Unavailable("This program cannot play across the internet.".into()))
    }

    pub async fn explain_silence(&self, _: &InternetAddress) -> InternetError {
        std::future::pending().await
    }

    pub async fn closed(&self, _: SocketAddr) {}

    pub fn path(&self, _: SocketAddr) -> Option<Path> {
        None
    }

    pub fn count_own_bytes(&self) {}

    pub async fn close(&self) {}

    pub fn abort(&self) {}
}
