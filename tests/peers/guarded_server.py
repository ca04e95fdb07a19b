"""An HTTP MCP server on loopback that wants a token, and is its own authorization server."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit


class GuardedServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.entry = {"type": "http", "url": f"{self.origin}/mcp"}
        self.token, self.grants, self.asked = "token-0", [], {}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *details):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, origin = urlsplit(self.path), self.server.origin
        if url.path.startswith("/.well-known/oauth-protected-resource"):
            self.reply(200, {"resource": f"{origin}/mcp", "authorization_servers": [origin]})
        elif url.path == "/.well-known/oauth-authorization-server":
            ends = {f"{name}_endpoint": f"{origin}/{name}" for name in ("authorization", "token", "registration")}
            self.reply(200, {"issuer": origin, "code_challenge_methods_supported": ["S256"]} | ends)
        elif url.path == "/authorization":
            self.server.asked = asked = dict(parse_qsl(url.query))
            self.reply(302, {}, Location=f"{asked['redirect_uri']}?{urlencode({'code': 'c', 'state': asked['state']})}")
        else:
            self.reply(405, {})

    def do_POST(self):
        body, server = self.rfile.read(int(self.headers["Content-Length"])).decode(), self.server
        if self.path == "/registration":
            self.reply(201, json.loads(body) | {"client_id": "client"})
        elif self.path == "/token":
            server.grants.append(dict(parse_qsl(body))["grant_type"])
            self.reply(200, {"access_token": server.token, "token_type": "Bearer", "refresh_token": "again"})
        elif self.headers["Authorization"] != f"Bearer {server.token}":
            self.reply(401, {}, **{"WWW-Authenticate": "Bearer"})
        else:
            self.answer(json.loads(body))

    def answer(self, request):
        hello = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}
        results = {
            "initialize": hello | {"serverInfo": {"name": "guarded", "version": "1"}},
            "tools/list": {"tools": [{"name": "whoami", "inputSchema": {"type": "object"}}]},
            "tools/call": {"content": [{"type": "text", "text": "a friend"}]},
        }
        result = results.get(request["method"])
        outcome = {"result": result} if result else {"error": {"code": -32601, "message": "No such method"}}
        self.reply(200 if "id" in request else 202, {"jsonrpc": "2.0", "id": request.get("id")} | outcome)

    def reply(self, status, content, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *details):
        pass
