//! Friend requests between the players of one session, which its host passes on and cannot forge.

use super::contacts::FriendIntent;
use crate::{
    base::{Identity, PlayerKey, Text, codec},
    core::context::Context,
    protocol::{address::InternetAddress, messages::FriendRequest},
};

fn statement(
    from: PlayerKey,
    to: PlayerKey,
    challenge: [u8; 16],
    name: &Text,
    home: Option<&InternetAddress>,
) -> bytes::Bytes {
    codec::encode_own(&("partyline friend request", from, to, challenge, name, home))
}

impl Context {
    /// Takes a step that is said to come from this player, and gives the step to send back.
    pub(crate) fn handle_friend_request(
        &mut self,
        from: PlayerKey,
        step: FriendRequest,
    ) -> Option<FriendRequest> {
        let me = self.settings.key();
        let lobby = self.lobby.clone()?;
        let is_seated = |key: PlayerKey| lobby.players.iter().any(|player| player.key == key);
        if from == me || !is_seated(from) {
            return None;
        }

        match step {
            FriendRequest::Ask => {
                self.contacts.challenges.retain(|key, _| is_seated(*key));
                let challenge =
                    self.contacts.challenges.entry(from).or_insert_with(|| self.random.bytes());
                Some(FriendRequest::Challenge(*challenge))
            }
            FriendRequest::Challenge(challenge)
                if self.contacts.intent(from) == FriendIntent::Wants =>
            {
                let name = self.name();
                let home = self.contacts.own_reach.address.clone();
                let signature = self.settings.identity.sign(&statement(
                    me,
                    from,
                    challenge,
                    &name,
                    home.as_ref(),
                ));
                Some(FriendRequest::Signed { name, home, signature: signature.into() })
            }
            FriendRequest::Challenge(_) => None,
            FriendRequest::Signed { name, home, signature } => {
                let challenge = self.contacts.challenges.remove(&from)?;
                if Identity::has_signed(
                    from,
                    &statement(from, me, challenge, &name, home.as_ref()),
                    &signature,
                ) {
                    let name = Text::name(&name);
                    self.contacts.see(from, &name, true);
                    self.handle_intent(from, &name, FriendIntent::Wants);
                    if let Some(home) =
                        home.filter(|_| self.contacts.intent(from) != FriendIntent::Refuses)
                    {
                        self.contacts.set_home(from, &home);
                    }
                }
                None
            }
        }
    }
}
