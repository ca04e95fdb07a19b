"""Text entry: a pure buffer, and the widgets that draw it."""
