"""The front end for screen readers and dumb terminals: lines in, lines out. Nothing here may import Textual."""
