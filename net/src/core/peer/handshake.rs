//! A caller's side of the handshake, the same for guests, observers and beacons.

use crate::{
    base::{Denial, SessionError, codec, error::out_of_turn},
    link::{Lane, LinkId, Opened, Orders},
    protocol::{
        messages::{FromHost, Hello, ToHost},
        password::{Agreed, Opening, Side},
        version::PROTOCOL,
    },
};

enum Phase {
    Opened(Box<Opening>),
    Proved(Box<Agreed>),
    Accepted,
    Done,
}

pub(crate) struct Handshake {
    link: LinkId,
    step: Phase,
}

impl Handshake {
    pub fn send(
        orders: &mut Orders,
        link: LinkId,
        opened: &Opened,
        hello: Hello,
        password: Option<&str>,
    ) -> Self {
        let (opening, password_opening) =
            password.map(|password| Opening::new(password, &opened.binding)).unzip();
        let body = codec::encode_own(&Hello { password_opening, ..hello });
        orders.send(link, Lane::Control, &ToHost::Hello { protocol: PROTOCOL, body });
        Self { link, step: opening.map_or(Phase::Done, |opening| Phase::Opened(Box::new(opening))) }
    }

    /// Whether a password was given and the host never showed that it knows it.
    pub fn password_went_unasked(&self) -> bool {
        matches!(self.step, Phase::Opened(_))
    }

    pub fn has_proved_password(&self) -> bool {
        matches!(self.step, Phase::Accepted)
    }

    /// Handles the password exchange and a refusal, and hands back any other message.
    pub fn filter(
        &mut self,
        orders: &mut Orders,
        message: FromHost,
    ) -> Result<Option<FromHost>, SessionError> {
        match (std::mem::replace(&mut self.step, Phase::Done), message) {
            (_, FromHost::Bye(reason)) => Err(reason.unwrap_or(SessionError::HostLeft)),
            (Phase::Opened(opening), FromHost::PasswordChallenge(challenge)) => {
                tracing::debug!("the host asks for proof of the password or the code");
                let agreed = opening.finish(&challenge).ok_or_else(out_of_turn)?;
                orders.send(
                    self.link,
                    Lane::Control,
                    &ToHost::PasswordProof(agreed.proof(Side::Guest)),
                );

                self.step = Phase::Proved(Box::new(agreed));
                Ok(None)
            }
            (Phase::Proved(agreed), FromHost::PasswordProof(proof))
                if agreed.accepts(Side::Host, &proof) =>
            {
                self.step = Phase::Accepted;
                Ok(None)
            }
            (Phase::Proved(_), _) => Err(Denial::WrongPassword.into()),
            (step, message) => {
                self.step = step;
                Ok(Some(message))
            }
        }
    }
}
