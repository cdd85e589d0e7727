//! bevy_replicon over renet, replaying the movement of Partyline's actors.
//!
//! Each value is a component of its own, in whole centimetres, and is marked only when it differs. So
//! replicon sends a position on most ticks, and a velocity and a facing only after a turn.

use std::time::Duration;

use bevy::{prelude::*, state::app::StatesPlugin, time::TimeUpdateStrategy};
use bevy_replicon::prelude::*;
use bevy_replicon_renet::{
    RenetChannelsExt, RenetClient, RenetServer, RepliconRenetPlugins,
    netcode::{NetcodeClientTransport, NetcodeServerTransport},
    renet::ConnectionConfig,
};
use serde::{Deserialize, Serialize};

use crate::{
    request::{Body, Figures},
    wire::Wire,
};

/// The server replicates on every second tick, as Partyline does.
const TICKS_A_FRAME: usize = 2;
const TICKS_TO_CONNECT: usize = 90;

#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Position([i16; 3]);

#[derive(Component, PartialEq, Serialize, Deserialize)]
struct Velocity([i8; 2]);

#[derive(Component, PartialEq, Serialize, Deserialize)]
struct Facing(u8);

#[derive(Message, Serialize, Deserialize)]
struct Input([i8; 2]);

fn app(step: Duration) -> (App, ConnectionConfig) {
    let mut app = App::new();
    app.add_plugins((
        MinimalPlugins,
        StatesPlugin,
        RepliconPlugins.set(ServerPlugin::new(PostUpdate)),
        RepliconRenetPlugins,
    ))
    .insert_resource(TimeUpdateStrategy::ManualDuration(step))
    .replicate::<Position>()
    .replicate::<Velocity>()
    .replicate::<Facing>()
    .add_client_message::<Input>(Channel::Unreliable)
    .finish();

    let channels = app.world().resource::<RepliconChannels>();
    let config = ConnectionConfig {
        server_channels_config: channels.server_configs(),
        client_channels_config: channels.client_configs(),
        ..Default::default()
    };
    (app, config)
}

fn place(world: &mut World, entity: Entity, body: &Body) {
    let mut entity = world.entity_mut(entity);
    entity.get_mut::<Position>().unwrap().set_if_neq(Position(body.position));
    entity.get_mut::<Velocity>().unwrap().set_if_neq(Velocity(body.velocity));
    entity.get_mut::<Facing>().unwrap().set_if_neq(Facing(body.facing));
}

fn positions(app: &mut App) -> Vec<Position> {
    app.world_mut().query::<&Position>().iter(app.world()).copied().collect()
}

/// `ticks` has every body on each tick.
pub fn actors(is_lossy: bool, tick: Duration, ticks: &[Vec<Body>]) -> Figures {
    let (mut wire, host, guest) = Wire::new(is_lossy.then_some(1));
    let (mut server, config) = app(tick * TICKS_A_FRAME as u32);
    server.insert_resource(RenetServer::new(config));
    server.insert_resource(NetcodeServerTransport::new(wire.server_config(), host).unwrap());
    let (mut client, config) = app(tick);
    client.insert_resource(RenetClient::new(config));
    client.insert_resource(
        NetcodeClientTransport::new(Duration::ZERO, wire.ticket(), guest).unwrap(),
    );

    let spawn = |_| {
        server.world_mut().spawn((Replicated, Position([0; 3]), Velocity([0; 2]), Facing(0))).id()
    };
    let entities: Vec<_> = ticks[0].iter().map(spawn).collect();
    let mut seen = Vec::new();
    let mut updates = 0;

    for (number, bodies) in
        std::iter::repeat_n(&ticks[0], TICKS_TO_CONNECT).chain(ticks).enumerate()
    {
        let now = tick * number as u32;
        if number == TICKS_TO_CONNECT {
            wire.bytes = [0; 2];
            updates = 0;
        }

        for (&entity, body) in entities.iter().zip(bodies) {
            place(server.world_mut(), entity, body);
        }
        wire.carry(now);
        if number % TICKS_A_FRAME == 0 {
            server.update();
        }

        wire.carry(now);
        client.world_mut().write_message(Input(bodies[1].velocity));
        client.update();
        wire.carry(now);

        let before = std::mem::replace(&mut seen, positions(&mut client));
        updates += seen.iter().zip(before).filter(|(now, then)| *now != then).count();
    }

    assert_eq!(seen.len(), entities.len());
    let time = tick * ticks.len() as u32;
    let updates_per_second = updates as f64 / entities.len() as f64 / time.as_secs_f64();
    Figures { bytes_per_second: wire.rates(time), updates_per_second, ..Figures::default() }
}
