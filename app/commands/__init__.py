"""Slash commands. A command calls the session or names a view, and imports no Textual, so every front end has it."""
