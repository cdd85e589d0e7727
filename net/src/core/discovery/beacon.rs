//! Beacons: light request channels to a host, which take no seat and load no state.
//!
//! Some are built in: [`Session::watch`](crate::Session::watch) pings a host and asks for its
//! details, and [`Session::reserve`](crate::Session::reserve) holds seats. A game adds its own by
//! implementing [`Beacon`]. Those pass the host's ban list and password.
//!
//! ```
//! use partyline_net::{Game, beacon::{Beacon, Caller}};
//!
//! /// Counts the knocks of one caller.
//! #[derive(Default)]
//! struct Door(u32);
//!
//! impl Beacon for Door {
//!     type Call = String;
//!     type Reply = u32;
//!
//!     fn on_call(&mut self, _knock: String, caller: &mut Caller<Self>) {
//!         self.0 += 1;
//!         caller.send(&self.0);
//!     }
//! }
//!
//! let game = Game::builder("demo", "1").beacon::<Door>("door").build()?;
//! # Ok::<(), partyline_net::DeclareError>(())
//! ```

use std::{any::TypeId, collections::BTreeMap, marker::PhantomData, time::Duration};

use bytes::Bytes;

use super::listing::Listing;
use crate::{
    base::{CodecError, Data, PlayerKey, SessionError, codec, limits},
    core::options::Applicant,
    game::{DeclareError, Game, GameBuilder, Refusal, World, schema::Schema},
    link::LinkId,
};

/// A game's own beacon. The host makes one value of it for each connection.
pub trait Beacon: Default + Send + 'static {
    /// What the caller sends.
    type Call: Data;
    /// What the host sends, as an answer or unprompted.
    type Reply: Data;

    /// Runs when a caller has connected.
    fn on_open(&mut self, caller: &mut Caller<Self>) {
        let _ = caller;
    }

    /// Runs for each call. Treat the call as untrusted.
    fn on_call(&mut self, call: Self::Call, caller: &mut Caller<Self>);

    /// Runs four times a second, so that the host can call first.
    fn on_beat(&mut self, caller: &mut Caller<Self>) {
        let _ = caller;
    }
}

/// The host's end of one beacon connection.
pub struct Caller<'a, B> {
    key: PlayerKey,
    world: &'a World,
    out: &'a mut BeaconOutput,
    beacon: PhantomData<B>,
}

impl<B: Beacon> Caller<'_, B> {
    /// The key that the caller proved.
    pub fn key(&self) -> PlayerKey {
        self.key
    }

    /// The host's world.
    pub fn world(&self) -> &World {
        self.world
    }

    /// Sends a message to the caller.
    pub fn send(&mut self, reply: &B::Reply) {
        match encode_call(reply) {
            Ok(bytes) => self.out.replies.push(bytes),
            Err(error) => tracing::error!("{error}"),
        }
    }

    /// Ends the connection, after what was sent.
    pub fn close(&mut self) {
        self.out.close = true;
    }
}

pub(crate) fn encode_call(message: &impl Data) -> Result<Bytes, SessionError> {
    let bytes = codec::encode(message)
        .map_err(|e| SessionError::invalid(format!("A beacon message cannot be sent: {e}.")))?;
    let too_large = || {
        SessionError::invalid(format!(
            "A beacon message holds {} bytes at most.",
            limits::COMMAND_BYTES
        ))
    };
    (bytes.len() <= limits::COMMAND_BYTES).then_some(bytes).ok_or_else(too_large)
}

/// Names a beacon that this machine opened.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct BeaconId(pub(crate) LinkId);

/// A message from the host on a game's own beacon.
#[derive(Debug, Clone)]
pub struct Reply(pub(crate) Bytes);

impl Reply {
    /// Reads it as the reply of the beacon `B`.
    pub fn read<B: Beacon>(&self) -> Result<B::Reply, CodecError> {
        codec::decode(&self.0)
    }
}

/// Something that happened on a beacon that this machine opened.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum BeaconEvent {
    /// The host accepted it.
    Connected,
    /// A watched host's details and ping. It comes about once a second.
    Listing(Box<Listing>),
    /// The host sent a message.
    Reply(Reply),
    /// The seats are held for this long.
    Reserved(Duration),
    /// It ended, in the ordinary way or with this error. Nothing follows.
    Closed(Option<SessionError>),
}

#[derive(Default)]
pub(crate) struct BeaconOutput {
    pub replies: Vec<Bytes>,
    pub close: bool,
}

pub(crate) enum Occasion<'a> {
    Open,
    Call(&'a [u8]),
    Beat,
}

/// One connection's [`Beacon`], with its type erased.
pub(crate) type Serve =
    Box<dyn FnMut(Occasion, PlayerKey, &World) -> Result<BeaconOutput, CodecError> + Send>;

#[derive(Clone)]
pub(crate) struct BeaconDef {
    pub(crate) rust_type: TypeId,
    pub(crate) schema: u64,
    pub(crate) open: fn() -> Serve,
}

fn serve<B: Beacon>() -> Serve {
    let mut beacon = B::default();
    Box::new(move |occasion, key, world| {
        let mut out = BeaconOutput::default();
        let caller = &mut Caller { key, world, out: &mut out, beacon: PhantomData };
        match occasion {
            Occasion::Open => beacon.on_open(caller),
            Occasion::Call(bytes) => beacon.on_call(codec::decode(bytes)?, caller),
            Occasion::Beat => beacon.on_beat(caller),
        }
        Ok(out)
    })
}

impl GameBuilder {
    /// Declares a beacon. Beacons are no part of the version check: each is checked when opened.
    pub fn beacon<B: Beacon>(mut self, name: &str) -> Self {
        self.check_name(name);
        let role = "beacon";
        let name = name.to_owned();
        let rust_type = TypeId::of::<B>();
        let beacons = &mut self.hooks.extensions.edit::<OnlineHooks>().beacons;

        match Schema::of::<(B::Call, B::Reply)>() {
            Err(reason) => self.refuse(DeclareError::CannotRoundTrip { role, name, reason }),
            Ok(_) if beacons.contains_key(&name) => {
                self.refuse(DeclareError::DuplicateName { role, name });
            }
            Ok(_) if beacons.values().any(|other| other.rust_type == rust_type) => {
                self.refuse(DeclareError::DuplicateType { role, name });
            }
            Ok(schema) => {
                beacons.insert(
                    name,
                    BeaconDef { rust_type, schema: schema.fingerprint(), open: serve::<B> },
                );
            }
        }
        self
    }

    /// Sets the game's own rule for who may play, observe or reserve. It runs after the host's
    /// other checks, and not for a player who is returning to a seat that is held for them.
    pub fn admission(
        mut self,
        rule: impl Fn(&Applicant, &World) -> Result<(), Refusal> + Send + Sync + 'static,
    ) -> Self {
        self.hooks.extensions.edit::<OnlineHooks>().admission = Some(std::sync::Arc::new(rule));
        self
    }
}

type AdmissionRule =
    std::sync::Arc<dyn Fn(&Applicant, &World) -> Result<(), Refusal> + Send + Sync>;

/// What a game declares that only matters online.
#[derive(Clone, Default)]
pub(crate) struct OnlineHooks {
    pub admission: Option<AdmissionRule>,
    pub beacons: BTreeMap<String, BeaconDef>,
}

impl OnlineHooks {
    pub fn of(game: &Game) -> &Self {
        static NONE: OnlineHooks = OnlineHooks { admission: None, beacons: BTreeMap::new() };
        game.hooks().extensions.get().unwrap_or(&NONE)
    }
}
