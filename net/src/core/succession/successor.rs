//! A guest's side of a hand-over: as the successor, or as one who must be able to follow.

use std::fs::File;

use super::{
    Bid,
    transfer::{HostState, Transfer},
};
use crate::{
    base::{PlayerKey, SessionError, Slot, Text},
    core::{
        Core, Event,
        context::Context,
        hosted::{Hosted, Shelved},
        online::Activity,
        party::{Party, seats::Seats},
        world::{Match, autosave::Autosave},
    },
    game::{Game, Owner},
    link::{LinkEvent, Listening, Order, SocketRole},
    protocol::{
        address::Address,
        succession::{HandOverAnswer, HandOverStep, NextHost},
    },
    replication::save::{SaveData, SaveSlot},
};

/// Where the successor keeps the party's world of its own game.
pub(crate) struct OwnSave {
    pub slot: SaveSlot,
    pub lock: Option<File>,
    /// Of the world that is there now.
    pub seed: Option<u64>,
}

impl OwnSave {
    /// An earlier state of the same world is replaced, and any other world is moved aside.
    fn for_world(self, context: &Context, world: &SaveData) -> Autosave {
        Autosave::new(self.slot, self.seed != Some(world.seed), self.lock, context)
    }
}

enum Phase {
    Open,
    Listening(Option<OwnSave>),
    Accepted(Option<OwnSave>),
    Prepared(Box<(Hosted, HostState)>),
}

pub(super) struct Offer {
    number: u32,
    save_name: Text,
    phase: Phase,
}

impl Offer {
    pub fn is_open(&self) -> bool {
        matches!(self.phase, Phase::Open)
    }

    pub fn is_prepared(&self) -> bool {
        matches!(self.phase, Phase::Prepared(_))
    }
}

/// The successor changes places with the host, and each keeps the actors of their own seat.
fn swap_with_host(data: &mut SaveData, successor: PlayerKey) {
    let seat =
        data.seats.iter().find(|seat| seat.key == successor).map(|seat| Owner::Seat(seat.slot));
    let host = Owner::Seat(Slot::HOST);
    // One who was not in a world that the party has left has no actors there, and takes the host's.
    let Some(seat) = seat.filter(|seat| data.actors.iter().any(|actor| actor.owner == Some(*seat)))
    else {
        return;
    };

    for owner in data.actors.iter_mut().flat_map(|actor| &mut actor.owner) {
        if *owner == seat {
            *owner = host;
        } else if *owner == host {
            *owner = seat;
        }
    }
}

/// Makes the party ready to run here, so that nothing is left to fail once the host has stepped down.
fn prepare(
    context: &mut Context,
    packed: &[u8],
    mut save: Option<OwnSave>,
) -> Result<(Hosted, HostState), SessionError> {
    let me = context.settings.key();
    let Transfer { lobby, libraries, chat, bans, mut world, mut shelf, host } =
        Transfer::unpack(packed, me)?;
    for data in shelf.iter_mut().chain([&mut world]) {
        swap_with_host(data, me);
    }

    let mut current = match &lobby.game {
        None => Match::none(context),
        Some(game) => {
            let running = Some(&context.game).filter(|running| game.id == running.id());
            let game: Game = running.cloned().map_or_else(|| context.require_game(&game.id), Ok)?;
            Match::restore(context, &game, &world)
                .map_err(|cause| SessionError::Save { place: "of the party".into(), cause })?
        }
    };

    // They are no newcomers, whose own sections would go into the trace that this machine has as a guest.
    current.authority.set_players(&lobby.players_in_game());

    let mut autosave_for = |data: &SaveData| {
        let save = save.take_if(|_| data.game_id == context.own_game.id())?;
        Some(save.for_world(context, data))
    };
    current.autosave = autosave_for(&world);
    let shelf =
        shelf.into_iter().map(|data| Shelved { autosave: autosave_for(&data), data }).collect();

    let mut seats = Seats::new(current.game(), &world.seats);
    for (key, library) in libraries {
        seats.set_library(key, library);
    }

    let party = Party { chat, bans, ..Party::new(seats, lobby) };
    let mut hosted = Hosted::new(party, current);
    hosted.shelf = shelf;
    Ok((hosted, host))
}

impl Core {
    fn offer(&mut self) -> Option<&mut Offer> {
        match &mut self.online.succession.bid {
            Some(Bid::Offer(offer)) => Some(offer),
            _ => None,
        }
    }

    fn answer(&mut self, number: u32, answer: HandOverAnswer) {
        if let Activity::Visiting(guest, _) = &mut self.online.activity {
            guest.answer(&mut self.context, &mut self.online.orders, number, answer);
        }
    }

    pub(super) fn take_step(&mut self, number: u32, step: HandOverStep) {
        let is_current = self.offer().is_some_and(|offer| offer.number == number);
        match step {
            HandOverStep::Offer { save_name } => {
                self.drop_bid();
                let offer = Offer { number, save_name, phase: Phase::Open };
                self.online.succession.bid = Some(Bid::Offer(offer));

                let host = self.context.lobby.as_ref().and_then(|lobby| lobby.player(Slot::HOST));
                let name = host.map(|host| host.name.clone()).unwrap_or_default();
                self.context.emit(Event::HostingOffered(name));
            }
            HandOverStep::Probe(successor) => self.probe(number, &successor),
            HandOverStep::Transfer(packed) if is_current => self.take_transfer(number, &packed),
            HandOverStep::Cancel if is_current => self.drop_bid(),
            HandOverStep::Transfer(_) | HandOverStep::Cancel => {}
        }
    }

    fn probe(&mut self, number: u32, successor: &NextHost) {
        let online = &mut self.online;
        let uses_internet = matches!(&online.activity, Activity::Visiting(guest, _) if guest.uses_internet(&self.context));
        let link = online.orders.dial(
            SocketRole::Discovery,
            successor.target_for(uses_internet),
            self.context.settings.timeout,
        );
        if let Some((earlier, _)) = online.succession.probe.replace((link, number)) {
            online.orders.push(Order::Abort(earlier));
        }
    }

    pub(super) fn handle_probe(&mut self, event: &LinkEvent) {
        let Some((link, number)) = self.online.succession.probe.take() else { return };
        self.online.orders.push(Order::Abort(link));
        self.answer(number, HandOverAnswer::Reached(matches!(event, LinkEvent::Opened(_))));
    }

    /// The name of the save that an open offer brings.
    pub(crate) fn offered_save_name(&mut self) -> Result<Text, SessionError> {
        let offer = self.offer().filter(|offer| offer.is_open());
        let none = || SessionError::invalid("Nobody is asking you to host.");
        offer.map(|offer| offer.save_name.clone()).ok_or_else(none)
    }

    pub(crate) fn accept_hosting(&mut self, save: Option<OwnSave>) -> Result<(), SessionError> {
        self.offered_save_name()?;
        if let Some(offer) = self.offer() {
            offer.phase = Phase::Listening(save);
        }

        self.context.changed = true;
        self.listen_for_the_party();
        Ok(())
    }

    pub(crate) fn decline_hosting(&mut self, why: &str) -> Result<(), SessionError> {
        // Once it is prepared, the host may have stepped down.
        let offer = self.offer().filter(|offer| !offer.is_prepared());
        let number =
            offer.ok_or_else(|| SessionError::invalid("Nobody is asking you to host."))?.number;
        self.answer(number, HandOverAnswer::Decline(why.into()));
        self.drop_bid();
        Ok(())
    }

    fn give_up_offer(&mut self, number: u32, error: SessionError) {
        // The details can name this machine's files.
        self.answer(number, HandOverAnswer::Decline("Their machine could not take it.".into()));
        self.fail_bid(error);
    }

    pub(super) fn go_on_accepting(&mut self, listening: Result<Listening, SessionError>) {
        let Some(offer) = self.offer() else { return };
        let number = offer.number;
        let Phase::Listening(save) = &mut offer.phase else { return };
        offer.phase = Phase::Accepted(save.take());

        let listening = match listening {
            Ok(listening) => listening,
            Err(error) => return self.give_up_offer(number, error),
        };

        let mut addresses = listening.offered(&self.context.internet);
        // One who came through a service has kept their IP addresses from the others.
        if self.guest().is_some_and(|guest| guest.host_account().is_some()) {
            addresses.retain(Address::is_account);
        }
        self.answer(number, HandOverAnswer::Accept { port: listening.port, addresses });
    }

    fn take_transfer(&mut self, number: u32, packed: &[u8]) {
        let Some(Offer { phase: Phase::Accepted(save), .. }) = self.offer() else { return };
        let save = save.take();
        match (prepare(&mut self.context, packed, save), self.offer()) {
            (Ok(prepared), Some(offer)) => {
                offer.phase = Phase::Prepared(Box::new(prepared));
                self.answer(number, HandOverAnswer::Prepared);
            }
            (Ok(_), None) => {}
            (Err(error), _) => self.give_up_offer(number, error),
        }
    }

    /// The host has stepped down in favour of this machine.
    pub(super) fn succeed(&mut self) {
        let is_prepared = |bid: &mut Bid| matches!(bid, Bid::Offer(offer) if offer.is_prepared());
        let Some(Bid::Offer(Offer { phase: Phase::Prepared(prepared), .. })) =
            self.online.succession.bid.take_if(is_prepared)
        else {
            return;
        };
        let Some(remains) = self.stop_being_a_guest() else { return };

        let (mut hosted, state) = *prepared;
        let context = &mut self.context;
        let players = hosted.party.lobby.players.clone();
        hosted.party.seats.inherit(players, context.settings.key(), context.now);

        let bots = hosted.party.seats.players().iter().filter(|player| player.bot);
        for slot in bots.map(|bot| bot.slot).collect::<Vec<_>>() {
            hosted.start_bot(context, slot);
        }

        self.step_up(hosted, state, remains, false);
    }
}
