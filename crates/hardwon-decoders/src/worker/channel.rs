//! Messages to and from Python, each with a kind and a length.

use std::io::{self, BufReader, IoSlice, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

use bytemuck::{cast_slice, cast_slice_mut};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::broken;
use super::order::Judgement;

const MAX_MESSAGE_BYTES: usize = 128 << 20;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Json,
    Bytes,
    Score,
    Solution,
}

pub(super) struct Channel {
    stream: BufReader<UnixStream>,
    outgoing: Vec<u8>,
    /// Words, so that indices can be read where they lie.
    incoming: Vec<u64>,
}

impl Channel {
    /// A channel, and the other end of it.
    pub fn pair() -> io::Result<(Self, UnixStream)> {
        let (own, other) = UnixStream::pair()?;
        Ok((
            Self {
                stream: BufReader::with_capacity(64 << 10, own),
                outgoing: Vec::new(),
                incoming: Vec::new(),
            },
            other,
        ))
    }

    pub fn send(&mut self, kind: Kind, data: &[u8]) -> Judgement<()> {
        self.outgoing.clear();
        self.outgoing.extend_from_slice(cast_slice(&[
            kind as u32,
            u32::try_from(data.len()).map_err(broken)?,
        ]));
        // One write wakes the reader once. A large message isn't worth copying for that.
        let (first, rest) = data.split_at(data.len().min(1 << 20));
        self.outgoing.extend_from_slice(first);
        self.stream
            .get_ref()
            .write_all(&self.outgoing)
            .and_then(|()| self.stream.get_ref().write_all(rest))
            .map_err(broken)
    }

    pub fn command(&mut self, command: Value) -> Judgement<()> {
        self.send(Kind::Json, command.to_string().as_bytes())
    }

    pub fn hand_over(&mut self, end: UnixStream) -> Judgement<()> {
        let (mut space, descriptors) =
            ([MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))], [end.as_fd()]);
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&descriptors));
        sendmsg(self.stream.get_ref(), &[IoSlice::new(&[0])], &mut control, SendFlags::empty())
            .map(drop)
            .map_err(broken)
    }

    /// The next message, which is a result in JSON.
    pub fn reply<T: DeserializeOwned>(&mut self) -> Judgement<T> {
        let (_, length) = self.receive()?;
        self.parse(length)
    }

    /// The next message, which is words or else a failure.
    pub fn words(&mut self) -> Judgement<&[u64]> {
        match self.receive()? {
            (kind, length) if kind == Kind::Bytes as u32 => Ok(&self.incoming[..length / 8]),
            (_, length) => self.parse::<()>(length).and(Err(broken("it answered out of turn"))),
        }
    }

    fn parse<T: DeserializeOwned>(&self, length: usize) -> Judgement<T> {
        serde_json::from_slice(&cast_slice(&self.incoming)[..length]).map_err(broken)?
    }

    fn receive(&mut self) -> Judgement<(u32, usize)> {
        let mut header = [0_u32; 2];
        self.stream.read_exact(cast_slice_mut(&mut header)).map_err(broken)?;
        let length = header[1] as usize;
        if length > MAX_MESSAGE_BYTES {
            return Err(hardwon_core::Reason::Malformed.because("its solution is far too long"));
        }
        self.incoming.resize(self.incoming.len().max(length.div_ceil(8)), 0);
        self.stream
            .read_exact(&mut cast_slice_mut(&mut self.incoming)[..length])
            .map_err(broken)?;
        Ok((header[0], length))
    }
}
