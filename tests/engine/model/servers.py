"""Loopback stand-ins for what lies between Piton and a model: clouds, local servers, TLS and proxies."""

import base64
import json
import select
import socket
import struct
import threading
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Seen(NamedTuple):
    path: str
    headers: dict
    body: object


def reply_events(input_tokens=10_000):
    return [
        {"type": "message_start", "message": {"id": "msg_1", "usage": {"input_tokens": input_tokens}}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": "Hello"}},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 1}},
        {"type": "message_stop"},
    ]


def sse(input_tokens=10_000):
    events = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in reply_events(input_tokens))
    return 200, "text/event-stream", events.encode()


def aws_frame(headers, payload):
    head = b"".join(
        struct.pack(f"!B{len(name)}sBH{len(value)}s", len(name), name.encode(), 7, len(value), value.encode())
        for name, value in headers.items()
    )
    body = json.dumps(payload).encode()
    frame = struct.pack("!II", len(head) + len(body) + 16, len(head))
    frame += struct.pack("!I", zlib.crc32(frame)) + head + body
    return frame + struct.pack("!I", zlib.crc32(frame))


def aws_stream(exception=None):
    chunks = ({"bytes": base64.b64encode(json.dumps(event).encode()).decode()} for event in reply_events())
    frames = [aws_frame({":message-type": "event", ":event-type": "chunk"}, chunk) for chunk in chunks]
    if exception:
        frames[2:] = [aws_frame({":message-type": "exception", ":exception-type": exception}, {"message": "Slow down"})]
    return 200, "application/vnd.amazon.eventstream", b"".join(frames)


def as_json(payload, status=200):
    return status, "application/json", json.dumps(payload).encode()


def failure(status, message):
    return as_json({"error": {"message": message}}, status)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        body = json.loads(raw) if raw.startswith(b"{") else raw
        seen = Seen(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        if isinstance(body, dict) and "max_tokens" in body:
            self.server.asked.append(seen)
            status, kind, content = self.server.replies.pop(0) if self.server.replies else sse()
        else:
            page = self.server.pages.get(self.path.partition("?")[0])
            status, kind, content = failure(404, "not found") if page is None else as_json(page)
        self.send_response(status)
        for name, value in {"content-type": kind, "content-length": len(content), "request-id": "req_7"}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def do_CONNECT(self):
        self.server.tunnels.append(self.path)
        with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as far:
            self.send_response(200)
            self.end_headers()
            other = {far: self.connection, self.connection: far}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


@contextmanager
def serving(tls=None):
    """`replies` answer requests for a message in turn, then `sse()` does. `pages` holds the JSON of other paths."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.pages, server.asked, server.tunnels = [], {}, [], []
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        server.handle_error = lambda *_: None
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
