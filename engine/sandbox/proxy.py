"""A command's only way out: HTTP CONNECT, plain HTTP and SOCKS5 on one port, filtered by host."""

from __future__ import annotations

import asyncio
import socket
from asyncio import StreamReader, StreamWriter
from contextlib import closing, suppress
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import urlsplit

from .hosts import Hosts, Refused, canonical

SOCKS = b"\x05"
SOCKS_SUCCESS, SOCKS_FORBIDDEN, SOCKS_UNREACHABLE = (SOCKS + bytes([code, 0, 1, *[0] * 6]) for code in (0, 2, 4))
HOP_HEADERS = ("host", "connection", "keep-alive", "proxy-connection", "proxy-authorization")
CONNECT_SECONDS = 10
HANG_UP_POLL_SECONDS = 0.1
MAX_CONNECTIONS = 256
"""They use up Piton's own file descriptors."""


class Request(NamedTuple):
    host: str
    port: int
    to_client: bytes = b""
    to_server: bytes = b""
    """What each side is sent once the connection stands."""


class Proxy:
    """Serves one command."""

    def __init__(self, hosts: Hosts) -> None:
        self.refusals: dict[str, str] = {}
        """Why, by host and port."""
        self._hosts = hosts
        self._declined: set[str] = set()
        self._clients: set[asyncio.Task[None]] = set()

    async def serve(self, listener: socket.socket) -> None:
        """Until it is cancelled, which also ends every connection."""
        server = await asyncio.start_server(self._accept, sock=listener)
        try:
            await asyncio.Future()
        finally:
            server.close()
            for client in self._clients:
                client.cancel()
            await asyncio.gather(*self._clients, return_exceptions=True)

    def _accept(self, reader: StreamReader, writer: StreamWriter) -> None:
        client = asyncio.create_task(self._attend(reader, writer))
        client.add_done_callback(lambda _: (self._clients.discard(client), writer.close()))
        self._clients.add(client)
        if len(self._clients) > MAX_CONNECTIONS:
            client.cancel()

    async def _attend(self, reader: StreamReader, writer: StreamWriter) -> None:
        with suppress(OSError, EOFError, asyncio.LimitOverrunError):
            first = await reader.readexactly(1)
            socks = first == SOCKS
            try:
                if port := self._hosts.own_proxy("socks" if socks else "http"):
                    request, addresses = Request("localhost", port, to_server=first), ["127.0.0.1", "::1"]
                else:
                    request = await (_socks_request(reader, writer) if socks else _http_request(first, reader))
                    addresses = await self._admit(request, reader)
                far_reader, far_writer = await _connect(addresses, request.port)
            except Refused as refusal:
                writer.write(SOCKS_FORBIDDEN if socks else _response("403 Forbidden", str(refusal)))
            except (OSError, ValueError, OverflowError) as error:
                text = f"The sandbox's proxy could not connect: {error or 'timed out'}"
                writer.write(SOCKS_UNREACHABLE if socks else _response("502 Bad Gateway", text))
            else:
                with closing(far_writer):
                    writer.write(request.to_client)
                    far_writer.write(request.to_server)
                    await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))

    async def _admit(self, request: Request, reader: StreamReader) -> list[str]:
        if not (host := canonical(request.host)):
            raise ValueError("the request names no valid host")
        decision = asyncio.create_task(self._hosts.addresses(host, request.port, self._declined))
        try:
            while not (await asyncio.wait([decision], timeout=HANG_UP_POLL_SECONDS))[0]:
                if reader.at_eof() or reader.exception():
                    raise Refused("the command stopped waiting for approval")
            return decision.result()
        except Refused as refusal:
            name = f"[{host}]:{request.port}" if ":" in host else f"{host}:{request.port}"
            self.refusals[name] = str(refusal)
            raise Refused(f"The sandbox refused {name}: {refusal}.") from None
        finally:
            decision.cancel()


async def _http_request(first: bytes, reader: StreamReader) -> Request:
    line, *headers = (first + await reader.readuntil(b"\r\n\r\n")).decode("latin-1").split("\r\n")[:-2]
    method, target, version = line.split(" ")
    if method == "CONNECT":
        url = urlsplit(f"//{target}")
        return Request(url.hostname or "", url.port or 443, to_client=b"HTTP/1.1 200 Connection established\r\n\r\n")
    url = urlsplit(target)
    if url.scheme != "http":
        raise ValueError("the request needs a whole http:// address, or CONNECT")
    # The server must close after one answer, or the client would send it requests meant for other hosts.
    head = [
        f"{method} {url.path or '/'}{'?' * bool(url.query)}{url.query} {version}",
        f"Host: {url.netloc.rpartition('@')[2]}",
        *(header for header in headers if header.partition(":")[0].strip().lower() not in HOP_HEADERS),
        "Connection: close\r\n\r\n",
    ]
    return Request(url.hostname or "", url.port or 80, to_server="\r\n".join(head).encode("latin-1"))


async def _socks_request(reader: StreamReader, writer: StreamWriter) -> Request:
    """RFC 1928, without authentication."""

    async def counted() -> bytes:
        return await reader.readexactly((await reader.readexactly(1))[0])

    await counted()
    writer.write(SOCKS + b"\0")
    _, command, _, kind = await reader.readexactly(4)
    if command != 1 or kind not in (1, 3, 4):
        raise ValueError("only CONNECT is supported")
    host = (await counted()).decode() if kind == 3 else ip_address(await reader.readexactly(4 if kind == 1 else 16))
    return Request(str(host), int.from_bytes(await reader.readexactly(2)), to_client=SOCKS_SUCCESS)


async def _connect(addresses: list[str], port: int) -> tuple[StreamReader, StreamWriter]:
    for address in addresses[:-1]:
        with suppress(OSError):
            return await asyncio.wait_for(asyncio.open_connection(address, port), CONNECT_SECONDS)
    return await asyncio.wait_for(asyncio.open_connection(addresses[-1], port), CONNECT_SECONDS)


async def _copy(reader: StreamReader, writer: StreamWriter) -> None:
    try:
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()
        writer.write_eof()
    except OSError:
        writer.close()


def _response(status: str, text: str) -> bytes:
    body = f"{text}\n".encode()
    head = f"HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n"
    return head.encode() + body
