//! Telling a host that Windows Firewall keeps its guests out.

use std::{sync::Weak, time::Duration};

use partyline_net::{OrLog, Session, Slot};
use windows::{
    Win32::{
        NetworkManagement::WindowsFirewall::{
            INetFwMgr, NET_FW_IP_PROTOCOL_UDP, NET_FW_IP_VERSION_V4, NetFwMgr,
        },
        System::{
            Com::{CLSCTX_INPROC_SERVER, COINIT_MULTITHREADED, CoCreateInstance, CoInitializeEx},
            Variant::VARIANT,
        },
    },
    core::BSTR,
};

/// Windows asks the player when a program first listens, and they need a moment to answer.
const TIME_TO_ANSWER: Duration = Duration::from_secs(10);
const ADVICE: &str = "Windows Firewall blocks Partyline, so players on your network cannot join. \
    In Windows Security, choose \"Firewall & network protection\", \"Allow an app through firewall\" and \
    \"Change settings\". Then tick both boxes beside Partyline.";

#[allow(unsafe_code, reason = "it calls the system")]
fn is_allowed(port: u16) -> windows::core::Result<bool> {
    let program = BSTR::from(&*std::env::current_exe()?.to_string_lossy());
    let mut allowed = VARIANT::default();
    let mut restricted = VARIANT::default();

    // SAFETY: COM is set up on this thread first, and every argument outlives the call.
    unsafe {
        CoInitializeEx(None, COINIT_MULTITHREADED).ok()?;
        let firewall: INetFwMgr = CoCreateInstance(&NetFwMgr, None, CLSCTX_INPROC_SERVER)?;
        firewall.IsPortAllowed(
            &program,
            NET_FW_IP_VERSION_V4,
            port.into(),
            &BSTR::new(),
            NET_FW_IP_PROTOCOL_UDP,
            &mut allowed,
            &mut restricted,
        )?;
    }

    // SAFETY: the firewall answers with booleans. The crate's own conversion needs a function that Wine lacks.
    let is_true =
        |answer: &VARIANT| unsafe { answer.Anonymous.Anonymous.Anonymous.boolVal.as_bool() };
    // A rule for the local network alone is no block.
    Ok(is_true(&allowed) || is_true(&restricted))
}

/// Looks in the background, and gives the host a notice if its port is blocked.
#[expect(clippy::disallowed_methods, reason = "it waits for the player")]
pub(crate) fn check(session: Weak<Session>, port: u16) {
    std::thread::spawn(move || {
        std::thread::sleep(TIME_TO_ANSWER);

        match (is_allowed(port), session.upgrade()) {
            (Ok(false), Some(session)) => {
                session.notify(Some(Slot::HOST), ADVICE).or_log("tell of the firewall");
            }
            (Err(error), _) => tracing::debug!(%error, "the firewall could not be asked"),
            _ => {}
        }
    });
}
