//! Which provider a run uses. One that cannot be used gives way to the LAN, and says why.

use partyline_lobby::{Preferences, ProviderChoice};
use partyline_net::{
    Game, Session, Settings,
    provider::{Account, Lan},
};

use crate::{
    Failure,
    arguments::{Player, ProviderName},
};

const VALVES_TEST_APP: u32 = 480;
const NO_STEAM: &str = "This program was built without Steam support";

pub enum Chosen {
    Lan(Lan),
    #[cfg(feature = "steam")]
    Steam(partyline_net::provider::Steam),
    #[cfg(feature = "eos")]
    Eos(partyline_net::provider::Eos),
}

pub struct Network {
    pub provider: Chosen,
    /// Why the provider that was wanted is not in use.
    pub fallback: Option<String>,
    /// Whether it was tried only because the setting is automatic.
    was_a_guess: bool,
}

/// What a run's own circumstances say of the provider.
#[derive(Clone, Copy, Default)]
pub struct Occasion {
    pub has_window: bool,
    pub is_local: bool,
    /// The account that an invite leads to, if it has no other way.
    pub invited_by: Option<Account>,
}

#[cfg(feature = "steam")]
fn steam(lan: Lan, player: &Player, app_id: u32) -> Result<Chosen, String> {
    match partyline_net::provider::Steam::connect(app_id) {
        Ok(steam) => {
            if let Some(lobby) = &player.steam_lobby {
                steam.follow_lobby(*lobby);
            }
            Ok(Chosen::Steam(steam.beside(lan)))
        }
        Err(error) => Err(error.to_string().trim_end_matches('.').into()),
    }
}

#[cfg(not(feature = "steam"))]
fn steam(_: Lan, _: &Player, _: u32) -> Result<Chosen, String> {
    Err(NO_STEAM.into())
}

#[cfg(feature = "eos")]
fn eos(lan: Lan, player: &Player, preferences: &Preferences) -> Result<Chosen, String> {
    let name = &partyline_net::Text::name(player.name.as_ref().unwrap_or(&preferences.name));
    let eos =
        partyline_net::provider::Eos::connect(&preferences.eos.clone().with_environment(), name);
    eos.map(|eos| Chosen::Eos(eos.beside(lan).last_in_process()))
        .map_err(|error| error.to_string().trim_end_matches('.').into())
}

#[cfg(not(feature = "eos"))]
fn eos(_: Lan, _: &Player, _: &Preferences) -> Result<Chosen, String> {
    Err("Epic Online Services (EOS) is not built into this program".into())
}

fn wanted_provider(player: &Player, preferences: &Preferences, occasion: Occasion) -> ProviderName {
    player.provider.unwrap_or(match preferences.provider {
        _ if occasion.invited_by.is_some_and(|host| host.service() != "Steam") => ProviderName::Eos,
        _ if occasion.invited_by.is_some() || player.steam_lobby.is_some() => ProviderName::Steam,
        _ if player.interface.is_some() || occasion.is_local => ProviderName::Lan,
        // As Valve's test app, Steam shows the player in another game, and may take the pad.
        ProviderChoice::Auto if preferences.steam_app_id == VALVES_TEST_APP => ProviderName::Lan,
        ProviderChoice::Auto if cfg!(feature = "steam") && occasion.has_window => {
            ProviderName::Steam
        }
        ProviderChoice::Steam => ProviderName::Steam,
        ProviderChoice::Eos => ProviderName::Eos,
        _ => ProviderName::Lan,
    })
}

impl Network {
    /// Call it before any thread starts, since Steam's library needs environment variables set.
    pub fn choose(
        player: &Player,
        preferences: &Preferences,
        occasion: Occasion,
    ) -> Result<Self, Failure> {
        let interface = player.interface.as_deref().or(occasion.is_local.then_some("lo"));
        let lan = || interface.map_or_else(Lan::default, Lan::on_interface);
        lan().check().map_err(Failure::usage)?;

        let wanted = wanted_provider(player, preferences, occasion);
        let was_a_guess = preferences.provider == ProviderChoice::Auto
            && player.provider.is_none()
            && player.steam_lobby.is_none()
            && occasion.invited_by.is_none();

        let chosen = match wanted {
            ProviderName::Lan => Ok(Chosen::Lan(lan())),
            ProviderName::Steam => steam(lan(), player, preferences.steam_app_id),
            ProviderName::Eos => eos(lan(), player, preferences),
        };

        Ok(match chosen {
            Ok(provider) => Self { provider, fallback: None, was_a_guess },
            Err(why) => {
                let notice = format!("{why}, so LAN is used instead.");
                tracing::warn!("{notice}");
                Self { provider: Chosen::Lan(lan()), fallback: Some(notice), was_a_guess }
            }
        })
    }

    /// A player who never asked for Steam is spared the reason, which the settings screen has.
    pub fn notice(&self) -> Option<String> {
        self.fallback.clone().map(|reason| {
            if self.was_a_guess {
                "Steam is not available, so LAN is used instead.".into()
            } else {
                reason
            }
        })
    }

    pub fn platform(&self) -> Option<Screens> {
        match &self.provider {
            #[cfg(feature = "steam")]
            Chosen::Steam(steam) => Some(Screens::Steam(steam.screens())),
            _ => None,
        }
    }

    pub fn note(&self) -> String {
        match (&self.fallback, &self.provider) {
            (Some(fallback), _) => fallback.clone(),
            (None, Chosen::Lan(_)) if cfg!(feature = "steam") => "This run uses the LAN.".into(),
            (None, Chosen::Lan(_)) => format!("{NO_STEAM}."),
            #[cfg(feature = "steam")]
            (None, Chosen::Steam(_)) => "This run uses Steam and the LAN.".into(),
            #[cfg(feature = "eos")]
            (None, Chosen::Eos(eos)) => eos.account().map_or_else(
                |error| error.to_string(),
                |account| {
                    format!(
                        "This run uses Epic Online Services and the LAN. Your id there is {:032x}.",
                        account.0
                    )
                },
            ),
        }
    }

    pub fn session(self, game: &Game, settings: Settings) -> Result<Session, Failure> {
        let (session, has_friends) = match self.provider {
            Chosen::Lan(lan) => (Session::with_provider(game, settings, lan), false),
            #[cfg(feature = "steam")]
            Chosen::Steam(steam) => (Session::with_provider(game, settings, steam), true),
            #[cfg(feature = "eos")]
            Chosen::Eos(eos) => (Session::with_provider(game, settings, eos), true),
        };

        has_friends
            .then(|| session.query_friends())
            .transpose()
            .map(|_| session)
            .map_err(|error| Failure::Failed(error.to_string()))
    }
}

/// The provider's own keyboard and overlay.
pub enum Screens {
    #[cfg(feature = "steam")]
    Steam(partyline_net::provider::SteamScreens),
}

impl partyline_lobby::Platform for Screens {
    fn show_keyboard(&self, _field: [i32; 4]) -> bool {
        match *self {
            #[cfg(feature = "steam")]
            Self::Steam(ref steam) => steam.show_keyboard(_field),
        }
    }

    fn is_overlay_open(&self) -> bool {
        match *self {
            #[cfg(feature = "steam")]
            Self::Steam(ref steam) => steam.is_overlay_open(),
        }
    }
}

#[cfg(all(test, feature = "steam"))]
mod tests {
    use clap::Parser;

    use super::*;

    #[test]
    fn steam_starts_as_valves_test_app_only_when_it_is_chosen() {
        let player = crate::Arguments::parse_from(["partyline"]).player;
        let wanted = |provider, app_id| {
            let mut preferences = Preferences::default();
            preferences.provider = provider;
            preferences.steam_app_id = app_id;
            wanted_provider(
                &player,
                &preferences,
                Occasion { has_window: true, ..Occasion::default() },
            )
        };

        assert_eq!(wanted(ProviderChoice::Auto, 480), ProviderName::Lan);
        assert_eq!(wanted(ProviderChoice::Auto, 123_456), ProviderName::Steam);
        assert_eq!(wanted(ProviderChoice::Steam, 480), ProviderName::Steam);
    }
}
