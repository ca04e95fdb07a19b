"""A WebSocket to the given address alone."""

from websockets.asyncio.client import connect


class ConnectDirectly(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        """None is followed, since it would take the user's approval, and any headers, to another host."""
        return exc
