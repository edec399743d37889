//! The two messages between the controller and a launcher.
//!
//! They travel on one socket, which is also the job's lifeline: when the controller's end
//! closes, for whatever reason, the launcher kills the job.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IoSlice, IoSliceMut, Write};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::identity::Identity;
use crate::{Backend, Ending, Job, Usage};

/// A job whose `read` and `write` lists are complete, and how to run it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    pub job: Job,
    pub scratch: PathBuf,
    pub backend: Backend,
    pub identity: Identity,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Report {
    pub ending: Ending,
    pub usage: Usage,
}

/// Standard input, output and error.
pub(crate) type Streams = [File; 3];

pub(crate) fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    socket.write_all(&line)
}

pub(crate) fn receive<T: DeserializeOwned>(socket: &UnixStream) -> io::Result<T> {
    let mut line = String::new();
    BufReader::new(socket).read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}

pub(crate) fn send_streams(socket: &UnixStream, streams: &Streams) -> io::Result<()> {
    let descriptors = streams.each_ref().map(AsFd::as_fd);
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    sendmsg(socket, &[IoSlice::new(&[0])], &mut control, SendFlags::NOSIGNAL)?;
    Ok(())
}

pub(crate) fn receive_streams(socket: &UnixStream) -> io::Result<Streams> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::CMSG_CLOEXEC)?;
    let files: Vec<File> = match control.drain().next() {
        Some(RecvAncillaryMessage::ScmRights(descriptors)) => descriptors.map(File::from).collect(),
        _ => Vec::new(),
    };
    files.try_into().map_err(|_| io::Error::other("the job's streams did not arrive"))
}
