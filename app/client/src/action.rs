//! What a player can ask for, and what comes back. Screens, the console and scripts all make the
//! same actions.

use std::time::Duration;

use partyline_net::{
    CharacterId, Emulation, Event, HostOptions, JoinOptions, NO_GAME, SaveSlot, SessionError, Slot,
    Snapshot, Target, Visibility, WorldOptions,
    battle::Kind,
    people::{Person, PersonId},
};

use crate::{LaunchNews, Library, Preferences, Stats};

/// Someone in the list of people.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Who {
    /// Exactly this one.
    Id(PersonId),
    /// The one with this name or tag.
    Named(String),
}

/// What can be done about a person.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Towards {
    /// Ask to be friends, or agree.
    Befriend,
    /// Remove, decline or unblock them.
    Unfriend,
    /// Block them.
    Block,
    /// Invite them, hosting first if need be.
    Invite,
    /// Join their session.
    Join,
    /// Accept their invitation.
    Accept,
    /// Decline it.
    Decline,
}

/// Something for a [`Controller`](crate::Controller) to do. Most are the [`Session`](partyline_net::Session)
/// method of the same name.
#[derive(Clone)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each field is explained by its variant")]
pub enum Action {
    /// Starts a game with no network.
    PlaySolo(WorldOptions),
    /// Hosts a session.
    Host(HostOptions),
    /// Joins or observes this target.
    Join(Target, JoinOptions),
    /// Searches for so long, and joins the first session that admits this player and has the label.
    QuickJoin {
        label: Option<String>,
        search_for: Option<Duration>,
        options: JoinOptions,
    },
    /// Hosts a new game that is not saved, with a bot on this seat and three bot guests.
    Demo,
    /// Leaves the session, if there is one, and then does this.
    LeaveAnd(Box<Action>),
    /// Leaves the session once a launched game has ended, or cancels what is under way.
    Leave,
    /// Leaves, and ends the program.
    Quit,
    /// As host, takes the party to the game with this id, once a launched one has closed. The world
    /// is for the program's own game, if the party has not played that yet.
    SwitchGame {
        id: String,
        world: Option<WorldOptions>,
    },
    /// Tells the party that this player would like the game with this id.
    SuggestGame(String),
    /// As host, passes the party to the guest with this name, or else to the first who agrees, and
    /// then does this.
    HandOver {
        to: Option<String>,
        then: Option<Box<Action>>,
    },
    /// Takes a hand-over back.
    KeepHosting,
    /// Answers a host who offers the party.
    AnswerOffer(bool),
    /// Carries the party on, now that its host is gone.
    TakeOver,
    /// Ends the session for everyone. Unlike a typed `leave` in a window, it offers the party to nobody.
    EndParty,
    /// Gives this player this name until the program ends.
    Rename(String),
    /// As host, starts the game.
    Start,
    /// Says whether this player is ready.
    Ready(bool),
    /// Takes this character.
    ChooseCharacter(CharacterId),
    /// Puts a bot on a free seat.
    AddBot,
    /// Has a bot play this seat, or takes it back.
    SetBot(bool),
    /// Sends a line of chat.
    Say(String),
    /// As host, shows everyone a notice.
    Notify(String),
    /// Frees this seat.
    Kick(Slot),
    /// Frees this seat, and refuses its player for the rest of the session.
    Ban(Slot),
    /// Sends away the observer with this number.
    RemoveObserver(u8),
    /// Opens or closes the session to new players.
    OpenToPlayers(bool),
    /// Opens or closes it to new observers.
    OpenToObservers(bool),
    /// Lets observers set the host's emulator, or not.
    ObserversMayEmulate(bool),
    /// Lets observers see private state, or not.
    SharePrivate(bool),
    /// Sets this machine's emulator.
    Emulate(Emulation),
    /// As an observer, sets the host's emulator.
    EmulateOnHost(Emulation),
    /// Saves the game now.
    Save,
    /// Takes this save back to the one before it.
    RestoreSave(SaveSlot),
    /// Deletes this save.
    DeleteSave(SaveSlot),
    /// Applies the co-op rules in solo play.
    PretendMultiplayer(bool),
    /// Has the world report no authority.
    PretendGuest(bool),
    /// Changes the settings, and stores them.
    SetPreferences(Box<Preferences>),
    /// Asks for an [`Output::Status`].
    Status,
    /// Measures for this long, and gives an [`Output::Stats`].
    Stats(Duration),
    /// Logs each section change and command.
    LogTraffic(bool),
    /// Logs each prediction correction.
    LogCorrections(bool),
    /// Asks for an [`Output::ShowLobby`].
    ShowLobby,
    /// Lists the console's commands.
    Help,
    /// Writes the trace so far to a capture that is kept.
    SaveCapture,

    /// Prints the invite.
    Invite,
    /// Makes a short code, and prints it.
    NewCode,
    /// Ends every invite so far.
    RevokeInvites,
    /// Has invites last this long, or as long as the session.
    InviteLifetime(Option<Duration>),
    /// Adds this host name or address to invites.
    PublicAddress(String),
    /// Changes who can join.
    SetVisibility(Visibility),
    /// Sets the session's password, or drops it.
    SetPassword(Option<String>),
    /// Opens the provider's own screen for invites.
    ShowInviteScreen,
    /// Chooses how this player is reached from the internet, and stores that.
    SetRelay(partyline_net::internet::RelayChoice),
    /// Keeps all traffic on a relay or lets it go direct, and stores that.
    SetRelayOnly(bool),
    /// Tests the network. [`Controller::diagnosis`](crate::Controller::diagnosis) has the result a few seconds later.
    Diagnose,
    /// Prints this player's friend link.
    FriendLink,
    /// Asks the owner of this link to be friends. A player who has no relay takes theirs.
    BefriendByLink(Box<partyline_net::internet::FriendLink>),
    /// Shows or hides this player, on the LAN and to friends far away.
    Presence(bool),
    /// Asks for an [`Output::People`].
    ListPeople,
    /// Does something about a person.
    Person(Towards, Who),
    /// Reads the game profiles again, and asks for an [`Output::Games`].
    ListGames,
    /// As host of a launched game, gives this option this value.
    SetOption(String, String),
    /// As host of a launched game, offers its profile to the guests in these slots.
    OfferProfile(Vec<Slot>),
    /// Stores a profile that the player has read, with the programs that they chose. The server may be empty.
    AdoptProfile {
        offer: Box<crate::games::Offer>,
        game: String,
        server: String,
    },
    /// Forgets the profile that the host has offered.
    DeclineProfile,
    /// Takes the profile with this id out of the library. Its file is kept under another name.
    RemoveGame(String),
    /// Ends this machine's launched game. For the host that ends the round.
    StopGame,
    /// Kills a launched game that is closing.
    ForceQuit,
    /// Shows everyone the last output of this machine's failed launch.
    ShareOutput,
    /// As a player who is out, or whose game is silent or unanswered, launches the game again.
    Relaunch,
    /// Runs this program, with its arguments, on the party's private LAN.
    RunProgram(String),
    Bookmark(String),
    /// Saves a bug report, and gives an [`Output::BugReport`].
    BugReport,
    /// A typed line that made no sense, to be refused in its turn.
    Mistake(String),
    /// One of the game's own console commands: its name and its arguments.
    Game(String, String),
}

impl Action {
    /// Whether it hosts, joins or starts a game.
    pub fn starts_a_session(&self) -> bool {
        matches!(
            self,
            Self::PlaySolo(_)
                | Self::Host(_)
                | Self::Join(..)
                | Self::QuickJoin { .. }
                | Self::Demo
        )
    }
}

/// Something for a front end to show.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Output {
    /// The session said this.
    Event(Event),
    /// An action could not be done. The session is as it was.
    Refused(SessionError),
    /// The answer to a console command.
    Answer(String),
    /// A line of the traffic or correction log.
    Log(String),
    /// The answer to `status`: the session, and the same in words.
    Status(Box<Snapshot>, String),
    /// The answer to `friends`.
    People(std::sync::Arc<[Person]>),
    /// The answer to `stats`.
    Stats(Stats),
    /// The answer to `games`.
    Games(Library),
    /// Something happened to a launched game.
    Launch(LaunchNews),
    /// The host offers its profile of the game with this name.
    ProfileOffered(String),
    /// This machine's launched game has been asked to end, and is waited for this long at most.
    Closing(Duration),
    /// This machine's launched game reaches the host's port of each name at this address.
    GameAddresses(Vec<(String, std::net::SocketAddr)>),
    /// This machine's programs are on the party's private LAN, at this address.
    PrivateLan(std::net::Ipv4Addr),
    /// A word from the program itself. The game's and the session's come as events.
    Notice(partyline_net::Text),
    /// A bug report is in this folder. A window adds its screenshot.
    BugReport(std::path::PathBuf),
    /// The lobby screen was asked for.
    ShowLobby,
}

impl Output {
    /// It in words, unless it is too frequent or too slight for a person to read.
    pub fn describe(&self) -> Option<String> {
        Some(match self {
            Self::Answer(text) | Self::Log(text) | Self::Status(_, text) => text.clone(),
            Self::Notice(text) => text.to_string(),
            Self::Stats(stats) => stats.to_string(),
            Self::Launch(news) => news.to_string(),
            Self::ProfileOffered(name) => {
                format!("The host offers its profile of {name}. Read it in the window's Lobby tab.")
            }
            Self::Closing(time) => format!(
                "Closing… The game has {} s to save and end. `force-quit` kills it now.",
                time.as_secs()
            ),
            Self::BugReport(folder) => format!("The bug report is in {}.", folder.display()),
            Self::PrivateLan(own) => format!(
                "You are {own} on the party's private LAN, and the host is {}.",
                partyline_net::private_lan::address_of(partyline_net::Slot::HOST)
            ),
            Self::GameAddresses(addresses) => {
                let each: Vec<_> =
                    addresses.iter().map(|(name, address)| format!("{address} ({name})")).collect();
                format!("The host's game is at {}.", each.join(", "))
            }
            Self::Games(library) => {
                let line = |game: &super::GameProfile| {
                    let state = game.check_hostable().map_or_else(
                        |why| why.to_string(),
                        |()| format!("{} is installed.", game.name()),
                    );
                    format!("{:<20} {state}", game.id())
                };

                let problems =
                    library.problems().iter().map(|problem| format!("Not loaded: {problem}."));
                library.profiles().iter().map(line).chain(problems).collect::<Vec<_>>().join("\n")
            }
            Self::People(people) if people.is_empty() => {
                "Nobody yet. `presence on` shows who is nearby.".into()
            }
            Self::People(people) => {
                let line = |person: &Person| {
                    format!(
                        "{:<20} {}  {}",
                        person.name.as_str(),
                        person.id.tag(),
                        super::controller::about(person)
                    )
                };
                people.iter().map(line).collect::<Vec<_>>().join("\n")
            }
            Self::Event(Event::Invited(invitation)) => match &invitation.game {
                Some(game) => format!("{} invites you to play {game}.", invitation.name),
                None => format!("{} invites you to {}.", invitation.name, invitation.label),
            },
            Self::Refused(error)
            | Self::Event(Event::Error(error) | Event::HostChangeFailed(error)) => {
                format!("Error: {error}")
            }
            Self::Event(Event::State(state)) => format!("Now {state}."),
            Self::Event(Event::Hosting { port, invite }) => {
                format!("Hosting on port {port}. Invite: {invite}")
            }
            Self::Event(Event::Joined { slot, .. }) => format!("Joined in slot {slot}."),
            Self::Event(Event::Observing) => "Observing.".into(),
            Self::Event(Event::RolledBack) => {
                "The host restarted from its last save. What happened since then is undone.".into()
            }
            Self::Event(Event::PlayerJoined { slot, name }) => format!("{name} is in slot {slot}."),
            Self::Event(Event::PlayerLeft { slot, name, .. }) => {
                format!("{name} is gone from slot {slot}.")
            }
            Self::Event(Event::Chat { name, text, .. }) => format!("{name}: {text}"),
            Self::Event(Event::EarlierChat { name, text, .. }) => {
                format!("Earlier, {name}: {text}")
            }
            Self::Event(Event::PlayerRenamed { was, name, .. }) => format!("{was} is now {name}."),
            Self::Event(Event::GameChanged(id)) if *id == NO_GAME => {
                "The party has no game now.".into()
            }
            Self::Event(Event::GameChanged(id)) => format!("The party's game is now {id}."),
            Self::Event(Event::HostChanged(name)) => format!("{name} is the host now."),
            Self::Event(Event::HostingOffered(name)) => {
                format!("{name} asks you to host the party.")
            }
            Self::Event(Event::Notice(text)) => text.to_string(),
            Self::Event(Event::BattleShown { events: 0, .. }) => "A battle begins.".into(),
            Self::Event(Event::Battle(event)) if event.kind == Kind::Ended => {
                format!("The battle is over: {}.", event.label)
            }
            Self::Event(Event::Saved) => "Saved.".into(),
            Self::Event(_) | Self::ShowLobby => return None,
        })
    }
}
