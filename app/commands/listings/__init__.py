"""What the listing commands know, for the screen's panels and as text. Each has `as_text`, and loads on first use."""
