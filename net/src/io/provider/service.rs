//! What a provider with accounts has besides: friends, their presence, and invites.

use tokio::sync::mpsc;

use crate::{
    base::{OrLog, SessionError},
    link::{
        Report,
        provider::{ProviderEvent, ServiceFriend},
    },
    protocol::{account::Account, invite::Invite},
};

/// Takes what a service has to tell, from any thread.
#[derive(Debug, Clone)]
pub struct ServiceFeed(pub(crate) mpsc::Sender<Report>);

impl ServiceFeed {
    fn tell(&self, news: ProviderEvent) {
        self.0.try_send(Report::Service(news)).or_log("pass on the provider's event");
    }

    /// These are all of the player's friends now.
    pub fn friends(&self, friends: Vec<ServiceFriend>) {
        self.tell(ProviderEvent::Friends(friends));
    }

    /// The service has an invite screen of its own.
    pub fn has_invite_screen(&self) {
        self.tell(ProviderEvent::HasInviteScreen);
    }

    /// This friend invites the player, who has yet to be asked.
    pub fn invited(&self, by: Account, invite: Invite) {
        self.tell(ProviderEvent::Invited(by, invite));
    }

    /// The player accepted this in the service's own screens.
    pub fn invite_accepted(&self, invite: Invite) {
        self.tell(ProviderEvent::Accepted(invite));
    }

    /// Something failed that the player should hear of.
    pub fn trouble(&self, error: SessionError) {
        self.tell(ProviderEvent::Trouble(error));
    }

    /// The service is gone for good. A visit that depends on it ends with this error.
    pub fn lost(&self, error: SessionError) {
        self.tell(ProviderEvent::Lost(error));
    }
}
