//! A modern client over one HTTP connection.

use crate::folder::Process;
use serde_json::Value;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const META: &str = r#""_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{},"progressToken":1}"#;

/// Starts a server on a free port, and returns once it listens.
pub fn serve(command: impl FnOnce(&str) -> Command) -> (Process, u16) {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let process = Process(command(&port.to_string()).stdin(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    let start = Instant::now();
    while TcpStream::connect(("127.0.0.1", port)).is_err() {
        assert!(start.elapsed() < Duration::from_secs(30), "the server did not listen");
        std::thread::sleep(Duration::from_millis(10));
    }
    (process, port)
}

pub struct Connection {
    stream: BufReader<TcpStream>,
    port: u16,
    line: String,
}

impl Connection {
    pub fn open(port: u16) -> Self {
        let stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
        stream.set_nodelay(true).and_then(|()| stream.set_read_timeout(Some(Duration::from_secs(60)))).unwrap();
        Self { stream: BufReader::new(stream), port, line: String::new() }
    }

    /// `members` are those of `params`, as JSON text.
    pub fn send(&mut self, id: u64, method: &str, name: &str, members: &str) {
        let body = format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{{{members},{META}}}}}"#);
        let request = format!(
            "POST /mcp HTTP/1.1\r\nhost: 127.0.0.1:{}\r\ncontent-type: application/json\r\naccept: application/json, text/event-stream\r\n\
             mcp-protocol-version: 2026-07-28\r\nmcp-method: {method}\r\nmcp-name: {name}\r\ncontent-length: {}\r\n\r\n{body}",
            self.port,
            body.len()
        );
        self.stream.get_mut().write_all(request.as_bytes()).unwrap();
    }

    pub fn call(&mut self, id: u64, tool: &str, arguments: &str) {
        self.send(id, "tools/call", tool, &format!(r#""name":"{tool}","arguments":{arguments}"#));
    }

    fn next_line(&mut self) -> &str {
        self.line.clear();
        assert!(self.stream.read_line(&mut self.line).unwrap() > 0, "the connection was closed");
        self.line.trim_end()
    }

    /// Reads up to the next line that has this in it.
    pub fn skip_to(&mut self, part: &str) {
        while !self.next_line().contains(part) {}
    }

    /// The last message of a response, in either form.
    pub fn reply(&mut self) -> Value {
        let (mut length, mut body) = (None, Vec::new());
        while let Some(line) = Some(self.next_line()).filter(|line| !line.is_empty()) {
            let header = line.split_once(": ").filter(|(name, _)| name.eq_ignore_ascii_case("content-length"));
            length = length.or(header.map(|(_, value)| value.parse().unwrap()));
        }
        loop {
            let size = length.unwrap_or_else(|| u64::from_str_radix(self.next_line(), 16).unwrap());
            self.stream.by_ref().take(size).read_to_end(&mut body).unwrap();
            if length.is_some() || !self.next_line().is_empty() || size == 0 {
                break;
            }
        }
        let body = str::from_utf8(&body).unwrap();
        serde_json::from_str(body.lines().rev().find_map(|line| line.strip_prefix("data: ")).unwrap_or(body)).unwrap()
    }
}
