//! Packets. They wait until their receiver has accepted the sender.

use eos_sys::*;

use crate::world::*;

/// # Safety
/// It is null or points to a socket id.
unsafe fn socket(id: *const EOS_P2P_SocketId) -> EOS_P2P_SocketId {
    // SAFETY: as the caller promises.
    let id = unsafe { checked!(id, EOS_P2P_SOCKETID_API_LATEST) };
    let name: Vec<_> = id
        .SocketName
        .iter()
        .map(|letter| *letter as u8)
        .take_while(|letter| *letter != 0)
        .collect();

    assert!(
        (1..id.SocketName.len()).contains(&name.len())
            && name.iter().all(u8::is_ascii_alphanumeric)
    );
    *id
}

exports!(
    fn EOS_P2P_SetPacketQueueSize(
        handle: EOS_HP2P,
        options: *const EOS_P2P_SetPacketQueueSizeOptions,
    ) -> EOS_EResult {
        let options = checked!(options, EOS_P2P_SETPACKETQUEUESIZE_API_LATEST);
        assert!(
            options.IncomingPacketQueueMaxSizeBytes > 0
                && options.OutgoingPacketQueueMaxSizeBytes > 0,
            "0 would be no limit"
        );

        world().platform(handle);
        OK
    }

    fn EOS_P2P_SetRelayControl(
        handle: EOS_HP2P,
        options: *const EOS_P2P_SetRelayControlOptions,
    ) -> EOS_EResult {
        let options = checked!(options, EOS_P2P_SETRELAYCONTROL_API_LATEST);
        world().platform(handle).forces_relays =
            options.RelayControl == EOS_ERelayControl_EOS_RC_ForceRelays;
        OK
    }

    fn EOS_P2P_SendPacket(
        handle: EOS_HP2P,
        options: *const EOS_P2P_SendPacketOptions,
    ) -> EOS_EResult {
        let options = checked!(options, EOS_P2P_SENDPACKET_API_LATEST);
        let mut world = world();
        assert!(
            (1..=EOS_P2P_MAX_PACKET_SIZE).contains(&options.DataLengthBytes),
            "a packet is too large"
        );

        assert_eq!(options.Reliability, EOS_EPacketReliability_EOS_PR_UnreliableUnordered);
        let from = options.LocalUserId as usize;
        let to = options.RemoteUserId as usize;
        let sender = world.signed_in(handle, options.LocalUserId);
        assert!(sender.forces_relays, "a direct connection shows the peer this player's address");
        sender.accepted.insert(to);

        let deployment = sender.deployment.clone();
        let Some(receiver) = world.platform_of(&deployment, to) else { return OK };
        let is_new = !receiver.accepted.contains(&from) && receiver.callers.insert(from);
        if let Some((data, call)) = receiver.on_caller.filter(|_| is_new) {
            let info = move |data, _| EOS_P2P_OnIncomingConnectionRequestInfo {
                ClientData: data,
                RemoteUserId: from as _,
                ..Default::default()
            };
            receiver.later(data, call, c"", info);
        }

        let bytes =
            std::slice::from_raw_parts(options.Data.cast::<u8>(), options.DataLengthBytes as usize);
        receiver.packets.push_back((from, socket(options.SocketId), options.Channel, bytes.into()));
        OK
    }

    fn EOS_P2P_ReceivePacket(
        handle: EOS_HP2P,
        options: *const EOS_P2P_ReceivePacketOptions,
        peer: *mut EOS_ProductUserId,
        socket: *mut EOS_P2P_SocketId,
        channel: *mut u8,
        data: Data,
        length: *mut u32,
    ) -> EOS_EResult {
        let options = checked!(options, EOS_P2P_RECEIVEPACKET_API_LATEST);
        let mut world = world();
        let Platform { packets, accepted, .. } = world.signed_in(handle, options.LocalUserId);
        let next = packets
            .iter()
            .position(|(from, ..)| accepted.contains(from))
            .and_then(|at| packets.remove(at));
        let Some((from, id, number, bytes)) = next else { return EOS_EResult_EOS_NotFound };

        assert!(bytes.len() <= options.MaxDataSizeBytes as usize);
        data.copy_from(bytes.as_ptr().cast(), bytes.len());
        *peer = from as _;
        *socket = id;
        *channel = number;
        *length = bytes.len() as u32;
        OK
    }

    fn EOS_P2P_AcceptConnection(
        handle: EOS_HP2P,
        options: *const EOS_P2P_AcceptConnectionOptions,
    ) -> EOS_EResult {
        let options = checked!(options, EOS_P2P_ACCEPTCONNECTION_API_LATEST);
        socket(options.SocketId);
        assert!(
            world().platform(handle).forces_relays,
            "a direct connection shows the peer this player's address"
        );

        world()
            .signed_in(handle, options.LocalUserId)
            .accepted
            .insert(options.RemoteUserId as usize);
        OK
    }

    fn EOS_P2P_CloseConnection(
        handle: EOS_HP2P,
        options: *const EOS_P2P_CloseConnectionOptions,
    ) -> EOS_EResult {
        let options = checked!(options, EOS_P2P_CLOSECONNECTION_API_LATEST);
        let mut world = world();
        let platform = world.signed_in(handle, options.LocalUserId);
        let peer = options.RemoteUserId as usize;
        platform.accepted.remove(&peer);
        platform.callers.remove(&peer);
        platform.packets.retain(|(from, ..)| *from != peer);
        OK
    }

    fn EOS_P2P_AddNotifyPeerConnectionRequest(
        handle: EOS_HP2P,
        options: *const EOS_P2P_AddNotifyPeerConnectionRequestOptions,
        data: Data,
        call: EOS_P2P_OnIncomingConnectionRequestCallback,
    ) -> u64 {
        let options = checked!(options, EOS_P2P_ADDNOTIFYPEERCONNECTIONREQUEST_API_LATEST);
        let mut world = world();
        socket(options.SocketId);
        world.signed_in(handle, options.LocalUserId).on_caller = Some((data as usize, call));
        world.give::<_, ()>(handle, Held::Notification) as u64
    }

    fn EOS_P2P_RemoveNotifyPeerConnectionRequest(handle: EOS_HP2P, id: u64) {
        world().platform(handle).on_caller = None;
        world().release(id as Data);
    }
);
