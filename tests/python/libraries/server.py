"""The web servers that the tests beside this file talk to, all on loopback.

`python3 server.py CERTIFICATE KEY` prints their origins as one line of JSON, and serves until its
input ends.
"""

import gzip
import json
import socket
import ssl
import sys
import threading
import zlib
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

PATIENCE = 60
barriers = {}
gates = defaultdict(threading.Event)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def route(self):
        url = urlsplit(self.path)
        self.body = self.read_body()
        getattr(self, "serve_" + url.path.split("/")[1])(dict(parse_qsl(url.query)))

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = route

    def read_body(self):
        if "transfer-encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        body = b""
        while True:
            size = int(self.rfile.readline(), 16)
            body += self.rfile.read(size + 2)[:size]
            if not size:
                return body

    def start(self, status, *headers):
        self.send_response(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()

    def reply(self, body=b"", *headers, status=200):
        self.start(status, ("Content-Length", len(body)), *headers)
        if self.command != "HEAD":
            self.wfile.write(body)

    def chunk(self, data):
        self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def serve_echo(self, query):
        seen = {
            "method": self.command,
            "path": self.path,
            "headers": {name.lower(): value for name, value in self.headers.items()},
            "body": self.body.decode("latin-1"),
        }
        self.reply(json.dumps(seen).encode(), ("Content-Type", "application/json"))

    def serve_mirror(self, query):
        self.reply(self.body)

    def serve_status(self, query):
        status = int(query["code"])
        if status == 204:
            self.start(status)
        else:
            self.reply(b"as asked", status=status)

    def serve_redirect(self, query):
        location = query.get("to", self.path)
        self.reply(b"", ("Location", location), status=int(query.get("code", 302)))

    def serve_compressed(self, query):
        compress = {"gzip": gzip.compress, "deflate": zlib.compress}[query["coding"]]
        self.reply(compress(b"squeezed " * 1000), ("Content-Encoding", query["coding"]))

    def serve_cookies(self, query):
        self.reply(b"", *(("Set-Cookie", f"{name}={value}") for name, value in query.items()))

    def serve_together(self, query):
        """Answers only once `count` requests with this key are waiting."""
        barriers.setdefault(query["key"], threading.Barrier(int(query["count"]))).wait(PATIENCE)
        self.reply(query["say"].encode())

    def serve_drip(self, query):
        """Holds its second line back until its gate is opened."""
        self.start(200, ("Transfer-Encoding", "chunked"))
        self.chunk(b"first\n")
        gates[query["gate"]].wait(PATIENCE)
        self.chunk(b"second\n")
        self.chunk(b"")

    def serve_open(self, query):
        gates[query["gate"]].set()
        self.reply()

    def serve_silent(self, query):
        self.rfile.read()
        self.close_connection = True

    def serve_hangup(self, query):
        self.close_connection = True

    def serve_cut(self, query):
        if "chunked" in query:
            self.start(200, ("Transfer-Encoding", "chunked"))
            self.chunk(b"part")
        else:
            self.start(200, ("Content-Length", 100))
            self.wfile.write(b"part")
        # The client says when it has the head, so that the end cannot overtake it.
        gates[query["gate"]].wait(PATIENCE)
        self.close_connection = True

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, address):
        # Many tests hang up on purpose.
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, address)


def serve(context=None):
    server = Server(("127.0.0.1", 0), Handler)
    if context:
        server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port


def main(certificate, key):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    secure = serve(context)
    with (
        socket.socket() as closed,
        socket.create_server(("127.0.0.1", 0), backlog=0) as full,
        # With its queue taken, a listener lets further attempts to connect go unanswered.
        socket.create_connection(full.getsockname()),
    ):
        closed.bind(("127.0.0.1", 0))
        origins = {
            "ORIGIN": f"http://127.0.0.1:{serve()}",
            "OTHER": f"http://127.0.0.1:{serve()}",
            "SECURE": f"https://localhost:{secure}",
            "MISNAMED": f"https://127.0.0.1:{secure}",
            "CLOSED": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "FULL": f"http://127.0.0.1:{full.getsockname()[1]}",
        }
        print(json.dumps(origins), flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    main(*sys.argv[1:])
