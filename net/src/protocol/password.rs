//! Proving a password without sending it: SPAKE2, then a confirmation from each end.
//!
//! The exchange is tied to one TLS connection through its exported secret, so a machine in the
//! middle, which has two connections, learns nothing and gets one guess at most.

use bytes::Bytes;
use ring::hmac;
use spake2::{Ed25519Group, Identity, Password, Spake2};

type Exchange = Spake2<Ed25519Group>;

fn identities(binding: &[u8; 32]) -> [Identity; 2] {
    [&b"partyline guest"[..], b"partyline host"]
        .map(|side| Identity::new(&[side, binding].concat()))
}

#[derive(Clone, Copy)]
pub(crate) enum Side {
    Guest,
    Host,
}

/// The key that both ends reach if, and only if, their passwords are equal.
pub(crate) struct Agreed(hmac::Key);

impl Agreed {
    fn from(exchange: Exchange, message: &[u8]) -> Option<Self> {
        exchange.finish(message).ok().map(|key| Self(hmac::Key::new(hmac::HMAC_SHA256, &key)))
    }

    pub fn proof(&self, side: Side) -> [u8; 32] {
        let mut proof = [0; 32];
        proof.copy_from_slice(hmac::sign(&self.0, &[side as u8]).as_ref());
        proof
    }

    pub fn accepts(&self, side: Side, proof: &[u8; 32]) -> bool {
        hmac::verify(&self.0, &[side as u8], proof).is_ok()
    }
}

/// A guest's half of the exchange.
pub(crate) struct Opening(Exchange);

impl Opening {
    pub fn new(password: &str, binding: &[u8; 32]) -> (Self, Bytes) {
        let [guest, host] = identities(binding);
        let (exchange, message) = Exchange::start_a(&Password::new(password), &guest, &host);
        (Self(exchange), message.into())
    }

    pub fn finish(self, challenge: &[u8]) -> Option<Agreed> {
        Agreed::from(self.0, challenge)
    }
}

/// A host's half: the key, and the challenge to send.
pub(crate) fn answer(
    password: &str,
    binding: &[u8; 32],
    opening: &[u8],
) -> Option<(Agreed, Bytes)> {
    let [guest, host] = identities(binding);
    let (exchange, challenge) = Exchange::start_b(&Password::new(password), &guest, &host);
    Some((Agreed::from(exchange, opening)?, challenge.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn host_accepts(guest: (&str, [u8; 32]), host: (&str, [u8; 32])) -> bool {
        let (opening, message) = Opening::new(guest.0, &guest.1);
        let (at_host, challenge) = answer(host.0, &host.1, &message).unwrap();
        let proof = opening.finish(&challenge).unwrap().proof(Side::Guest);
        assert!(!at_host.accepts(Side::Host, &proof), "a proof must not work when reflected");
        at_host.accepts(Side::Guest, &proof)
    }

    #[test]
    fn only_the_right_password_on_the_same_connection_is_accepted() {
        assert!(host_accepts(("sesame", [1; 32]), ("sesame", [1; 32])));
        assert!(!host_accepts(("sesamo", [1; 32]), ("sesame", [1; 32])));
        assert!(!host_accepts(("sesame", [2; 32]), ("sesame", [1; 32])), "relayed");
    }
}
