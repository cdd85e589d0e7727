//! A named limit on everything that a peer or a file controls.
//!
//! Each is well above real use. A peer that passes one is dropped with a reason, and the others
//! play on.

/// The most people in a party, the host included. No game has more seats.
pub const PARTY: u8 = 32;
/// The seats of a game that [declares](crate::GameBuilder::max_players) no other number.
pub const PLAYERS: u8 = 4;
/// The most games that one machine can offer to a party.
pub const GAMES: usize = 1024;
/// The most observers in a session.
pub const OBSERVERS: usize = 16;
/// How many players' per-player sections one world keeps. Newcomers past it are refused.
pub const REMEMBERED_PLAYERS: usize = 1024;

/// The largest message from a guest, an observer or a beacon, in bytes.
pub const GUEST_FRAME_BYTES: usize = 256 << 10;
/// The largest message from a host, in bytes.
pub const HOST_FRAME_BYTES: usize = WORLD_BYTES + (1 << 20);
/// The largest message from a host to a browser or a beacon, in bytes.
pub const BEACON_FRAME_BYTES: usize = 256 << 10;
/// The largest encoded command, event or beacon call, in bytes.
pub const COMMAND_BYTES: usize = 128 << 10;
/// The largest section after decompression, in bytes.
pub const SECTION_BYTES: usize = 16 << 20;
/// The largest whole world or save after decompression, in bytes.
pub const WORLD_BYTES: usize = 64 << 20;
/// The largest moving actor with all its values, in bytes. It has to fit a datagram.
pub const MOVING_ACTOR_BYTES: usize = 900;
/// The largest dormant actor with all its values, in bytes.
pub const DORMANT_ACTOR_BYTES: usize = 4096;
/// The largest encoded movement input, in bytes.
pub const INPUT_BYTES: usize = 64;
/// The most moving actors in a world.
pub const MOVING_ACTORS: usize = 4096;
/// The most dormant actors in a world.
pub const DORMANT_ACTORS: usize = 200_000;
/// The most units in a battle.
pub const BATTLE_UNITS: usize = 64;
/// The largest state of a battle, in bytes.
pub const BATTLE_BYTES: usize = 256 << 10;
/// The events of one battle that a host keeps for a peer that is behind.
pub const BATTLE_EVENTS_KEPT: usize = 512;
/// The most types that a game can declare.
pub const DECLARED_TYPES: usize = 4096;
/// The most types that one trace names, over all the games that its party has played.
pub const TRACED_TYPES: usize = 4 * DECLARED_TYPES;
/// The deepest nesting of a decoded value.
pub const NESTING: usize = 128;
/// The most elements in one protocol message.
pub const MESSAGE_NODES: usize = 2 << 20;

/// The longest player name, in characters.
pub const NAME_CHARS: usize = 32;
/// The longest session label or map name, in characters.
pub const LABEL_CHARS: usize = 64;
/// The longest chat line, in characters.
pub const CHAT_CHARS: usize = 500;
/// Bytes in a game profile that a host offers to a guest.
pub const OFFERED_PROFILE_BYTES: usize = 16 << 10;
/// The longest text of any other kind, such as a refusal or a notice, in characters.
pub const TEXT_CHARS: usize = 2000;

/// Commands a second from one guest, sustained. Four seconds' worth may come at once.
pub const COMMANDS_PER_SECOND: u32 = 500;
/// Commands that one guest may have sent without a result yet.
pub const COMMANDS_IN_FLIGHT: usize = 512;
/// Chat lines a second from one guest, sustained. Four seconds' worth may come at once.
pub const CHATS_PER_SECOND: u32 = 20;
/// Messages of all kinds a second from one peer, sustained. Four seconds' worth may come at once.
pub const MESSAGES_PER_SECOND: u32 = 5000;
/// Messages of all kinds a second from a host, sustained. It passes on the work of every player.
pub const HOST_MESSAGES_PER_SECOND: u32 = 40_000;
/// Chat lines and notices a second from a host, sustained. Its own are refused at a tenth of that.
pub const HOST_LINES_PER_SECOND: u32 = 1000;
/// Chat lines that a guest keeps until the host has them.
pub const UNDELIVERED_LINES: usize = 40;
/// Chat lines and notices that a host keeps for guests who were cut off.
pub const LINES_KEPT: usize = 512;
/// Chat lines that someone who joins is shown from before.
pub const RECENT_LINES: usize = 100;
/// Calls a second on one beacon, sustained. Four seconds' worth may come at once.
pub const BEACON_CALLS_PER_SECOND: u32 = 100;
/// Bytes that may wait for a peer that is not reading, besides its first copy of the world.
pub const QUEUED_BYTES: usize = 32 << 20;
/// Bytes of a world that must travel within each timeout, for a join or a hand-over to go on.
pub const PROGRESS_BYTES: usize = 16 << 10;
/// Bytes of all the guests' messages that a host keeps while a hand-over has the party frozen.
pub const PUT_OFF_BYTES: usize = 8 << 20;
/// Updates that a guest keeps while an earlier one is still on its way.
pub const EARLY_UPDATES: usize = 65_536;

/// Connections that have not yet been admitted, in all.
pub const PENDING_CONNECTIONS: usize = 256;
/// Connections that have not yet been admitted, from one address. A whole party may be behind it.
pub const PENDING_CONNECTIONS_PER_ADDRESS: usize = 64;
/// Open beacons, in all.
pub const BEACONS: usize = 256;
/// Open beacons from one address.
pub const BEACONS_PER_ADDRESS: usize = 64;
/// Wrong passwords a minute from one address.
pub const PASSWORD_ATTEMPTS_PER_MINUTE: u32 = 5;
/// Joins, observations and reservations a minute from one address.
pub const ADMISSIONS_PER_MINUTE: u32 = 240;
/// Seats that one address can reserve in ten minutes. One reservation is granted whole if any are left.
pub const RESERVED_SEATS_PER_TEN_MINUTES: u32 = 12;
/// Observers from one address other than loopback.
pub const OBSERVERS_PER_ADDRESS: usize = 8;
/// Sessions that a browser lists.
pub const LISTED_SESSIONS: usize = 128;
/// Addresses tried for one host.
pub const ADDRESSES_PER_HOST: usize = 16;

/// Relays that a player can name.
pub const RELAYS: usize = 8;
/// Connections through iroh on one socket, whether or not they have been admitted.
pub const IROH_CONNECTIONS: usize = 512;

/// Events that wait for a game that is not draining them. Past it, the oldest go.
pub const QUEUED_EVENTS: usize = 16_384;
/// Friends, blocked and recent players together.
pub const CONTACTS: usize = 1024;
/// People nearby who are not friends.
pub const NEIGHBOURS: usize = 64;
/// Those of them at one address other than loopback.
pub const NEIGHBOURS_PER_ADDRESS: usize = 8;
/// Wrong guesses after which a short code stops working.
pub const CODE_GUESSES: u32 = 20;

/// The most ports that a game can declare.
pub const PORTS: usize = 16;
/// The largest UDP packet that a port carries, in bytes. IPv4 has none larger.
pub const PORT_PACKET_BYTES: usize = 65_507;
/// The UDP sockets of one guest's program that a host keeps apart. Past it the least used goes.
pub const PORT_SOCKETS: usize = 64;
/// The TCP connections that one guest can have open through forwarded ports. More are reset.
pub const PORT_CONNECTIONS: usize = 64;
/// The ports of a private LAN that get a row of their own in one round. The rest share one.
pub const LAN_PORT_ROWS: usize = 64;
/// The names of another program's calls and fields that get a row of their own. The rest share one.
pub const FOREIGN_ROWS: usize = 1024;
