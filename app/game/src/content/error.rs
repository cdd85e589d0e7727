//! What can be wrong with the content.

/// A mistake in the content.
#[derive(Debug, thiserror::Error)]
pub enum ContentError {
    /// A file is not the TOML that was expected.
    #[error(transparent)]
    Toml(#[from] toml::de::Error),
    /// Something names what does not exist, or a map is malformed.
    #[error("{0}")]
    Invalid(String),
}
