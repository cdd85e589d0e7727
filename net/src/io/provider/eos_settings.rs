//! What a studio supplies for Epic Online Services. It can be stored without the `eos` feature.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The SDK's library, and a product's ids from Epic's Developer Portal. Printing it shows none of them.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct EosSettings {
    /// The path of the SDK's library. By default it is looked for beside the program.
    pub library: String,
    /// The product's id.
    pub product_id: String,
    /// The sandbox's id.
    pub sandbox_id: String,
    /// The deployment's id.
    pub deployment_id: String,
    /// The client's id.
    pub client_id: String,
    /// The client's secret.
    pub client_secret: String,
    /// The address of Epic's Developer Authentication Tool. Without one, sign-in is by device id.
    pub dev_auth_address: String,
    /// The name of the credential in that tool.
    pub dev_auth_credential: String,
    /// The player's friends: each name with its product user id.
    pub friends: BTreeMap<String, String>,
}

impl EosSettings {
    /// What the environment's variables for it start with.
    pub const PREFIX: &str = "PARTYLINE_EOS_";

    /// Lets a variable such as `PARTYLINE_EOS_CLIENT_SECRET` take the place of each field but `friends`.
    pub fn with_environment(mut self) -> Self {
        let fields = [
            ("LIBRARY", &mut self.library),
            ("PRODUCT_ID", &mut self.product_id),
            ("SANDBOX_ID", &mut self.sandbox_id),
            ("DEPLOYMENT_ID", &mut self.deployment_id),
            ("CLIENT_ID", &mut self.client_id),
            ("CLIENT_SECRET", &mut self.client_secret),
            ("DEV_AUTH_ADDRESS", &mut self.dev_auth_address),
            ("DEV_AUTH_CREDENTIAL", &mut self.dev_auth_credential),
        ];

        for (name, field) in fields {
            let set = std::env::var(format!("{}{name}", Self::PREFIX))
                .ok()
                .filter(|value| !value.trim().is_empty());
            if let Some(value) = set {
                *field = value;
            }
        }
        self
    }
}

impl std::fmt::Debug for EosSettings {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("EosSettings(..)")
    }
}
