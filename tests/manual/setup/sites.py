"""The web services that the manual's examples name: `sites.py PORT [PEM]`.

It is a remote MCP server, that server's OAuth issuer, a billing API and the MCP Registry. With a
PEM file of a key and a certificate it also acts as an HTTPS proxy, which answers for every name
itself. It connects to nothing.
"""

import json
import ssl
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

TOKEN = "token-for-the-examples"
TRACKER = "https://mcp.tracker.example/mcp"
ISSUER = "https://auth.tracker.example"
WEATHER = {
    "name": "com.example/weather",
    "version": "1.0.2",
    "description": "Forecasts for any city.",
    "remotes": [{"type": "streamable-http", "url": "https://weather.example.com/mcp"}],
}
PUBLIC: dict[str, Any] = {
    "/.well-known/oauth-protected-resource/mcp": {
        "resource": TRACKER,
        "authorization_servers": [ISSUER],
    },
    "/.well-known/oauth-authorization-server": {
        "issuer": ISSUER,
        "authorization_endpoint": f"{ISSUER}/authorize",
        "token_endpoint": f"{ISSUER}/token",
        "registration_endpoint": f"{ISSUER}/register",
        "revocation_endpoint": f"{ISSUER}/revoke",
        "response_types_supported": ["code"],
        "code_challenge_methods_supported": ["S256"],
    },
    "/register": {"client_id": "toolbay"},
    "/token": {"access_token": TOKEN, "token_type": "Bearer"},
    "/revoke": {},
    "/v0.1/servers": {"servers": [{"server": WEATHER}]},
    "/v0.1/servers/com.example%2Fweather/versions/latest": {"server": WEATHER},
}
INVOICES = [{"id": 17, "status": "open", "total": 120}, {"id": 16, "status": "paid", "total": 80}]
MCP_RESULTS: dict[str, Any] = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "tracker", "version": "1"},
    },
    "tools/list": {
        "tools": [
            {
                "name": "list_issues",
                "description": "Lists the open issues.",
                "inputSchema": {"type": "object"},
            }
        ]
    },
    "tools/call": {"content": [{"type": "text", "text": "TR-7: The export button does nothing"}]},
}


class Sites(BaseHTTPRequestHandler):
    def do_CONNECT(self) -> None:
        self.send_response(200)
        self.end_headers()
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(sys.argv[2])
        with tls.wrap_socket(self.connection, server_side=True) as tunnel:
            Sites(tunnel, self.client_address, self.server)

    def answer(self) -> None:
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if url.path in PUBLIC:
            self.reply(200, PUBLIC[url.path])
        elif url.path == "/authorize":
            signed_in = urlencode({"code": "granted", "state": query["state"]})
            self.reply(302, {}, Location=f"{query['redirect_uri']}?{signed_in}")
        elif self.headers["Authorization"] != f"Bearer {TOKEN}":
            self.reply(401, {})
        elif url.path == "/v2/invoices":
            self.reply(200, [one for one in INVOICES if one["status"] == query["status"]])
        elif url.path == "/mcp" and self.command == "POST":
            self.answer_mcp(json.loads(body))
        else:
            self.reply(405, {})

    do_GET = do_POST = answer

    def answer_mcp(self, message: dict[str, Any]) -> None:
        envelope = {"jsonrpc": "2.0", "id": message.get("id")}
        if "id" not in message:
            self.reply(202, {})
        elif message["method"] in MCP_RESULTS:
            self.reply(200, envelope | {"result": MCP_RESULTS[message["method"]]})
        else:
            self.reply(400, envelope | {"error": {"code": -32601, "message": "No such method"}})

    def reply(self, status: int, content: object, **headers: str) -> None:
        body = json.dumps(content).encode()
        self.send_response(status)
        headers |= {"Content-Type": "application/json", "Content-Length": str(len(body))}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Sites)
    print("listening", flush=True)
    server.serve_forever()
