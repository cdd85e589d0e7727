//! Keeping the emulator, and what each peer is told of it, in step with who is connected.

use super::{Host, HostContext};
use crate::{
    link::Order,
    protocol::{emulation::Emulation, messages::FromHost},
    trace::Mark,
};

impl Host {
    /// Tells the emulator who is at which address, and each peer what is done to its link.
    pub fn apply_plan(&mut self, cx: &mut HostContext) {
        let seated = self
            .members
            .values()
            .filter_map(|member| Some((member.slot()?, member.peer_link.address)));
        cx.orders.push(Order::Emulate(cx.plan.for_links(seated)));
        self.announce_emulation(cx);
    }

    pub(super) fn announce_emulation(&mut self, cx: &mut HostContext) {
        for member in self.members.values_mut() {
            let emulated = cx.plan.for_peer(member.slot()).summary(cx.context.now);
            if member.peer_link.set_emulated_here(cx.context.now, emulated) {
                member.send_control(cx, &FromHost::Emulating(emulated));
            }
        }
    }

    pub(super) fn emulate_for_observer(&mut self, cx: &mut HostContext, emulation: Emulation) {
        cx.context.notice(format!("An observer set the emulator to {emulation}."));
        cx.plan.set(emulation, cx.context.now);
        cx.context.mark(None, Mark::Emulation(cx.plan.to_string().into()));
        self.apply_plan(cx);
    }
}

pub(super) fn refuse_emulation(cx: &HostContext, emulation: &Emulation) -> Option<String> {
    if !cx.hosted.party.lobby.observers_may_emulate {
        Some("The host does not let observers set its emulator.".into())
    } else if emulation.strands_peers() {
        Some("That would cut you off for good. Give a cut a length, as in cut=5, and keep loss under 50.".into())
    } else {
        emulation.check().err().map(|error| error.to_string())
    }
}
