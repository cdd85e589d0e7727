//! The SDK's peer-to-peer calls. They are made only after a sign-in.

use std::ptr::null_mut;

use eos_sys::*;

use super::{LARGEST_PACKET, SOCKET_NAME, SUCCESS, Sdk, TRUE, options};
use crate::protocol::account::Account;

impl Sdk {
    /// A packet waits for the way to be found, which the first one sets off.
    pub fn send(&self, to: Account, channel: u8, packet: &[u8]) {
        let send = options!(
            EOS_P2P_SENDPACKET_API_LATEST,
            EOS_P2P_SendPacketOptions {
                LocalUserId: self.user,
                RemoteUserId: self.user_of(to),
                SocketId: &self.socket,
                Channel: channel,
                DataLengthBytes: packet.len() as u32,
                Data: packet.as_ptr().cast(),
                bAllowDelayedDelivery: TRUE,
                Reliability: EOS_EPacketReliability_EOS_PR_UnreliableUnordered
            }
        );

        // SAFETY: the options and the packet outlive the call.
        unsafe { (self.api.EOS_P2P_SendPacket)(self.p2p, &send) };
    }

    /// The next packet's sender, channel and bytes. The sender is none for a packet that is not ours.
    pub fn receive(&self) -> Option<(Option<Account>, u8, Vec<u8>)> {
        let wanted = options!(
            EOS_P2P_RECEIVEPACKET_API_LATEST,
            EOS_P2P_ReceivePacketOptions {
                LocalUserId: self.user,
                MaxDataSizeBytes: EOS_P2P_MAX_PACKET_SIZE
            }
        );

        let mut from = null_mut();
        let mut socket = self.socket;
        let mut channel = 0;
        let mut packet = [0; LARGEST_PACKET];
        let mut length = 0;

        // SAFETY: each pointer is to a local, and the buffer has the size that the options say.
        let result = unsafe {
            (self.api.EOS_P2P_ReceivePacket)(
                self.p2p,
                &wanted,
                &mut from,
                &mut socket,
                &mut channel,
                packet.as_mut_ptr().cast(),
                &mut length,
            )
        };

        let packet = packet.get(..length as usize).filter(|_| result == SUCCESS)?;
        Some((
            self.account_of(from).filter(|_| {
                socket.SocketName[..=SOCKET_NAME.len()]
                    == self.socket.SocketName[..=SOCKET_NAME.len()]
            }),
            channel,
            packet.into(),
        ))
    }

    pub fn set_connected(&self, peer: Account, is_wanted: bool) {
        let peer = self.user_of(peer);
        let accept = options!(
            EOS_P2P_ACCEPTCONNECTION_API_LATEST,
            EOS_P2P_AcceptConnectionOptions {
                LocalUserId: self.user,
                RemoteUserId: peer,
                SocketId: &self.socket
            }
        );

        let close = options!(
            EOS_P2P_CLOSECONNECTION_API_LATEST,
            EOS_P2P_CloseConnectionOptions {
                LocalUserId: self.user,
                RemoteUserId: peer,
                SocketId: &self.socket
            }
        );

        // SAFETY: the options outlive the call.
        unsafe {
            if is_wanted {
                (self.api.EOS_P2P_AcceptConnection)(self.p2p, &accept)
            } else {
                (self.api.EOS_P2P_CloseConnection)(self.p2p, &close)
            }
        };
    }
}
