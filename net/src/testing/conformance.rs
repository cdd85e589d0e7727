//! The suite that every provider must pass: advertise, find, join, full, wrong version, invite,
//! drop and rejoin, and leave.
//!
//! ```no_run
//! use partyline_net::provider::{Lan, conformance};
//!
//! conformance::check(|| Lan::on_interface("lo")).unwrap();
//! ```

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{
    base::{Random, SessionError, Visibility},
    core::{
        Event, Settings, State,
        discovery::listing::Listing,
        options::{HostOptions, JoinOptions},
    },
    game::{Command, Game, Section, Sender, WorldMut},
    io::provider::Provider,
    protocol::{invite::Invite, target::Target},
    session::Session,
};

const PAUSE: Duration = Duration::from_millis(20);
/// Only a provider that is failing is waited for this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// The first step that a provider did not pass.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{step}: {cause}")]
#[non_exhaustive]
pub struct Failure {
    /// The step's name, such as `find`.
    pub step: &'static str,
    /// What went wrong.
    pub cause: String,
}

/// Runs the suite on the real clock, which takes about ten seconds. Each provider that `new` makes
/// is another player's.
pub fn check<P: Provider>(mut new: impl FnMut() -> P) -> Result<(), Failure> {
    check_with(
        |game, name| Session::with_provider(game, Settings::new(name), new()),
        std::thread::park_timeout,
    )
}

/// Runs the suite on any clock: `launch` starts a game for a player of that name, and `wait` lets time pass.
pub fn check_with(
    launch: impl FnMut(&Game, &str) -> Session,
    wait: impl FnMut(Duration),
) -> Result<(), Failure> {
    let mut suite = Suite { step: "advertise", wait };
    suite.run(launch).map_err(|cause| Failure { step: suite.step, cause: cause.to_string() })
}

#[derive(Clone, Serialize, Deserialize)]
struct Pile(Vec<u8>);

#[derive(Serialize, Deserialize)]
struct Add(Vec<u8>);

impl Command for Add {
    fn apply(self, world: &mut WorldMut, _: Sender) {
        world.edit::<Pile>().0.extend(self.0);
    }
}

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

struct Suite<W> {
    step: &'static str,
    wait: W,
}

impl<W: FnMut(Duration)> Suite<W> {
    fn until<T>(&mut self, what: &str, mut look: impl FnMut() -> Option<T>) -> Outcome<T> {
        for _ in 0..PATIENCE.as_millis() / PAUSE.as_millis() {
            match look() {
                Some(found) => return Ok(found),
                None => (self.wait)(PAUSE),
            }
        }
        Err(format!("it never came about that {what}").into())
    }

    fn reach(&mut self, session: &Session, state: State) -> Outcome {
        self.until(&format!("{} was {state}", session.name()), || {
            (session.snapshot().state == state).then_some(())
        })
    }

    /// Gives the error's code if the host refuses.
    fn join(&mut self, guest: &Session, target: &Target) -> Outcome<Option<&'static str>> {
        guest.events();
        guest.join(target.clone(), JoinOptions::default())?;

        let ending = |event| match event {
            Event::Joined { .. } => Some(None),
            Event::Error(error) => Some(Some(error.code())),
            _ => None,
        };
        self.until("the join ended", || guest.events().into_iter().find_map(ending))
    }

    fn expect(&mut self, guest: &Session, target: &Target, wanted: Option<&str>) -> Outcome {
        let ending = self.join(guest, target)?;
        let words =
            |ending: Option<&str>| ending.map_or("joining".into(), |code| format!("`{code}`"));
        (ending == wanted)
            .then_some(())
            .ok_or(format!("the join ended in {}, not in {}", words(ending), words(wanted)).into())
    }

    /// Sends many packets each way, and waits for the pile to have this size on both machines.
    fn add(&mut self, host: &Session, guest: &Session, size: usize) -> Outcome {
        let mut random = Random::new(size as u64, "pile");
        guest.submit(&Add((0..20_000).map(|_| random.below(256) as u8).collect()));
        let holds = |session: &Session| {
            session.snapshot().world.is_some_and(|world| world.get::<Pile>().0.len() == size)
        };
        self.until("a command's change arrived", || (holds(host) && holds(guest)).then_some(()))
    }

    fn run(&mut self, mut launch: impl FnMut(&Game, &str) -> Session) -> Outcome {
        let game = |version| {
            Game::builder("conformance", version)
                .section(Section::shared("pile", Pile(Vec::new())))
                .command::<Add>("add")
                .build()
        };
        let ours = game("1")?;
        let [host, guest, third] = ["Host", "Guest", "Third"].map(|name| launch(&ours, name));
        let stranger = launch(&game("2")?, "Stranger");

        host.host(HostOptions {
            max_players: 2,
            port: Some(0),
            visibility: Visibility::Worldwide,
            ..HostOptions::default()
        })?;

        let invite =
            self.until("the host had an invite", || host.snapshot().online.hosting)?.invite;

        self.step = "find";
        let listing = |session: &Session| {
            session
                .snapshot()
                .online
                .sessions
                .into_iter()
                .find(|listing: &Listing| listing.key == invite.key())
        };
        guest.set_browsing(true)?;
        let found = self.until("the session was listed", || listing(&guest))?.target;

        self.step = "wrong version";
        self.expect(&stranger, &found, Some("version"))?;

        self.step = "join";
        self.expect(&guest, &found, None)?;
        guest.set_browsing(false)?;
        self.add(&host, &guest, 20_000)?;

        self.step = "full";
        self.expect(&third, &found, Some("full"))?;

        self.step = "drop and rejoin";
        guest.emulate("cut".parse()?)?;
        self.reach(&guest, State::Reconnecting)?;
        guest.emulate("off".parse()?)?;
        self.reach(&guest, State::Connected)?;
        self.add(&host, &guest, 40_000)?;

        self.step = "leave";
        guest.leave();
        self.until("the seat was free", || {
            host.snapshot().lobby.filter(|lobby| lobby.players.len() == 1)
        })?;
        self.reach(&guest, State::Idle)?;

        self.step = "invite";
        host.set_visibility(Visibility::InviteOnly)?;
        self.expect(&third, &found, Some("denied"))?;
        self.expect(&third, &(&invite.to_string().parse::<Invite>()?).into(), None)?;

        self.step = "leave";
        host.set_visibility(Visibility::Worldwide)?;
        guest.set_browsing(true)?;
        self.until("the session was listed again", || listing(&guest))?;
        host.leave();
        self.until("the guest heard that the host left", || {
            third
                .events()
                .into_iter()
                .find(|event| matches!(event, Event::Error(SessionError::HostLeft)))
        })?;
        self.until("the session left the list", || listing(&guest).is_none().then_some(()))
    }
}
