//! The messages between the controller and a launcher.
//!
//! They travel on one socket, which is also the job's lifeline: when the controller's end
//! closes, for whatever reason, the launcher kills the job.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::identity::Identity;
use crate::{Backend, Ending, Usage};

/// What holds for all of a launcher's jobs. It is the first message.
#[derive(Serialize, Deserialize)]
pub(crate) struct Site {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    pub scratch: PathBuf,
    pub backend: Backend,
    pub identity: Identity,
}

impl Site {
    /// What has to be mounted for reading.
    pub fn read_with<'a>(&'a self, launcher: &'a Path) -> BTreeSet<&'a Path> {
        let is_shown = self.read.iter().any(|shown| launcher.starts_with(shown));
        self.read.iter().map(PathBuf::as_path).chain((!is_shown).then_some(launcher)).collect()
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Report {
    pub ending: Ending,
    pub usage: Usage,
}

/// Standard input, output and error.
pub(crate) type Streams = [File; 3];

pub(crate) fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let json = serde_json::to_vec(message)?;
    socket.write_all(&[&(json.len() as u32).to_ne_bytes()[..], &json].concat())
}

/// Reads nothing past the message, since descriptors may follow it.
pub(crate) fn receive<T: DeserializeOwned>(mut socket: &UnixStream) -> io::Result<T> {
    let mut length = [0; 4];
    socket.read_exact(&mut length)?;
    let mut json = vec![0; u32::from_ne_bytes(length) as usize];
    socket.read_exact(&mut json)?;
    Ok(serde_json::from_slice(&json)?)
}

pub(crate) fn send_streams(socket: &UnixStream, streams: &Streams) -> io::Result<()> {
    let descriptors = streams.each_ref().map(AsFd::as_fd);
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    sendmsg(socket, &[IoSlice::new(&[0])], &mut control, SendFlags::NOSIGNAL)?;
    Ok(())
}

/// Nothing, once the controller has closed its end.
pub(crate) fn receive_streams(socket: &UnixStream) -> io::Result<Option<Streams>> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::CMSG_CLOEXEC)?;
    let files: Vec<File> = match control.drain().next() {
        Some(RecvAncillaryMessage::ScmRights(descriptors)) => descriptors.map(File::from).collect(),
        _ => Vec::new(),
    };
    Ok(files.try_into().ok())
}
