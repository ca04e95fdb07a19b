"""Keystrokes, contexts and the keymap that turns them into action ids. Knows nothing of Textual."""
