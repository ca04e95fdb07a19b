"""The conversation: blocks that lay themselves out, and a view that draws the visible ones."""
