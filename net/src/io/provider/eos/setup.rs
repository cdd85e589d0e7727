//! The settings, checked. An error names a setting and never shows its value.

use std::{ffi::CString, path::PathBuf};

use eos_sys::*;

use crate::{
    base::{SessionError, Text},
    io::provider::EosSettings,
    link::provider::ServiceFriend,
    protocol::account::Account,
};

const LIBRARY: &str = if cfg!(windows) {
    "EOSSDK-Win64-Shipping.dll"
} else if cfg!(target_os = "macos") {
    "libEOSSDK-Mac-Shipping.dylib"
} else {
    "libEOSSDK-Linux-Shipping.so"
};
/// Each costs a search of its own.
const MOST_FRIENDS: usize = 64;

pub(super) struct Setup {
    pub library: PathBuf,
    /// The product, sandbox, deployment and client ids, and the client's secret.
    pub ids: [CString; 5],
    /// The tool's address, and the credential's name.
    pub dev_auth: Option<[CString; 2]>,
    pub display_name: CString,
    pub friends: Vec<ServiceFriend>,
}

pub(super) fn unavailable(why: impl std::fmt::Display) -> SessionError {
    SessionError::Unavailable(format!("Epic Online Services (EOS) cannot be used: {why}.").into())
}

/// A product user id has to fit an address, which it does as the 32 hexadecimal digits that it is.
pub(super) fn read_account(text: &str) -> Option<Account> {
    let id = u128::from_str_radix(text, 16)
        .ok()
        .filter(|_| text.len() == EOS_PRODUCTUSERID_MAX_LENGTH as usize);
    id.filter(|id| *id != 0 && !text.starts_with('+')).map(Account)
}

pub(super) fn c_text(text: &str, most_bytes: u32) -> CString {
    let text = Text::new(text);
    CString::new(&text[..text.floor_char_boundary(most_bytes as usize)]).unwrap_or_default()
}

impl Setup {
    pub fn new(settings: &EosSettings, player: &str) -> Result<Self, SessionError> {
        let ids = [
            ("product_id", &settings.product_id, EOS_PLATFORM_OPTIONS_PRODUCTID_MAX_LENGTH),
            ("sandbox_id", &settings.sandbox_id, EOS_PLATFORM_OPTIONS_SANDBOXID_MAX_LENGTH),
            (
                "deployment_id",
                &settings.deployment_id,
                EOS_PLATFORM_OPTIONS_DEPLOYMENTID_MAX_LENGTH,
            ),
            ("client_id", &settings.client_id, EOS_PLATFORM_CLIENTCREDENTIALS_CLIENTID_MAX_LENGTH),
            (
                "client_secret",
                &settings.client_secret,
                EOS_PLATFORM_CLIENTCREDENTIALS_CLIENTSECRET_MAX_LENGTH,
            ),
        ];

        let tool = [
            ("dev_auth_address", &settings.dev_auth_address, 255),
            ("dev_auth_credential", &settings.dev_auth_credential, 255),
        ];
        let uses_the_tool = tool.iter().any(|(_, value, _)| !value.trim().is_empty());
        let needed = ids.iter().chain(tool.iter().filter(|_| uses_the_tool));
        let beside_the_program =
            || std::env::current_exe().unwrap_or_default().with_file_name(LIBRARY);
        let library = Some(settings.library.trim())
            .filter(|path| !path.is_empty())
            .map_or_else(beside_the_program, PathBuf::from);
        let library = if library.is_dir() { library.join(LIBRARY) } else { library };

        let missing: Vec<_> = needed
            .clone()
            .filter(|(_, value, _)| value.trim().is_empty())
            .map(|(name, ..)| *name)
            .collect();

        let variable = |name: &&str| format!("{}{}", EosSettings::PREFIX, name.to_uppercase());
        let mut faults = Vec::from_iter(missing.first().map(|first| {
            format!(
                "the settings lack {} (or set variables such as {})",
                missing.join(", "),
                variable(first)
            )
        }));

        faults.extend(
            needed
                .filter(|(_, value, most)| value.trim().len() > *most as usize)
                .map(|(name, _, most)| format!("{name} is longer than {most} bytes")),
        );

        if !library.is_file() {
            faults.push(format!("the SDK's library is not at {}", library.display()));
        }

        if settings.friends.len() > MOST_FRIENDS {
            faults.push(format!("there are more than {MOST_FRIENDS} friends"));
        }

        let mut friends = Vec::new();
        for (name, id) in &settings.friends {
            match read_account(id.trim()) {
                // The service does not say who is online, so each can always be invited.
                Some(account) => friends.push(ServiceFriend {
                    is_online: true,
                    doing: "Can be invited".into(),
                    ..ServiceFriend::new(account, name)
                }),
                None => {
                    faults
                        .push(format!("the id of the friend {name} is not 32 hexadecimal digits"));
                }
            }
        }

        if !faults.is_empty() {
            return Err(unavailable(faults.join("; ")));
        }

        Ok(Self {
            library: std::path::absolute(&library).unwrap_or(library),
            ids: ids.map(|(_, value, most)| c_text(value, most)),
            dev_auth: uses_the_tool.then(|| tool.map(|(_, value, most)| c_text(value, most))),
            display_name: c_text(
                if player.trim().is_empty() { "Player" } else { player },
                EOS_CONNECT_USERLOGININFO_DISPLAYNAME_MAX_LENGTH,
            ),
            friends,
        })
    }
}
