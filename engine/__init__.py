"""The agent. A front end calls a `Session` and reads its events. Knows nothing of Textual or Rich."""

VERSION = "0.1.0"
