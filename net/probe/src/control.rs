//! Starting and stopping the probe's thread, and asking it to listen.

use std::{
    path::Path,
    sync::{Arc, mpsc},
    thread::JoinHandle,
    time::Duration,
};

use parking_lot::{Mutex, MutexGuard};

use crate::{
    listener::Door,
    queue,
    status::{Failure, Outcome},
    worker::Worker,
};

struct Running {
    door: Arc<Mutex<Door>>,
    /// Dropping it tells the thread to end.
    goes_on: Option<mpsc::Sender<()>>,
    ended: mpsc::Receiver<Outcome>,
    thread: JoinHandle<()>,
}

static RUNNING: Mutex<Option<Running>> = Mutex::new(None);

/// No thread waits for another that is starting or stopping the probe.
fn running() -> Result<MutexGuard<'static, Option<Running>>, Failure> {
    RUNNING.try_lock().ok_or(Failure::Pending)
}

fn door() -> Result<Arc<Mutex<Door>>, Failure> {
    let running = running()?;
    let running = running.as_ref().filter(|running| running.goes_on.is_some());
    Ok(running.ok_or(Failure::Stopped)?.door.clone())
}

pub(crate) fn start(game: &str, capture: Option<&Path>) -> Outcome {
    let mut running = running()?;
    if running.is_some() {
        return Err(Failure::of("The probe is running already. Stop it first."));
    }

    let door = Arc::default();
    let worker = Worker::new(game, capture, Arc::clone(&door))?;
    let (goes_on, until) = mpsc::channel();
    let (end, ended) = mpsc::channel();

    queue::open();
    let thread = std::thread::Builder::new().name("partyline-probe".into()).spawn(move || {
        end.send(worker.run(&until)).ok();
    });
    let thread = thread.inspect_err(|_| queue::close()).map_err(Failure::of)?;

    *running = Some(Running { door, goes_on: Some(goes_on), ended, thread });
    Ok(())
}

pub(crate) fn stop(patience: Duration) -> Outcome {
    let mut running = running()?;
    let Running { goes_on, ended, .. } = running.as_mut().ok_or(Failure::Stopped)?;
    queue::close();
    *goes_on = None;

    let outcome = match ended.recv_timeout(patience) {
        Ok(outcome) => outcome,
        Err(mpsc::RecvTimeoutError::Timeout) => return Err(Failure::Pending),
        Err(mpsc::RecvTimeoutError::Disconnected) => {
            Err(Failure::of("The probe has a bug, and its thread ended early."))
        }
    };

    // The library may be unloaded next, so none of its code may still run.
    if let Some(Running { thread, .. }) = running.take() {
        thread.join().ok();
    }
    outcome
}

pub(crate) fn listen(interface: Option<&str>, port: u16) -> Outcome {
    let door = door()?;
    let mut door = door.lock();
    if !matches!(*door, Door::Closed | Door::Failed(_)) {
        return Err(Failure::of("The probe is listening already."));
    }

    *door = Door::Asked { interface: interface.map(Into::into), port };
    Ok(())
}

pub(crate) fn invite() -> Result<String, Failure> {
    match &*door()?.lock() {
        Door::Closed => {
            Err(Failure::of("There is no invite, since the probe was not asked to listen."))
        }
        Door::Asked { .. } | Door::Opening => Err(Failure::Pending),
        Door::Open(invite) => Ok(invite.clone()),
        Door::Failed(why) => Err(Failure::of(why)),
    }
}
