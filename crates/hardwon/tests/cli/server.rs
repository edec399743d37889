//! A local stand-in for a provider.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

pub enum Response {
    Http {
        status: u16,
        headers: &'static str,
        body: String,
    },
    /// After a moment, in which the caller can be stopped.
    Late(Box<Response>),
    Hang,
    Cut,
    Endless,
}

impl Response {
    pub fn json(status: u16, body: Value) -> Self {
        Self::Http { status, headers: "", body: body.to_string() }
    }

    pub fn chat(text: &str, finish_reason: &str) -> Self {
        let choice = json!({ "message": { "role": "assistant", "content": text }, "finish_reason": finish_reason });
        Self::json(
            200,
            json!({ "choices": [choice], "usage": { "prompt_tokens": 400, "completion_tokens": 50 } }),
        )
    }

    /// A chat completion as server-sent events.
    pub fn stream(delta: Value, finish_reason: &str, usage: Value) -> Self {
        let chunks = [
            json!({ "choices": [{ "index": 0, "delta": delta }] }),
            json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": finish_reason }], "usage": usage }),
        ];
        let body = chunks.map(|chunk| format!("data: {chunk}\n\n")).concat() + "data: [DONE]\n\n";
        Self::Http { status: 200, headers: "content-type: text/event-stream\r\n", body }
    }
}

#[derive(Clone)]
pub struct Received {
    pub head: String,
    pub body: Value,
}

pub struct Server {
    pub url: String,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Server {
    /// Gives each response once, in order, and then stops listening.
    pub fn start(responses: Vec<Response>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            received: Arc::default(),
        };
        let received = server.received.clone();
        std::thread::spawn(move || {
            for (response, stream) in responses.into_iter().zip(listener.incoming().flatten()) {
                received.lock().unwrap().push(read(&stream));
                std::thread::spawn(move || respond(stream, response));
            }
        });
        server
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }
}

fn read(stream: &TcpStream) -> Received {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while !head.ends_with("\r\n\r\n") && reader.read_line(&mut head).unwrap_or(0) > 0 {}
    let length = head
        .to_lowercase()
        .lines()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    Received {
        body: serde_json::from_reader(reader.take(length.unwrap_or(0))).unwrap_or_default(),
        head,
    }
}

fn respond(mut stream: TcpStream, response: Response) -> std::io::Result<()> {
    match response {
        Response::Http { status, headers, body } => {
            write!(
                stream,
                "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}\r\n{headers}\r\n{body}",
                body.len()
            )
        }
        Response::Late(response) => {
            std::thread::sleep(std::time::Duration::from_millis(100));
            respond(stream, *response)
        }
        Response::Hang => stream.read(&mut [0]).map(drop),
        Response::Cut => {
            write!(stream, "HTTP/1.1 200 OK\r\ncontent-length: 999\r\n\r\n{{\"choices\":")
        }
        Response::Endless => {
            write!(stream, "HTTP/1.1 200 OK\r\n\r\n")?;
            (0..1024).try_for_each(|_| stream.write_all(&[b' '; 1 << 16]))
        }
    }
}
