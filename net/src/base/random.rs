//! Seeded randomness that gives the same numbers on every platform and in every release.

use rand_chacha::{
    ChaCha8Rng,
    rand_core::{Rng, SeedableRng},
};

use super::codec;

/// One named stream of random numbers. Streams of one seed do not disturb each other.
#[derive(Debug, Clone)]
pub struct Random(ChaCha8Rng);

impl Random {
    /// The stream called `name` of the world seeded with `seed`.
    pub fn new(seed: u64, name: &str) -> Self {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&seed.to_le_bytes());
        key[8..16].copy_from_slice(&codec::hash(name.as_bytes()).to_le_bytes());
        Self(ChaCha8Rng::from_seed(key))
    }

    /// Any 64-bit number.
    pub fn next_u64(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A number from 0 up to but not including `bound`; 0 if `bound` is 0.
    pub fn below(&mut self, bound: u32) -> u32 {
        ((u128::from(self.next_u64()) * u128::from(bound)) >> 64) as u32
    }

    /// A number from `low` to `high`, both included.
    pub fn between(&mut self, low: i32, high: i32) -> i32 {
        low.wrapping_add_unsigned(self.below(high.max(low).abs_diff(low).saturating_add(1)))
    }

    /// A number from 0 up to but not including 1.
    pub fn fraction(&mut self) -> f64 {
        (self.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// True with the given probability, from 0 to 1.
    pub fn chance(&mut self, probability: f64) -> bool {
        self.fraction() < probability
    }

    /// One of `items`, or none if there are none.
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len() as u32) as usize)
    }

    /// Fills an array with random bytes. Not for secrets.
    pub fn bytes<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        self.0.fill_bytes(&mut bytes);
        bytes
    }

    pub(crate) fn position(&self) -> u128 {
        self.0.get_word_pos()
    }

    pub(crate) fn seek(&mut self, position: u128) {
        self.0.set_word_pos(position);
    }
}

/// Unpredictable bytes from the operating system.
pub(crate) fn entropy<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system provides randomness");
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_resumes_from_its_position() {
        let mut first = Random::new(7, "loot");
        first.next_u64();
        let mut resumed = Random::new(7, "loot");
        resumed.seek(first.position());
        assert_eq!(first.next_u64(), resumed.next_u64());
        assert_ne!(Random::new(7, "loot").next_u64(), Random::new(7, "weather").next_u64());
    }

    #[test]
    fn between_includes_both_ends_and_nothing_else() {
        let mut random = Random::new(1, "test");
        let seen: std::collections::BTreeSet<_> = (0..200).map(|_| random.between(-1, 2)).collect();
        assert_eq!(Vec::from_iter(seen), [-1, 0, 1, 2]);
    }
}
