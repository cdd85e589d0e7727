//! A player's key pair.

use ring::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};

use super::PlayerKey;

/// A player's Ed25519 key pair. Both ends of every link prove theirs.
#[derive(Clone)]
pub struct Identity {
    secret: [u8; 32],
    key: PlayerKey,
}

impl Identity {
    /// A new one, from the operating system's randomness.
    pub fn generate() -> Self {
        Self::from_secret(super::random::entropy())
    }

    /// The one with this secret.
    pub fn from_secret(secret: [u8; 32]) -> Self {
        let pair = Ed25519KeyPair::from_seed_unchecked(&secret).expect("any 32 bytes are a seed");
        let public = pair.public_key().as_ref().try_into().expect("a public key is 32 bytes");
        Self { secret, key: PlayerKey::from_bytes(public) }
    }

    /// What to store to have this identity again. Whoever has it can play as this player.
    pub fn secret(&self) -> [u8; 32] {
        self.secret
    }

    /// The public half, by which hosts know the player.
    pub fn key(&self) -> PlayerKey {
        self.key
    }

    /// `message` must start with words of its own, so that it can pass for nothing that TLS signs.
    /// A secret for one purpose, from which neither this one nor the player's key can be told.
    #[cfg(feature = "internet")]
    pub(crate) fn derive(&self, purpose: &str) -> [u8; 32] {
        let key = ring::hmac::Key::new(ring::hmac::HMAC_SHA256, &self.secret());
        let tag = ring::hmac::sign(&key, format!("partyline {purpose}").as_bytes());
        std::array::from_fn(|at| tag.as_ref()[at])
    }

    pub(crate) fn sign(&self, message: &[u8]) -> Vec<u8> {
        let pair =
            Ed25519KeyPair::from_seed_unchecked(&self.secret).expect("any 32 bytes are a seed");
        pair.sign(message).as_ref().into()
    }

    pub(crate) fn has_signed(key: PlayerKey, message: &[u8], signature: &[u8]) -> bool {
        UnparsedPublicKey::new(&ED25519, key.as_bytes()).verify(message, signature).is_ok()
    }
}

impl std::fmt::Debug for Identity {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "Identity({:?})", self.key)
    }
}
