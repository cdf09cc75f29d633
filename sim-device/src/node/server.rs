//! Takes calls from the shim, and holds back the answers to those that must wait.

use std::io::{self, IoSlice, Read};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};

use super::client::{Answer, Call, Clients};
use super::driver_log::DriverLog;
use super::i915::I915;
use super::protocol::{Reply, Request};
use crate::DeviceError;

/// How often waiting batches are retried, since nothing tells when the program writes a semaphore.
const TICK: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 1_000_000,
};

pub(super) struct Server<'a> {
    listener: UnixListener,
    clients: Clients,
    driver_log: DriverLog,
    i915: I915<'a>,
    unanswered: Vec<(UnixStream, Call)>,
}

impl<'a> Server<'a> {
    pub fn new(
        listener: UnixListener,
        clients: Clients,
        driver_log: DriverLog,
        i915: I915<'a>,
    ) -> Self {
        Self {
            listener,
            clients,
            driver_log,
            i915,
            unanswered: Vec::new(),
        }
    }

    /// Serves calls, and returns only when the simulator cannot go on.
    pub fn serve(&mut self) -> DeviceError {
        loop {
            if let Err(error) = self
                .accept()
                .map_err(|error| {
                    DeviceError::Host(format!(
                        "the virtual render node cannot reach the program: {error}"
                    ))
                })
                .and_then(|()| self.answer())
            {
                return error;
            }
        }
    }

    fn accept(&mut self) -> io::Result<()> {
        let is_waiting = !self.unanswered.is_empty() || !self.i915.scheduler.is_idle();
        if poll(
            &mut [PollFd::new(&self.listener, PollFlags::IN)],
            is_waiting.then_some(&TICK),
        ) != Ok(1)
        {
            return Ok(());
        }
        let (mut stream, _) = self.listener.accept()?;
        let mut words = Request::default();
        let pid = rustix::net::sockopt::socket_peercred(&stream)?.pid;
        let client = stream
            .read_exact(bytemuck::cast_slice_mut(&mut words))
            .and_then(|()| self.clients.get(pid));
        match client {
            Ok(client) => self
                .unanswered
                .push((stream, Call::new(client, self.driver_log.clone(), words))),
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => return Err(error),
            Err(error) => tracing::debug!("a caller has ended: {error}"),
        }
        Ok(())
    }

    /// Answers the calls that need not wait. A batch runs before its submission is answered, so
    /// what the program does next cannot race it.
    fn answer(&mut self) -> Result<(), DeviceError> {
        let mut index = 0;
        while let Some((stream, call)) = self.unanswered.get_mut(index) {
            let answer = self.i915.ioctl(call);
            if answer == Err(Errno::AGAIN) {
                index += 1;
                continue;
            }
            tracing::trace!("ioctl {:#04x}: {answer:?}", call.number());
            self.i915.advance()?;
            reply(stream, call, answer);
            self.unanswered.remove(index);
            // Start again: this call may have signalled what an earlier one waits for, and the next
            // call may reset it.
            index = 0;
        }
        self.i915.advance()
    }
}

fn reply(stream: &UnixStream, call: &Call, answer: Answer) {
    let given = call.given.take().filter(|_| answer.is_ok());
    let words: Reply = [
        answer.err().map_or(0, Errno::raw_os_error) as u64,
        given.as_ref().map_or(0, |&(_, address)| address),
    ];
    let files = Vec::from_iter(given.iter().map(|(file, _)| file.as_fd()));
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if !files.is_empty() {
        control.push(SendAncillaryMessage::ScmRights(&files));
    }
    let data = [IoSlice::new(bytemuck::cast_slice(&words))];
    // The caller may have been killed meanwhile.
    let _ = sendmsg(stream, &data, &mut control, SendFlags::NOSIGNAL);
}
