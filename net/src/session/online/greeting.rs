//! A caller's side of the handshake, the same for guests, observers and beacons.

use super::{
    link::{Lane, LinkId, Opened, Orders, out_of_turn},
    password::{Agreed, Opening, Side},
};
use crate::{
    Denial, SessionError, codec,
    wire::{FromHost, Hello, PROTOCOL, ToHost},
};

enum Step {
    Opened(Box<Opening>),
    Proved(Box<Agreed>),
    Done,
}

pub(super) struct Greeting {
    link: LinkId,
    step: Step,
}

impl Greeting {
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
        Self { link, step: opening.map_or(Step::Done, |opening| Step::Opened(Box::new(opening))) }
    }

    /// Whether a password was given and the host never showed that it knows it.
    pub fn password_went_unasked(&self) -> bool {
        matches!(self.step, Step::Opened(_))
    }

    /// Handles the password exchange and a refusal, and hands back any other message.
    pub fn filter(
        &mut self,
        orders: &mut Orders,
        message: FromHost,
    ) -> Result<Option<FromHost>, SessionError> {
        match (std::mem::replace(&mut self.step, Step::Done), message) {
            (_, FromHost::Bye(reason)) => Err(reason.unwrap_or(SessionError::HostLeft)),
            (Step::Opened(opening), FromHost::PasswordChallenge(challenge)) => {
                let agreed = opening.finish(&challenge).ok_or_else(out_of_turn)?;
                orders.send(
                    self.link,
                    Lane::Control,
                    &ToHost::PasswordProof(agreed.proof(Side::Guest)),
                );
                self.step = Step::Proved(Box::new(agreed));
                Ok(None)
            }
            (Step::Proved(agreed), FromHost::PasswordProof(proof))
                if agreed.accepts(Side::Host, &proof) =>
            {
                Ok(None)
            }
            (Step::Proved(_), _) => Err(Denial::WrongPassword.into()),
            (step, message) => {
                self.step = step;
                Ok(Some(message))
            }
        }
    }
}
